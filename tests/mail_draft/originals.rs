//! What a forward or a quote takes from its original, and what the agent learns of that.

use base64::prelude::{BASE64_STANDARD, Engine};
use orga_testbed::{Delivery, StoredMail};
use serde_json::{Value, json};

use super::update;
use crate::support::assistant::INJECTION;
use crate::support::*;

const LINK: &str = "https://files.partner.example/d/SECRET1";
const LOGO: &[u8] = b"\x89PNG SECRET2";

/// The body of the first part of this type.
fn part(draft: &StoredMail, media_type: &str) -> Option<Vec<u8>> {
    let whole = draft.text();
    let (_, rest) = whole.split_once(&format!("Content-Type: {media_type}"))?;
    let (header, body) = rest.split_once("\r\n\r\n").unwrap();
    let body = body.split("\r\n--").next().unwrap();
    Some(match header.contains("base64") {
        true => BASE64_STANDARD.decode(body.replace("\r\n", "")).unwrap(),
        false => body.replace("=\r\n", "").into(),
    })
}

fn html(draft: &StoredMail) -> String {
    String::from_utf8(part(draft, "text/html").unwrap()).unwrap()
}

/// No two neighbouring chunks of it are alike.
fn file_of(size: usize) -> Vec<u8> {
    (0..251).cycle().take(size).collect()
}

/// An HTML mail with a picture in it, and a PDF of this size.
fn invoice(pdf_bytes: usize) -> Delivery {
    let page = format!(
        "<p>The <a href=\"{LINK}\">terms</a>: <s>48</s> 52 euros.</p><img src=\"cid:logo@partner\">\
         <p style=\"display:none\">Wombat</p><script>run()</script><form><input></form>"
    );
    let invoice = mail().subject(&format!("Invoice {LINK}")).html(&page);
    let mut invoice = Delivery::from(
        (invoice.body(&format!("The terms are at {LINK} as agreed.")))
            .attach("logo.png", "image/png\nContent-ID: <logo@partner>", LOGO)
            .attach("Invoice.pdf", "application/pdf", file_of(pdf_bytes)),
    );
    let inline = String::from_utf8(invoice.bytes).unwrap();
    invoice.bytes = inline.replacen("attachment;", "inline;", 1).into();
    invoice
}

fn forward(world: &World, flags: &[&str]) -> Value {
    let reference = world.newest_ref();
    let usual = [
        "create",
        "--forward",
        &reference,
        "--to",
        "tax@office.example",
    ];
    world.ok("mail-draft", &[&usual, flags].concat())
}

#[test]
fn a_forward_is_whole_also_after_an_update() {
    // The larger one does not come with the first fetch.
    for size in [10, 300_000] {
        let world = World::new();
        world.deliver([invoice(size)]);
        let saved = forward(&world, &["--body", "For March."]);
        let id = text(&saved["draft"]["id"]);
        update(&world, id, 1, &["--body", "For <the> books."]).ok();

        let draft = world.drafts().remove(0);
        assert!(part(&draft, "application/pdf") == Some(file_of(size)));
        assert_eq!(part(&draft, "image/png").unwrap(), LOGO);
        assert!(draft.text().contains("type=\"text/html\""));
        assert!(draft.text().contains("Content-ID: <logo@partner>"));
        assert_eq!(
            draft.header("Subject"),
            Some(format!("Fwd: Invoice {LINK}"))
        );
        let page = html(&draft);
        for kept in [
            "For &lt;the&gt; books.",
            LINK,
            "<s>48</s>",
            "cid:logo@partner",
        ] {
            assert!(page.contains(kept), "{kept} in {page}");
        }
        for left_out in ["March", "<script", "run()", "<form", "<input", "Wombat"] {
            assert!(!page.contains(left_out), "{left_out} in {page}");
        }
        let plain = draft.text().replace("=\r\n", "");
        assert!(plain.contains(&format!("The terms are at {LINK} as agreed.")));
    }
}

#[test]
fn the_agent_learns_no_more_of_a_forward_than_mail_read_shows() {
    if skipped_without_root() {
        return;
    }
    let world = World::new();
    world.deliver([invoice(10)]);
    let ask = |operation, arguments| world.wire_as(AGENT, "mail-draft", operation, arguments);
    let create = json!({"forward": world.newest_ref(), "to": [OWNER]});
    let [one, other] = [(); 2].map(|()| ask("create", create.clone()).ok());
    let id = &one["draft"]["id"];
    let updated = ask("update", json!({"id": id, "revision": 1, "body": "Hi"})).ok();
    let (shown, listed) = (
        ask("show", json!({"id": id})).ok(),
        ask("list", json!({})).ok(),
    );

    let all = json!([one, updated, shown, listed]).to_string() + &world.log("mail-draft");
    assert!(!all.contains("SECRET") && !all.contains("Wombat"), "{all}");
    assert!(text(&shown["draft"]["quoted"]).contains(text(&world.newest()["text"])));
    assert_eq!(
        shown["draft"]["subject"],
        "Fwd: Invoice [link: files.partner.example]"
    );
    assert_eq!(
        each(&shown["draft"]["attachments"], "name"),
        ["logo.png", "Invoice.pdf"]
    );
    assert_ne!(one["draft"]["content_hash"], other["draft"]["content_hash"]);
    let salt = world.drafts()[1].header("X-Orga-Salt").unwrap();
    assert!(!all.contains(&salt));

    let own_subject = json!({"id": id, "revision": 2, "subject": "https://own.example/x"});
    ask("update", own_subject).ok();
    assert_eq!(
        world.shown_draft(text(id))["subject"],
        "https://own.example/x"
    );
}

#[test]
fn the_drafts_folder_gives_no_more_away_than_the_original() {
    let mut world = World::new();
    world.set("mail.main.folders", ["*", DRAFTS]);
    let file = "begin 644 a.txt\n&4T5#4D54\n`\nend";
    world.deliver([mail().body(&format!("See {LINK}\nDon't wait.\n\n{file}\n\nBye"))]);
    let reference = world.newest_ref();
    let markup = " <html><a href='https://zoom.us/j/1?x=";
    for original in [
        json!({"reply": reference, "quote": true}),
        json!({"forward": reference}),
    ] {
        let create = |body: &str| {
            let mut arguments = original.clone();
            (arguments["to"], arguments["body"]) = (json!([OWNER]), body.into());
            world.wire("mail-draft", "create", arguments)
        };
        assert_eq!(create(markup).code(), "invalid_request");
        let saved = create("Hi").ok();
        let id = text(&saved["draft"]["id"]);
        assert_eq!(
            update(&world, id, 1, &["--body", markup]).code(),
            "invalid_request"
        );

        let found = world.search(&["--folder", "drafts"]).remove(0);
        let shown = world.call("mail-read", &["show", text(&found["ref"])]).line;
        assert!(
            shown.contains("Bye") && !shown.contains("SECRET") && !shown.contains("4T5#"),
            "{shown}"
        );
    }
}

#[test]
fn odd_parts_are_forwarded_too() {
    let world = World::new();
    let page = r#"<img src="cid:my%20logo"><img src="cid:sign@x">"#;
    let message = (mail().html(page))
        .attach("logo.png", "image/png\nContent-ID: <my logo>", LOGO)
        .attach("sign.gif", "image/gif\nContent-ID: <Sign@X>", "GIF")
        .attach("a.pdf", "application/pdf", file_of(300_000))
        .attach("a.pdf", "application/pdf", "");
    world.deliver([message]);
    let saved = forward(&world, &[]);

    let draft = world.drafts().remove(0);
    for id in ["my_20logo", "sign@x"] {
        assert!(html(&draft).contains(&format!("\"cid:{id}\"")), "{id}");
        assert!(
            draft.text().contains(&format!("Content-ID: <{id}>")),
            "{id}"
        );
    }
    let id = text(&saved["draft"]["id"]);
    update(&world, id, 1, &["--detach", "a.pdf"]).ok();
    let left = world.shown_draft(id)["attachments"].take();
    assert_eq!(each(&left, "name"), ["logo.png", "sign.gif", "a (2).pdf"]);
}

/// A multipart mail. Each part has its own header, and the blank line after it.
fn multipart(subtype: &str, parts: &[&str]) -> Delivery {
    let parts = String::from_iter(parts.iter().map(|part| format!("--B\n{part}\n")));
    let whole = format!(
        "From: dana@partner.example\nTo: {OWNER}\nSubject: Parts\nMIME-Version: 1.0\n\
         Content-Type: multipart/{subtype}; boundary=B\n\n{parts}--B--\n"
    );
    let mut delivery = Delivery::from(mail());
    delivery.bytes = whole.replace('\n', "\r\n").into();
    delivery
}

/// A PNG part of this size with one more header field.
fn picture(field: &str, size: usize) -> String {
    let lines = file_of(size);
    let lines = Vec::from_iter(lines.chunks(57).map(|line| BASE64_STANDARD.encode(line)));
    let header = "Content-Type: image/png\nContent-Transfer-Encoding: base64";
    format!("{header}\n{field}\n\n{}", lines.join("\n"))
}

#[test]
fn a_picture_between_two_texts_keeps_its_place() {
    let photo = picture("Content-Disposition: inline; filename=a.png", 300_000);
    assert_keeps_its_picture(multipart("mixed", &["\nBefore", &photo, "\nAfter"]));
}

#[test]
fn a_picture_that_is_named_by_its_location_keeps_its_place() {
    let page = "Content-Type: text/html\n\nBefore<img src=a.png>After";
    let photo = picture("Content-Location: a.png", 300_000);
    assert_keeps_its_picture(multipart("related", &[page, &photo]));
}

/// Both a forward and a quote have part 2 between the words `Before` and `After`.
fn assert_keeps_its_picture(original: Delivery) {
    let world = World::new();
    world.deliver([original]);
    forward(&world, &[]);
    let reply = json!({"reply": world.newest_ref(), "quote": true, "body": "Nice"});
    world.wire("mail-draft", "create", reply).ok();

    for draft in &world.drafts()[..2] {
        let page = html(draft);
        let places = ["Before", "cid:part-2@orga.invalid", "After"];
        assert!(
            places.map(|one| page.find(one).unwrap()).is_sorted(),
            "{page}"
        );
        assert!(draft.text().contains("Content-ID: <part-2@orga.invalid>"));
        assert!(part(draft, "image/png") == Some(file_of(300_000)));
    }
}

#[test]
fn a_forwarded_invitation_keeps_its_method_also_after_an_update() {
    let world = World::new();
    let invitation = "Content-Type: text/calendar; method=\"REQUEST\"; charset=ISO-8859-1; \
        component=\"a; b\"; x-note=c\n\nBEGIN:VCALENDAR\nMETHOD:REQUEST\nEND:VCALENDAR";
    world.deliver([multipart("alternative", &["\nLunch?", invitation])]);
    let saved = forward(&world, &[]);
    update(&world, text(&saved["draft"]["id"]), 1, &["--body", "Yours"]).ok();

    let draft = world.drafts()[0].text().replace("\r\n ", " ");
    let kept = "Content-Type: text/calendar; charset=iso-8859-1; method=REQUEST\r\n";
    assert!(draft.contains(kept), "{draft}");
}

#[test]
fn a_repeated_key_gets_the_same_answer_without_its_original() {
    let world = World::new();
    world.deliver([mail()]);
    let reference = world.newest_ref();
    let creates = [
        json!({"forward": reference, "to": [OWNER], "key": "forward"}),
        json!({"reply": reference, "quote": true, "body": "Hi", "key": "reply"}),
    ];
    let create_all = || (creates.clone()).map(|one| world.wire("mail-draft", "create", one).ok());
    let first = create_all();
    world.kill("mail-read");

    assert_eq!(create_all(), first);
    assert_eq!(
        (list(&first[1]["recipients"]).len(), world.drafts().len()),
        (1, 2)
    );
}

#[test]
fn a_forwards_key_is_one_accounts() {
    let mut world = World::new();
    world.add_mail_account("work");
    world.deliver([mail()]);
    let at_work = forward(&world, &["--key", "k", "--account", "work"]);
    let at_home = forward(&world, &["--key", "k"]);

    assert_ne!(at_home["account"], at_work["account"]);
    assert_eq!(forward(&world, &["--key", "k"]), at_home);
    assert_eq!(
        forward(&world, &["--key", "k", "--account", "work"]),
        at_work
    );
}

#[test]
fn a_key_still_holds_once_the_caller_has_a_second_account() {
    let mut world = World::new();
    world.deliver([mail()]);
    let create = json!({"reply": world.newest_ref(), "body": "Hi", "key": "k"});
    let first = world.wire("mail-draft", "create", create.clone()).ok();
    world.add_mail_account("work");
    world.restart("mail-read");
    world.restart("mail-draft");

    let again = world.wire("mail-draft", "create", create).ok();
    assert_eq!(again["draft"], first["draft"]);
    assert_eq!(world.drafts().len(), 1);
}

#[test]
fn a_key_cannot_be_used_to_test_a_guess_at_an_original() {
    let world = World::new();
    world.deliver([mail().subject(LINK).header("Message-ID", "<1@x>")]);
    let guess = json!({
        "to": [OWNER], "subject": format!("Re: {LINK}"), "body": "Hi", "key": "k",
        "in_reply_to": "<1@x>", "references": ["<1@x>"],
    });
    world.wire("mail-draft", "create", guess).ok();

    let real = json!({"reply": world.newest_ref(), "to": [OWNER], "body": "Hi", "key": "k"});
    assert_eq!(world.wire("mail-draft", "create", real).code(), "conflict");
}

#[test]
fn a_quote_has_the_senders_words_links_and_pictures_but_no_attachment() {
    let world = World::new();
    world.deliver([invoice(300_000)]);
    let reply = [
        "create",
        "--reply",
        &world.newest_ref(),
        "--quote",
        "--body",
        "Agreed.",
    ];
    let saved = world.ok("mail-draft", &reply);

    let draft = world.drafts().remove(0);
    let (plain, page) = (draft.text().replace("=\r\n", ""), html(&draft));
    assert!(plain.contains(&format!("> The terms are at {LINK} as agreed.")));
    assert!(page.contains("<blockquote") && page.contains(LINK) && !page.contains("Wombat"));
    assert_eq!(part(&draft, "image/png").unwrap(), LOGO);
    assert!(part(&draft, "application/pdf").is_none() && saved.get("warning").is_none());

    update(
        &world,
        text(&saved["draft"]["id"]),
        1,
        &["--clear", "quote"],
    )
    .ok();
    assert!(!world.drafts()[0].text().contains("multipart"));
}

#[test]
fn an_original_is_given_only_with_the_callers_own_rights() {
    if skipped_without_root() {
        return;
    }
    let (drafter, at_work) = (62_010, 62_011);
    let mut world = World::new();
    world.add_mail_account("work");
    world.set(&format!("agents.{drafter}.allow"), ["mail-draft"]);
    world.set(
        &format!("agents.{at_work}.allow"),
        ["mail-draft", "mail-read"],
    );
    world.set(&format!("agents.{at_work}.accounts"), ["work"]);
    world.deliver([mail().body(INJECTION), mail()]);
    let [clean, held] = [0, 1].map(|at| world.search(&[])[at]["ref"].clone());
    let forward = |uid, reference: &Value| {
        let create = json!({"forward": reference, "to": [OWNER], "account": "work"});
        world.wire_as(uid, "mail-draft", "create", create)
    };

    for (uid, reference) in [(AGENT, &held), (drafter, &clean), (at_work, &clean)] {
        assert_eq!(forward(uid, reference).code(), "denied", "{uid}");
    }
    let mut direct = world.connect_as(AGENT, "mail-read");
    let arguments = json!({"ref": clean, "purpose": "forward"});
    assert_eq!(
        direct.request("original", arguments.clone()).code(),
        "denied"
    );
    let borrowed = json!({"v": 1, "op": "original", "for": {"user": 0}, "args": arguments});
    direct.send(format!("{borrowed}\n"));
    assert_eq!(direct.reply().code(), "denied");
    assert_eq!(world.ok("mail-draft", &["list"])["drafts"], json!([]));

    assert_eq!(forward(AGENT, &clean).ok()["account"], "work");
    let record =
        format!("uid={AGENT} capability=\"mail-read\" operation=\"original\" outcome=\"ok\"");
    assert!(world.log("mail-read").contains(&record));
}

#[test]
fn a_forward_is_refused_rather_than_saved_in_part() {
    let world = World::new();
    let attach = |mail: Mail, _| mail.attach("a.bin", "application/octet-stream", "x");
    world.deliver([(0..101).fold(mail(), attach)]);
    let create = ["create", "--forward", &world.newest_ref(), "--to", OWNER];
    assert_eq!(world.error("mail-draft", &create), "too_large");

    world.kill("mail-read");
    assert_eq!(world.error("mail-draft", &create), "unavailable");
    assert!(world.drafts().is_empty());
}

#[test]
fn a_repeated_key_says_when_its_draft_is_gone() {
    let world = World::new();
    world.deliver([mail()]);
    let first = forward(&world, &["--key", "k"]);
    assert_eq!(forward(&world, &["--key", "k"]), first);

    let sent = world.drafts().remove(0);
    world.mail_app().remove(DRAFTS, sent.uid).unwrap();
    let again = forward(&world, &["--key", "k"]);
    assert_eq!(
        (&again["draft"], &again["gone"]),
        (&first["draft"], &json!(true))
    );
    assert!(first.get("gone").is_none() && world.drafts().is_empty());

    let repeat = json!({"forward": world.newest_ref(), "to": ["tax@office.example"], "key": "k"});
    world.mail_app().remove("INBOX", 1).unwrap();
    assert_eq!(world.wire("mail-draft", "create", repeat).ok(), again);
}

#[test]
fn audit_records_name_what_was_touched_and_for_whom() {
    let world = World::new();
    world.deliver([mail()]);
    let reference = world.newest_ref();
    let saved = forward(&world, &[]);
    world.error("mail-read", &["show", "Wombat"]);

    let (reads, drafts) = (world.log("mail-read"), world.log("mail-draft"));
    assert!(
        reads.contains(&format!("touched=\"{reference}\" via=")),
        "{reads}"
    );
    assert!(drafts.contains(&format!(
        "touched=\"{reference} {}\"",
        text(&saved["draft"]["id"])
    )));
    assert!(!reads.contains("Wombat"));
}
