//! The cache: fast, and never stale.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

use super::*;
use crate::support::{PRIVATE, each, eventually};

/// Reads until a reading no longer needs a report.
fn warm_up(world: &World) {
    eventually("the cache is trusted", || {
        world.dav().reset();
        events(world);
        !methods(world).contains("REPORT")
    });
}

fn each_change_shows_in_the_next_call(world: &World) {
    for take in 0..12 {
        let title = format!("Take {take}");
        world.put(PUBLIC, "a.ics", [event("a").summary(&title)]);
        assert_eq!(each(&events(world), "summary"), [title]);
    }
    warm_up(world);
    world
        .calendar_app()
        .delete("calendar/public/a.ics")
        .unwrap();
    assert_eq!(events(world), json!([]));
}

fn only_what_changed_is_fetched(world: &World) {
    for uid in ["a", "b", "c"] {
        world.put(PUBLIC, &format!("{uid}.ics"), [event(uid)]);
    }
    warm_up(world);
    assert_eq!(world.dav().sent().matches(" HTTP/1.1").count(), 1);

    world.put(PUBLIC, "b.ics", [event("b").summary("Changed")]);
    assert!(events(world).to_string().contains("Changed"));
    let sent = world.dav().sent();
    assert_eq!(sent.matches("calendar-data").count(), 1);
    assert!(sent.contains("b.ics") && !sent.contains("a.ics"));
}

#[test]
fn changes_within_one_second_are_all_seen_on_radicale() {
    each_change_shows_in_the_next_call(&World::new());
}

#[test]
fn radicale_is_checked_by_its_date() {
    let world = World::new();
    only_what_changed_is_fetched(&world);
    assert!(!world.dav().sent().contains("sync-token"));
}

#[test]
fn xandikos_is_checked_by_its_token() {
    let mut world = World::new();
    world.use_xandikos();
    each_change_shows_in_the_next_call(&world);
    only_what_changed_is_fetched(&world);
    assert!(world.dav().sent().contains("sync-token"));
}

#[test]
fn another_servers_date_is_not_trusted() {
    let world = World::new();
    world.dav().replace("radicale.org", "other.example");
    // As on servers where only a change to the collection's own properties moves it.
    world.dav().rewrite_text(|mut reply| {
        let date = "<getlastmodified>Thu, 01 Jan 2026 00:00:00 GMT";
        if let Some(start) = reply.find("<getlastmodified>") {
            reply.replace_range(start..start + date.len(), date);
        }
        reply
    });
    each_change_shows_in_the_next_call(&world);
}

#[test]
fn a_caller_never_gets_an_answer_from_before_their_own_change() {
    let world = World::new();
    world.start(READ);
    thread::scope(|scope| {
        for uid in ["a", "b", "c", "d"] {
            let world = &world;
            scope.spawn(move || {
                for take in 0..5 {
                    let title = format!("{uid} take {take}");
                    world.put(PUBLIC, &format!("{uid}.ics"), [event(uid).summary(&title)]);
                    assert!(each(&events(world), "summary").contains(&title.into()));
                }
            });
        }
    });
}

#[test]
fn a_first_reading_that_outlasts_its_request_goes_on() {
    let mut world = world_with_series();
    world.set("limits.timeout_seconds", 2);
    world.dav().replace("radicale.org", "other.example");
    world.dav().rewrite_text(|reply| {
        if reply.contains("BEGIN:VEVENT") {
            thread::sleep(Duration::from_millis(2500));
        }
        reply
    });

    assert_eq!(read(&world, json!({})).code(), "unavailable");

    eventually("it is read", || read(&world, json!({})).json["ok"] == true);
    assert_eq!(starts(&world), MONDAYS);
    assert_eq!(world.dav().sent().matches("calendar-data").count(), 1);
}

#[test]
fn the_cache_does_not_stand_in_for_a_server_that_is_away() {
    let mut world = world_with_series();
    world.set("limits.timeout_seconds", 2);
    warm_up(&world);

    for fail in [orga_testbed::Tap::go_down, orga_testbed::Tap::mute] {
        fail(world.dav());
        assert_eq!(read(&world, json!({})).code(), "unavailable");
        world.dav().heal();
        assert_eq!(starts(&world), MONDAYS);
    }
}

/// The files of the calendars' copies, without their journals.
fn copies(world: &World) -> Vec<PathBuf> {
    let files = fs::read_dir(world.state(READ)).unwrap();
    let is_copy = |name: &str| name.starts_with("copy-") && name.ends_with(".sqlite");
    let files = files.map(Result::unwrap);
    let copies = files.filter(|file| is_copy(&file.file_name().to_string_lossy()));
    copies.map(|file| file.path()).collect()
}

fn is_on_the_disk(world: &World, text: &str) -> bool {
    let files = fs::read_dir(world.state(READ)).unwrap();
    let mut contents = files.map(|file| fs::read(file.unwrap().path()).unwrap());
    contents.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}

#[test]
fn after_a_restart_only_what_changed_meanwhile_is_fetched() {
    let world = World::new();
    for uid in ["a", "b", "c"] {
        world.put(PUBLIC, &format!("{uid}.ics"), [event(uid).summary(uid)]);
    }
    events(&world);
    world.kill(READ);
    world.put(PUBLIC, "b.ics", [event("b").summary("Changed")]);
    let app = world.calendar_app();
    app.delete("calendar/public/c.ics").unwrap();
    world.dav().reset();

    let mut titles = each(&events(&world), "summary");

    titles.sort_by_key(Value::to_string);
    assert_eq!(titles, ["Changed", "a"]);
    let sent = world.dav().sent();
    assert_eq!(sent.matches("calendar-data").count(), 1);
    assert!(sent.contains("b.ics") && !sent.contains("a.ics"));
}

#[test]
fn a_token_vouches_for_the_copy_across_a_restart_and_never_for_a_damaged_one() {
    let mut world = World::new();
    world.use_xandikos();
    world.put(PUBLIC, "s.ics", [series()]);
    world.put(PUBLIC, "a.ics", [event("a")]);
    let expected = events(&world);
    world.kill(READ);
    world.dav().reset();
    assert_eq!(events(&world), expected);
    assert_eq!(Vec::from_iter(methods(&world)), ["PROPFIND"]);

    let file = copies(&world).pop().unwrap();
    let whole = fs::read(&file).unwrap();
    let mut altered = whole.clone();
    let count = whole.windows(7).position(|bytes| bytes == b"COUNT=4");
    altered[count.unwrap() + 6] = b'2';
    let damaged = [
        altered,
        whole[..whole.len() / 2].to_vec(),
        b"junk".to_vec(),
        Vec::new(),
    ];
    for bytes in damaged {
        world.kill(READ);
        fs::write(&file, bytes).unwrap();
        assert_eq!(events(&world), expected);
    }
}

#[test]
fn a_copy_is_for_one_login_and_leaves_the_disk_with_its_calendar() {
    let mut world = world_with_series();
    world.set("calendar.main.busy", [PRIVATE]);
    world.put(PRIVATE, "p.ics", [event("p").summary("Walrus")]);
    let day = json!({"start": "today", "end": "tomorrow", "duration": "1h"});
    world.wire(READ, "free", day).ok();
    assert!(is_on_the_disk(&world, "Walrus"));

    world.set("calendar.main.busy", Value::Null);
    world.restart(READ);
    assert!(is_on_the_disk(&world, "Standup") && !is_on_the_disk(&world, "Walrus"));

    world.set("calendar.main.user", "another");
    world.restart(READ);
    assert!(!is_on_the_disk(&world, "Standup"));
}

#[test]
fn as_on_sogo_a_token_of_this_second_and_an_etag_that_counts_prove_nothing() {
    let world = World::new();
    world.dav().rewrite_text(|reply| {
        let date = |line: &str| match line.to_lowercase().starts_with("date:") {
            true => "Date: Tue, 01 Sep 2026 00:00:00 GMT\r\n".to_owned(),
            false => line.replace("radicale.org", "other.example"),
        };
        let reply: String = reply.split_inclusive('\n').map(date).collect();
        let reply = with_text(&reply, "</getetag>", "\"gcs00000000\"");
        let reply = with_text(&reply, "</sync-token>", "1788220800");
        with_text(&reply, "</CS:getctag>", "1788220800")
    });

    let mut tags = BTreeSet::new();
    for title in ["One", "Two", "Three"] {
        world.put(PUBLIC, "a.ics", [event("a").summary(title)]);
        let found = events(&world);
        assert_eq!(each(&found, "summary"), [title]);
        assert!(tags.insert(text(&found[0]["etag"]).to_owned()));
    }
}
