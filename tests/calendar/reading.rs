//! `events` and `free`.

use super::*;
use crate::support::{
    AGENT, OWNER, PASSWORD_MARK, PRIVATE, ScriptedHttp, UNTRUSTED, each, ics, skipped_without_root,
};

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
    let endless =
        (event("secret-too").at("20261014T130000Z", "20261014T130001Z")).repeating("FREQ=SECONDLY");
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
        ["12T13:00", "12T17:00", "14T15:00"].map(at)
    );
    assert_eq!(list(&reply["warnings"]).len(), 1);
    assert!(!events(&world).to_string().contains("secret"));
}

/// The free time on 1 September 2026.
fn free(world: &World) -> Reply {
    let day =
        json!({"start": "2026-09-01", "end": "2026-09-02", "duration": "1m", "timezone": "UTC"});
    world.wire(READ, "free", day)
}

#[track_caller]
fn gaps(world: &World) -> Vec<String> {
    let clock = |time: &Value| text(time)[11..16].to_owned();
    let gap = |slot: &Value| format!("{}-{}", clock(&slot["start"]), clock(&slot["end"]));
    list(&free(world).ok()["slots"]).iter().map(gap).collect()
}

/// A server with items that a real one would refuse. As on Zoho, a query has no text, and a
/// multiget of several is empty. An item without a text is listed and never given.
fn serving(items: &[Option<String>]) -> World {
    let reply = |script: ScriptedHttp, pattern: &str, responses: &str| {
        let namespaces = "xmlns='DAV:' xmlns:C='urn:ietf:params:xml:ns:caldav'";
        let body = format!("<multistatus {namespaces}>{responses}</multistatus>");
        script.on(pattern, 207, &[], &body)
    };
    let response = |name: &str, properties: &str| {
        format!(
            "<response><href>/{PUBLIC}/{name}</href><propstat><prop>{properties}</prop>\
             <status>HTTP/1.1 200 OK</status></propstat></response>"
        )
    };
    let calendar = response("", "<resourcetype><C:calendar/></resourcetype>");
    let mut script = reply(ScriptedHttp::new(), "PROPFIND", &calendar);
    script = reply(script, "</D:href><D:href>", "");
    let mut listed = String::new();
    for (number, text) in items.iter().enumerate() {
        let (name, etag) = (format!("{number}.ics"), "<getetag>1788220800000</getetag>");
        let whole = |text| {
            response(
                &name,
                &format!("{etag}<C:calendar-data>{text}</C:calendar-data>"),
            )
        };
        let given = text.as_ref().map(whole).unwrap_or_default();
        script = reply(script, &format!("/{name}<"), &given);
        listed += &response(&name, etag);
    }
    let mut world = World::new();
    world.use_scripted_http(reply(script, "calendar-query", &listed));
    world
}

#[test]
fn items_that_come_only_one_at_a_time_all_come_and_none_is_no_empty_calendar() {
    let items = Vec::from_iter((0..9).map(|number| Some(ics([event(&format!("e{number}"))]))));
    let world = serving(&items);
    assert_eq!(list(&events(&world)).len(), 9);
    assert_eq!(gaps(&world), ["00:00-10:00", "11:00-00:00"]);

    let world = serving(&[None, None]);
    assert_eq!(read(&world, json!({})).code(), "upstream_error");
    assert_eq!(free(&world).code(), "upstream_error");
}

#[test]
fn what_cannot_be_placed_exactly_is_busy_wherever_it_might_be() {
    let in_no_zone = |start, end| event("e").in_zone("Nowhere", start, end);
    let moons = event("e").repeating("FREQ=MOONLY");
    let later = |event: Event| event.at("20260905T100000Z", "20260905T110000Z");
    let cases: [(Event, &[&str]); 8] = [
        (
            in_no_zone("20260831T200000", "20260831T210000"),
            &["09:00-00:00"],
        ),
        (
            in_no_zone("20260902T080000", "20260902T090000"),
            &["00:00-18:00"],
        ),
        (moons.clone(), &["00:00-10:00"]),
        (later(moons.clone()), &["00:00-00:00"]),
        (
            later(moons.clone()).line("RDATE:20260901T060000Z"),
            &["00:00-06:00"],
        ),
        (moons.set("TRANSP", "TRANSPARENT"), &["00:00-00:00"]),
        (event("e").repeating("FREQ=SECONDLY"), &["00:00-10:00"]),
        (later(event("e")).line("RDATE:soon"), &[]),
    ];
    for (event, expected) in cases {
        let world = serving(&[Some(ics([&event]))]);
        assert_eq!(gaps(&world), expected, "{event}");
        assert_eq!(each(&free(&world).ok()["warnings"], "uid"), ["e"]);
    }
}

#[test]
fn the_last_day_of_an_all_day_series_from_outlook_is_not_free() {
    let weekly = |until: &str| {
        let first = event("e").all_day("20260825", "20260826");
        first.repeating(&format!("FREQ=WEEKLY;UNTIL={until}"))
    };
    // Midnight of 1 September in Auckland's summer, Kolkata and London, and then earlier ends.
    for (event, is_busy) in [
        (weekly("20260831T110000Z"), true),
        (weekly("20260831T183000Z"), true),
        (weekly("20260831T230000Z"), true),
        (
            weekly("20260831T230000Z").line("EXDATE;VALUE=DATE:20260901"),
            false,
        ),
        (weekly("20260831T235959Z"), false),
        (weekly("20260830T230000Z"), false),
    ] {
        let world = serving(&[Some(ics([&event]))]);
        assert_eq!(gaps(&world).is_empty(), is_busy, "{event}");
        let warns = free(&world).line.contains("show it on 2026-09-01");
        assert_eq!(warns, is_busy, "{event}");
    }
}

#[test]
fn the_last_day_of_an_all_day_series_from_outlook_is_listed_and_can_be_deleted() {
    let world = World::new();
    let first = event("bins").all_day("20260825", "20260826");
    let weekly = first.repeating("FREQ=WEEKLY;UNTIL=20260831T220000Z");
    world.put(PUBLIC, "bins.ics", [weekly]);
    let window = json!({"start": "2026-08-01", "end": "2026-10-01"});
    let events = || world.wire(READ, "events", window.clone()).ok();
    assert_eq!(
        each(&events()["events"], "start"),
        ["2026-08-25", "2026-09-01"]
    );

    let rule = &events()["events"][0]["rrule"];
    let same = json!({"collection": PUBLIC, "uid": "bins", "series": true, "rrule": rule});
    world.wire("calendar-write", "update", same).ok();
    let last = json!({"collection": PUBLIC, "uid": "bins", "occurrence": "2026-09-01"});
    world.wire("calendar-write", "delete", last).ok();
    assert_eq!(each(&events()["events"], "start"), ["2026-08-25"]);
}

#[test]
fn an_item_that_could_be_at_any_time_leaves_no_free_time_to_tell() {
    let cut_short = ics([event("e")]).replace("END:VEVENT\r\nEND:VCALENDAR", "");
    let timeless = ics([event("e").set("DTEND", "PINEAPPLE")]);
    for broken in [
        None,
        Some("PINEAPPLE".to_owned()),
        Some(cut_short),
        Some(timeless),
    ] {
        let world = serving(&[Some(ics([event("good")])), broken]);

        let reply = free(&world);

        assert_eq!(reply.code(), "upstream_error");
        assert!(reply.message().contains(PUBLIC) && !reply.line.contains("PINEAPPLE"));
        assert!(each(&events(&world), "uid").contains(&"good".into()));
    }
}

#[test]
fn without_a_calendar_there_is_no_free_time_to_tell() {
    let mut world = World::new();
    world.set("calendar.main.read", json!([]));

    assert_eq!(free(&world).code(), "not_found");
}

#[test]
fn only_what_the_owner_declined_is_free() {
    let mut world = World::new();
    world.set("screening.owner_addresses", [OWNER, "robin@work.example"]);
    let invited = |hour: u8, attendee: &str| {
        let [start, end] = [hour, hour + 1].map(|hour| format!("20260901T{hour}0000Z"));
        let event = event(&hour.to_string()).at(&start, &end);
        event.line(&format!("ATTENDEE{attendee}"))
    };
    let declined = format!(";PARTSTAT=DECLINED:MAILTO:{}", OWNER.to_uppercase());
    let open = format!("ATTENDEE:mailto:{OWNER}");
    let all = [
        invited(10, &declined),
        invited(12, ";PARTSTAT=DECLINED:mailto:kim@example.org"),
        invited(14, &format!(";PARTSTAT=TENTATIVE:mailto:{OWNER}")),
        invited(16, &declined).line(&open),
        invited(18, &declined).line("ORGANIZER:mailto:robin@work.example"),
    ];
    for (number, event) in all.into_iter().enumerate() {
        world.put(PUBLIC, &format!("{number}.ics"), [event]);
    }

    let responses = json!(["declined", null, "tentative", "needs-action", null]);
    assert_eq!(each(&events(&world), "response"), list(&responses));
    let expected = [
        "00:00-12:00",
        "13:00-14:00",
        "15:00-16:00",
        "17:00-18:00",
        "19:00-00:00",
    ];
    assert_eq!(gaps(&world), expected);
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
