//! While the index is not complete, and without one.

use jiff::{Timestamp, ToSpan};
use orga_testbed::{Fate, Passage, wire};
use serde_json::Value;

use super::{BUDGET, Downloads, KIM, NONE, files, notes, progress, world_with};
use crate::mail_read::copies::own;
use crate::support::*;

const ONLY_BY_INDEX: [&[&str]; 4] = [
    &["search", "--words", "note"],
    &["search", "--needs-reply"],
    &["search", "--awaiting-reply"],
    &["people", "dana"],
];

fn wait_for_pause(world: &World) -> Value {
    let mut last = Value::Null;
    eventually("the index has paused", || {
        last = progress(world);
        last["paused"].is_string()
    });
    last
}

#[test]
fn it_fills_without_being_asked() {
    let world = World::new();
    world.deliver(notes(0..3, 0));
    world.deliver_to("Archive", notes(3..5, 0));
    world.deliver_to(DRAFTS, notes(5..6, 0));
    eventually("the index is complete", || {
        progress(&world)["complete"] == true
    });
    assert_eq!(progress(&world)["messages"], 5);
}

#[test]
fn a_days_budget_goes_to_the_newest_mail_and_a_restart_does_not_renew_it() {
    let mut world = world_with(BUDGET, 1);
    let start: Timestamp = "2026-01-01T00:00:00Z".parse().unwrap();
    // The folders take turns, so that finishing one before the other shows.
    for (folder, first) in [("INBOX", 0), ("Archive", 1)] {
        let all = (0_i64..).zip(notes(0..1000, 2000));
        let own_half = all.skip(first).step_by(2).map(|(hour, note)| {
            note.arrived(&start.checked_add(hour.hours()).unwrap().to_string())
        });
        world.deliver_to(folder, own_half);
    }
    let downloads = Downloads::from_now(&world);

    let paused = wait_for_pause(&world);
    let count = |key: &str| paused[key].as_u64().unwrap_or(0);
    assert!(
        text(&paused["paused"]).contains("index_megabytes_per_day"),
        "{paused}"
    );
    assert_ne!(paused["complete"], true);
    assert!(
        count("messages") > 0 && count("messages") + count("pending") == 1000,
        "{paused}"
    );
    assert!(world.imap().traffic().received < 2_000_000, "{paused}");
    let has = |number: usize| downloads.with(&format!("note-{number}-")) > 0;
    assert!(has(999) && has(998) && !(0..300).any(has));

    let before = downloads.count();
    world.restart("mail-read");
    wait_for_pause(&world);
    assert_eq!(downloads.count(), before);
    // A caller is not under the budget, and gets mail from either side of the index's end.
    for number in ["3", "999"] {
        let term = format!("note-{number}-");
        assert_eq!(
            world.subjects(&["--all-folders", "--text", &term]),
            [number]
        );
    }
    let all = world.subjects(&["--all-folders", "--limit", "200"]);
    assert_eq!(
        all,
        Vec::from_iter((800..1000).rev().map(|number| number.to_string()))
    );

    world.set(BUDGET, Value::Null);
    world.restart("mail-read");
    world.indexed();
    assert_eq!(progress(&world)["messages"], 1000);
    assert_eq!(progress(&world)["paused"], Value::Null);
}

#[test]
fn large_attachments_do_not_overrun_the_budget() {
    let world = world_with(BUDGET, 1);
    let scan = mail().attach("scan.pdf", "application/pdf", vec![b'x'; 500_000]);
    world.deliver(vec![scan; 12]);
    eventually("the index has ended or paused", || {
        let progress = progress(&world);
        progress["complete"] == true || progress["paused"].is_string()
    });
    // The start of each, and the attachments that were under way.
    let received = world.imap().traffic().received;
    assert!(received < 4_000_000, "{received}");
}

#[test]
fn it_goes_on_after_a_kill_in_the_middle() {
    let world = World::new();
    // In recent mail, a number of four digits would be masked.
    world.deliver(notes(0..1200, 0).map(|note| note.arrived("2026-01-01T00:00:00Z")));
    world.imap().intercept(|passage| match passage {
        Passage::Reply(reply) if wire::position(reply, "note-500-").is_some() => Fate::Stall,
        _ => Fate::Pass,
    });
    eventually("some mail is indexed", || {
        progress(&world)["messages"].as_u64() > Some(0)
    });
    assert_ne!(progress(&world)["complete"], true);
    assert_eq!(world.subjects(&["--text", "note-1-"]), ["1"]);

    world.kill("mail-read");
    world.imap().heal();
    let downloads = Downloads::from_now(&world);
    world.indexed();
    assert_eq!(progress(&world)["messages"], 1200);
    assert_eq!(
        [downloads.with("note-1199-"), downloads.with("note-500-")],
        [0, 1]
    );
    let last_digits = (0..120).rev().map(|tens| (tens * 10).to_string());
    let found = world.subjects(&["--words", "0-", "--limit", "200"]);
    assert_eq!(found, Vec::from_iter(last_digits));
}

#[test]
fn the_server_is_not_asked_for_a_word_that_is_in_every_header() {
    for (key, value) in [(BUDGET, Value::from(0)), ("mail.main.index", false.into())] {
        let world = world_with(key, value);
        world.deliver([
            mail().subject("Body").body("The transfer went through."),
            mail().subject("Transfer"),
            mail()
                .subject("Sender")
                .from("Transfer Desk <desk@other.example>"),
            mail()
                .subject("Copy")
                .header("Cc", "transfers@other.example"),
            mail()
                .subject("File")
                .attach("transfer.png", "image/png", "x"),
        ]);
        world.deliver(notes(0..100, 0));
        let downloads = Downloads::from_now(&world);

        let found = world.subjects(&["--text", "transfer"]);
        assert_eq!(
            found,
            ["File", "Copy", "Sender", "Transfer", "Body"],
            "{key}"
        );
        assert_eq!(downloads.with("note-"), 0, "{key}");
    }
}

#[test]
fn the_server_finds_an_attachments_name_in_any_kind_of_multipart() {
    let world = world_with("mail.main.index", false);
    // So many hits in a header have the server asked again, more narrowly.
    world.deliver(vec![mail().header("X-Topic", "lease.pdf"); 30]);
    let kinds = ["signed", "alternative", "related", "mixed"];
    world.deliver(kinds.map(|kind| {
        format!(
            "From: {KIM}\nSubject: {kind}\nContent-Type: multipart/{kind}; boundary=a\n\n\
             --a\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nHere it is.\n\
             --b\nContent-Type: application/pdf\n\
             Content-Disposition: attachment; filename=lease.pdf\n\nx\n--b--\n--a--\n"
        )
    }));
    let found = world.subjects(&["--text", "lease.pdf"]);
    assert_eq!(found, Vec::from_iter(kinds.into_iter().rev()));
}

#[test]
fn what_only_the_index_knows_is_unavailable_until_it_is_complete() {
    let mut world = world_with(BUDGET, 0);
    world.deliver(notes(0..17, 0));
    world.deliver_to("Sent", [own("Hi").to(KIM)]);
    wait_for_pause(&world);

    for arguments in ONLY_BY_INDEX {
        let refusal = world.call("mail-read", arguments);
        assert_eq!(refusal.code(), "unavailable", "{arguments:?}");
        assert!(
            refusal.message().contains(char::is_numeric),
            "{}",
            refusal.line
        );
    }
    assert_eq!(progress(&world)["pending"], 18);
    assert_eq!(world.subjects(&["--from", "kim"]), NONE);

    world.set(BUDGET, Value::Null);
    world.restart("mail-read");
    world.indexed();
    for arguments in ONLY_BY_INDEX {
        world.ok("mail-read", arguments);
    }
}

#[test]
fn an_account_that_switches_it_off_loses_its_files_and_no_other_does() {
    let mut world = World::new();
    world.add_mail_account("work");
    world.deliver([mail().subject("Home")]);
    let at_work = [mail().subject("Work")];
    world.mailbox("work").deliver("INBOX", at_work).unwrap();
    world.indexed();
    let has_files = |world: &World| {
        ["index-main.sqlite", "index-work.sqlite"].map(|name| {
            files(world)
                .iter()
                .any(|file| file.to_string_lossy().contains(name))
        })
    };
    assert_eq!(has_files(&world), [true, true]);

    world.set("mail.main.index", false);
    world.restart("mail-read");
    assert_eq!(world.search(&["--text", "note"]).len(), 2);
    assert_eq!(has_files(&world), [false, true]);
    for arguments in ONLY_BY_INDEX {
        let refusal = world.call("mail-read", arguments);
        assert_eq!(refusal.code(), "unsupported", "{arguments:?}");
        assert!(refusal.line.contains("index"), "{}", refusal.line);
    }
    assert_eq!(
        world.subjects(&["--words", "note", "--account", "work"]),
        ["Work"]
    );
}
