//! An event of any size makes a reply of a bounded size.

use super::*;
use crate::support::assistant::INJECTION;
use crate::support::each;

/// Each text has over 5,000 characters, and only the notes end in "walrus".
fn long(uid: &str) -> Event {
    let words = "Käse ".repeat(1000);
    event(uid)
        .summary(&format!("{words}title"))
        .set("LOCATION", &format!("{words}place"))
        .set("DESCRIPTION", &format!("{words}walrus"))
}

fn chars(value: &Value) -> usize {
    text(value).chars().count()
}

#[test]
fn max_chars_bounds_each_text_and_the_search_still_reads_all_of_it() {
    let world = World::new();
    let guest = |number| format!("ATTENDEE;PARTSTAT=DECLINED:mailto:guest{number:03}@example.org");
    let crowded = (0..500).fold(long("long"), |event, number| event.line(&guest(number)));
    let organizer = format!(
        "ORGANIZER;CN={}:mailto:eve@example.org",
        "Eve ".repeat(1000)
    );
    world.put(PUBLIC, "long.ics", [crowded.line(&organizer)]);
    world.put(PUBLIC, "short.ics", [event("short")]);
    let found = |arguments| read(&world, arguments).ok()["events"][0].take();

    let cut = found(json!({"text": "walrus"}));
    for field in ["summary", "location", "description", "organizer"] {
        assert_eq!(chars(&cut[field]), 2000, "{field}");
    }
    for field in ["attendees", "declined"] {
        assert_eq!(list(&cut[field]).len(), 100, "{field}");
        assert_eq!(cut[field][99], "guest099@example.org");
    }
    assert_eq!(cut["truncated"], true);

    let whole = found(json!({"text": "walrus", "max_chars": 10_000}));
    assert!(text(&whole["description"]).ends_with("walrus"));
    assert_eq!(list(&whole["attendees"]).len(), 500);
    assert_eq!(whole.get("truncated"), None);
    assert_eq!(found(json!({"text": "meeting"})).get("truncated"), None);
}

#[test]
fn an_owners_lists_are_bounded_too() {
    let world = World::new();
    world.put(PUBLIC, "held.ics", [long("held").summary(INJECTION)]);
    world.put(PUBLIC, "long.ics", [long("long")]);
    write(&world, "delete", json!({"uid": "long"})).ok();

    for (flags, length, truncated) in [
        (&[][..], 2000, json!(true)),
        (&["--max-chars", "6000"], 5006, json!(null)),
    ] {
        let held = world.ok(READ, &[&["held", "--since", "2026-09-01"], flags].concat());
        let changes = world.ok(WRITE, &[&["changes"], flags].concat());
        for event in [
            &held["events"][0],
            &changes["changes"][0]["events"][0]["before"],
        ] {
            assert_eq!(chars(&event["description"]), length);
            assert_eq!(event["truncated"], truncated);
        }
    }
}

#[test]
fn a_page_of_changes_to_large_events_ends_early() {
    let world = World::new();
    let large = event("large").set("DESCRIPTION", &"word ".repeat(250_000));
    world.put(PUBLIC, "large.ics", [large]);
    let rename = |summary| {
        let arguments = json!({"uid": "large", "summary": summary});
        write(&world, "update", arguments).ok()["change"].take()
    };
    let [first, second, third] = ["One", "Two", "Three"].map(rename);

    let page = world.ok(WRITE, &["changes"]);
    assert_eq!(each(&page["changes"], "change"), [third, second]);
    let rest = world.ok(WRITE, &["changes", "--cursor", text(&page["next_cursor"])]);
    assert_eq!(each(&rest["changes"], "change"), [first]);
    assert_eq!(rest.get("next_cursor"), None);
}

#[test]
fn many_of_the_largest_pages_at_once_stay_within_the_daemons_memory() {
    let mut world = World::new();
    world.set("limits.timeout_seconds", 600);
    world.put(PUBLIC, "long.ics", [long("long").repeating("FREQ=HOURLY")]);
    let largest = json!({"limit": 5000, "max_chars": 1_000_000});

    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                let page = read(&world, largest.clone());
                assert!((8 << 20..9 << 20).contains(&page.line.len()));
                assert!(page.json["next_cursor"].is_string());
            });
        }
    });

    assert!(world.peak_memory_mib(READ) < 256);
}

#[test]
fn an_event_that_is_too_large_for_the_server_is_no_conflict() {
    // Radicale answers 412 past the first limit, and 413 past the second.
    for limit in ["max_resource_size = 2000", "max_content_length = 4000"] {
        let mut world = World::new();
        world.radicale_options.configuration = format!("[server]\n{limit}");
        world.put(PUBLIC, "phone.ics", [series()]);
        let longer = json!({"description": "word ".repeat(1000).trim()});
        let occurrence = json!({"uid": "s", "occurrence": "2026-10-26 09:00"});

        for (operation, arguments) in [
            ("update", occurrence),
            ("update", split()),
            ("create", dentist()),
        ] {
            let reply = write(&world, operation, with(arguments, longer.clone()));
            assert_eq!(reply.code(), "too_large", "{limit}: {}", reply.line);
            assert!(reply.message().contains("calendar server"));
        }
        assert_eq!(starts(&world), MONDAYS);
    }
}
