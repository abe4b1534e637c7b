//! How writes take and store times.

use super::*;

#[test]
fn an_event_in_utc_has_a_zone_through_its_edits_and_their_undoing() {
    let world = World::new();
    let stored = || world.stored_events(PUBLIC).pop_first().unwrap().1;
    let daily = json!({"timezone": "UTC", "rrule": "FREQ=DAILY;COUNT=3"});
    // Then only the item itself, as Radicale rewrote it, can tell that it was made.
    world.dav().cut_before_reply(" 201 Created");
    let uid = write(&world, "create", with(dentist(), daily)).ok()["uid"].take();
    let created = stored();

    let second = json!({"uid": uid, "occurrence": "2026-09-02T14:00Z"});
    let deleted = write(&world, "delete", second).ok();
    let later = json!({"uid": uid, "series": true, "start": "2026-09-01T15:00Z"});
    let moved = write(&world, "update", later).ok();

    assert_eq!(starts(&world), ["09-01T17:00", "09-03T17:00"]);
    for item in [&created, &stored()] {
        assert!(item.contains("DTSTART;TZID=Etc/UTC:"), "{item}");
        assert!(item.contains("BEGIN:VTIMEZONE"), "{item}");
    }
    for change in [moved, deleted] {
        undo(&world, &change).ok();
    }
    assert_eq!(stored(), created);
}

#[test]
fn a_date_alone_names_no_timed_occurrence_and_the_hint_says_so() {
    let world = world_with_series();
    let delete = |day| write(&world, "delete", json!({"uid": "s", "occurrence": day}));

    let (monday, tuesday) = (delete("2026-10-19"), delete("2026-10-20"));

    assert_eq!(monday.code(), "not_found");
    assert!(text(&monday.json["error"]["hint"]).contains("time of day"));
    assert_eq!(monday.json, tuesday.json, "it tells nothing of the series");
    assert_eq!(starts(&world), MONDAYS);
}
