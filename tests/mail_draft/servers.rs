//! Servers that take a draft in their own way.

use orga_testbed::StoredMail;

use super::update;
use crate::support::*;

const CREATE: [&str; 5] = ["create", "--to", OWNER, "--body", "Hi"];

/// Has the server keep one message for each Message-ID, and name that one in APPENDUID.
fn merge(world: &World, keeps_old: bool) {
    let mut app = world.mail_app();
    world.imap().rewrite_text(move |reply| {
        if !reply.contains("[APPENDUID") {
            return reply;
        }
        let mut stored = app.stored(DRAFTS).unwrap();
        let new = stored.pop().unwrap();
        let is_twin = |old: &&StoredMail| old.header("Message-ID") == new.header("Message-ID");
        let Some(old) = stored.iter().find(is_twin) else {
            return reply;
        };
        let (kept, dropped) = if keeps_old { (old, &new) } else { (&new, old) };
        app.remove(DRAFTS, dropped.uid).unwrap();
        reply.replace(&format!(" {}]", new.uid), &format!(" {}]", kept.uid))
    });
}

#[test]
fn an_update_succeeds_where_messages_with_one_message_id_are_merged() {
    for keeps_old in [true, false] {
        let world = World::new();
        merge(&world, keeps_old);
        let id = world.draft(&[]);
        for (revision, body) in (1..).zip(["Second", "Third", "Fourth", "Fifth"]) {
            update(&world, &id, revision, &["--body", body]).ok();
            assert!(matches!(&world.drafts()[..], [only] if only.text().contains(body)));
            assert_eq!(world.shown_draft(&id)["body"], body);
            if revision == 2 {
                world.restart("mail-draft");
            }
        }
        world.ok("mail-draft", &["delete", "--id", &id]);
        assert!(world.drafts().is_empty());
    }
}

#[test]
fn a_long_revision_that_the_server_keeps_for_a_short_one_is_not_taken_for_edited() {
    let world = World::new();
    merge(&world, true);
    let id = world.draft(&["--attach", &world.write("scan.bin", vec![7; 200_000])]);

    update(&world, &id, 1, &["--detach", "scan.bin"]).ok();
    assert!(matches!(&world.drafts()[..], [only] if !only.text().contains("scan.bin")));
}

#[test]
fn an_update_whose_new_revision_is_not_there_is_no_success_and_removes_nothing() {
    let world = World::new();
    let id = world.draft(&[]);
    let mut app = world.mail_app();
    world.imap().rewrite_text(move |reply| {
        if reply.contains("[APPENDUID") {
            let new = app.stored(DRAFTS).unwrap().pop().unwrap();
            app.remove(DRAFTS, new.uid).unwrap();
        }
        reply
    });

    let updated = update(&world, &id, 1, &["--body", "Two"]);
    assert_eq!(updated.code(), "outcome_unknown");
    assert_eq!(world.shown_draft(&id)["body"], "One");
}

#[test]
fn a_draft_that_the_owner_sends_during_an_update_is_not_taken_for_merged() {
    for earlier_updates in [0, 1] {
        let world = World::new();
        let id = world.draft(&[]);
        if earlier_updates == 1 {
            update(&world, &id, 1, &["--body", "Two"]).ok();
        }
        let (mut old, mut app) = (world.drafts().pop(), world.mail_app());
        world.imap().rewrite_text(move |reply| {
            if let Some(old) = old.take_if(|_| reply.contains("[APPENDUID")) {
                app.remove(DRAFTS, old.uid).unwrap();
            }
            reply
        });

        let updated = update(&world, &id, 1 + earlier_updates, &["--body", "Late"]);
        assert_eq!(updated.code(), "conflict");
        assert!(world.drafts().is_empty());
    }
}

#[test]
fn a_server_that_takes_no_draft_while_the_folder_is_read_only_gets_it_after_select() {
    let opened =
        |mode| format!("* 0 EXISTS\r\n* OK [UIDVALIDITY 1] v\r\n$TAG OK [{mode}] done\r\n");
    let mut world = World::new();
    world.use_scripted_imap(
        ScriptedImap::new()
            .on(" APPEND ", "$TAG OK saved\r\n")
            .on(" EXAMINE ", opened("READ-ONLY"))
            .on(" SELECT ", opened("READ-WRITE")),
    );
    let mut is_read_only = false;
    world.imap().rewrite_text(move |reply| {
        if reply.contains("[READ-") {
            is_read_only = reply.contains("[READ-ONLY]");
        }
        match is_read_only {
            true => reply.replace("OK saved", "NO not now"),
            false => reply,
        }
    });

    for appends in [2, 3] {
        world.ok("mail-draft", &["list"]);
        world.ok("mail-draft", &CREATE);
        assert_eq!(world.imap().sent().matches(" APPEND ").count(), appends);
    }
}
