//! What other servers are reported to send, put into Dovecot's answers at the tap.

use serde_json::json;

use crate::support::*;

#[test]
fn a_refused_charset_is_an_error_and_not_no_hits() {
    let mut world = World::new();
    world.set("mail.main.index", false);
    world.deliver([mail().subject("Büro")]);
    assert_eq!(world.subjects(&["--subject", "büro"]), ["Büro"]);
    assert!(
        world
            .imap()
            .sent()
            .contains("CHARSET UTF-8 UNDELETED SUBJECT {5+}\r\nbüro")
    );

    world
        .imap()
        .replace(" OK Search", " NO [BADCHARSET (US-ASCII)] Search");
    assert_eq!(
        world.error("mail-read", &["search", "--subject", "büro"]),
        "unsupported"
    );
}

#[test]
fn a_server_without_literal_plus_is_waited_for() {
    let mut world = World::new();
    world.dovecot_options.capabilities = Some("IMAP4rev1 UIDPLUS".into());
    world.deliver([mail().subject("Büro").from("Jörg <j@partner.example>")]);

    assert_eq!(
        world.subjects(&["--subject", "büro", "--from", "jörg"]),
        ["Büro"]
    );
    world.imap().replace("+ OK\r\n", "* 3 EXISTS\r\n+ OK\r\n");
    world.draft(&[]);
    assert_eq!(world.drafts().len(), 1);
    assert!(!world.imap().sent().contains("+}"));
}

#[test]
fn id_is_sent_before_a_folder_is_opened_and_only_if_advertised() {
    let mut world = World::new();
    world.set("mail.main.index", false);
    world.search(&[]);
    let sent = world.imap().sent();
    assert!(sent.find(" ID (").unwrap() < sent.find(" EXAMINE ").unwrap());

    let mut plain = World::new();
    plain.dovecot_options.capabilities = Some("IMAP4rev1".into());
    plain.search(&[]);
    assert!(!plain.imap().sent().contains(" ID "));
}

#[test]
fn zohos_fetch_answers_are_read() {
    let world = World::new();
    world.deliver([mail().flag(Flag::Flagged)]);
    world
        .imap()
        .rewrite_text(|reply| match reply.split_once("FETCH (UID 1 ") {
            Some((head, items)) => {
                let items = items
                    .strip_suffix(")\r\n")
                    .unwrap()
                    .replace("FLAGS (", r"FLAGS (\* ");
                format!("{head}FETCH (MODSEQ (-1) {items} UID 1)\r\n")
            }
            None => reply,
        });

    assert_eq!(world.search(&[])[0]["flagged"], true);
    assert_eq!(world.newest()["text"], "A short note.");
}

#[test]
fn responses_that_nobody_asked_for_are_passed_over() {
    let mut world = World::new();
    world.set("mail.main.index", false);
    world.deliver([mail()]);
    let noise = "* NAMESPACE ((\"\" \"/\")) NIL NIL\r\n* XLIST () \"/\" x\r\n* 1 FETCH (FLAGS (\\Seen))\r\n";
    world
        .imap()
        .replace("* SEARCH", &format!("{noise}* SEARCH"));
    assert_eq!(world.subjects(&["--unread"]), ["Hello"]);

    world.imap().replace("* SEARCH 1", "* ESEARCH UID ALL 1");
    assert_eq!(
        world.error("mail-read", &["search", "--unread"]),
        "upstream_error"
    );
}

#[test]
fn a_folder_name_with_a_space_may_be_unquoted() {
    let world = World::new();
    world.deliver_to("Old mail", [mail()]);
    world.imap().replace("\"Old mail\"", "Old mail");

    let folders = world.ok("mail-read", &["folders"])["folders"].take();
    assert!(list(&folders).contains(&json!({"name": "Old mail", "messages": 1, "unread": 1})));
    assert_eq!(world.subjects(&["--folder", "Old mail"]), ["Hello"]);
}

#[test]
fn a_message_is_shown_whatever_its_bodystructure_says() {
    for garbled in [&b"\"pl\xe4n.pdf\""[..], br#""pl"a"n.pdf""#, b"((("] {
        let world = World::new();
        let large = mail().attach("a.png", "image/png", vec![0; 300_000]);
        world.deliver([
            mail().subject("Other"),
            large.attach("plan.pdf", "application/pdf", "x"),
        ]);
        world.imap().rewrite(move |mut reply| {
            let name = orga_testbed::wire::position(&reply, "\"plan.pdf\")");
            if let Some(at) = name {
                reply.splice(at..at + "\"plan.pdf\"".len(), garbled.iter().copied());
            }
            reply
        });

        assert_eq!(world.subjects(&[]), ["Hello", "Other"]);
        let shown = world.newest();
        assert_eq!(
            (text(&shown["text"]), list(&shown["attachments"]).len()),
            ("A short note.", 2)
        );
    }
}

#[test]
fn a_listed_folder_that_stays_shut_is_named_and_spoils_nothing() {
    let world = World::new();
    world.deliver([mail()]);
    world.imap().replace(
        "\"/\" INBOX\r\n",
        "\"/\" INBOX\r\n* LIST () \"/\" Shared\r\n",
    );

    let page = world.ok("mail-read", &["search", "--all-folders"]);
    assert_eq!(each(&page["messages"], "subject"), ["Hello"]);
    assert_eq!(
        page["warning"],
        "The mail server refused to search: Shared."
    );
    assert!(
        list(&world.ok("mail-read", &["folders"])["folders"]).contains(&json!({"name": "Shared"}))
    );
    assert_eq!(
        world.error("mail-read", &["search", "--folder", "Shared"]),
        "upstream_error"
    );
}
