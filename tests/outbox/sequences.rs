//! Approving a batch, and ticks.

use std::thread;

use serde_json::{Value, json};

use super::{Office, batch, body};
use crate::support::*;

#[test]
fn the_approved_bytes_go_out_and_follow_ups_stay_in_the_thread() {
    let mut office = Office::new();
    office.set("outbox.follow_up_days", [0, 0]);
    office.set("outbox.bcc_self", true);
    assert_eq!(office.tick(), "nothing_due");
    office.approve("one", &["alex", "sam"]);
    office.write("batch.json", "changed afterwards");

    assert_eq!([office.tick(), office.tick(), office.tick()], ["sent"; 3]);
    assert_eq!(office.states("one"), ["completed", "active"]);
    assert_eq!(
        office.sent("To"),
        ["alex@example.org", "alex@example.org", "sam@example.org"]
    );
    assert_eq!(
        office.sent("Delivered-To")[0],
        format!("alex@example.org {OWNER}")
    );
    assert_eq!(office.sent("Subject"), ["Hello", "Re: Hello", "Hello"]);
    let (ids, messages) = (office.sent("Message-ID"), office.server.messages());
    assert_eq!(office.sent("In-Reply-To"), ["", &ids[0], ""]);
    assert_eq!(office.sent("References"), ["", &ids[0], ""]);
    assert_eq!(
        [body(&messages[0]), body(&messages[1])],
        ["Hi\r\n", "Again\r\n"]
    );

    // The owner's own copy is no reply.
    office.deliver([messages[2].clone()]);
    assert_eq!([office.tick(), office.tick()], ["sent", "nothing_due"]);
}

#[test]
fn a_faulty_batch_is_refused_whole_with_its_cause() {
    let office = Office::new();
    let many = |count: usize, one: Value| Value::from(vec![one; count]);
    let row = batch("one", &["alex"])["rows"][0].clone();
    for (place, value, cause) in [
        ("/version", json!(2), "only 1"),
        ("/sequenceId", json!("a b"), "sequenceId"),
        ("/rows", json!([]), "there is none"),
        ("/rows", many(51, row), "at most 50"),
        ("/rows/1/id", json!("alex"), "another row has this id"),
        (
            "/rows/1/to",
            json!("ALEX@example.org"),
            "another row has this address",
        ),
        ("/rows/1/to", json!("Sam <sam@example.org>"), "bare address"),
        (
            "/rows/1/to",
            json!("a@example.org,b@example.org"),
            "several",
        ),
        ("/rows/1/steps", json!([]), "no step"),
        ("/rows/1/steps", many(4, json!({"body": "x"})), "at most 3"),
        ("/rows/1/steps/0", json!({"body": "x"}), "needs a subject"),
        (
            "/rows/1/steps/1",
            json!({"subject": "x", "body": "x"}),
            "no subject of its own",
        ),
        (
            "/rows/1/steps/1",
            json!({"html": "x"}),
            "unknown field `html`",
        ),
        (
            "/rows/1/steps/0/subject",
            json!("a\nBcc: b@example.org"),
            "one line",
        ),
        (
            "/rows/1/steps/0/subject",
            json!("=?utf-8?q?x?="),
            "these very words",
        ),
        (
            "/rows/1/steps/1/body",
            json!(" \n"),
            "row sam: step 2: the body is empty",
        ),
        ("/rows/1/steps/1/body", json!("Dear {{name}}"), "has `{{`"),
        (
            "/rows/1/steps/1/body",
            json!("a\u{202e}b"),
            r"invisible character \u{202e}",
        ),
        (
            "/rows/1/steps/1/body",
            json!("x".repeat(256 * 1024)),
            "256 KiB",
        ),
    ] {
        let mut faulty = batch("one", &["alex", "sam"]);
        *faulty.pointer_mut(place).unwrap() = value;
        let file = office.write("batch.json", faulty.to_string());
        let by_client = office.outbox(&["sequence", "approve", &file]);
        let by_daemon = office.wire("outbox", "sequence approve", json!({"batch": faulty}));
        for refusal in [by_client, by_daemon] {
            assert!(
                refusal.message().contains(cause),
                "{place}: {}",
                refusal.line
            );
        }
    }
    assert_eq!(
        office.outbox(&["sequence", "status"]).ok()["sequences"],
        json!([])
    );
}

#[test]
fn any_plain_words_survive_and_the_file_may_be_saved_in_any_way() {
    let office = Office::new();
    let mut batch = batch("one", &["alex"]);
    let subject = format!("Grüße 👩‍💻 {}", "sehr lang ".repeat(20).trim());
    batch["rows"][0]["steps"][0] =
        json!({"subject": subject, "body": format!("  Über\t \n.\n{}", "x".repeat(2000))});
    let text = format!("\u{feff}{batch:#}").replace('\n', "\r\n");
    let file = office.write(
        "batch.json",
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    );

    assert_eq!(
        office
            .outbox(&["sequence", "approve", &file, "--dry-run"])
            .ok()["executed"],
        false
    );
    office.outbox(&["sequence", "approve", &file]).ok();
    assert_eq!(
        office.outbox(&["sequence", "approve", &file]).code(),
        "conflict"
    );
    assert_eq!(office.tick(), "sent");
    office.deliver_to("Sent", office.server.messages());
    assert_eq!(office.subjects(&["--folder", "Sent"]), [subject]);
}

#[test]
fn a_tick_says_why_nothing_went() {
    for (key, value, results) in [
        ("gap_seconds", json!([600, 900]), ["sent", "gap"]),
        (
            "first_messages_per_day",
            json!(0),
            ["daily_cap", "daily_cap"],
        ),
    ] {
        let mut office = Office::new();
        office.set(&format!("outbox.{key}"), value);
        office.approve("one", &["alex", "sam"]);
        let first = office.tick();
        office.restart("outbox");
        assert_eq!([first, office.tick()], results);
    }

    let office = Office::new();
    let file = office.write("later.json", batch("later", &["kim"]).to_string());
    let approved = office.outbox(&[
        "sequence",
        "approve",
        &file,
        "--not-before",
        "+2d",
        "--days",
        "2",
    ]);
    assert!(text(&approved.ok()["warnings"][0]).contains("expires before"));
    assert_eq!(office.tick(), "nothing_due");
    office.approve("one", &["alex"]);
    office.imap().go_down();
    assert_eq!(office.tick(), "inbound_read_failed");
    let status = office.outbox(&["sequence", "status"]).ok();
    assert_eq!(status["last_tick"]["cause"]["code"], "unavailable");
    office.imap().heal();
    office.write("STOP", "");
    assert_eq!(office.tick(), "stopped");
    assert_eq!(office.tap.traffic().connections, 0);
}

#[test]
fn ticks_never_overlap_and_a_stop_during_the_login_still_holds() {
    for stops_all in [false, true] {
        let office = Office::new();
        office.approve("one", &["alex"]);
        let (arrived, waiting) = std::sync::mpsc::channel();
        let (go, gate) = std::sync::mpsc::channel::<()>();
        office.tap.intercept(move |_| {
            let _ = (arrived.send(()), gate.recv());
            orga_testbed::Fate::Pass
        });
        thread::scope(|scope| {
            let first = scope.spawn(|| office.tick());
            waiting.recv().unwrap();
            assert_eq!(office.tick(), "busy");
            match stops_all {
                true => drop(office.write("STOP", "")),
                false => drop(office.outbox(&["sequence", "stop", "one"]).ok()),
            }
            drop(go);
            assert_eq!(
                first.join().unwrap(),
                if stops_all { "stopped" } else { "nothing_due" }
            );
        });
        assert_eq!(office.states("one"), ["pending"]);
        assert!(!office.tap.sent().contains("MAIL"));
    }
}

#[test]
fn each_refusal_leads_to_its_state_and_halt() {
    for (command, reply, result, state, halts) in [
        (
            "RCPT",
            "550 5.1.1 No such user",
            "rejected",
            "rejected",
            false,
        ),
        ("RCPT", "550 5.7.1 No", "rejected", "rejected", true),
        (
            "DATA",
            "554 This looks like spam",
            "rejected",
            "rejected",
            true,
        ),
        ("MAIL", "553 Not yours", "rejected", "rejected", true),
        ("MAIL", "451 4.7.1 Slow down", "failed", "pending", false),
        ("RCPT", "450 4.2.0 Later", "failed", "pending", false),
        ("DATA", "451 4.3.0 Oops", "failed", "failed", false),
    ] {
        let office = Office::new();
        office.approve("one", &["alex", "sam"]);
        office.server.refuse(command, Some(reply)).unwrap();
        assert_eq!(office.tick(), result, "{reply}");
        assert_eq!(office.states("one"), [state, "pending"], "{reply}");
        let expected = halts.then_some(["sender_blocked:alex"]);
        assert_eq!(office.sequence("one")["halts"], json!(expected), "{reply}");
    }
}

#[test]
fn a_recipient_who_is_put_off_waits_behind_the_others_and_fails_the_third_time() {
    let office = Office::new();
    office.approve("one", &["alex", "sam"]);
    office.server.refuse("RCPT", Some("450 Later")).unwrap();
    let tried = [(); 5].map(|()| office.outbox(&["sequence", "tick"]).ok()["row"].take());
    assert_eq!(tried, ["alex", "sam", "alex", "sam", "alex"]);
    office.server.refuse("RCPT", None).unwrap();
    assert_eq!([office.tick(), office.tick()], ["sent", "nothing_due"]);
    assert_eq!(office.states("one"), ["failed", "active"]);
}

#[test]
fn resuming_names_every_halt_and_lets_only_follow_ups_go() {
    let mut office = Office::new();
    office.set("outbox.follow_up_days", [0]);
    office.approve("one", &["alex", "sam"]);
    office.tick();
    office.outbox(&["sequence", "stop", "one"]).ok();
    office.deliver([mail().from("abuse@isp.example").subject("Abuse report")]);
    let ticked = office.outbox(&["sequence", "tick"]).ok();
    assert_eq!(
        ticked,
        json!({"ok": true, "result": "nothing_due", "halted": ["one"]})
    );

    let resume = ["sequence", "resume", "one", "--halt", "stopped"];
    assert_eq!(office.outbox(&resume).code(), "conflict");
    let halts = office.sequence("one")["halts"].take();
    office
        .outbox(&[&resume[..], &["--halt", text(&halts[1])]].concat())
        .ok();
    assert_eq!([office.tick(), office.tick()], ["sent", "nothing_due"]);
    assert_eq!(office.states("one"), ["completed", "pending"]);
    assert_eq!(
        office.outbox(&["sequence", "stop", "two"]).code(),
        "not_found"
    );
}
