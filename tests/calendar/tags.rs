//! `etag` and `--etag` on a server whose ETags come again.

use super::*;
use crate::support::assistant::INJECTION;

const COUNTER: &str = "\"gcs00000000\"";

/// Every version of every item has one ETag. `by_get` changes what a `GET` answers with.
fn world_with_one_etag(by_get: fn(String) -> String) -> World {
    let mut world = World::new();
    world.set("calendar.main.allow_scheduling", true);
    world.dav().rewrite_text(move |reply| {
        let counted = |line: &str| match line.starts_with("ETag:") {
            true => format!("ETag: {COUNTER}\r\n"),
            false => line.replace("radicale.org", "other.example"),
        };
        let reply: String = reply.split_inclusive('\n').map(counted).collect();
        match reply.contains("multistatus") {
            true => with_text(&reply, "</getetag>", COUNTER),
            false => by_get(reply),
        }
    });
    world
}

/// Stores the item with the UID `s`, and gives its `etag`.
fn tag_of<const N: usize>(world: &World, item: [Event; N]) -> Value {
    world.put(PUBLIC, "s.ics", item);
    let tag = events(world)[0]["etag"].take();
    assert!(tag.is_string());
    tag
}

fn holds(world: &World, uid: &str, tag: &Value) -> bool {
    let trial = json!({"uid": uid, "series": true, "etag": tag, "dry_run": true});
    let reply = write(world, "delete", trial);
    if reply.json["ok"] != true {
        assert_eq!(reply.code(), "conflict");
    }
    reply.json["ok"] == true
}

fn second_monday() -> Event {
    event("s")
        .line("RECURRENCE-ID;TZID=Europe/Berlin:20261019T090000")
        .in_zone("Europe/Berlin", "20261019T110000", "20261019T113000")
}

#[test]
fn a_tag_holds_only_for_the_content_that_it_was_given_for() {
    let world = world_with_one_etag(|reply| reply);
    let seen = tag_of(&world, [series()]);
    assert!(!holds(&world, "s", &json!(COUNTER)));

    for edited in [
        series().summary("Mine"),
        series().set("LOCATION", "Kitchen"),
        series().set("URL", "https://a.example/"),
        series().set("STATUS", "CANCELLED"),
        series().set("RRULE", "FREQ=WEEKLY;COUNT=5"),
        series().in_zone("Europe/Berlin", "20261012T090000", "20261012T100000"),
        series().line("EXDATE;TZID=Europe/Berlin:20261019T090000"),
        series().line("RDATE;TZID=Europe/Berlin:20261020T090000"),
        series().line("ATTENDEE:mailto:dana@example.org"),
    ] {
        let fresh = tag_of(&world, [edited.clone()]);
        assert!(!holds(&world, "s", &seen), "{edited}");
        assert!(holds(&world, "s", &fresh), "{edited}");
    }
    tag_of(&world, [series(), second_monday()]);
    assert!(!holds(&world, "s", &seen));
    tag_of(&world, [series()]);
    assert!(holds(&world, "s", &seen));
}

#[test]
fn a_tag_holds_however_the_server_prints_the_item() {
    let world = world_with_one_etag(|reply| {
        reply
            .replace("SUMMARY:Standup\r\n", "X-ID:7\nsummary:Stan\n dup\n")
            .replace("FREQ=WEEKLY;COUNT=4", "COUNT=4;FREQ=WEEKLY")
            .replace(":a@", ":swapped@")
            .replace(":b@", ":a@")
            .replace(":swapped@", ":b@")
    });
    let guests = "ATTENDEE:mailto:a@example.org\nATTENDEE:mailto:b@example.org";

    let seen = tag_of(&world, [series().line(guests)]);

    assert!(holds(&world, "s", &seen));
}

#[test]
fn a_write_answers_with_the_tag_of_what_the_server_made_of_it() {
    let world = world_with_one_etag(|reply| reply);
    world.dav().replace("SUMMARY:", "SUMMARY:+");

    let made = write(&world, "create", dentist()).ok();

    assert_eq!(events(&world)[0]["etag"], made["etag"]);
    assert!(holds(&world, text(&made["uid"]), &made["etag"]));
}

#[test]
fn a_tag_says_nothing_of_held_text_or_of_a_replaced_link() {
    let world = world_with_one_etag(|reply| reply);
    let [one, other] = ["walrus", "narwhal"].map(|secret| {
        let invited = (series().line("ORGANIZER:mailto:dana@example.org"))
            .set("LOCATION", &format!("https://docs.example/a?k={secret}"));
        let held = second_monday().summary(INJECTION).set("LOCATION", secret);
        tag_of(&world, [invited, held])
    });

    assert_eq!(one, other);
    assert!(holds(&world, "s", &one));
}
