//! `review` and `send`

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use orga_testbed::{Fate, Passage};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Office, body, fields};
use crate::pretty::read_until;
use crate::support::assistant::INJECTION;
use crate::support::*;

#[test]
fn what_was_reviewed_goes_out_once_and_the_draft_goes_away() {
    let office = Office::new();
    let id = office.reply(&[]);
    let stale = office.hash(&id);
    let update = [
        "update",
        "--id",
        &id,
        "--revision",
        "1",
        "--body",
        "Twelve.\n.\n..Then lunch",
    ];
    office.ok("mail-draft", &update);
    assert_eq!(
        office
            .outbox(&["send", "--id", &id, "--hash", &stale])
            .code(),
        "conflict"
    );
    assert_eq!(
        office.outbox(&["send", "--id", &id]).code(),
        "invalid_request"
    );
    assert_eq!(office.tap.traffic().connections, 0);

    let stored = office.drafts()[0].text();
    let hash = office.hash(&id);
    let sent = office.outbox(&["send", "--id", &id, "--hash", &hash]).ok();
    office.restart("outbox");
    assert_eq!(
        office
            .outbox(&["send", "--id", &id, "--hash", &hash])
            .code(),
        "conflict"
    );

    let [message] = &office.server.messages()[..] else {
        panic!()
    };
    assert_eq!(body(message), body(&stored));
    assert_eq!(fields(message, "Delivered-To"), ["dana@partner.example"]);
    assert_eq!(fields(message, "Return-Path"), [format!("<{OWNER}>")]);
    assert_eq!(fields(message, "Message-ID"), [text(&sent["message_id"])]);
    assert_eq!(
        fields(message, "In-Reply-To"),
        fields(&stored, "In-Reply-To")
    );
    assert_eq!(fields(message, "Date").len(), 1);
    assert!(!message.to_lowercase().contains("orga"), "{message}");
    assert!(office.drafts().is_empty());
}

#[test]
fn a_review_has_all_that_would_go_out_with_nothing_invisible() {
    let mut office = Office::new();
    office.set("outbox.replies_only", false);
    office.set("outbox.bcc_self", true);
    let large = Vec::from_iter((0..5_000_000_u32).map(|at| (at % 251) as u8));
    let (note, data) = (
        office.write("note.txt", "Tapir\u{1b}[2J"),
        office.write("data.bin", &large),
    );
    let created = office.wire("mail-draft", "create", json!({
        "to": ["Jörg <j@müller.example>"], "cc": ["kim@example.org"], "bcc": ["sam@example.org"],
        "subject": "Pay \u{202e}me", "body": "Grüße\u{200b}\nand\u{e0001}", "quoted": "> Earlier",
    }));
    let id = text(&created.json["draft"]["id"]);
    office.ok(
        "mail-draft",
        &[
            "update",
            "--id",
            id,
            "--revision",
            "1",
            "--attach",
            &note,
            "--attach",
            &data,
        ],
    );

    let review = office.outbox(&["review", "--id", id]).ok();
    assert_eq!(review["trust"], UNTRUSTED);
    assert_eq!(review["to"], json!(["Jörg <j@xn--mller-kva.example>"]));
    assert_eq!(
        review["bcc"],
        json!(["sam@example.org", format!("Robin Keller <{OWNER}>")])
    );
    assert_eq!(review["subject"], r"Pay \u{202e}me");
    assert_eq!(review["body"], "Grüße\\u{200b}\nand\\u{e0001}\n\n> Earlier");
    assert_eq!(
        each(&review["attachments"], "text"),
        [json!(r"Tapir\u{1b}[2J"), json!(null)]
    );
    assert_eq!(
        review["attachments"][1]["sha256"],
        orga_api::value::hex(&Sha256::digest(&large))
    );

    let stored = office.drafts()[0].text();
    office.send(id).ok();
    let message = &office.server.messages()[0];
    let everyone = [
        "j@xn--mller-kva.example",
        "kim@example.org",
        "sam@example.org",
        OWNER,
    ];
    assert_eq!(fields(message, "Delivered-To"), everyone);
    assert!(fields(message, "Bcc").is_empty() && body(message) == body(&stored));
    office.file_copies();
    assert!(body(&office.stored_mail("Sent")[0].text()) == body(&stored));
}

/// A mail whose HTML says more than its plain text, with an inline picture and an attachment.
fn offer() -> String {
    let header = String::from_utf8(mail().subject("Offer").bytes()).unwrap();
    let (header, _) = header.split_once("Content-Type").unwrap();
    let body = "Content-Type: multipart/mixed; boundary=m

--m
Content-Type: multipart/related; boundary=r

--r
Content-Type: text/html; charset=utf-8

<p>Here is <a href=\"https://partner.example/offer?id=7\">our offer</a>.</p>
<img src=\"cid:logo@partner.example\" alt=\"Logo\">
--r
Content-Type: image/png; name=logo.png
Content-ID: <logo@partner.example>
Content-Disposition: inline; filename=logo.png
Content-Transfer-Encoding: base64

iVBORw0KGgo=
--r--
--m
Content-Type: text/plain
Content-Disposition: attachment; filename=terms.txt

Net 30 days.
--m--
";
    format!("{header}{}", body.replace('\n', "\r\n"))
}

#[test]
fn a_review_of_a_quote_or_a_forward_has_both_texts_their_links_and_every_file() {
    let mut office = Office::new();
    office.set("outbox.replies_only", false);
    office.deliver([offer()]);
    let original = office.newest_ref();
    let url = "https://partner.example/offer?id=7";
    let quote = ["--reply", &original, "--quote"];
    let forward = ["--forward", &original, "--to", "kim@example.org"];

    for flags in [&quote[..], &forward] {
        let create = [&["create", "--body", "Ten suits me."], flags].concat();
        let draft = office.ok("mail-draft", &create);
        let id = text(&draft["draft"]["id"]);
        let review = office.outbox(&["review", "--id", id]).ok();

        let (plain, html) = (text(&review["body"]), &review["html"]);
        assert!(
            plain.starts_with("Ten suits me.") && plain.contains(url),
            "{review}"
        );
        assert!(text(&html["text"]).starts_with("Ten suits me."), "{review}");
        assert!(
            text(&html["text"]).contains("Here is our offer."),
            "{review}"
        );
        assert_eq!(html["links"], json!([{"text": "our offer", "url": url}]));
        let stored = office.drafts()[0].text();
        let files = &review["attachments"];
        assert_eq!(
            list(files).len(),
            stored.matches("Content-Disposition").count()
        );
        if flags == forward {
            assert_eq!(each(files, "name"), ["logo.png", "terms.txt"]);
            assert_eq!(each(files, "inline"), [json!(true), json!(null)]);
            assert_eq!(files[1]["text"], "Net 30 days.");
        }

        office
            .outbox(&["send", "--id", id, "--hash", text(&review["hash"])])
            .ok();
        let sent = office.server.messages().pop().unwrap();
        assert_eq!(body(&sent), body(&stored));
        assert!(!sent.to_lowercase().contains("x-orga"), "{sent}");
    }
}

#[test]
fn a_draft_whose_removal_is_not_confirmed_still_counts_as_sent() {
    let office = Office::new();
    let id = office.reply(&[]);
    let hash = office.hash(&id);
    let drafts = nix::unistd::Pid::from_raw(office.pid("mail-draft").cast_signed());
    office.imap().intercept(move |passage| match passage {
        Passage::Request(bytes) if String::from_utf8_lossy(bytes).contains("STORE") => {
            let _ = kill(drafts, Signal::SIGKILL);
            Fate::Cut
        }
        _ => Fate::Pass,
    });

    let send = ["send", "--id", &id, "--hash", &hash];
    let sent = office.outbox(&send).ok();
    assert!(text(&sent["warning"]).contains("may still be in Drafts"));

    office.imap().heal();
    office.restart("mail-draft");
    assert_eq!(office.outbox(&send).code(), "conflict");
    assert_eq!(
        (office.drafts().len(), office.server.messages().len()),
        (0, 1)
    );
}

#[test]
fn only_a_reply_to_a_clean_message_at_the_address_that_it_named_is_sent() {
    let office = Office::new();
    let held = mail().from("eve@example.org").body(INJECTION);
    let named = mail()
        .from("dana@partner.example")
        .header("Reply-To", "desk@partner.example");
    office.deliver([held.clone()]);
    office.deliver_to("Archive", [named.clone()]);
    let draft = |parent: Option<&str>, to: &[&str], bcc: &[&str]| {
        let asked = json!({"in_reply_to": parent, "to": to, "bcc": bcc, "body": "Yes"});
        text(&office.wire("mail-draft", "create", asked).ok()["draft"]["id"]).to_owned()
    };
    let (parent, desk) = (Some(named.message_id()), ["Desk@partner.example"]);

    for (id, cause) in [
        (draft(None, &desk, &[]), "this is none"),
        (
            draft(Some("<invented@partner.example>"), &desk, &[]),
            "not among the received",
        ),
        (
            draft(Some(held.message_id()), &["eve@example.org"], &[]),
            "is held",
        ),
        (
            draft(parent, &["dana@partner.example"], &[]),
            "did not name",
        ),
        (draft(parent, &desk, &["eve@example.org"]), "did not name"),
    ] {
        let refusal = office.send(&id);
        assert!(
            refusal.code() == "denied" && refusal.message().contains(cause),
            "{}",
            refusal.line
        );
        assert!(text(&office.outbox(&["review", "--id", &id]).ok()["warning"]).contains(cause));
    }
    assert_eq!(office.tap.traffic().connections, 0);
    office.send(&draft(parent, &desk, &[])).ok();
}

#[test]
fn the_original_is_found_on_a_server_whose_search_by_header_finds_nothing() {
    let office = Office::new();
    let id = office.reply(&[]);
    let mut blind = 0;
    let searches = office.imap();
    let hash = office.hash(&id);
    // The first search of a send is by header, and INBOX is its one folder with any mail.
    searches.rewrite_text(move |reply| {
        blind += usize::from(reply.starts_with("* SEARCH "));
        if blind == 1 && reply.starts_with("* SEARCH ") {
            "* SEARCH\r\n".into()
        } else {
            reply
        }
    });
    office.outbox(&["send", "--id", &id, "--hash", &hash]).ok();
    assert!(searches.sent().contains("FROM \"dana@partner.example\""));
}

#[test]
fn a_draft_that_the_owner_edited_is_theirs_to_send() {
    let office = Office::new();
    let id = office.reply(&[]);
    let hash = office.hash(&id);
    let edited = office.drafts()[0].text().replace("Ten", "Nine");
    office
        .mail_app()
        .append(DRAFTS, &[], edited.as_bytes())
        .unwrap();
    assert_eq!(
        office
            .outbox(&["send", "--id", &id, "--hash", &hash])
            .code(),
        "conflict"
    );
    assert_eq!(
        (office.drafts().len(), office.server.messages().len()),
        (2, 0)
    );
}

#[test]
fn what_sent_nothing_can_be_tried_again() {
    let office = Office::new();
    let id = office.reply(&[]);
    office.write("STOP", "");
    assert_eq!(office.send(&id).code(), "denied");
    std::fs::remove_file(office.path("STOP")).unwrap();
    office.tap.go_down();
    assert_eq!(office.send(&id).code(), "unavailable");
    office.tap.heal();
    for (command, reply, code) in [
        ("MAIL", "451 4.3.0 Later", "unavailable"),
        ("RCPT", "550 5.1.1 No", "upstream_error"),
        ("DATA", "552 5.3.4 Too big", "upstream_error"),
    ] {
        office.server.refuse(command, Some(reply)).unwrap();
        assert_eq!(office.send(&id).code(), code);
        office.server.refuse(command, None).unwrap();
    }
    office.send(&id).ok();
    assert_eq!(office.server.messages().len(), 1);
}

#[test]
fn starttls_works_and_no_password_goes_without_a_trusted_certificate() {
    let mut office = Office::new();
    let port = office.server.port();
    office.set("outbox.tls", "starttls");
    office.set("outbox.port", port);
    office.send(&office.reply(&[])).ok();

    office.set("outbox.ca_file", json!(null));
    office.restart("outbox");
    assert!(
        office
            .send(&office.reply(&[]))
            .message()
            .contains("not trusted")
    );
    assert_eq!(office.server.messages().len(), 1);
}

#[test]
fn a_wrong_password_is_tried_once() {
    let mut office = Office::new();
    office.secrets.insert("smtp".into(), "wrong".into());
    assert_eq!(office.send(&office.reply(&[])).code(), "auth_failed");
    office.approve("one", &["alex"]);
    let ticked = office.outbox(&["sequence", "tick"]).ok();
    assert_eq!(
        [&ticked["result"], &ticked["cause"]["code"]],
        ["failed", "auth_failed"]
    );
    assert_eq!(office.tap.traffic().connections, 1);
}

#[test]
fn on_a_terminal_it_shows_the_review_and_asks() {
    let office = Office::new();
    let id = office.reply(&[]);
    office.hash(&id);
    for (answer, sent) in [("\n", 0), ("no\n", 0), ("y\n", 1)] {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let mut command = office.client("outbox");
        command.args(["send", "--id", &id]).stdout(Stdio::piped());
        command
            .stdin(terminal.slave.try_clone().unwrap())
            .stderr(terminal.slave);
        let child = command.spawn().unwrap();
        let mut terminal = File::from(terminal.master);
        let shown = read_until(&mut terminal, "[y/N] ");
        assert!(shown.contains("Ten suits me.") && shown.contains("dana@partner.example"));
        terminal.write_all(answer.as_bytes()).unwrap();
        assert_eq!(
            child.wait_with_output().unwrap().status.success(),
            sent == 1
        );
        assert_eq!(office.server.messages().len(), sent);
    }
}

#[test]
fn a_review_has_the_signature_and_the_real_links_in_both_versions() {
    let mut office = Office::new();
    office.set("mail.main.signature", "Studio Keller");
    let url = "https://post.example/t/1";
    office.deliver([mail().body(&format!("It is at {url} now."))]);
    let reference = office.newest_ref();
    let body = format!("**Here:** [link: {reference}#1] <!-- Tapir -->");
    let reply = json!({"reply": reference, "body": body, "markdown": true});
    let saved = office.wire("mail-draft", "create", reply).ok();

    let id = text(&saved["draft"]["id"]);
    let review = office.outbox(&["review", "--id", id]).ok();
    assert_eq!(
        review["body"],
        format!("**Here:** {url} <!-- Tapir -->\n\nStudio Keller")
    );
    assert_eq!(
        review["html"]["text"],
        format!("Here: {url} <!-- Tapir -->\nStudio Keller")
    );
    assert_eq!(review["html"]["links"], json!([{"text": url, "url": url}]));
    office
        .outbox(&["send", "--id", id, "--hash", text(&review["hash"])])
        .ok();
    assert!(!office.server.messages()[0].contains(&reference));
}
