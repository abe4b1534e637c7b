//! Cut connections and crashes: nothing is lost or doubled, and each answer is true.

use orga_testbed::wire::position;
use orga_testbed::{Fate, Passage};

use super::update;
use crate::support::*;

const KEYED: [&str; 7] = ["create", "--to", OWNER, "--body", "Hi", "--key", "k"];

#[test]
fn a_create_that_is_cut_at_any_point_saves_one_draft() {
    let world = World::new();
    world.draft(&[]);
    world.imap().hang_up();
    world.draft(&[]);
    world.imap().cut_before_request("APPEND");
    world.draft(&[]);
    world.imap().cut_before_reply("APPENDUID");
    world.draft(&[]);

    assert_eq!(
        (world.drafts().len(), world.imap().traffic().connections),
        (4, 4)
    );
}

/// A keyed create that reaches the server, whose answer never comes, and a crash after it.
fn unanswered_create() -> (World, String) {
    let mut world = World::new();
    world.set("limits.timeout_seconds", 3);
    world.draft(&[]);
    world.imap().mute();
    let lost = world.call("mail-draft", &KEYED);
    assert_eq!((lost.code(), world.drafts().len()), ("outcome_unknown", 2));
    world.imap().heal();
    world.kill("mail-draft");
    (world, text(&lost.json["error"]["id"]).to_owned())
}

#[test]
fn a_key_settles_a_create_whose_outcome_was_unknown() {
    let (world, id) = unanswered_create();
    assert_eq!(world.ok("mail-draft", &KEYED)["draft"]["id"], id);
    assert_eq!(world.drafts().len(), 2);
}

#[test]
fn what_the_owner_may_have_sent_since_is_not_made_again() {
    let (world, _) = unanswered_create();
    world
        .mail_app()
        .remove(DRAFTS, world.drafts()[1].uid)
        .unwrap();
    assert_eq!(world.error("mail-draft", &KEYED), "outcome_unknown");
    assert_eq!(world.drafts().len(), 1);
}

#[test]
fn a_key_whose_create_never_arrived_makes_it_with_the_same_id() {
    let mut world = World::new();
    world.dovecot_options.capabilities = Some("IMAP4rev1 LITERAL+".into());
    world.imap().cut_before_request("APPEND");
    let lost = world.call("mail-draft", &KEYED);
    assert_eq!(lost.code(), "outcome_unknown");

    let saved = world.ok("mail-draft", &KEYED);
    assert_eq!(saved["draft"]["id"], lost.json["error"]["id"]);
    assert_eq!(world.shown_draft(text(&saved["draft"]["id"]))["body"], "Hi");
}

#[test]
fn an_update_or_delete_that_is_cut_at_any_step_is_finished() {
    let world = World::new();
    for step in [
        "FETCH",
        "APPEND",
        "SELECT",
        "UID STORE",
        "UID EXPUNGE",
        "UID SEARCH",
    ] {
        let id = world.draft(&[]);
        world.imap().reset();
        world.imap().cut_before_request(step);
        update(&world, &id, 1, &["--body", "Two"]).ok();
        assert_eq!(
            (world.drafts().len(), world.imap().traffic().connections),
            (1, 1),
            "{step}"
        );

        world.imap().cut_before_request(step);
        world.ok("mail-draft", &["delete", "--id", &id, "--revision", "2"]);
        assert!(world.drafts().is_empty(), "{step}");
        world.imap().heal();
    }
}

#[test]
fn an_update_stands_if_the_old_revision_stays_and_the_next_write_clears_it() {
    let world = World::new();
    let id = world.draft(&[]);
    let mut is_appended = false;
    world.imap().rewrite_text(move |reply| {
        is_appended |= reply.contains("[APPENDUID");
        if is_appended {
            reply.replace("OK [READ-WRITE]", "NO")
        } else {
            reply
        }
    });
    update(&world, &id, 1, &["--body", "Two"]).ok();
    world.imap().heal();
    world.restart("mail-draft");

    assert_eq!(world.drafts().len(), 2);
    assert_eq!(
        each(&world.ok("mail-draft", &["list"])["drafts"], "revision"),
        [2]
    );
    world.draft(&[]);
    assert_eq!(
        (world.drafts().len(), text(&world.shown_draft(&id)["body"])),
        (2, "Two")
    );
}

#[test]
fn a_delete_that_the_server_only_claims_is_not_reported_as_done() {
    let world = World::new();
    let id = world.draft(&[]);
    world.imap().replace("* SEARCH", "* SEARCH 1");
    assert_eq!(
        world.error("mail-draft", &["delete", "--id", &id]),
        "outcome_unknown"
    );
}

#[test]
fn a_draft_that_the_owner_sent_while_its_answer_was_lost_is_not_saved_again() {
    let world = World::new();
    let mut app = Some(world.mail_app());
    world.imap().intercept(move |passage| {
        let is_saved =
            matches!(passage, Passage::Reply(reply) if position(reply, "APPENDUID").is_some());
        let Some(mut app) = app.take_if(|_| is_saved) else {
            return Fate::Pass;
        };
        app.remove(DRAFTS, 1).unwrap();
        Fate::Cut
    });

    let create = ["create", "--to", OWNER, "--body", "Hi"];
    assert_eq!(world.error("mail-draft", &create), "outcome_unknown");
    assert!(world.drafts().is_empty());
}

#[test]
fn a_draft_is_not_taken_for_gone_if_its_folder_is_renumbered_during_the_look() {
    let world = World::new();
    let id = world.draft(&[]);
    world.restart("mail-draft");
    let mut is_listed = false;
    world.imap().rewrite_text(move |reply| {
        is_listed |= reply.contains("HEADER.FIELDS");
        match is_listed {
            true => reply.replace("[UIDVALIDITY 1", "[UIDVALIDITY 2"),
            false => reply,
        }
    });

    assert_eq!(
        world.error("mail-draft", &["show", "--id", &id]),
        "conflict"
    );
}
