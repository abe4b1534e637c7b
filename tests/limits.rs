//! Each limit: exactly at it works, one past it is `too_large`, and neither takes much memory.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::calls::Reply;
use crate::support::*;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// A world where a debug build on a busy machine has time for megabytes.
fn patient_world() -> World {
    let mut world = World::new();
    world.set("limits.timeout_seconds", 600);
    world
}

/// Gives the reply at the limit.
#[track_caller]
fn check_limit(limit: usize, ask: impl Fn(usize) -> Reply) -> Value {
    assert_eq!(ask(limit + 1).code(), "too_large", "one past {limit}");
    ask(limit).ok()
}

#[track_caller]
fn check_memory(world: &World, name: &str) {
    let peak = world.peak_memory_mib(name);
    println!("{name} had a peak of {peak} MiB");
    assert!(peak < 256, "{name} had {peak} MiB");
}

/// No two neighbouring chunks of it are alike.
fn file_of(size: usize) -> Vec<u8> {
    let mut bytes = Vec::from_iter(0..251).repeat(size / 251 + 1);
    bytes.truncate(size);
    bytes
}

#[test]
fn a_request_line_has_a_limit_for_each_daemon() {
    let world = patient_world();
    for (name, limit) in [
        ("calendar", 256 * KIB),
        ("calendar-write", 256 * KIB),
        ("mail-read", 256 * KIB),
        ("mail-draft", 40 * MIB),
        ("write-preview", 2 * MIB),
    ] {
        check_limit(limit, |length| {
            let (request, mut connection) = (r#"{"v":1,"op":"status"}"#, world.connect(name));
            connection.send(format!("{request}{}\n", " ".repeat(length - request.len())));
            connection.reply()
        });
        check_memory(&world, name);
    }
}

#[test]
fn a_drafts_body_subject_and_recipients_have_limits() {
    let world = patient_world();
    let create = |field: &str, value: Value| {
        let mut draft = json!({"to": [OWNER], "body": "Hi"});
        draft[field] = value;
        world.wire("mail-draft", "create", draft)
    };
    let shown =
        |saved: Value, field: &str| world.shown_draft(text(&saved["draft"]["id"]))[field].take();

    let saved = check_limit(MIB, |size| create("body", "x".repeat(size).into()));
    assert_eq!(text(&shown(saved, "body")).len(), MIB);
    let saved = check_limit(500, |length| create("subject", "ü".repeat(length).into()));
    assert_eq!(shown(saved, "subject"), "ü".repeat(500));
    let others = |all: usize| (1..all).map(|n| format!("p{n}@b.example")).collect();
    let saved = check_limit(100, |all| create("cc", others(all)));
    assert_eq!(list(&shown(saved, "cc")).len(), 99);

    assert_eq!(world.drafts().len(), 3);
    check_memory(&world, "mail-draft");
}

#[test]
fn a_draft_with_25_mib_attached_is_saved_and_revised() {
    let world = patient_world();
    let file = file_of(25 * MIB);
    let path = world.write("scan.bin", &file);
    let id = world.draft(&["--attach", &path]);

    let update = ["update", "--id", &id, "--revision", "1", "--body", "Two"];
    let one_more = world.write("more.bin", "x");
    let too_much = [&update[..], &["--attach", &one_more]].concat();
    assert_eq!(world.error("mail-draft", &too_much), "too_large");
    world.ok("mail-draft", &update);

    let [saved] = &world.drafts()[..] else {
        panic!("there is not exactly one draft")
    };
    let saved = saved.text();
    let (_, encoded) = saved.rsplit_once("\r\n\r\n").unwrap();
    let (encoded, _) = encoded.split_once("--").unwrap();
    assert!(BASE64_STANDARD.decode(encoded.replace("\r\n", "")).unwrap() == file);
    check_memory(&world, "mail-draft");
}

#[test]
fn a_mail_with_25_mib_attached_is_forwarded() {
    let world = patient_world();
    let forward = |size| {
        world.deliver([mail().attach("scan.bin", "application/octet-stream", file_of(size))]);
        let create = json!({"forward": world.newest_ref(), "to": [OWNER]});
        world.wire("mail-draft", "create", create)
    };
    let saved = check_limit(25 * MIB, forward);

    let shown = world.shown_draft(text(&saved["draft"]["id"]));
    assert_eq!(shown["attachments"][0]["size"], 25 * MIB);
    check_memory(&world, "mail-read");
    check_memory(&world, "mail-draft");
}

#[test]
fn no_sender_can_flood_a_reply() {
    let world = World::new();
    let (long, name) = ("Agenda ".repeat(5000), "n".repeat(200));
    let crowd =
        Vec::from_iter((0..400).map(|n| format!("{name} <{n}@partner.example>"))).join(",\n ");
    let invitation = format!(
        "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:1\r\nDTSTART:20260901T090000Z\r\n\
         SUMMARY:{long}\r\nLOCATION:{long}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
    );
    let flood = mail().to(&crowd).header("Cc", &crowd).subject(&long);
    let flood = flood.attach("a.ics", "text/calendar", invitation);
    world.deliver([(0..200).fold(flood, |mail, _| mail.attach(&name, "image/png", "x"))]);

    let reply = world.call(
        "mail-read",
        &["show", &world.newest_ref(), "--max-chars", "100"],
    );

    assert!(reply.line.len() < 6000, "{}", reply.line.len());
    let shown = &reply.ok()["messages"][0];
    assert_eq!(text(&shown["invitation"]["summary"]).len(), 100);
    assert_eq!(
        (list(&shown["to"]).len(), &shown["truncated"]),
        (4, &json!(true))
    );
}

#[test]
fn one_call_for_mail_has_limits() {
    let world = patient_world();
    world.deliver((0..200).map(|_| mail()));
    world.deliver([mail().body(&"Nothing to see here.\n".repeat(5000))]);
    let ask = |operation, arguments| world.wire("mail-read", operation, arguments);

    let found = check_limit(200, |limit| ask("search", json!({"limit": limit})));
    let refs = each(&found["messages"], "ref");
    assert_eq!(refs.len(), 200);
    let shown = check_limit(20, |count| ask("show", json!({"refs": refs[..count]})));
    assert_eq!(list(&shown["messages"]).len(), 20);
    let long = check_limit(100_000, |most| {
        ask("show", json!({"refs": refs[..1], "max_chars": most}))
    });
    assert!((99_000..=100_000).contains(&text(&long["messages"][0]["text"]).len()));

    check_memory(&world, "mail-read");
}

#[test]
fn an_attachment_of_50_mib_is_saved() {
    let world = patient_world();
    let output = world.path("saved.bin");
    world.deliver([mail()]);
    world.newest();
    check_limit(50 * MIB, |size| {
        world.deliver([mail().attach("scan.bin", "application/octet-stream", file_of(size))]);
        let save = ["attachment", &world.newest_ref(), "2", "--output", &output];
        world.call("mail-read", &save)
    });
    assert!(fs::read(output).unwrap() == file_of(50 * MIB));
    check_memory(&world, "mail-read");
}

#[test]
fn long_attachments_are_cut() {
    let world = patient_world();
    // "Привет." doubles as it is decoded, so it is cut although all of it is fetched.
    let cyrillic = b"\xCF\xF0\xE8\xE2\xE5\xF2.\n".repeat(350 * KIB);
    let page = "<p>The proofs look right to me.</p>\n".repeat(100 * KIB);
    for (media_type, content, start) in [
        ("text/plain; charset=windows-1251", &*cyrillic, "Привет.\n"),
        ("text/html", page.as_bytes(), "The proofs look"),
    ] {
        world.deliver([mail().attach("long", media_type, content)]);
        let read = world.ok("mail-read", &["attachment", &world.newest_ref(), "2"]);
        assert!(text(&read["text"]).starts_with(start), "{media_type}");
        assert_eq!(read["truncated"], true, "{media_type}");
    }
    check_memory(&world, "mail-read");
}

#[test]
fn many_attachments_share_what_is_judged_with_their_mail() {
    let world = patient_world();
    let page = "<p>The proofs look right to me.</p>\n".repeat(8 * KIB);
    let attach = |mail: Mail, _| mail.attach("page.html", "text/html", &page);
    let last = format!("<form action=https://a.example><input></form>{page}");
    world.deliver([(1..40)
        .fold(mail(), attach)
        .attach("last.html", "text/html", last)]);
    let reference = world.newest_ref();
    world.imap().reset();

    let shown = world.ok("mail-read", &["show", &reference]);

    assert_eq!(
        shown["messages"][0]["reasons"],
        json!(["dangerous_attachment"])
    );
    assert!(world.imap().traffic().received < 3 * MIB);
}

#[test]
fn one_call_for_events_has_limits() {
    let world = patient_world();
    world.put(PUBLIC, "a.ics", [event("hourly").repeating("FREQ=HOURLY")]);
    let events = |start: &str, end: &str, limit: usize| {
        world.wire(
            "calendar",
            "events",
            json!({"start": start, "end": end, "limit": limit}),
        )
    };
    check_limit(0, |past| {
        events("2000-01-01", &format!("2025-01-01 00:00:0{past}"), 1)
    });

    // The first is 20,000 hours after the series begins.
    let (at_limit, past_it) = ("2028-12-12T18:00:00Z", "2028-12-12T19:00:00Z");
    let found = check_limit(5000, |limit| events("2026-09-01", at_limit, limit));
    assert_eq!(each(&found["events"], "uid"), ["hourly"; 5000]);
    let left_out = events("2026-09-01", past_it, 1).ok();
    assert_eq!(each(&left_out["warnings"], "uid"), ["hourly"]);
    check_memory(&world, "calendar");
}
