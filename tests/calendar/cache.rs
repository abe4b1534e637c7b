//! The cache: fast, and never stale.

use std::thread;
use std::time::Duration;

use super::*;
use crate::support::{each, eventually};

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
