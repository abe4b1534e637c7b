//! One message in several folders: Gmail's labels, the owner's own mail, drafts and releases.

use serde_json::{Value, json};

use crate::support::assistant::INJECTION;
use crate::support::*;

pub const ALL: &str = "Everything";

/// A world whose folders are labels. Dovecot gives no folder these flags by itself.
pub fn with_labels(world: World) -> World {
    world.imap().rewrite_text(|reply| {
        let flagged = |flag| reply.replace("LIST (", &format!("LIST ({flag} "));
        match reply.rsplit_once("\"/\" ").map(|(_, name)| name.trim_end()) {
            Some(ALL) => flagged(r"\All"),
            Some("Important") => flagged(r"\Important"),
            _ => reply,
        }
    });
    world
}

fn file(world: &World, message: &Mail, folders: &[&str]) {
    for folder in folders {
        world.deliver_to(folder, [message.clone()]);
    }
}

/// A mail as the owner's own program files it.
pub fn own(subject: &str) -> Mail {
    let message = mail().from(OWNER).to("dana@partner.example");
    message.subject(subject).without("Authentication-Results")
}

fn on(day: u32, message: Mail) -> Mail {
    message.arrived(&format!("2026-09-{day:02}T10:00:00Z"))
}

fn first_in(world: &World, folder: &str) -> Value {
    world.search(&["--folder", folder]).remove(0)
}

#[test]
fn a_message_under_many_labels_comes_once_on_whichever_page() {
    let world = with_labels(World::new());
    let mails: Vec<_> = (1..=5)
        .map(|day| on(day, mail().subject(&day.to_string())))
        .collect();
    world.deliver_to(ALL, mails.clone());
    world.deliver([mails[1].clone(), mails[4].clone()]);
    // A label that is given later has the higher UID.
    world.deliver_to("Work", [4, 2, 1].map(|at| mails[at].clone()));
    world.deliver_to("Important", [3, 1].map(|at| mails[at].clone()));

    for limit in ["1", "2", "20"] {
        let (mut found, mut cursor) = (Vec::new(), None);
        loop {
            let mut search = vec!["search", "--all-folders", "--limit", limit];
            search.extend(cursor.as_deref());
            let page = world.ok("mail-read", &search);
            let hits = list(&page["messages"]).iter();
            found.extend(
                hits.map(|hit| format!("{} {}", text(&hit["subject"]), text(&hit["folder"]))),
            );
            let Some(next) = page["next_cursor"].as_str() else {
                break;
            };
            cursor = Some(format!("--cursor={next}"));
        }
        found.sort();
        assert_eq!(
            found,
            [
                "1 Everything",
                "2 INBOX",
                "3 Work",
                "4 Everything",
                "5 INBOX"
            ]
        );
    }
    assert_eq!(world.search(&["--folder", ALL]).len(), 5);
}

#[test]
fn copies_are_the_same_only_if_every_part_is() {
    let world = with_labels(World::new());
    let with_last_byte = |message: &Mail, byte| {
        let content = [vec![0; 1_500_000], vec![byte]].concat();
        message.clone().attach("a.png", "image/png", content)
    };
    let (small, large) = (mail(), mail());
    file(&world, &small, &["INBOX"]);
    file(&world, &small.clone().body("Other words."), &[ALL]);
    file(&world, &with_last_byte(&large, 1), &["INBOX", "Work"]);
    file(&world, &with_last_byte(&large, 2), &[ALL]);

    let mut folders = each(&world.search(&["--all-folders"]).into(), "folder");
    folders.sort_by_key(ToString::to_string);
    assert_eq!(folders, [ALL, ALL, "INBOX", "INBOX"]);
    world.imap().reset();
    world.search(&["--all-folders"]);
    assert!(world.imap().traffic().received < 1_000_000);
}

#[test]
fn a_copy_that_the_search_does_not_find_hides_no_other() {
    let world = with_labels(World::new());
    let message = mail();
    file(&world, &message.clone().flag(Flag::Seen), &["INBOX"]);
    file(&world, &message, &[ALL]);
    assert_eq!(
        world.search(&["--all-folders", "--unread"])[0]["folder"],
        ALL
    );
}

#[test]
fn a_replay_neither_hides_a_message_nor_gets_its_rights() {
    let world = with_labels(World::new());
    let failed = format!("{AUTHSERV_ID}; dmarc=fail header.from=partner.example");
    let honest = mail();
    file(&world, &honest, &[ALL]);
    world.deliver([honest.header("Authentication-Results", &failed)]);
    assert_eq!(
        world.subjects(&["--all-folders", "--text", "note"]),
        ["Hello"]
    );
    let thread = world.ok("mail-read", &["thread", &world.newest_ref()])["messages"].take();
    assert_eq!(each(&thread, "folder"), [ALL]);

    let redirected = |message: &Mail, to| message.clone().header("Reply-To", to);
    let (note, released) = (own("Note").to(OWNER), mail().body(INJECTION));
    file(&world, &note, &["Sent"]);
    world.deliver([released.clone()]);
    world.ok("mail-read", &["release", &world.newest_ref()]);
    world.deliver([redirected(&released, "a@stranger.example")]);
    assert_eq!(world.newest()["disposition"], "quarantine");
    world.deliver([redirected(&note, "a@stranger.example")]);
    assert_eq!(world.newest()["owner_verified"], Value::Null);
}

#[test]
fn an_owner_finds_and_reads_a_held_attachment_under_any_label() {
    let world = with_labels(World::new());
    let long = format!("{INJECTION}\n{}", "All is well.\n".repeat(6000));
    file(
        &world,
        &mail().attach("a.txt", "text/plain", long),
        &["INBOX", ALL],
    );
    let reference = text(&first_in(&world, ALL)["ref"]).to_owned();
    assert_eq!(
        world.error("mail-read", &["attachment", &reference, "2"]),
        "denied"
    );

    assert_eq!(
        each(&world.ok("mail-read", &["held"])["messages"], "ref"),
        [&*reference]
    );
    let shown = world.ok("mail-read", &["held", "--show", &reference])["messages"][0].take();
    assert!(text(&shown["text"]).contains(INJECTION) && text(&shown["text"]).contains("2: a.txt]"));
}

#[test]
fn gmails_id_spares_the_download() {
    let header = "From: a@partner.example\r\nMessage-ID: <a@partner.example>\r\n\r\n";
    let prefix = format!("{header}{}", " ".repeat(112 * 1024 - header.len()));
    let fetched = format!(
        "* 1 FETCH (X-GM-MSGID 1278455344230334865 UID 1 RFC822.SIZE 9000000 BODY[]<0> {{{}}}\r\n{prefix})\r\n$TAG OK\r\n",
        prefix.len()
    );
    let script = ScriptedImap::new()
        .on(
            " CAPABILITY",
            "* CAPABILITY IMAP4rev1 X-GM-EXT-1\r\n$TAG OK\r\n",
        )
        .on(
            " LIST ",
            "* LIST () \"/\" INBOX\r\n* LIST (\\All) \"/\" All\r\n$TAG OK\r\n",
        )
        .on(
            " EXAMINE ",
            "* 1 EXISTS\r\n* OK [UIDVALIDITY 1] x\r\n$TAG OK\r\n",
        )
        .on(" SEARCH ", "* SEARCH 1\r\n$TAG OK\r\n")
        .on("X-GM-MSGID", fetched)
        .on(
            "RFC822.SIZE",
            "* 1 FETCH (UID 1 RFC822.SIZE 9000000)\r\n$TAG OK\r\n",
        );
    let mut world = World::new();
    world.use_scripted_imap(script);

    let found = world.search(&["--all-folders"]).into();
    assert_eq!(each(&found, "folder"), ["INBOX"]);
    assert!(!world.imap().sent().contains("<0.8388608>"));
}

#[test]
fn a_thread_has_no_twin_and_no_unsent_draft() {
    let world = with_labels(World::new());
    let question = on(1, mail().body("Are they fine?"));
    let answer = on(2, own("").replying_to(&question).body("I will look."));
    let unsent = on(3, own("").replying_to(&answer).body("Unsent."));
    file(&world, &question, &[ALL, "Important", "Work", "INBOX"]);
    file(&world, &answer, &[ALL, "Sent"]);
    file(&world, &unsent, &[ALL, DRAFTS]);

    let thread = world.ok("mail-read", &["thread", &world.newest_ref()])["messages"].take();
    assert_eq!(each(&thread, "text"), ["Are they fine?", "I will look."]);
    assert_eq!(each(&thread, "folder"), ["INBOX", "Sent"]);
    assert_eq!(world.subjects(&["--folder", ALL]), ["Re: Hello", "Hello"]);
}

#[test]
fn drafts_are_closed_unless_the_folder_is_named() {
    let mut world = with_labels(World::new());
    file(&world, &own("Notice"), &[DRAFTS, ALL]);
    file(&world, &own("Discarded").flag(Flag::Draft), &["Trash"]);
    world.set("mail.main.folders", ["*", DRAFTS]);
    let refs = [DRAFTS, ALL].map(|folder| text(&first_in(&world, folder)["ref"]).to_owned());
    let shown = world.ok("mail-read", &["show", &refs[0], &refs[1]])["messages"].take();
    assert_eq!(each(&shown, "draft"), [true, true]);
    assert_eq!(
        each(&world.search(&["--all-folders"]).into(), "draft"),
        [true, true]
    );

    for folder in [&format!("{DRAFTS}/Old"), "Brouillons"] {
        file(&world, &own("Unflagged"), &[folder]);
    }
    for folders in [json!(["*"]), json!([ALL, "Trash"])] {
        world.set("mail.main.folders", folders.clone());
        world.restart("mail-read");
        assert!(world.search(&["--all-folders"]).is_empty());
        assert_eq!(
            world.error("mail-read", &["search", "--folder", DRAFTS]),
            "denied"
        );
        assert_eq!(world.error("mail-read", &["show", &refs[0]]), "denied");
        assert_eq!(world.error("mail-read", &["show", &refs[1]]), "not_found");
        let listed = world.ok("mail-read", &["folders"])["folders"].take();
        let closed = list(&listed).iter().filter(|one| one["closed"] == true);
        let old = format!("{DRAFTS}/Old");
        let expected = if folders[0] == "*" {
            &["Brouillons", DRAFTS, &old][..]
        } else {
            &[]
        };
        assert_eq!(
            Vec::from_iter(closed.map(|one| text(&one["name"]))),
            expected
        );
    }
}

#[test]
fn a_note_to_self_is_verified_by_its_copy_in_sent() {
    for authserv_ids in [json!([AUTHSERV_ID]), Value::Null] {
        let mut world = World::new();
        world.set("mail.main.authserv_ids", authserv_ids);
        let with_results = |message: &Mail, dmarc: &str| {
            let results = format!("{AUTHSERV_ID}; dmarc={dmarc} header.from=home.example");
            message.clone().header("Authentication-Results", &results)
        };
        let note = own("Note").to(OWNER);
        let (by_list, forged) = (own("List").to(OWNER), own("Forged").to(OWNER));
        let blind_copy = own("Bcc");
        world.deliver_to("Sent", [note.clone(), by_list.clone(), blind_copy.clone()]);
        file(&world, &with_results(&forged, "fail"), &["Sent", "INBOX"]);
        world.deliver([
            with_results(&by_list, "fail"),
            blind_copy,
            note.clone().body("Pay them."),
            // A server on the way may encode it anew.
            note.subject("=?utf-8?q?Note?=").body("A short note.\n"),
        ]);

        let inbox = world.search(&[]).into();
        assert_eq!(
            each(&inbox, "owner_verified"),
            list(&json!([true, null, null, null, null]))
        );
        assert_eq!(
            each(&inbox, "subject")[2..],
            list(&json!(["Bcc", "List", null]))[..]
        );
        let sent = world.search(&["--folder", "Sent"]).into();
        assert_eq!(
            each(&sent, "subject"),
            list(&json!([null, "Bcc", "List", "Note"]))
        );
    }
}

#[test]
fn the_owners_mail_is_no_forgery_wherever_it_is_filed() {
    let world = World::new();
    let received = |message: Mail| message.header("Received", "from a.example by b.example");
    let kept = received(own("Kept"));
    file(&world, &kept, &["Sent"]);
    world.deliver_to("Trip", [kept, own("Moved"), received(own("Forged"))]);

    let found = world.search(&["--folder", "Trip"]).into();
    assert_eq!(
        each(&found, "subject"),
        list(&json!([null, "Moved", "Kept"]))
    );
    assert!(each(&found, "owner_verified").iter().all(Value::is_null));
}

#[test]
fn a_release_follows_the_same_content_and_no_other() {
    let world = World::new();
    let small = mail().subject("Small").body(INJECTION);
    let large = mail().subject("Large").body(INJECTION);
    let with_byte = |byte| {
        large
            .clone()
            .attach("a.png", "image/png", vec![byte; 300_000])
    };
    world.deliver([small.clone(), with_byte(1)]);
    let refs = each(&world.search(&[]).into(), "ref");

    let stale = [text(&refs[0]), "mDW6D7LUharE7gBJnhw"];
    assert_eq!(
        world.error("mail-read", &["release", stale[0], stale[1]]),
        "not_found"
    );
    assert_eq!(world.subjects(&[]), [Value::Null, Value::Null]);
    let released = world.ok("mail-read", &["release", text(&refs[0]), text(&refs[1])]);
    assert_eq!(list(&released["released"]), refs);
    world.restart("mail-read");

    let borrowed = small.clone().body(&format!("{INJECTION} Now."));
    world.deliver_to("Archive", [small, with_byte(1), borrowed, with_byte(2)]);
    assert_eq!(
        world.subjects(&["--folder", "Archive"]),
        list(&json!([null, null, "Large", "Small"]))
    );
    let held = world.ok("mail-read", &["held"])["messages"].take();
    assert_eq!(each(&held, "folder"), ["Archive", "Archive"]);
}
