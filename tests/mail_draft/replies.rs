use serde_json::json;

use super::update;
use crate::support::*;

fn create(world: &World, flags: &[&str]) -> String {
    text(&world.ok("mail-draft", &[&["create"], flags].concat())["draft"]["id"]).to_owned()
}

#[test]
fn a_reply_keeps_its_thread_quote_and_attachment_through_an_update() {
    let world = World::new();
    let original = mail()
        .subject("Offer")
        .header("Message-ID", "<2@partner.example>")
        .header("References", "<1@partner.example>")
        .header("Reply-To", "sales@partner.example")
        .header("Cc", "\"Ito, Kim\" <kim@partner.example>")
        .body("How much?");
    world.deliver([original]);
    let offer = world.write("offer.pdf", b"%PDF\0");
    let id = create(
        &world,
        &[
            "--reply",
            &world.newest_ref(),
            "--all",
            "--quote",
            "--body",
            "Ten",
            "--attach",
            &offer,
        ],
    );
    update(&world, &id, 1, &["--body", "Twelve"]).ok();

    let shown = world.shown_draft(&id);
    assert_eq!(
        (&shown["to"], &shown["cc"]),
        (
            &json!(["sales@partner.example"]),
            &json!(["\"Ito, Kim\" <kim@partner.example>"])
        )
    );
    assert_eq!(
        (text(&shown["subject"]), text(&shown["in_reply_to"])),
        ("Re: Offer", "<2@partner.example>")
    );
    assert_eq!(each(&shown["attachments"], "name"), ["offer.pdf"]);
    let stored = world.drafts().remove(0);
    assert_eq!(
        stored.header("References").unwrap(),
        "<1@partner.example> <2@partner.example>"
    );
    let expected = "Twelve\r\n\r\nOn 2026-09-01 09:00, Dana Weiss <dana@partner.example> wrote:\r\n> How much?\r\n";
    assert!(stored.text().contains(expected), "{}", stored.text());

    update(&world, &id, 2, &["--clear", "quote"]).ok();
    assert!(!world.drafts()[0].text().contains("How much?"));
}

#[test]
fn a_reply_is_saved_in_the_account_of_its_original() {
    let mut world = World::new();
    world.add_mail_account("work");
    world.mailbox("work").deliver("INBOX", [mail()]).unwrap();
    let reply = ["--reply", &world.newest_ref(), "--body", "Hi"];

    assert_eq!(
        world.shown_draft(&create(&world, &reply))["account"],
        "work"
    );
    assert_eq!(
        world.error(
            "mail-draft",
            &[&["create", "--account", "main"], &reply[..]].concat()
        ),
        "invalid_request"
    );
}

#[test]
fn a_forward_has_the_whole_text_and_the_attachments() {
    let world = World::new();
    let long = format!("{}The end.", "A line of the report.\n".repeat(6000));
    world.deliver([mail().subject("Report").body(&long).attach(
        "plan.pdf",
        "application/pdf",
        b"%PDF\0",
    )]);
    let id = create(
        &world,
        &[
            "--forward",
            &world.newest_ref(),
            "--to",
            "kim@partner.example",
        ],
    );

    let shown = world.shown_draft(&id);
    assert_eq!(
        (text(&shown["subject"]), shown.get("in_reply_to")),
        ("Fwd: Report", None)
    );
    assert!(text(&shown["quoted"]).contains("From: Dana Weiss <dana@partner.example>\n"));
    assert_eq!(shown["next_offset"], 8000);
    let page = |offset: usize| {
        let arguments = json!({"id": id, "offset": offset, "max_chars": 100_000});
        world.wire("mail-draft", "show", arguments).ok()["draft"]["quoted"].take()
    };
    assert!(
        [text(&page(0)), text(&page(100_000))]
            .concat()
            .ends_with(&long)
    );
    assert_eq!(
        shown["attachments"],
        json!([{"name": "plan.pdf", "type": "application/pdf", "size": 5}])
    );
}

#[test]
fn a_forwarded_text_keeps_its_charset_also_through_an_update() {
    let world = World::new();
    let polish = "text/csv; charset=ISO-8859-2";
    let message = mail().attach("a.csv", polish, b"\xa3\xf3d\xbc");
    world.deliver([message.attach("b.txt", "text/plain; charset=wombat", b"\xa3")]);
    let id = world.draft(&["--forward", &world.newest_ref()]);
    super::update(&world, &id, 1, &["--body", "Two"]).ok();

    let saved = world.drafts()[0].text();
    assert!(saved.contains("text/csv; charset=iso-8859-2\r\n") && saved.contains("o/NkvA=="));
    assert!(!saved.contains("wombat"));
}

#[test]
fn flags_that_do_not_go_together_are_refused() {
    let world = World::new();
    for flags in [
        &["--quote"][..],
        &["--all"],
        &["--reply", "a", "--forward", "a"],
        &["--body-file", "a"],
    ] {
        let create = [&["create", "--to", OWNER, "--body", "Hi"], flags].concat();
        assert_eq!(
            world.error("mail-draft", &create),
            "invalid_request",
            "{flags:?}"
        );
    }
}

#[test]
fn a_reply_reaches_a_ticket_systems_long_address() {
    let world = World::new();
    let address = format!("reply+{}@tickets.example", "x".repeat(80));
    world.deliver([mail().header("Reply-To", &address)]);
    let saved = world.ok(
        "mail-draft",
        &["create", "--reply", &world.newest_ref(), "--body", "Hi"],
    );
    assert_eq!(saved["recipients"], json!([address]));
    assert_eq!(
        world.shown_draft(text(&saved["draft"]["id"]))["to"],
        json!([address])
    );
}

#[test]
fn mail_through_a_list_is_answered_from_the_alias_that_it_was_delivered_to() {
    let (mut world, alias) = (World::new(), "lists@home.example");
    world.set("mail.main.aliases", [alias]);
    for (to, field, sender) in [
        ("all@lists.example", "X-Original-To", alias),
        ("all@lists.example", "Delivered-To", alias),
        (OWNER, "X-Original-To", OWNER),
    ] {
        let message = mail().to(to).header("Delivered-To", OWNER);
        world.deliver([message.another_header(field, alias)]);
        let id = create(&world, &["--reply", &world.newest_ref(), "--body", "Yes"]);
        assert_eq!(
            world.shown_draft(&id)["from"],
            format!("Robin Keller <{sender}>")
        );
    }
}
