//! Calendars with more events than Radicale puts in one report.

use orga_testbed::{Fate, Passage};

use super::*;
use crate::support::{each, eventually};

/// Five events of last year, one of this autumn, and two that Radicale places elsewhere: the rest
/// of one series was moved here by days, and of another by months.
fn world_with_limit(limit: usize) -> World {
    let mut world = World::new();
    world.radicale_options.configuration = format!("[reporting]\nmax_expand_occurrence = {limit}");
    for number in 0..5 {
        let old = event(&format!("old{number}")).at("20250301T100000Z", "20250301T110000Z");
        world.put(PUBLIC, &format!("{number}.ics"), [old]);
    }
    world.put(PUBLIC, "plain.ics", [event("plain")]);
    world.put(PUBLIC, "near.ics", moved("near", 2, "20260810", "20260828"));
    world.put(PUBLIC, "far.ics", moved("far", 24, "20260105", "20260406"));
    world
}

/// Two occurrences so many weeks apart, which were moved so that only the second is in September or later.
fn moved(uid: &str, weeks: u8, from: &str, to: &str) -> [Event; 2] {
    let on = |day| event(uid).at(&format!("{day}T100000Z"), &format!("{day}T110000Z"));
    [
        on(from).repeating(&format!("FREQ=WEEKLY;INTERVAL={weeks};COUNT=2")),
        on(to).line(&format!("RECURRENCE-ID;RANGE=THISANDFUTURE:{from}T100000Z")),
    ]
}

fn meet_requests_with(world: &World, part: &'static str, fate: Fate) {
    world.dav().intercept(move |passage| match passage {
        Passage::Request(bytes) if String::from_utf8_lossy(bytes).contains(part) => fate,
        _ => Fate::Pass,
    });
}

#[test]
fn the_first_answer_is_whole_whether_or_not_the_calendar_fits_one_report() {
    for limit in [10, 2] {
        let reply = read(&world_with_limit(limit), json!({})).ok();

        assert_eq!(each(&reply["events"], "uid"), ["plain", "near", "far"]);
        assert_eq!(list(&reply["warnings"]).len(), 0);
    }
}

#[test]
fn until_it_is_read_there_is_no_answer_but_the_progress() {
    let mut world = world_with_limit(6);
    world.set("limits.timeout_seconds", 3);
    meet_requests_with(&world, "calendar-multiget", Fate::Stall);
    let day = json!({"start": "2026-09-01", "end": "2026-09-02", "duration": "1h"});

    for reply in [read(&world, json!({})), world.wire(READ, "free", day)] {
        assert_eq!(reply.code(), "unavailable");
        assert!(reply.message().contains("0 of 8 items"), "{}", reply.line);
    }

    world.dav().heal();
    world.dav().hang_up();
    eventually("it is read", || read(&world, json!({})).json["ok"] == true);
    assert_eq!(each(&events(&world), "uid"), ["plain", "near", "far"]);
}

#[test]
fn a_reading_goes_on_by_itself_after_a_restart_and_keeps_what_had_arrived() {
    let mut world = world_with_limit(6);
    world.set("limits.timeout_seconds", 3);
    // One item's text is left out of the batch, and the request for it alone is never answered.
    world.dav().replace("/far.ics<", "/odd.ics<");
    world.dav().intercept(|passage| match passage {
        Passage::Request(bytes)
            if String::from_utf8_lossy(bytes).matches("<D:href>").count() == 1 =>
        {
            Fate::Stall
        }
        _ => Fate::Pass,
    });
    let reply = read(&world, json!({}));
    assert!(reply.message().contains("7 of 8 items"), "{}", reply.line);
    world.kill(READ);
    world.dav().heal();
    world.dav().reset();

    world.start(READ);

    eventually("it goes on", || world.dav().sent().contains("far.ics"));
    assert_eq!(each(&events(&world), "uid"), ["plain", "near", "far"]);
    assert_eq!(world.dav().sent().matches("<D:href>").count(), 1);
}

#[test]
fn an_event_is_found_by_its_uid() {
    let world = world_with_limit(2);

    write(&world, "delete", json!({"uid": "old4"})).ok();

    let spring = json!({"start": "2025-03-01", "end": "2025-03-02"});
    assert_eq!(list(&read(&world, spring).ok()["events"]).len(), 4);
}
