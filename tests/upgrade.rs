//! Today's daemons on the state and drafts that version 0.1.0 wrote. See `upgrade/README.md`.

use std::fs;

use jiff::{Timestamp, ToSpan};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::*;

fn fixture(name: &str) -> String {
    fs::read_to_string(format!(
        "{}/tests/upgrade/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

/// What a write answered back then.
fn answered(write: &str) -> Value {
    fixture("replies.json").parse::<Value>().unwrap()[write].take()
}

/// Stands for the day on which the fixtures were made. Nothing has expired since, and a follow-up
/// is due.
fn back_then() -> Timestamp {
    Timestamp::now().checked_sub((14 * 24).hours()).unwrap()
}

/// Creates a daemon's database from a dump, and runs `adjustments` on it.
fn restore(world: &World, daemon: &str, file: &str, dump: &str, adjustments: &str) {
    fs::create_dir_all(world.state(daemon)).unwrap();
    let db = Connection::open(format!("{}/{file}", world.state(daemon))).unwrap();
    db.execute_batch(dump).unwrap();
    db.execute_batch(adjustments).unwrap();
}

fn restore_keys(world: &World, daemon: &str) {
    let (uid, time) = (nix::unistd::geteuid(), back_then().as_second());
    let adjustments = format!("UPDATE keys SET caller = {uid}, created = {time}");
    let dump = fixture(&format!("{daemon}.keys.sql"));
    restore(world, daemon, "keys.sqlite", &dump, &adjustments);
}

fn restore_mail(world: &World) {
    world.deliver((1..=4).map(|uid| fixture(&format!("inbox-{uid}.eml"))));
    let mut app = world.mail_app();
    for name in ["plain", "reply", "quote"] {
        let draft = fixture(&format!("draft-{name}.eml"));
        let flags = [Flag::Draft, Flag::Seen];
        app.append(DRAFTS, &flags, draft.as_bytes()).unwrap();
    }

    let status = app.run("STATUS INBOX (UIDVALIDITY)").unwrap();
    let (_, rest) = status.split_once("UIDVALIDITY ").unwrap();
    let (validity, _) = rest.split_once(')').unwrap();
    let uid = nix::unistd::geteuid();
    let adjustments = format!(
        "UPDATE released SET validity = {validity};
         UPDATE inboxes SET validity = {validity}, caller = {uid};
         UPDATE marks SET validity = {validity}, caller = {uid};"
    );
    let dump = fixture("mail-read.sql");
    restore(world, "mail-read", "mail-read.sqlite", &dump, &adjustments);
    restore_keys(world, "mail-draft");
    world.start("mail-read");
}

fn restore_events(world: &World) {
    let created = text(&answered("create")["uid"]).to_owned();
    for (name, file) in [
        ("meeting", "meeting"),
        ("released", "released"),
        ("held", "held"),
        ("dentist", &created),
    ] {
        let (path, item) = (
            format!("{PUBLIC}/{file}.ics"),
            fixture(&format!("{name}.ics")),
        );
        world.calendar_app().put(&path, item).unwrap();
    }
    let releases = fixture("calendar.releases.sql");
    restore(world, "calendar", "releases.sqlite", &releases, "");

    restore_keys(world, "calendar-write");
    let (uid, time) = (nix::unistd::geteuid(), back_then().as_second());
    let adjustments = format!("UPDATE changes SET caller = {uid}, time = {time}");
    let journal = fixture("calendar-write.journal.sql");
    restore(
        world,
        "calendar-write",
        "journal.sqlite",
        &journal,
        &adjustments,
    );
}

#[test]
fn the_inbox_goes_on_and_a_released_mail_stays_released() {
    let world = World::new();
    restore_mail(&world);
    world.deliver([mail().subject("New").flag(Flag::Seen)]);

    let inbox = world.ok("mail-read", &["inbox"])["messages"].take();

    let subjects = json!(["Offer", "Released", null, "New"]);
    assert_eq!(each(&inbox, "subject"), list(&subjects));
}

#[test]
fn a_key_makes_no_second_draft() {
    let world = World::new();
    restore_mail(&world);
    let offer = world.search(&["--subject", "Offer"])[0]["ref"].clone();
    let plain = [
        "--to",
        "dana@partner.example",
        "--subject",
        "Plan",
        "--body",
        "One",
    ];
    let reply = ["--reply", text(&offer), "--body", "Ten suits me."];

    for (key, flags) in [("plain", &plain[..]), ("reply", &reply)] {
        let repeated = world.ok("mail-draft", &[&["create", "--key", key], flags].concat());
        assert_eq!(repeated["draft"], answered(key));
        assert_eq!(repeated.get("gone"), None);
    }
    assert_eq!(world.drafts().len(), 3);
}

#[test]
fn a_draft_is_shown_and_keeps_its_quote_and_attachment_through_an_update() {
    let world = World::new();
    restore_mail(&world);

    for (name, body) in [
        ("plain", "One"),
        ("reply", "Ten suits me."),
        ("quote", "See the terms."),
    ] {
        let saved = answered(name);
        let id = text(&saved["id"]);
        let shown = world.ok("mail-draft", &["show", "--id", id])["draft"].take();
        assert_eq!(shown["content_hash"], saved["content_hash"]);
        assert_eq!(shown["body"], body);
        let update = [
            "update",
            "--id",
            id,
            "--revision",
            "1",
            "--body",
            "Changed.",
        ];
        assert_eq!(world.ok("mail-draft", &update)["draft"]["revision"], 2);
    }

    let drafts = world.drafts();
    assert_eq!(drafts.len(), 3);
    let (before, after) = (fixture("draft-quote.eml"), drafts[2].text());
    let is_kept = |line: &&str| line.starts_with('>') || line.starts_with("In-Reply-To");
    let [kept_before, kept_after] =
        [&before, &after].map(|draft| Vec::from_iter(draft.lines().filter(is_kept)));
    assert_eq!((kept_before.len(), &kept_before), (3, &kept_after));
    assert!(after.contains("Changed.") && !after.contains("See the terms."));
    assert!(after.contains("terms.txt") && after.contains("TmV0IDMwIGRheXMuCg=="));
}

#[test]
fn a_released_event_stays_released_a_key_makes_no_second_one_and_a_change_is_undone() {
    let world = World::new();
    restore_events(&world);

    let dentist = json!({
        "collection": PUBLIC, "summary": "Dentist", "start": "2026-09-02 14:00", "key": "dentist",
    });
    let repeated = world.wire("calendar-write", "create", dentist).ok();
    assert_eq!(repeated, answered("create"));
    let change = answered("update")["change"].take();
    world.ok("calendar-write", &["undo", "--change", text(&change)]);

    let september = ["events", "--start", "2026-09-01", "--end", "2026-10-01"];
    let events = world.ok("calendar", &september)["events"].take();
    let mut summaries = Vec::from_iter(list(&events).iter().map(|event| {
        (
            event["summary"].as_str().unwrap_or("(held)"),
            text(&event["uid"]),
        )
    }));
    summaries.sort_unstable();
    let expected = [
        ("(held)", "held"),
        ("Dentist", text(&repeated["uid"])),
        ("Meeting", "meeting"),
        ("Planning", "released"),
    ];
    assert_eq!(summaries, expected);
}

#[test]
fn a_change_from_before_the_journal_had_the_stored_text_is_undone_by_content() {
    let world = World::new();
    restore_events(&world);
    let change = json!({"change": answered("create")["change"]});
    let undo = || world.wire("calendar-write", "undo", change.clone());

    world
        .dav()
        .replace("SUMMARY:Dentist", "SUMMARY:Edited under the same ETag");
    assert_eq!(undo().code(), "conflict");
    world.dav().heal();
    undo().ok();

    assert_eq!(world.stored_events(PUBLIC).len(), 3);
}

#[cfg(feature = "outbox")]
#[test]
fn a_sequence_goes_on_and_a_reviewed_draft_is_sent() {
    let office = crate::outbox::Office::new();
    restore_mail(&office);
    let day = |time: Timestamp| time.strftime("%F").to_string();
    let expiry = back_then().checked_add((21 * 24).hours()).unwrap();
    let dump = fixture("outbox.sql")
        .replace("\"expires\":\"2027-01-20", "\"expires\":\"EXPIRY")
        .replace("2026-12-30", &day(back_then()))
        .replace("EXPIRY", &day(expiry));
    restore(&office, "outbox", "outbox.sqlite", &dump, "");

    let ticks = [(); 3].map(|()| office.tick());
    assert_eq!(ticks, ["sent", "sent", "nothing_due"]);
    assert_eq!(office.sent("To"), ["alex@example.org", "sam@example.org"]);
    assert_eq!(office.sent("Subject"), ["Re: Our workshop", "Our workshop"]);
    assert_eq!(
        office.states("spring"),
        ["completed", "active", "opted_out"]
    );

    let (draft, review) = (answered("quote"), answered("review"));
    let send = [
        "send",
        "--id",
        text(&draft["id"]),
        "--hash",
        text(&review["hash"]),
    ];
    office.outbox(&send).ok();
    assert_eq!(office.sent("To")[2], "Dana <dana@partner.example>");
}

#[cfg(feature = "mailbox")]
#[test]
fn an_unread_message_is_delivered_and_a_read_one_is_not() {
    let mut world = World::new();
    world.remove("mail");
    world.set("mailbox.keep_days", Value::Null);
    let uid = nix::unistd::geteuid();
    let user = nix::unistd::User::from_uid(uid).unwrap();
    let me = user.map_or_else(|| uid.to_string(), |user| user.name);
    let dump = fixture("mailbox.sql").replace("'root", &format!("'{me}"));
    let time = back_then().as_millisecond();
    let adjustments =
        format!("UPDATE messages SET gone_at = gone_at - sent_at + {time}, sent_at = {time}");
    restore(&world, "mailbox", "mailbox.sqlite", &dump, &adjustments);
    let subjects = |operation| {
        let reply = world.ok("mailbox", &[operation, "--as", &format!("{me}@night")]);
        each(&reply["messages"], "subject")
    };

    assert_eq!(subjects("check"), ["Unread"]);
    assert_eq!(subjects("query"), ["Unread", "Read"]);
}
