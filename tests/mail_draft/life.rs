use serde_json::json;

use super::update;
use crate::support::*;

#[test]
fn a_draft_is_saved_revised_listed_and_deleted() {
    let world = World::new();
    let id = world.draft(&["--bcc", "Jörg Müller <joerg@partner.example>"]);
    let bare = id.trim_matches(['<', '>']);
    let second = update(&world, bare, 1, &["--body", "Grüße\n.\nTwo"]).ok()["draft"].take();

    let [stored] = &world.drafts()[..] else {
        panic!("not one draft")
    };
    assert_eq!(stored.flags, [r"\Draft", r"\Seen"]);
    assert_eq!(stored.header("Message-ID").unwrap(), id);
    assert_eq!(stored.header("X-Orga-Revision").unwrap(), "2");
    assert_eq!(
        stored.header("X-Orga-Content-Hash").unwrap(),
        second["content_hash"]
    );
    let expected = json!({
        "id": id, "revision": 2, "content_hash": second["content_hash"],
        "from": format!("Robin Keller <{OWNER}>"), "to": ["dana@partner.example"], "cc": [],
        "bcc": ["Jörg Müller <joerg@partner.example>"], "subject": "Plan",
        "body": "Grüße\n.\nTwo", "attachments": [],
    });
    assert_eq!(world.shown_draft(&id), expected);

    let later = world.draft(&[]);
    assert_eq!(
        each(&world.ok("mail-draft", &["list"])["drafts"], "id"),
        [&*later, &id]
    );
    world.ok("mail-draft", &["delete", "--id", &id, "--revision", "2"]);
    assert_eq!(
        world.error("mail-draft", &["delete", "--id", &id]),
        "not_found"
    );
    assert_eq!(world.drafts().len(), 1);
}

#[test]
fn only_the_drafts_folder_is_opened_and_nothing_is_expunged_wholesale() {
    let world = World::new();
    let id = world.draft(&[]);
    update(&world, &id, 1, &["--subject", "New"]).ok();
    world.ok("mail-draft", &["delete", "--id", &id]);

    let allowed = [
        "APPEND",
        "CAPABILITY",
        "EXAMINE",
        "ID",
        "LIST",
        "LOGIN",
        "SELECT",
        "UID EXPUNGE",
        "UID FETCH",
        "UID SEARCH",
        "UID STORE",
    ];
    assert_eq!(world.imap_commands(), allowed);
    for line in world
        .imap()
        .sent()
        .lines()
        .filter(|line| line.contains(" EXAMINE ") || line.contains(" SELECT "))
    {
        assert!(line.ends_with("\"Entw&APw-rfe\""), "{line}");
    }
}

#[test]
fn attachments_keep_their_bytes_until_they_are_detached() {
    let world = World::new();
    let (table, plan) = (
        world.write("Übersicht.csv", b"Gr\xfc\xdfe\r\n"),
        world.write("plan.pdf", b"%PDF\0\xff"),
    );
    let id = world.draft(&["--attach", &table, "--cc", "kim@partner.example"]);
    update(&world, &id, 1, &["--attach", &plan, "--clear", "cc"]).ok();

    assert!(world.drafts()[0].text().contains("R3L832UNCg=="));
    let shown = world.shown_draft(&id);
    assert_eq!(
        each(&shown["attachments"], "type"),
        ["text/csv", "application/pdf"]
    );
    assert_eq!(shown["cc"], json!([]));

    assert_eq!(
        update(&world, &id, 2, &["--detach", "other.csv"]).code(),
        "not_found"
    );
    update(&world, &id, 2, &["--detach", "Übersicht.csv"]).ok();
    assert_eq!(
        each(&world.shown_draft(&id)["attachments"], "name"),
        ["plan.pdf"]
    );
}

#[test]
fn a_draft_is_from_the_account_or_one_of_its_aliases() {
    let mut world = World::new();
    world.set("mail.main.aliases", ["shop@home.example"]);
    let id = world.draft(&["--from", "The Bank <SHOP@home.example>"]);

    assert_eq!(
        world.shown_draft(&id)["from"],
        "Robin Keller <shop@home.example>"
    );
    assert_eq!(
        update(&world, &id, 1, &["--from", "boss@partner.example"]).code(),
        "denied"
    );
}

#[test]
fn a_bad_request_saves_nothing() {
    let world = World::new();
    let many: Vec<_> = (0..60)
        .map(|number| format!("a{number}@partner.example"))
        .collect();
    for (fields, code) in [
        (
            json!({"subject": "a\r\nBcc: x@stranger.example"}),
            "invalid_request",
        ),
        (
            json!({"to": ["A\r\nB <a@partner.example>"]}),
            "invalid_request",
        ),
        (
            json!({"in_reply_to": "<a>\r\nBcc: x@stranger.example"}),
            "invalid_request",
        ),
        (
            json!({"attachments": [{"name": "a\r\nb", "data": ""}]}),
            "invalid_request",
        ),
        (json!({"folder": "INBOX"}), "invalid_request"),
        (json!({"to": []}), "invalid_request"),
        (json!({"body": null}), "invalid_request"),
        (json!({"subject": "x".repeat(501)}), "too_large"),
        (json!({"body": "x".repeat((1 << 20) + 1)}), "too_large"),
        (json!({"to": many, "cc": many}), "too_large"),
    ] {
        let mut arguments = json!({"to": ["a@partner.example"], "body": "Hi"});
        arguments
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        assert_eq!(world.wire("mail-draft", "create", arguments).code(), code);
    }
    let large = world.write("large", vec![0; 13 << 20]);
    let create = [
        "create", "--to", OWNER, "--body", "Hi", "--attach", &large, "--attach", &large,
    ];
    assert_eq!(world.error("mail-draft", &create), "too_large");
    assert!(world.drafts().is_empty());

    let id = world.draft(&[]);
    for flags in [
        &[][..],
        &["--clear", "to"],
        &["--body-file", "/dev/null"],
        &["--subject", "a", "--clear", "subject"],
    ] {
        assert_eq!(
            update(&world, &id, 1, flags).code(),
            "invalid_request",
            "{flags:?}"
        );
    }
}

#[test]
fn a_key_makes_one_draft_for_good() {
    let world = World::new();
    let id = world.draft(&["--key", "k"]);
    world.restart("mail-draft");
    assert_eq!(world.draft(&["--key", "k"]), id);
    assert_eq!(
        world.error(
            "mail-draft",
            &["create", "--to", OWNER, "--body", "Other", "--key", "k"]
        ),
        "conflict"
    );

    world
        .mail_app()
        .remove(DRAFTS, world.drafts()[0].uid)
        .unwrap();
    assert_eq!(world.draft(&["--key", "k"]), id);
    assert!(world.drafts().is_empty());
}

#[test]
fn a_key_is_one_callers() {
    if skipped_without_root() {
        return;
    }
    let world = World::new();
    world.draft(&["--key", "k"]);
    world
        .call_as(
            AGENT,
            "mail-draft",
            &["create", "--to", OWNER, "--body", "Other", "--key", "k"],
        )
        .ok();
    assert_eq!(world.drafts().len(), 2);
}

#[test]
fn with_several_accounts_a_write_names_one_and_a_read_covers_all() {
    let mut world = World::new();
    world.add_mail_account("work");
    assert_eq!(
        world.error("mail-draft", &["create", "--to", OWNER, "--body", "Hi"]),
        "invalid_request"
    );
    let id = world.draft(&["--account", "work"]);

    assert_eq!(
        each(&world.ok("mail-draft", &["list"])["drafts"], "account"),
        ["work"]
    );
    assert_eq!(
        world.shown_draft(&id)["from"],
        "Robin Keller <robin@work.example>"
    );
    assert!(world.drafts().is_empty());
}

#[test]
fn the_drafts_folder_is_found_by_its_name_and_again_after_a_rename() {
    let mut world = World::new();
    world.dovecot_options.drafts_flag = false;
    world.draft(&[]);
    assert_eq!(world.drafts().len(), 1);

    world.imap().rewrite_text(|reply| {
        match reply.starts_with("* LIST") && reply.contains("Entw") {
            true => "* LIST () \"/\" Drafts\r\n".into(),
            false => reply,
        }
    });
    world.mail_app().create("Drafts").unwrap();
    let mut is_first = true;
    world
        .imap()
        .rewrite_text(move |reply| match reply.split_once(" OK [APPENDUID") {
            Some((tag, _)) if std::mem::take(&mut is_first) => {
                format!("{tag} NO [TRYCREATE] gone\r\n")
            }
            _ => reply,
        });
    world.draft(&[]);
    assert_eq!(world.stored_mail("Drafts").len(), 1);
}

#[test]
fn an_account_without_a_drafts_folder_says_so() {
    let mut world = World::new();
    (
        world.dovecot_options.drafts,
        world.dovecot_options.drafts_flag,
    ) = ("Notes".into(), false);
    assert!(
        world
            .call("mail-draft", &["list"])
            .message()
            .contains("no Drafts folder")
    );
}

#[test]
fn literal_minus_is_used_only_for_small_drafts() {
    let mut world = World::new();
    world.dovecot_options.capabilities = Some("IMAP4rev1 UIDPLUS LITERAL-".into());
    world.draft(&[]);
    world.draft(&["--attach", &world.write("large", vec![0; 5000])]);

    let sent = world.imap().sent();
    let appends = sent.lines().filter(|line| line.contains(" APPEND "));
    assert_eq!(
        appends.map(|line| line.ends_with("+}")).collect::<Vec<_>>(),
        [true, false]
    );
}
