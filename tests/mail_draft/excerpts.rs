//! Links and attachments that a draft takes from messages, and what the agent learns of them.

use serde_json::{Value, json};

use super::{html, part, plain, update};
use crate::support::assistant::INJECTION;
use crate::support::*;

const LINK: &str = "https://post.example/t/SECRET_1_?a=*b*&c";

fn parcel() -> Mail {
    let page = format!(
        "<a href='{LINK}'><img src=cid:x></a> <a href='{LINK}'>Follow <b>it</b></a> or see \
         https://help.example/SECRET2. <a href='https://odd.example/a)^SECRET3'>Odd</a> \
         <a href='javascript:SECRET4'>Run</a> \
         <p style='display:none'><a href='https://hidden.example/'>Wombat</a></p>"
    );
    (mail()
        .html(&page)
        .body("Plain: https://other.example/version"))
    .attach("label.png", "image/png", b"\x89PNG SECRET5")
    .attach("Invoice.pdf", "application/pdf", vec![7; 300_000])
}

fn links(world: &World) -> Value {
    world.ok("mail-read", &["show", &world.newest_ref(), "--links"])["messages"][0]["links"].take()
}

fn create(world: &World, mut arguments: Value) -> calls::Reply {
    arguments["to"] = json!([OWNER]);
    world.wire("mail-draft", "create", arguments)
}

#[test]
fn show_lists_the_links_that_the_owner_sees() {
    let world = World::new();
    world.deliver([parcel()]);
    let reference = world.newest_ref();
    assert_eq!(
        links(&world),
        json!([
            {"id": format!("{reference}#1"), "host": "post.example", "text": "Follow it"},
            {"id": format!("{reference}#2"), "host": "help.example"},
            {"id": format!("{reference}#3"), "host": "odd.example", "text": "Odd"},
        ])
    );
    assert!(world.newest().get("links").is_none());
}

#[test]
fn a_link_is_real_in_the_draft_and_never_for_the_agent() {
    let mut world = World::new();
    world.set("mail.main.folders", ["*", DRAFTS]);
    let uids = world.deliver([parcel()]);
    let reference = world.newest_ref();
    let body = format!("Grüße: [link: {reference}#1].\n([link: {reference}#3])");
    let saved = create(&world, json!({"body": body, "key": "k"})).ok();
    let id = text(&saved["draft"]["id"]);
    let expected = format!("Grüße: {LINK}.\n(https://odd.example/a%29%5ESECRET3)");
    assert_eq!(plain(&world), expected);
    assert_eq!(world.shown_draft(id)["body"], body);
    let mut seen = vec![saved.clone()];
    let mut look = || {
        let copy = world.search(&["--folder", "drafts"]).remove(0);
        seen.push(world.ok("mail-read", &["show", text(&copy["ref"]), "--links"]));
        seen.extend([world.shown_draft(id), world.ok("mail-draft", &["list"])]);
    };
    look();

    // The draft keeps its links when their message is gone.
    world.mail_app().remove("INBOX", uids[0]).unwrap();
    let again = create(&world, json!({"body": body, "key": "k"})).ok();
    assert_eq!(again["draft"], saved["draft"]);
    let body = format!("[Your parcel]([link: {reference}#1])");
    update(&world, id, 1, &["--body", &body, "--markdown"]).ok();
    update(&world, id, 2, &["--subject", "Parcel"]).ok();
    let url = LINK.replace('&', "&amp;");
    assert!(html(&world).contains(&format!("Your parcel (<a href=\"{url}\">{url}</a>)")));
    assert_eq!(plain(&world), format!("[Your parcel]({LINK})"));
    look();
    let seen = json!(seen).to_string() + &world.log("mail-draft");
    assert!(!seen.contains("SECRET"), "{seen}");
}

#[test]
fn a_link_that_is_unknown_or_does_not_stand_apart_is_refused() {
    let world = World::new();
    world.deliver([parcel()]);
    let (reference, id) = (world.newest_ref(), world.draft(&[]));
    for body in [
        "[link: §#4]",
        "[link: §#0]",
        "[link: mNoRef#1]",
        "https://evil.example/?q=[link: §#1]",
        "[x](<https://evil.example/?q= [link: §#1] >)",
        "\u{feff}<html><a href='https://zoom.us/j/1?x= [link: §#1] '>",
    ] {
        let body = body.replace('§', &reference);
        for reply in [
            create(&world, json!({"body": body, "markdown": true})),
            update(&world, &id, 1, &["--body", &body]),
        ] {
            assert_eq!(reply.code(), "invalid_request", "{body}");
            assert!(!reply.line.contains("SECRET"));
        }
    }
    assert_eq!(world.drafts().len(), 1);

    let copied = create(&world, json!({"body": "See [link: post.example]"})).ok();
    assert!(text(&copied["warning"]).contains("show --links"));
}

#[test]
fn an_attachment_is_taken_byte_for_byte() {
    let world = World::new();
    world.deliver([parcel()]);
    let reference = world.newest_ref();
    let [body, label, invoice, none] = ["1.1", "2", "3", "4"].map(|n| format!("{reference}:{n}"));
    let id = world.draft(&["--attach-part", &label, "--attach-part", &label]);
    update(
        &world,
        &id,
        1,
        &["--attach-part", &invoice, "--attach-part", &label],
    )
    .ok();

    assert_eq!(part(&world, "png").unwrap(), b"\x89PNG SECRET5");
    assert!(part(&world, "pdf") == Some(vec![7; 300_000]));
    assert_eq!(
        each(&world.shown_draft(&id)["attachments"], "name"),
        ["label.png", "Invoice.pdf", "label (2).png"]
    );
    for (wrong, code) in [
        (&body, "not_found"),
        (&none, "not_found"),
        (&reference, "invalid_request"),
    ] {
        assert_eq!(
            update(&world, &id, 2, &["--attach-part", wrong]).code(),
            code
        );
    }
}

#[test]
fn nothing_is_taken_from_held_or_masked_mail() {
    let world = World::new();
    let invitation = ics([event("i")]);
    for words in [INJECTION, "Kod logowania: 482913"] {
        let message = mail()
            .header("List-Unsubscribe", "<mailto:stop@shop.example>")
            .html(&format!(
                "<a href='https://shop.example/SECRET'>{words}</a>"
            ))
            .attach("label.png", "image/png", "PNG")
            .attach("invite.ics", "text/calendar", &invitation);
        world.deliver([message]);
        let reference = world.newest_ref();
        let listed = links(&world).to_string();
        assert!(
            !listed.contains("MARMOT") && !listed.contains("482913"),
            "{listed}"
        );
        for arguments in [
            json!({"to": [OWNER], "body": format!("[link: {reference}#1]")}),
            json!({"to": [OWNER], "body": "Hi", "attach_part": [format!("{reference}:2")]}),
            json!({"reply": reference, "rsvp": "accept"}),
            json!({"unsubscribe": reference}),
        ] {
            let reply = world.wire("mail-draft", "create", arguments.clone());
            assert_eq!(reply.code(), "denied", "{arguments}");
        }
    }
    assert!(world.drafts().is_empty());
}
