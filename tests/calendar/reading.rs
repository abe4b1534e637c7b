//! `events` and `free`.

use super::*;
use crate::support::{AGENT, PASSWORD_MARK, PRIVATE, UNTRUSTED, each, skipped_without_root};

#[test]
fn an_event_comes_with_its_fields_and_nothing_empty() {
    let world = World::new();
    let meeting = (series().repeating("FREQ=WEEKLY;COUNT=1"))
        .set("LOCATION", "Küche\\, 2. OG")
        .set("DESCRIPTION", "One & two\\n<three>")
        .set("STATUS", "TENTATIVE")
        .line("ORGANIZER;CN=Dana:mailto:dana@example.org")
        .line("ATTENDEE;PARTSTAT=DECLINED:mailto:kim@example.org");
    world.put(PUBLIC, "s.ics", [meeting]);

    let mut reply = world.ok(READ, &["events", "--start", "12.10.2026"]);

    let etag = reply["events"][0]["etag"].take();
    assert!(etag.is_string());
    let expected = json!([{
        "collection": PUBLIC, "uid": "s", "etag": null, "summary": "Standup",
        "occurrence": "2026-10-12T09:00:00+02:00",
        "start": "2026-10-12T09:00:00+02:00", "end": "2026-10-12T09:30:00+02:00",
        "location": "Küche, 2. OG", "description": "One & two\n<three>", "status": "tentative",
        "organizer": "Dana <dana@example.org>",
        "attendees": ["kim@example.org"], "declined": ["kim@example.org"],
        "rrule": "FREQ=WEEKLY;COUNT=1", "reminders": ["10m"],
    }]);
    assert_eq!(reply["events"], expected);
    assert_eq!(reply["trust"], UNTRUSTED);
}

#[test]
fn the_zone_places_floating_times_and_the_edges_of_days() {
    let world = World::new();
    let floating = event("f").at("20260930T230000", "20260930T233000");
    world.put(PUBLIC, "f.ics", [floating]);
    world.put(
        PUBLIC,
        "d.ics",
        [event("d").all_day("20260930", "20261001")],
    );

    for (zone, offset) in [("America/Los_Angeles", "-07:00"), ("Asia/Tokyo", "+09:00")] {
        let late = json!({"start": "2026-09-30 23:00", "end": "2026-10-01", "timezone": zone});
        let found = read(&world, late).ok();
        let floating = format!("2026-09-30T23:00:00{offset}");
        assert_eq!(each(&found["events"], "start"), ["2026-09-30", &floating]);
        let next = read(&world, json!({"start": "2026-10-01", "timezone": zone})).ok();
        assert_eq!(next["events"], json!([]));
    }
}

#[test]
fn pages_have_each_occurrence_once_even_if_the_calendar_changes() {
    let world = World::new();
    for uid in ["a", "b", "c"] {
        world.put(PUBLIC, &format!("{uid}.ics"), [series().set("UID", uid)]);
    }
    let all = events(&world);

    let (mut paged, mut cursor) = (Vec::new(), Value::Null);
    for page in 0..3 {
        let mut reply = read(&world, json!({"limit": 4, "cursor": cursor})).ok();
        paged.extend_from_slice(list(&reply["events"]));
        cursor = reply["next_cursor"].take();
        assert_eq!(cursor.is_null(), page == 2);
        world.put(PUBLIC, &format!("{page}.ics"), [event(&page.to_string())]);
    }
    assert_eq!(paged, list(&all));
}

#[test]
fn a_page_ends_early_when_a_series_repeats_a_long_text() {
    let world = World::new();
    let long = event("l").repeating("FREQ=HOURLY;COUNT=100");
    let text = "Agenda item. ".repeat(8000);
    world.put(PUBLIC, "l.ics", [long.set("DESCRIPTION", &text)]);

    let whole = json!({"max_chars": text.len()});
    let first = read(&world, whole.clone()).ok();
    let rest = read(&world, with(whole, json!({"cursor": first["next_cursor"]}))).ok();

    assert!(first["next_cursor"].is_string());
    let lengths = [first, rest].map(|page| list(&page["events"]).len());
    assert_eq!(lengths.iter().sum::<usize>(), 100);
}

#[test]
fn a_bad_request_is_named_before_any_server_is_asked() {
    let mut world = World::new();
    world.set("calendar.main.busy", [PRIVATE]);
    for (arguments, code) in [
        (json!({"end": "2026-09-01"}), "invalid_request"),
        (json!({"start": "2026-10-25 02:30"}), "invalid_request"),
        (json!({"cursor": "page-2"}), "invalid_request"),
        (json!({"collection": ["a/../b"]}), "invalid_request"),
        (json!({"end": "2051-09-02"}), "too_large"),
        (json!({"limit": 5001}), "too_large"),
        (json!({"collection": [PUBLIC, PRIVATE]}), "denied"),
        (json!({"collection": ["calendar/other"]}), "denied"),
    ] {
        assert_eq!(read(&world, arguments.clone()).code(), code, "{arguments}");
    }
    assert_eq!(world.dav().sent(), "");
}

#[test]
fn an_endless_series_is_a_warning_and_the_others_still_come() {
    let world = world_with_series();
    world.put(PUBLIC, "e.ics", [event("e").repeating("FREQ=SECONDLY")]);

    let reply = read(&world, json!({})).ok();

    assert_eq!(each(&reply["events"], "uid"), ["s"; 4]);
    assert_eq!(each(&reply["warnings"], "uid"), ["e"]);
}

#[test]
fn free_time_counts_what_is_never_shown() {
    let mut world = World::new();
    world.set("calendar.main.busy", [PRIVATE]);
    let at = |uid, hour: u8| {
        let [start, end] = [hour, hour + 1].map(|hour| format!("20261012T{hour}0000"));
        event(uid).in_zone("Europe/Berlin", &start, &end)
    };
    world.put(PUBLIC, "s.ics", [series()]);
    world.put(PUBLIC, "t.ics", [at("t", 10).set("TRANSP", "TRANSPARENT")]);
    world.put(PUBLIC, "c.ics", [at("c", 11).set("STATUS", "CANCELLED")]);
    world.put(PRIVATE, "p.ics", [at("secret", 13)]);
    world.put(
        PRIVATE,
        "d.ics",
        [event("d").all_day("20261013", "20261014")],
    );
    let endless = at("secret-too", 20).repeating("FREQ=SECONDLY;BYHOUR=18,19,20,21,22,23");
    world.put(PRIVATE, "e.ics", [endless]);
    let week = json!({
        "start": "2026-10-10", "end": "2026-10-15", "duration": "1h",
        "hours": "08:30-17:00", "days": "mon-fri",
    });

    let reply = world.wire(READ, "free", week);

    assert!(!reply.line.contains("secret") && !reply.line.contains(PRIVATE));
    let reply = reply.ok();
    let at = |time: &str| format!("2026-10-{time}:00+02:00");
    let slots = &reply["slots"];
    assert_eq!(
        each(slots, "start"),
        ["12T09:30", "12T14:00", "14T08:30"].map(at)
    );
    assert_eq!(
        each(slots, "end"),
        ["12T13:00", "12T17:00", "14T17:00"].map(at)
    );
    assert_eq!(list(&reply["warnings"]).len(), 1);
    assert!(!events(&world).to_string().contains("secret"));
}

#[test]
fn a_calendar_that_cannot_be_read_is_not_free_time() {
    let mut world = World::new();
    let day = json!({"start": "today", "end": "tomorrow", "duration": "1h"});
    for missing in ["calendar/gone", "calendar"] {
        world.set("calendar.main.busy", [missing]);
        assert_eq!(world.wire(READ, "free", day.clone()).code(), "not_found");
        world.kill(READ);
    }
}

#[test]
fn reads_cover_the_callers_accounts_and_a_write_names_one() {
    let mut world = World::new();
    world.add_calendar_account("work", &[PRIVATE]);
    world.set(&format!("agents.{AGENT}.accounts"), ["work"]);
    world.put(PUBLIC, "a.ics", [event("a")]);

    assert_eq!(write(&world, "create", dentist()).code(), "invalid_request");
    let at_work = json!({"account": "work", "collection": PRIVATE});
    let made = write(&world, "create", with(dentist(), at_work)).ok();
    assert_eq!(each(&events(&world), "account"), ["main", "work"]);
    let status = world.ok(READ, &["status"]);
    assert_eq!(status["accounts"][1]["read"], json!([PRIVATE]));

    if !skipped_without_root() {
        let own = world.wire_as(AGENT, READ, "events", json!({"start": "2026-09-01"}));
        assert_eq!(each(&own.json["events"], "uid"), [made["uid"].clone()]);
        assert!(!own.line.contains("account"));
    }
    undo(&world, &made).ok();
}

#[test]
fn the_reader_sends_only_propfind_and_report_and_only_to_its_calendars() {
    let world = world_with_series();
    events(&world);
    world.put(PUBLIC, "new.ics", [event("new")]);
    events(&world);
    let day = json!({"start": "today", "end": "tomorrow", "duration": "1h"});
    world.wire(READ, "free", day).ok();
    world.ok(READ, &["held"]);
    world.ok(READ, &["release", "--collection", PUBLIC, "--uid", "s"]);

    assert_eq!(Vec::from_iter(methods(&world)), ["PROPFIND", "REPORT"]);
    let sent = world.dav().sent();
    let to_public = sent.matches(" /calendar/public/ HTTP/1.1").count();
    assert_eq!(to_public, sent.matches(" HTTP/1.1").count());
    assert_eq!(to_public, sent.matches("authorization: Basic").count());
}

#[test]
fn no_secret_and_no_text_reaches_a_log() {
    let world = World::new();
    let stored = event("Aardvark")
        .summary("Buffalo")
        .set("LOCATION", "Coyote");
    world.put(PUBLIC, "Dingo.ics", [stored]);
    read(&world, json!({"text": "Buffalo"})).ok();
    let renamed = write(
        &world,
        "update",
        json!({"uid": "Aardvark", "summary": "Emu"}),
    );
    undo(&world, &renamed.ok()).ok();
    write(
        &world,
        "create",
        json!({"summary": "Ferret", "start": "Gecko"}),
    )
    .code();
    world.ok(WRITE, &["changes"]);
    world.dav().replace("multistatus", "Buffalo");
    assert_eq!(read(&world, json!({})).code(), "upstream_error");

    let logs = world.log(READ) + &world.log(WRITE);
    assert!(logs.contains("undo") && logs.contains("PROPFIND"));
    let sent = world.dav().sent();
    let (_, encoded) = sent.split_once("Basic ").unwrap();
    let words = "Aardvark Buffalo Coyote Dingo Emu Ferret Gecko".split(' ');
    for word in words.chain([PASSWORD_MARK, &encoded[..20]]) {
        assert!(!logs.contains(word), "{word}");
    }
}
