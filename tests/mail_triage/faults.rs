//! Servers that say less than they did, or more.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use orga_testbed::{Fate, Passage};

use super::*;

fn has(bytes: &[u8], words: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(words)
}

#[test]
fn without_copyuid_each_new_ref_is_found_by_looking() {
    let world = world();
    let (twin, other) = (
        mail().subject("Twin"),
        mail().subject("Other").without("Message-ID"),
    );
    world.deliver_to("Archive", [twin.clone()]);
    world.deliver([twin.clone(), other, twin]);
    let refs = each(&world.search(&[]).into(), "ref");
    world.imap().replace("[COPYUID", "[X");

    let moved = world.wire(TRIAGE, "archive", json!({"refs": refs})).ok();

    let archived = each(
        &world
            .search(&["--folder", "Archive", "--limit", "3"])
            .into(),
        "ref",
    );
    let new_refs = each(&moved["moved"], "new_ref");
    assert!(archived.iter().all(|one| new_refs.contains(one)), "{moved}");
    assert_eq!(new_refs[1], find(&world, "Archive", "Other"));
    undo(&world, &moved).ok();
    assert_eq!(held_by(&world, "INBOX"), ["Other", "Twin", "Twin"]);
    assert_eq!(world.stored_mail("Archive")[0].uid, 1);
}

#[test]
fn a_lost_answer_is_made_up_for_by_looking() {
    let world = world();
    let [one] = file(&world, "INBOX", ["One"]);
    world.imap().cut_before_reply("COPYUID");

    let moved = triage(&world, &format!("archive {one}")).ok();

    assert_eq!(new_ref(&moved), find(&world, "Archive", "One"));
    assert_eq!(world.imap().sent().matches("UID MOVE").count(), 1);
}

#[test]
fn a_move_that_a_crash_left_open_is_recovered_and_its_repeat_learns_the_new_ref() {
    let world = world();
    let [one] = file(&world, "INBOX", ["One"]);
    let mut is_down = false;
    world.imap().intercept(move |passage| {
        is_down |= matches!(passage, Passage::Reply(reply) if has(reply, "COPYUID"));
        if is_down { Fate::Cut } else { Fate::Pass }
    });
    let unknown = triage(&world, &format!("archive {one}"));
    assert_eq!(unknown.code(), "outcome_unknown");
    world.kill(TRIAGE);
    world.imap().heal();

    eventually("the change is recovered", || {
        triage(&world, "changes").ok()["changes"][0]["state"] == "done"
    });
    let repeat = triage(&world, &format!("archive {one}"));
    assert_eq!(repeat.code(), "not_found");
    assert_eq!(
        repeat.json["error"]["new_ref"],
        find(&world, "Archive", "One")
    );
    undo(&world, &unknown.json["error"]).ok();
    assert_eq!(held_by(&world, "INBOX"), ["One"]);
}

#[test]
fn a_store_that_is_answered_with_ok_and_does_not_last_is_a_failure() {
    let world = world();
    let [one] = file(&world, "INBOX", ["One"]);
    let mut app = world.mail_app();
    world.imap().intercept(move |passage| {
        if matches!(passage, Passage::Reply(reply) if has(reply, "OK Store")) {
            app.select("INBOX").unwrap();
            app.run(r"UID STORE 1 -FLAGS (\Seen)").unwrap();
        }
        Fate::Pass
    });

    assert_eq!(
        triage(&world, &format!("mark {one} --read")).code(),
        "upstream_error"
    );
    assert_eq!(
        triage(&world, "changes").ok()["changes"][0]["state"],
        "not_made"
    );
}

#[test]
fn a_change_that_is_half_made_says_so_and_that_half_can_be_undone() {
    let world = world();
    let [one] = file(&world, "INBOX", ["One"]);
    let [two] = file(&world, "Work", ["Two"]);
    world.imap().cut_before_request("SELECT \"Work\"");

    let half = triage(&world, &format!("archive {one} {two}"));

    assert_eq!(half.code(), "outcome_unknown");
    assert_eq!(half.json["error"]["unconfirmed"], two);
    undo(&world, &half.json["error"]).ok();
    assert_eq!(
        [held_by(&world, "INBOX"), held_by(&world, "Work")],
        [["One"], ["Two"]]
    );
}

#[test]
fn no_write_goes_to_a_folder_that_was_renumbered_since_the_look() {
    let world = world();
    let [one] = file(&world, "Work", ["One"]);
    let is_selecting = Arc::new(AtomicBool::new(false));
    let (seen, order) = (is_selecting.clone(), Ordering::Relaxed);
    world.imap().intercept(move |passage| {
        seen.fetch_or(
            matches!(passage, Passage::Request(sent) if has(sent, " SELECT ")),
            order,
        );
        Fate::Pass
    });
    world.imap().rewrite_text(move |reply| {
        match reply.contains("[UIDVALIDITY ") && is_selecting.load(order) {
            true => "* OK [UIDVALIDITY 7] UIDs valid\r\n".to_owned(),
            false => reply,
        }
    });

    assert_eq!(triage(&world, &format!("archive {one}")).code(), "conflict");
    assert!(!world.imap().sent().contains("UID MOVE"));
}
