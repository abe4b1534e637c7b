//! Calendars with more events than Radicale puts in one report.

use orga_testbed::{Fate, Passage};

use super::*;
use crate::support::{each, eventually};

/// In the request for a list of ETags, with which the batches begin.
const LIST: &str = "<D:getetag/></D:prop>";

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

/// A date vouches for what was fetched only once its second has passed.
fn let_the_second_pass() {
    std::thread::sleep(std::time::Duration::from_secs(2));
}

#[test]
fn a_calendar_that_fits_one_report_is_whole_at_once() {
    let reply = read(&world_with_limit(10), json!({})).ok();

    assert_eq!(each(&reply["events"], "uid"), ["plain", "near", "far"]);
    assert_eq!(list(&reply["warnings"]).len(), 0);
}

#[test]
fn until_a_larger_one_is_read_answers_are_fresh_and_say_that_they_may_lack_something() {
    let world = world_with_limit(6);
    meet_requests_with(&world, LIST, Fate::Stall);
    let_the_second_pass();
    let is_provisional = |reply: &Value| {
        let warnings = list(&reply["warnings"]);
        matches!(warnings, [one] if text(&one["message"]).contains("still being read"))
    };

    let first = read(&world, json!({})).ok();
    assert_eq!(each(&first["events"], "uid"), ["plain", "near"]);
    assert!(is_provisional(&first), "{first}");
    assert_eq!(first["warnings"][0]["collection"], PUBLIC);

    assert_eq!(read(&world, json!({"end": "2026-12-08"})).ok(), first);
    assert_eq!(world.dav().sent().matches("time-range").count(), 1);

    let later = event("plain").at("20260901T120000Z", "20260901T130000Z");
    world.put(PUBLIC, "plain.ics", [later]);
    let day = json!({"start": "2026-09-01", "end": "2026-09-02", "duration": "1h"});
    let free = world.wire(READ, "free", day).ok();
    assert_eq!(free["slots"][0]["end"], "2026-09-01T14:00:00+02:00");
    assert!(is_provisional(&free), "{free}");

    let spring = json!({"start": "2025-03-01", "end": "2025-03-02"});
    assert_eq!(list(&read(&world, spring).ok()["events"]).len(), 5);

    world.dav().heal();
    world.dav().hang_up();
    eventually("it is read", || {
        !is_provisional(&read(&world, json!({})).ok())
    });
    assert_eq!(each(&events(&world), "uid"), ["plain", "near", "far"]);
}

#[test]
fn requests_that_come_together_share_one_query_also_after_a_passing_error() {
    let world = world_with_limit(6);
    meet_requests_with(&world, "REPORT", Fate::Cut);
    assert_eq!(read(&world, json!({})).code(), "unavailable");
    meet_requests_with(&world, LIST, Fate::Stall);
    let_the_second_pass();

    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(each(&events(&world), "uid"), ["plain", "near"]));
        }
    });

    assert_eq!(world.dav().sent().matches("time-range").count(), 1);
}

#[test]
fn the_batches_answer_if_the_query_for_the_window_hangs() {
    let mut world = world_with_limit(6);
    world.set("limits.timeout_seconds", 12);
    meet_requests_with(&world, "time-range", Fate::Stall);

    assert_eq!(each(&events(&world), "uid"), ["plain", "near", "far"]);
}

#[test]
fn a_window_that_is_too_much_as_well_waits_for_the_whole() {
    let reply = read(&world_with_limit(2), json!({})).ok();

    assert_eq!(each(&reply["events"], "uid"), ["plain", "near", "far"]);
    assert_eq!(list(&reply["warnings"]).len(), 0);
}

#[test]
fn provisional_answers_do_not_hide_that_the_reading_fails() {
    let world = world_with_limit(6);
    meet_requests_with(&world, LIST, Fate::Cut);

    eventually("it is an error", || {
        read(&world, json!({})).json["ok"] == false
    });
    assert_eq!(read(&world, json!({})).code(), "unavailable");
}

#[test]
fn an_event_is_found_by_its_uid() {
    let world = world_with_limit(2);

    write(&world, "delete", json!({"uid": "old4"})).ok();

    let spring = json!({"start": "2025-03-01", "end": "2025-03-02"});
    assert_eq!(list(&read(&world, spring).ok()["events"]).len(), 4);
}
