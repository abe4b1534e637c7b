//! Writes whose connection is cut, whose daemon dies, or whose event is edited meanwhile.

use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::*;
use crate::support::{each, eventually, ics};

const CREATED: &str = " 201 Created";
const ALARM: &str =
    "BEGIN:VALARM\r\nACTION:DISPLAY\r\nDESCRIPTION:Go\r\nTRIGGER:-PT5M\r\nEND:VALARM";

/// Does something once, after the server has created an item and before the daemon hears of it.
fn once_created(world: &World, action: impl FnOnce() + Send + 'static) {
    let mut action = Some(action);
    world.dav().rewrite_text(move |reply| {
        if let Some(action) = action.take_if(|_| reply.contains(CREATED)) {
            action();
        }
        reply
    });
}

/// Loses the answer to the next create, and every answer after it.
fn lose_answers(world: &World) {
    let mut is_lost = false;
    world.dav().rewrite_text(move |reply| {
        is_lost |= reply.contains(CREATED);
        if is_lost { String::new() } else { reply }
    });
}

fn crash_once_created(world: &World, operation: &str, arguments: Value) {
    world.start(WRITE);
    let daemon = Pid::from_raw(world.pid(WRITE) as i32);
    once_created(world, move || kill(daemon, Signal::SIGKILL).unwrap());
    let request = with(arguments, json!({"collection": PUBLIC})).to_string();
    let reply = world.call_with_input(WRITE, &[operation, "--input", "-"], request);
    assert_eq!(reply.code(), "outcome_unknown");
}

/// Adds lines to the only event in a calendar's folder, as the owner.
fn add_to_event(folder: &Path, lines: &str) {
    let mut files = folder.read_dir().unwrap().map(|file| file.unwrap().path());
    let file = files
        .find(|file| file.extension() == Some("ics".as_ref()))
        .unwrap();
    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(
        file,
        text.replace("END:VEVENT", &format!("{lines}\r\nEND:VEVENT")),
    )
    .unwrap();
}

fn crash_between_the_writes_of_a_split(world: &World) {
    crash_once_created(world, "update", split());
    assert_eq!(starts(world).len(), 6, "doubled, and never missing");
}

/// The newest change, once the daemon has settled it without being asked.
fn settled(world: &World) -> Value {
    let newest = || world.ok(WRITE, &["changes"])["changes"][0].take();
    eventually("it is settled", || newest()["state"] != "unfinished");
    newest()
}

#[test]
fn one_cut_connection_goes_unnoticed_wherever_it_is() {
    let world = world_with_series();
    let tap = world.dav();
    for request in ["PROPFIND", "REPORT", "GET", "if-none-match", "if-match"] {
        tap.cut_before_request(request);
        let change = write(&world, "update", split()).ok();
        assert_eq!(starts(&world), SPLIT, "{request}");
        undo(&world, &change).ok();
    }
    for reply in [CREATED, " 204 No Content"] {
        tap.cut_before_reply(reply);
        let change = write(&world, "update", split()).ok();
        assert_eq!(starts(&world), SPLIT, "{reply}");
        tap.cut_before_request("DELETE");
        undo(&world, &change).ok();
    }
    assert_eq!(starts(&world), MONDAYS);
}

#[test]
fn a_write_that_cannot_be_confirmed_says_what_to_look_for() {
    let world = World::new();
    let keyed = with(dentist(), json!({"key": "k"}));
    lose_answers(&world);

    let unknown = write(&world, "create", keyed.clone());
    world.dav().heal();

    assert_eq!(unknown.code(), "outcome_unknown");
    let leads = &unknown.json["error"];
    let log = world.log(WRITE);
    let record = log.lines().find(|line| line.contains("outcome_unknown"));
    assert!(record.unwrap().contains(text(&leads["change"])), "{log}");
    let repeated = write(&world, "create", keyed).ok();
    assert_eq!(repeated["change"], leads["change"]);
    assert_eq!(each(&events(&world), "uid"), [leads["uid"].clone()]);
    undo(&world, leads).ok();
    assert_eq!(events(&world), json!([]));
}

#[test]
fn a_server_error_is_checked_against_the_calendar() {
    let world = World::new();
    world.dav().replace(CREATED, " 500 Oops");

    let made = write(&world, "create", dentist()).ok();

    assert_eq!(events(&world)[0]["etag"], made["etag"]);
}

#[test]
fn an_edit_between_the_write_and_its_reading_back_is_not_taken_for_the_servers() {
    for (edit, gives_etag) in [
        (ALARM, true),
        ("LOCATION:Mine", false),
        ("COLOR:red", false),
    ] {
        let world = World::new();
        let folder = world.calendar_app().folder(PUBLIC);
        once_created(&world, move || add_to_event(&folder, edit));
        world
            .dav()
            .rewrite_text(move |reply| match reply.contains(CREATED) && !gives_etag {
                true => reply.replace("ETag:", "X-Gone:"),
                false => reply,
            });

        let made = write(&world, "create", dentist()).ok();

        assert_eq!(undo(&world, &made).code(), "conflict", "{edit}");
    }
}

#[test]
fn after_a_crash_before_the_reading_back_only_the_servers_additions_are_undone() {
    for edit in [None, Some("LOCATION:Mine"), Some(ALARM)] {
        let world = World::new();
        let added =
            "BEGIN:VEVENT\r\nX-SERVER-ID:7\r\nCLASS:PUBLIC\r\nORGANIZER:mailto:a@example.org";
        world.dav().replace("BEGIN:VEVENT", added);
        crash_once_created(&world, "create", dentist());
        if let Some(edit) = edit {
            add_to_event(&world.calendar_app().folder(PUBLIC), edit);
        }

        world.restart(WRITE);

        let undone = undo(&world, &settled(&world));
        let code = undone.json["error"]["code"].as_str();
        assert_eq!(code, edit.and(Some("conflict")), "{edit:?}");
        assert_eq!(world.stored_events(PUBLIC).is_empty(), edit.is_none());
    }
}

#[test]
fn a_split_is_not_finished_over_an_edit_whose_etag_came_again() {
    let world = world_with_series();
    let series = world.stored_events(PUBLIC);
    crash_between_the_writes_of_a_split(&world);
    world
        .dav()
        .replace("UID:s\r\n", "UID:s\r\nLOCATION:Mine\r\n");

    world.restart(WRITE);

    assert_eq!(settled(&world)["state"], "not_made");
    assert_eq!(world.stored_events(PUBLIC), series);
}

#[test]
fn a_split_is_finished_after_a_crash() {
    let world = world_with_series();
    crash_between_the_writes_of_a_split(&world);

    world.restart(WRITE);

    let change = settled(&world);
    assert_eq!(change["state"], "done");
    assert_eq!(starts(&world), SPLIT);
    undo(&world, &change).ok();
    assert_eq!(starts(&world), MONDAYS);
}

#[test]
fn a_split_is_rolled_back_if_the_owner_edited_the_series_after_the_crash() {
    let world = world_with_series();
    crash_between_the_writes_of_a_split(&world);
    world.put(PUBLIC, "phone.ics", [series().summary("Mine")]);

    world.restart(WRITE);

    assert_eq!(settled(&world)["state"], "not_made");
    assert_eq!(each(&events(&world), "summary"), ["Mine"; 4]);
}

#[test]
fn a_split_is_rolled_back_if_the_owner_edits_between_its_writes() {
    let world = world_with_series();
    let file = world.calendar_app().folder(PUBLIC).join("phone.ics");
    let edited = ics([series().summary("Mine")]);
    once_created(&world, move || std::fs::write(file, edited).unwrap());

    assert_eq!(write(&world, "update", split()).code(), "conflict");

    assert_eq!(each(&events(&world), "summary"), ["Mine"; 4]);
}

#[test]
fn a_split_is_finished_when_the_server_is_back() {
    let world = world_with_series();
    lose_answers(&world);
    assert_eq!(write(&world, "update", split()).code(), "outcome_unknown");

    world.dav().heal();

    assert_eq!(settled(&world)["state"], "done");
    assert_eq!(starts(&world), SPLIT);
}

#[test]
fn a_server_that_is_down_or_refuses_the_login_has_changed_nothing() {
    let mut world = World::new();
    world.secrets.insert("main".into(), "wrong".into());
    world.dav().go_down();
    assert_eq!(write(&world, "create", dentist()).code(), "unavailable");

    world.dav().heal();
    for _ in 0..3 {
        assert_eq!(write(&world, "create", dentist()).code(), "auth_failed");
    }
    assert_eq!(world.dav().sent().matches("authorization").count(), 1);
}

#[test]
fn a_caller_who_hangs_up_before_the_write_leaves_no_event_and_no_key() {
    let world = World::new();
    world.dav().mute();
    let keyed = with(dentist(), json!({"collection": PUBLIC, "key": "k"}));
    let mut connection = world.connect(WRITE);
    connection.send(format!(
        "{}\n",
        json!({"v": 1, "op": "create", "args": keyed})
    ));
    eventually("it asks the server", || {
        world.dav().sent().contains("PROPFIND")
    });
    drop(connection);
    eventually("it gives up", || {
        world.log(WRITE).contains("create: unavailable")
    });
    world.dav().heal();

    write(&world, "create", with(keyed, json!({"summary": "Tea"}))).ok();
    assert_eq!(each(&events(&world), "summary"), ["Tea"]);
}
