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

#[test]
fn a_flight_ends_in_another_zone() {
    let world = World::new();
    let stored = || world.stored_events(PUBLIC).pop_first().unwrap().1;
    let flight = json!({
        "summary": "Flight", "start": "2026-10-12 10:50", "end": "2026-10-12 09:40",
        "end_timezone": "America/Los_Angeles",
    });
    let tried = write(
        &world,
        "create",
        with(flight.clone(), json!({"dry_run": true})),
    )
    .ok();
    assert_eq!(tried["request"]["end"], "2026-10-12T09:40:00-07:00");
    let preview = with(
        tried["request"].clone(),
        json!({"action": "calendar-create"}),
    );
    assert_eq!(
        world.wire("write-preview", "preview", preview.clone()).ok()["canonical"],
        preview
    );

    let uid = write(&world, "create", flight).ok()["uid"].take();
    assert_eq!(events(&world)[0]["end"], "2026-10-12T18:40:00+02:00");
    assert!(stored().contains("\nTZID:America/Los_Angeles"));
    let update = |changes| write(&world, "update", with(json!({"uid": uid}), changes));
    for (changes, end) in [
        (
            json!({"start": "2026-10-12 11:50"}),
            "America/Los_Angeles:20261012T104000",
        ),
        (
            json!({"end": "2026-10-12 13:40", "end_timezone": "America/New_York"}),
            "America/New_York:20261012T134000",
        ),
        (
            json!({"duration": "2h", "end_timezone": "Europe/Berlin"}),
            "Europe/Berlin:20261012T135000",
        ),
    ] {
        update(changes).ok();
        assert!(
            stored().contains(&format!("DTEND;TZID={end}")),
            "{}",
            stored()
        );
        assert!(stored().contains("DTSTART;TZID=Europe/Berlin:20261012T115000"));
    }
    for changes in [
        json!({"summary": "No end"}),
        json!({"start": "2026-10-12", "end": "2026-10-13"}),
        json!({"end": "2026-10-12 18:00"}),
    ] {
        let changes = with(changes, json!({"end_timezone": "Asia/Tokyo"}));
        assert_eq!(update(changes).code(), "invalid_request");
    }
}
