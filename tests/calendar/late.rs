//! Writes that the server carries out after the daemon has given up. `tests/chaos` has each write
//! and each time of arrival; here is what that leaves out.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::mpsc;

use orga_testbed::{Fate, Passage};

use super::*;
use crate::support::{each, eventually};

/// Keeps each request with this text from the server, and gives the first.
fn hold(world: &World, text: &'static str, call: impl FnOnce() -> Reply) -> (Reply, Vec<u8>) {
    let (keep, kept) = mpsc::channel();
    world.dav().intercept(move |passage| match passage {
        Passage::Request(bytes) if String::from_utf8_lossy(bytes).contains(text) => {
            keep.send(bytes.to_vec()).unwrap();
            Fate::Cut
        }
        _ => Fate::Pass,
    });
    let reply = call();
    world.dav().heal();
    (reply, kept.try_recv().unwrap())
}

fn deliver(world: &World, request: &[u8]) {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, world.dav_server().port())).unwrap();
    server.write_all(request).unwrap();
    server.read_to_end(&mut Vec::new()).unwrap();
}

/// The daemon looks at once when it starts.
fn states_become(world: &World, newest_first: &[&str]) {
    world.restart(WRITE);
    let states = || each(&world.ok(WRITE, &["changes"])["changes"], "state");
    eventually(&format!("they are {newest_first:?}"), || {
        states() == newest_first
    });
}

fn on_journal(world: &World, script: &str) {
    let journal = rusqlite::Connection::open(format!("{}/journal.sqlite", world.state(WRITE)));
    journal.unwrap().execute_batch(script).unwrap();
}

#[test]
fn a_write_is_not_called_unmade_while_it_may_arrive() {
    let world = World::new();
    let (unknown, request) = hold(&world, "PUT ", || write(&world, "create", dentist()));
    assert_eq!(unknown.code(), "outcome_unknown");
    states_become(&world, &["not_arrived"]);
    let leads = &unknown.json["error"];
    assert!(undo(&world, leads).message().contains("yet"));

    deliver(&world, &request);

    states_become(&world, &["done"]);
    undo(&world, leads).ok();
    assert_eq!(events(&world), json!([]));
}

#[test]
fn the_wait_for_it_ends_and_then_the_same_request_is_a_new_change() {
    let world = World::new();
    let (unknown, _) = hold(&world, "PUT ", || write(&world, "create", dentist()));
    states_become(&world, &["not_arrived"]);

    on_journal(
        &world,
        "UPDATE changes SET watch_until = watch_until - 15 * 60",
    );

    states_become(&world, &["not_made"]);
    let made = write(&world, "create", dentist()).ok();
    assert_ne!(made["uid"], unknown.json["error"]["uid"]);
}

#[test]
fn only_the_same_request_takes_the_place_of_one_that_has_not_arrived() {
    let world = World::new();
    let (unknown, _) = hold(&world, "PUT ", || write(&world, "create", dentist()));
    let uid = |more| write(&world, "create", with(dentist(), more)).ok()["uid"].take();
    let first = &unknown.json["error"]["uid"];

    assert_ne!(uid(json!({"reminder": ["1h"]})), *first);
    assert_ne!(uid(json!({"key": "k"})), *first);
    assert_eq!(uid(json!({})), *first);
    assert_ne!(uid(json!({})), *first);
}

#[test]
fn a_late_split_gives_way_to_another_one() {
    let world = world_with_series();
    let named = with(split(), json!({"summary": "First thought"}));
    let (_, request) = hold(&world, "PUT ", || write(&world, "update", named));
    write(&world, "update", split()).ok();

    deliver(&world, &request);

    states_become(&world, &["done", "not_made"]);
    assert_eq!(starts(&world), SPLIT);
    assert_eq!(each(&events(&world), "summary"), ["Standup"; 4]);
}

#[test]
fn a_refused_repeat_says_nothing_of_the_write_before_it() {
    let world = world_with_series();
    let (_, request) = hold(&world, "if-match", || write(&world, "update", split()));
    world.kill(WRITE);
    world.dav().reset();
    // As a server that is too busy to store it.
    let file = world.calendar_app().folder(PUBLIC).join("phone.ics");
    let series = std::fs::read(&file).unwrap();
    world.dav().rewrite_text(move |reply| {
        if !reply.contains(" 204 No Content") {
            return reply;
        }
        std::fs::write(&file, &series).unwrap();
        reply.replace(" 204 No Content", " 503 Busy")
    });

    assert_eq!(write(&world, "update", split()).code(), "unavailable");
    assert!(!methods(&world).contains("DELETE"), "the new half stays");
    world.dav().heal();
    deliver(&world, &request);

    states_become(&world, &["done"]);
    assert_eq!(starts(&world), SPLIT);
}

#[test]
fn what_the_owner_deletes_after_an_undo_stays_deleted_and_can_be_had_back() {
    let world = world_with_series();
    world.dav().cut_before_request("DELETE");
    let deleted = write(&world, "delete", json!({"uid": "s", "series": true})).ok();
    undo(&world, &deleted).ok();

    world
        .calendar_app()
        .delete("calendar/public/phone.ics")
        .unwrap();
    states_become(&world, &["done", "done"]);
    assert_eq!(events(&world), json!([]));

    undo(&world, &deleted).ok();
    assert_eq!(starts(&world), MONDAYS);
}

#[test]
fn what_the_owner_restores_after_an_undo_stays() {
    let world = World::new();
    world.dav().cut_before_request("PUT ");
    let created = write(&world, "create", dentist()).ok();
    let (file, item) = world.stored_events(PUBLIC).pop_first().unwrap();
    undo(&world, &created).ok();

    world
        .calendar_app()
        .put(&format!("{PUBLIC}/{file}"), item)
        .unwrap();
    states_become(&world, &["done", "done"]);
    assert_eq!(each(&events(&world), "summary"), ["Dentist"]);
}

#[test]
fn a_journal_of_version_1_is_taken_over() {
    let world = world_with_series();
    let done = write(&world, "create", dentist()).ok();
    hold(&world, "if-match", || write(&world, "update", split()));
    world.kill(WRITE);
    let first_version = "DROP INDEX changes_by_watch;
                         ALTER TABLE changes DROP COLUMN watch_until;
                         ALTER TABLE steps DROP COLUMN stored;
                         PRAGMA user_version = 1;";
    on_journal(&world, first_version);

    world.start(WRITE);

    states_become(&world, &["done", "done"]);
    undo(&world, &done).ok();
    assert_eq!(starts(&world), SPLIT);
}
