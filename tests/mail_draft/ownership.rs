//! What the owner wrote or edited is never shown, changed or removed.

use orga_testbed::MailApp;
use serde_json::json;

use super::{edit_as_owner, update};
use crate::support::*;

#[test]
fn an_edited_draft_is_the_owners_with_or_without_its_marker() {
    for keeps_marker in [true, false] {
        let world = World::new();
        let id = world.draft(&[]);
        world.shown_draft(&id);
        edit_as_owner(&world, |old| {
            let old = if keeps_marker {
                old
            } else {
                old.replace("X-Orga-", "X-Was-")
            };
            old.replace("\r\nOne", "\r\nMine")
        });
        let edited = json!({"id": id, "edited_by_owner": true});

        assert_eq!(
            update(&world, &id, 1, &["--body", "Two"]).code(),
            "conflict"
        );
        assert_eq!(
            world.error("mail-draft", &["delete", "--id", &id]),
            "conflict"
        );
        assert_eq!(world.shown_draft(&id), edited);
        let listed = world.ok("mail-draft", &["list"])["drafts"].take();
        assert_eq!(
            listed,
            if keeps_marker {
                json!([edited])
            } else {
                json!([])
            }
        );
        assert!(matches!(&world.drafts()[..], [only] if only.text().contains("Mine")));
    }
}

#[test]
fn the_owners_own_drafts_are_never_fetched_and_survive_even_when_flagged_as_deleted() {
    let world = World::new();
    let private = mail().subject("Wombat").bytes();
    for flags in [&[Flag::Draft][..], &[Flag::Draft, Flag::Deleted]] {
        world.mail_app().append(DRAFTS, flags, &private).unwrap();
    }
    world.imap().rewrite_text(|reply| {
        assert!(!reply.contains("Wombat"));
        reply
    });

    let id = world.draft(&[]);
    update(&world, &id, 1, &["--body", "Two"]).ok();
    assert_eq!(
        each(&world.ok("mail-draft", &["list"])["drafts"], "id"),
        [&*id]
    );
    world.ok("mail-draft", &["delete", "--id", &id]);
    assert_eq!(
        world
            .drafts()
            .iter()
            .map(|one| &one.bytes)
            .collect::<Vec<_>>(),
        [&private; 2]
    );
}

#[test]
fn an_edit_that_races_an_update_wins() {
    let world = World::new();
    let id = world.draft(&[]);
    let (old, mut app) = (world.drafts().remove(0), world.mail_app());
    world.imap().rewrite_text(move |reply| {
        if reply.contains("[APPENDUID") {
            app.append(
                DRAFTS,
                &[Flag::Draft],
                old.text().replace("\r\nOne", "\r\nMine").as_bytes(),
            )
            .unwrap();
            app.remove(DRAFTS, old.uid).unwrap();
        }
        reply
    });

    assert_eq!(
        update(&world, &id, 1, &["--body", "Two"]).code(),
        "conflict"
    );
    assert!(matches!(&world.drafts()[..], [only] if only.text().contains("Mine")));
}

#[test]
fn one_of_many_racing_updates_wins() {
    let world = World::new();
    let id = world.draft(&[]);
    let wins = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..8)
            .map(|_| scope.spawn(|| update(&world, &id, 1, &["--body", "Two"])))
            .collect();
        racers
            .into_iter()
            .map(|racer| racer.join().unwrap())
            .filter(|reply| reply.json["ok"] == true)
            .count()
    });
    assert_eq!((wins, world.drafts().len()), (1, 1));
}

#[test]
fn without_uidplus_a_draft_is_saved_but_never_replaced() {
    let mut world = World::new();
    world.dovecot_options.capabilities = Some("IMAP4rev1".into());
    world.imap().replace("[APPENDUID", "[X");
    let id = world.draft(&[]);

    assert_eq!(
        update(&world, &id, 1, &["--body", "Two"]).code(),
        "unsupported"
    );
    assert_eq!(
        world.error("mail-draft", &["delete", "--id", &id]),
        "unsupported"
    );
    assert_eq!(
        (
            world.shown_draft(&id)["revision"].as_u64(),
            world.drafts().len()
        ),
        (Some(1), 1)
    );
}

#[test]
fn nothing_is_removed_from_a_folder_that_was_renumbered_meanwhile() {
    let world = World::new();
    let id = world.draft(&[]);
    // The folder is opened to look, and then again to remove.
    let mut opened = 0;
    world.imap().rewrite_text(move |reply| {
        opened += usize::from(reply.contains("[UIDVALIDITY"));
        if opened > 1 {
            reply.replace("[UIDVALIDITY 1", "[UIDVALIDITY 2")
        } else {
            reply
        }
    });

    assert_eq!(
        world.error("mail-draft", &["delete", "--id", &id]),
        "conflict"
    );
    assert!(!world.imap().sent().contains("STORE"));
}

#[test]
fn what_a_renumbered_folder_has_at_a_drafts_uid_is_not_taken_for_the_draft() {
    let world = World::new();
    let id = world.draft(&[]);
    let (saved, mut app) = (world.drafts().remove(0), world.mail_app());
    app.select("INBOX").unwrap();
    let delete = format!("DELETE {}", MailApp::quote(DRAFTS));
    app.run(&delete).unwrap();
    let (private, mut app) = (mail().subject("Wombat").bytes(), world.mail_app());
    app.create(DRAFTS).unwrap();
    let uid = app.append(DRAFTS, &[Flag::Draft], &private).unwrap();
    assert_eq!(uid, saved.uid);
    app.append(DRAFTS, &[Flag::Draft], &saved.bytes).unwrap();

    update(&world, &id, 1, &["--body", "Two"]).ok();
    assert_eq!(world.shown_draft(&id)["body"], "Two");
    assert!(matches!(&world.drafts()[..], [owners, _] if owners.bytes == private));
}

#[test]
fn a_server_that_drops_the_marker_is_reported() {
    let world = World::new();
    world.imap().replace("X-Orga-Draft:", "X-Lost-Draft:");
    for _ in 0..2 {
        let saved = world.ok("mail-draft", &["create", "--to", OWNER, "--body", "Hi"]);
        assert!(text(&saved["warning"]).contains("drops the header"));
    }
}

#[test]
fn a_change_deep_in_a_large_attachment_makes_the_draft_the_owners() {
    let world = World::new();
    let path = world.write("scan.bin", [vec![0; 3 << 20], vec![255; 9]].concat());
    let id = world.draft(&["--attach", &path]);
    assert_eq!(
        world.shown_draft(&id)["attachments"][0]["size"],
        (3 << 20) + 9
    );

    let (saved, mut app) = (world.drafts().remove(0), world.mail_app());
    let edited = saved.text().replace("////", "///+");
    app.append(DRAFTS, &[Flag::Draft], edited.as_bytes())
        .unwrap();
    app.remove(DRAFTS, saved.uid).unwrap();
    assert_eq!(
        world.error("mail-draft", &["delete", "--id", &id]),
        "conflict"
    );
}

#[test]
fn a_message_at_a_reused_uid_is_not_taken_for_the_draft_that_was_there() {
    let world = World::new();
    let id = world.draft(&[]);
    world.draft(&[]);
    world.ok("mail-draft", &["list"]);
    world
        .imap()
        .replace("@orga-mail-draft.internal", "@the-owners-home.example.");

    assert_eq!(
        world.error("mail-draft", &["delete", "--id", &id]),
        "not_found"
    );
    assert_eq!(world.drafts().len(), 2);
}
