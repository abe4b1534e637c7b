//! Reading, marking and moving mail, and writing drafts, on each IMAP server.

use std::thread;

use orga_testbed::{ImapServer, Login, StoredMail, Tap};
use serde_json::{Value, json};

use super::{Starter, doctor, on_each};
use crate::support::{Flag, Mail, OWNER, PASSWORD, World, each, eventually, list, mail, text};

const READ: &str = "mail-read";
const DRAFT: &str = "mail-draft";
const TRIAGE: &str = "mail-triage";

const QUICK: &[Starter<ImapServer>] = &[
    ("Dovecot", || ImapServer::dovecot(&owner())),
    ("Cyrus", || ImapServer::cyrus(&owner())),
    ("Cyrus with dots", || ImapServer::cyrus_with_dots(&owner())),
];
const LONG: &[Starter<ImapServer>] = &[("Courier", || ImapServer::courier(&owner()))];

fn owner() -> Login {
    Login::new(OWNER, PASSWORD)
}

/// The server's side of the world's mail account.
struct Account {
    tap: Tap,
    server: ImapServer,
}

impl Account {
    fn save(&self, folder: &str, flags: &[Flag], mail: &Mail) -> u32 {
        self.server
            .app()
            .unwrap()
            .append(folder, flags, &mail.bytes())
            .unwrap()
    }

    fn deliver(&self, mail: &Mail) -> u32 {
        self.save("INBOX", &[], mail)
    }

    fn stored(&self, folder: &str) -> Vec<StoredMail> {
        self.server.app().unwrap().stored(folder).unwrap()
    }
}

fn on_each_server(job: impl Fn(&World, &Account)) {
    on_each(QUICK, LONG, |server| {
        let mut world = World::new();
        let tap = Tap::start(server.port(), &world.certificates).unwrap();
        world.remove("calendar");
        world.set("mail.main.port", tap.port());
        job(&world, &Account { tap, server });
    });
}

#[test]
fn doctor_passes_and_folders_have_their_roles() {
    on_each_server(|world, account| {
        account.deliver(&mail());
        account.save("INBOX", &[Flag::Seen], &mail());

        let logins = doctor(world, "login");
        let folders = world.ok(READ, &["folders"])["folders"].take();

        assert_eq!(each(&logins.into(), "level"), ["ok"; 3]);
        assert_eq!(list(&folders).len(), 3, "{folders}");
        let with_role = |role| {
            list(&folders)
                .iter()
                .find(|folder| folder["role"] == role)
                .unwrap()
        };
        assert_eq!(
            *with_role("inbox"),
            json!({"name": "INBOX", "role": "inbox", "messages": 2, "unread": 1})
        );
        assert_eq!(with_role("drafts")["name"], account.server.folder("Drafts"));
        assert_eq!(with_role("sent")["name"], account.server.folder("Sent"));
    });
}

#[test]
fn mail_is_found_and_shown_and_stays_unread() {
    on_each_server(|world, account| {
        let invoice = mail()
            .from("=?utf-8?q?S=C3=B6ren_Lund?= <lund@roofing.example>")
            .subject("=?utf-8?q?Dachpr=C3=BCfung?= invoice")
            .body("The gutter at the Gärtnerhaus is mended.")
            .attach("hours.csv", "text/csv", "day,hours\nMonday,6\n");
        account.deliver(&mail().subject("Before"));
        account.deliver(&invoice);
        let last = account.deliver(&mail().subject("After"));

        let searches: [&[&str]; 7] = [
            &["--subject", "VOICE"],
            &["--subject", "prüfung"],
            &["--text", "gutter at"],
            &["--text", "Gärtner"],
            &["--from", "roofing.example"],
            &["--from", "Sören"],
            &["--has-attachment", "--unread", "--since", "2d"],
        ];
        for search in searches {
            assert_eq!(
                world.subjects(search),
                ["Dachprüfung invoice"],
                "{search:?}"
            );
        }
        let page = world.ok(READ, &["search", "--limit", "2"]);
        assert_eq!(
            world.subjects(&["--cursor", text(&page["next_cursor"])]),
            ["Before"]
        );

        let [after, invoice] = [0, 1].map(|index| text(&page["messages"][index]["ref"]));
        let shown = world.ok(READ, &["show", invoice])["messages"][0].take();
        assert_eq!(shown["text"], "The gutter at the Gärtnerhaus is mended.");
        let part = text(&shown["attachments"][0]["part"]);
        let table = world.ok(READ, &["attachment", invoice, part]);
        assert!(text(&table["text"]).contains("Monday,6"), "{table}");
        assert!(
            account
                .stored("INBOX")
                .iter()
                .all(|mail| mail.flags.is_empty())
        );

        account.server.app().unwrap().remove("INBOX", last).unwrap();
        assert_eq!(world.subjects(&[]), ["Dachprüfung invoice", "Before"]);
        assert_eq!(world.error(READ, &["show", after]), "not_found");
    });
}

#[test]
fn a_thread_takes_in_the_sent_folder() {
    on_each_server(|world, account| {
        let on = |day: u32| mail().header("Date", &format!("{day} Sep 2026 09:00:00 +0200"));
        let question = on(1).subject("Keys").body("Who has the keys?");
        let answer = on(2).from(OWNER).without("Authentication-Results");
        let answer = answer.replying_to(&question).body("Kim does.");
        account.deliver(&question);
        account.save(&account.server.folder("Sent"), &[Flag::Seen], &answer);
        account.deliver(&on(3).subject("Keys").body("Another matter."));
        account.deliver(&on(4).replying_to(&answer).body("Thanks."));

        let found = world.search(&[]);

        for member in [&found[0], &found[2]] {
            let thread = world.ok(READ, &["thread", text(&member["ref"])]);
            assert_eq!(
                each(&thread["messages"], "text"),
                ["Who has the keys?", "Kim does.", "Thanks."]
            );
        }
    });
}

#[test]
fn the_inbox_keeps_mail_until_it_is_acknowledged_and_wakes_for_more() {
    on_each_server(|world, account| {
        let inbox = |flags: &[&str]| -> Value {
            world.ok(READ, &[&["inbox"], flags].concat())["messages"].take()
        };
        account.deliver(&mail().subject("Early"));
        let early = inbox(&[]);
        assert_eq!(each(&early, "subject"), ["Early"]);
        assert_eq!(each(&inbox(&[]), "subject"), ["Early"]);
        world.ok(READ, &["ack", text(&early[0]["ref"])]);
        assert_eq!(inbox(&[]), json!([]));

        let late = thread::scope(|scope| {
            let waiting = scope.spawn(|| inbox(&["--wait", "100"]));
            eventually("the daemon waits", || account.tap.sent().contains(" IDLE"));
            account.deliver(&mail().subject("Late"));
            waiting.join().unwrap()
        });

        assert_eq!(each(&late, "subject"), ["Late"]);
    });
}

#[test]
fn a_draft_lives_its_whole_life_beside_the_owners() {
    on_each_server(|world, account| {
        let folder = account.server.folder("Drafts");
        account.save(
            &folder,
            &[Flag::Draft],
            &mail().from(OWNER).subject("Private"),
        );
        let owners = account.stored(&folder);
        let question = mail().subject("Visit").body("Which day?");
        account.deliver(&question);

        let original = world.newest_ref();
        let create = [
            "create", "--reply", &original, "--body", "Monday", "--key", "visit",
        ];
        let id = world.ok(DRAFT, &create)["draft"]["id"].take();
        assert_eq!(world.ok(DRAFT, &create)["draft"]["id"], id);
        let id = text(&id);
        let update = |revision, body| {
            world.call(
                DRAFT,
                &["update", "--id", id, "--revision", revision, "--body", body],
            )
        };
        update("1", "Tuesday").ok();
        assert_eq!(update("1", "Wednesday").code(), "conflict");
        world.restart(DRAFT);
        update("2", "Thursday").ok();

        let [_, stored] = &account.stored(&folder)[..] else {
            panic!("not two drafts")
        };
        assert_eq!(stored.header("In-Reply-To").unwrap(), question.message_id());
        assert!(stored.text().contains("Thursday"), "{}", stored.text());
        assert!(stored.flags.contains(&r"\Draft".to_owned()));
        assert_eq!(each(&world.ok(DRAFT, &["list"])["drafts"], "revision"), [3]);
        assert_eq!(world.shown_draft(id)["body"], "Thursday");

        world.ok(DRAFT, &["delete", "--id", id]);
        assert_eq!(account.stored(&folder), owners);
    });
}

#[test]
fn mail_is_marked_archived_and_restored_beside_the_owners_deleted_mail() {
    on_each_server(|world, account| {
        let archive = account.server.folder("Archive");
        account.server.app().unwrap().create(&archive).unwrap();
        account.save("INBOX", &[Flag::Deleted], &mail());
        account.deliver(&mail());
        let contents = || {
            Vec::from_iter(
                account
                    .stored("INBOX")
                    .into_iter()
                    .map(|one| (one.flags, one.bytes)),
            )
        };
        let (before, reference) = (contents(), world.newest_ref());
        let undo = |reply: &Value| world.ok(TRIAGE, &["undo", "--change", text(&reply["change"])]);

        let marked = world.ok(TRIAGE, &["mark", &reference, "--read", "--flag"]);
        assert_eq!(contents()[1].0, [r"\Flagged", r"\Seen"]);
        let to_sent = ["move", &reference, "--to", &account.server.folder("Sent")];
        assert_eq!(world.error(TRIAGE, &to_sent), "denied");
        let moved = world.call(TRIAGE, &["archive", &reference]);
        if world.ok(TRIAGE, &["check"])["has_move"] == true {
            let moved = moved.ok();
            world.ok(READ, &["show", text(&moved["moved"][0]["new_ref"])]);
            assert_eq!((contents().len(), account.stored(&archive).len()), (1, 1));
            undo(&moved);
        } else {
            assert_eq!(moved.code(), "unsupported");
        }
        undo(&marked);

        assert_eq!(contents(), before);
        assert!(account.stored(&archive).is_empty());
    });
}

#[test]
fn what_the_outbox_sent_is_filed_once_and_drafts_work_afterwards() {
    on_each_server(|world, account| {
        let sent = mail().from(OWNER);
        let asked = json!({
            "message_id": sent.message_id(),
            "sent": jiff::Timestamp::now().as_second(),
            "data": String::from_utf8(sent.bytes()).unwrap(),
        });
        let [drafts, folder] = ["Drafts", "Sent"].map(|name| account.server.folder(name));
        account.save(&folder, &[], &mail());

        for was_there in [false, true] {
            let filed = world.wire(DRAFT, "file_sent", asked.clone()).ok();
            assert_eq!(filed["was_there"], was_there);
        }
        world.ok(DRAFT, &["delete", "--id", &world.draft(&[])]);

        let [_, copy] = &account.stored(&folder)[..] else {
            panic!("Sent has no copy, or two")
        };
        assert_eq!(copy.bytes, sent.bytes());
        assert!(account.stored(&drafts).is_empty());
    });
}
