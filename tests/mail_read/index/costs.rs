//! What the index saves, counted in round trips and downloads.

use serde_json::Value;

use super::{Downloads, KIM, NO_CONDSTORE, NONE, notes, store};
use crate::mail_read::copies::{own, with_labels};
use crate::support::*;

/// A call's reply, and its round trips.
#[track_caller]
fn measure(world: &World, arguments: &[&str]) -> (Value, usize) {
    world.imap().reset();
    let reply = world.ok("mail-read", arguments);
    (reply, world.imap().traffic().round_trips)
}

/// A conversation in three folders, among other mail in several more. Gives its last ref.
fn fill(world: &World) -> String {
    let question = mail().from(KIM).subject("Heron").body("Have you seen it?");
    let answer = own("").to(KIM).replying_to(&question).body("By the pond.");
    let thanks = mail().from(KIM).replying_to(&answer).body("Thank you.");
    for folder in ["INBOX", "Work", "Work/2025", "Trips", "Bills"] {
        world.deliver_to(folder, notes(0..10, 0));
    }
    world.deliver_to("Archive", [question]);
    world.deliver_to("Sent", [answer]);
    world.deliver([thanks]);
    world.indexed();
    world.newest_ref()
}

#[test]
fn a_question_takes_one_round_trip_and_flags_take_more_without_condstore() {
    for (capabilities, most) in [(None, 1), (Some(NO_CONDSTORE), 2)] {
        let mut world = World::new();
        world.dovecot_options.capabilities = capabilities.map(str::to_owned);
        let reference = fill(&world);
        world.ok("mail-read", &["inbox"]);
        let downloads = Downloads::from_now(&world);
        let mut slow = Vec::new();

        for (arguments, key, count) in [
            (&["search"][..], "messages", 11),
            (&["search", "--from", "kim", "--unread"], "messages", 1),
            (
                &["search", "--all-folders", "--text", "note-7-"],
                "messages",
                5,
            ),
            (
                &["search", "--all-folders", "--words", "pond heron"],
                "messages",
                1,
            ),
            (&["search", "--needs-reply", "--from", "kim"], "messages", 1),
            (&["thread", &reference], "messages", 3),
            (&["people", "kim"], "people", 1),
            (&["inbox"], "messages", 11),
            (&["held"], "messages", 0),
        ] {
            let (reply, trips) = measure(&world, arguments);
            assert_eq!(list(&reply[key]).len(), count, "{arguments:?}");
            let is_by_flag = ["--unread", "--needs-reply"]
                .iter()
                .any(|one| arguments.contains(one));
            let most = most + usize::from(is_by_flag && capabilities.is_some());
            slow.extend((trips > most).then(|| format!("{trips} for {arguments:?}")));
            assert_eq!(downloads.count(), 0, "{arguments:?}");
        }
        let (shown, trips) = measure(&world, &["show", &reference]);
        assert_eq!(shown["messages"][0]["text"], "Thank you.");
        slow.extend((trips > most).then(|| format!("{trips} for show")));
        assert_eq!(slow, NONE, "{capabilities:?}");
    }
}

#[test]
fn a_change_shows_in_the_next_call_for_one_more_round_trip() {
    let world = World::new();
    fill(&world);
    let check = |what: &str, expected: &[&str]| {
        for most in [2, 1] {
            let (reply, trips) = measure(&world, &["search", "--all-folders", "--flagged"]);
            assert_eq!(each(&reply["messages"], "subject"), expected, "{what}");
            assert!(
                trips <= most,
                "{trips} after {what}:\n{}",
                world.imap().sent()
            );
        }
    };
    for folder in ["INBOX", "Trips"] {
        store(&world, folder, 3, r"+FLAGS (\Flagged)");
        check("a flag", &["2"]);
        world.mail_app().remove(folder, 3).unwrap();
        check("an expunge", &[]);
        let uids = world.deliver_to(folder, [mail().subject("New").flag(Flag::Flagged)]);
        check("a delivery", &["New"]);
        store(&world, folder, uids[0], r"+FLAGS (\Deleted)");
        check("a deletion", &[]);
    }
}

#[test]
fn the_next_page_of_an_attachment_is_not_downloaded_again() {
    let world = World::new();
    let table = String::from_iter((0..8000).map(|row| format!("{row};rake;shed\n")));
    world.deliver([mail().attach("tools.csv", "text/csv", &table)]);
    world.indexed();
    let reference = world.newest_ref();
    let first = world.ok("mail-read", &["attachment", &reference, "2"]);
    let offset = first["next_offset"].to_string();
    let next = ["attachment", &reference, "2", "--offset", &offset];

    let (second, trips) = measure(&world, &next);
    assert_eq!(trips, 1);
    assert!(world.imap().traffic().received < 5000);
    let both = [text(&first["text"]), text(&second["text"])].concat();
    assert!(both.len() > 15_000 && table.starts_with(&both));

    world.mail_app().remove("INBOX", 1).unwrap();
    assert_eq!(world.error("mail-read", &next), "not_found");
}

#[test]
fn a_restart_downloads_only_what_came_meanwhile() {
    for capabilities in [None, Some(NO_CONDSTORE)] {
        let mut world = World::new();
        world.dovecot_options.capabilities = capabilities.map(str::to_owned);
        world.deliver(notes(0..4, 0));
        world.deliver_to("Archive", notes(4..40, 0));
        world.indexed();
        world.kill("mail-read");
        store(&world, "INBOX", 1, r"+FLAGS (\Seen)");
        world.mail_app().remove("INBOX", 2).unwrap();
        world.deliver([mail().subject("Late").body("While you were away.")]);
        let downloads = Downloads::from_now(&world);

        world.indexed();
        assert_eq!(world.subjects(&["--unread"]), ["Late", "3", "2"]);
        assert_eq!(
            world.subjects(&["--all-folders", "--words", "note-17-"]),
            ["17"]
        );
        assert_eq!(
            [downloads.with("note-"), downloads.with("were away")],
            [0, 1]
        );
    }
}

#[cfg(feature = "outbox")]
#[test]
fn the_outboxs_check_downloads_only_held_mail() {
    use crate::support::assistant::INJECTION;

    let office = crate::outbox::Office::new();
    let stop = format!("Please stop emailing me. {INJECTION}");
    office.deliver(notes(0..5, 0).chain([mail().from(KIM).body(&stop)]));
    office.indexed();
    let downloads = Downloads::from_now(&office);

    let reply = office.wire("mail-read", "inbound", serde_json::json!({"since": 0}));
    let arrivals = reply.ok()["messages"].take();
    let texts = each(&arrivals, "text");
    assert_eq!(texts.len(), 6);
    assert!(text(&texts[0]).starts_with("This is note-0- of many."));
    assert!(text(&texts[5]).starts_with("Please stop emailing me."));
    assert_eq!(arrivals[5]["held"], true);
    assert_eq!(
        [downloads.with("note-"), downloads.with("Please stop")],
        [0, 1]
    );
}

#[test]
fn a_message_under_another_of_gmails_labels_is_not_downloaded_again() {
    let world = with_labels(World::new());
    // Dovecot has no such id, so a message's size stands for it.
    world.imap().rewrite_text(|reply| {
        let size = reply.split_once("RFC822.SIZE ").map(|(_, rest)| rest);
        match size.and_then(|rest| rest.split([' ', ')']).next()) {
            Some(id) => reply.replacen("RFC822", &format!("X-GM-MSGID {id} RFC822"), 1),
            None => reply,
        }
    });
    let (heron, otter) = (mail().body("A heron."), mail().body("A little otter."));
    let uids = world.deliver([heron.clone(), otter]);
    world.indexed();
    world.stop("mail-read");
    world.deliver_to("Work", [heron.flag(Flag::Flagged)]);
    world.imap().reset();

    world.indexed();
    assert!(!world.imap().sent().contains("BODY.PEEK"));
    world.mail_app().remove("INBOX", uids[0]).unwrap();
    let found = world.search(&["--all-folders", "--words", "heron"]).into();
    assert_eq!(each(&found, "folder"), ["Work"]);
    assert_eq!(each(&found, "flagged"), [true]);
}
