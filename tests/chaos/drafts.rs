//! The writes of mail-draft, and the owner's mail app.

use std::io::{BufRead, BufReader, Read, Write as _};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::Arc;

use orga_testbed::{MailApp, StoredMail, Tap};
use serde_json::{Value, json};

use super::checker::Copies;
use super::{Held, Request, Target};
use crate::support::{DRAFTS, Flag, OWNER, PASSWORD, World, mail, text};

const OLD: &str = "\r\n\r\nOld words";
const NEW: &str = "\r\n\r\nNew words";

#[derive(Clone, Copy, Debug)]
pub enum Write {
    Create,
    CreateWithKey,
    Update,
    Delete,
}

#[derive(Clone, Copy, Debug)]
pub enum Act {
    /// In an app that keeps the headers.
    Edit,
    /// In one that gives the edited draft a new Message-ID.
    Rewrite,
    /// Flags it, and leaves it in the folder.
    Delete,
    Send,
    /// Restores the folder from a backup: it has a new UIDVALIDITY, and other UIDs.
    Renumber,
}

pub struct Drafts {
    /// Lives as long as the Drafts folder does.
    folder: Arc<()>,
    world: Arc<World>,
    app: MailApp,
    round: usize,
    /// The ids that this round's errors have said to look for. Without a key each create has its own.
    ids_in_doubt: Vec<String>,
    /// The messages that the write must leave alone.
    untouchable: Vec<StoredMail>,
}

fn is_deleted(mail: &StoredMail) -> bool {
    mail.flags.iter().any(|flag| flag == r"\Deleted")
}

/// A connection that has a folder open for writing, and its replies.
pub fn session_in(world: &World, folder: &str) -> (TcpStream, BufReader<TcpStream>) {
    let port = world.dovecot().plain_port();
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
    let mut replies = BufReader::new(server.try_clone().unwrap());
    let (user, password) = (MailApp::quote(OWNER), MailApp::quote(PASSWORD));
    for command in [
        format!("LOGIN {user} {password}"),
        format!("SELECT {}", MailApp::quote(folder)),
    ] {
        write!(server, "held {command}\r\n").unwrap();
        let mut lines = replies.by_ref().lines().map(Result::unwrap);
        let end = lines.find(|line| line.starts_with("held ")).unwrap();
        assert!(end.starts_with("held OK"), "{end}");
    }
    (server, replies)
}

impl Drafts {
    fn subject(&self) -> String {
        format!("Round {}", self.round)
    }

    /// The copies of this round's draft that a mail app shows, oldest first.
    fn copies(&self, mut all: Vec<StoredMail>) -> Vec<StoredMail> {
        all.retain(|mail| !is_deleted(mail) && mail.header("Subject") == Some(self.subject()));
        all
    }

    /// Dovecot can fail a session whose folder was replaced. A mail app then logs in again.
    fn stored(&mut self) -> Vec<StoredMail> {
        self.app.stored(DRAFTS).unwrap_or_else(|_| {
            self.app = self.world.mail_app();
            self.app.stored(DRAFTS).unwrap()
        })
    }

    fn create(&self, subject: &str) -> Value {
        let fields = json!({"to": [OWNER], "subject": subject, "body": OLD.trim()});
        let mut reply = self.world.wire(Self::DAEMON, "create", fields.clone());
        // An earlier round may have replaced the folder under one of the daemon's sessions too.
        if reply.json["error"]["code"] == "upstream_error" {
            self.world.imap().hang_up();
            reply = self.world.wire(Self::DAEMON, "create", fields);
        }
        reply.ok()["draft"]["id"].take()
    }

    fn flag_as_deleted(&mut self, uids: &str) {
        self.app.select(DRAFTS).unwrap();
        let store = format!(r"UID STORE {uids} +FLAGS (\Deleted)");
        self.app.run(&store).unwrap();
    }

    fn replace(&mut self, copy: &StoredMail, text: &str) {
        let edited = text.replace(" words", " thoughts of the owner");
        let uid = (self.app.append(DRAFTS, &[Flag::Draft], edited.as_bytes())).unwrap();
        self.app.remove(DRAFTS, copy.uid).unwrap();
        let saved = self.stored().into_iter().find(|mail| mail.uid == uid);
        self.untouchable.push(saved.unwrap());
    }

    fn renumber(&mut self) {
        self.folder = Arc::default();
        let backup = self.stored();
        self.app.select("INBOX").unwrap();
        let delete = format!("DELETE {}", MailApp::quote(DRAFTS));
        self.app.run(&delete).unwrap();
        self.app = self.world.mail_app();
        self.app.create(DRAFTS).unwrap();
        for mail in backup.iter().rev() {
            let mut flags = vec![Flag::Deleted, Flag::Draft, Flag::Seen];
            flags.retain(|flag| mail.flags.contains(&format!("\\{flag:?}")));
            self.app.append(DRAFTS, &flags, &mail.bytes).unwrap();
        }
    }
}

impl Target for Drafts {
    type Write = Write;
    type Act = Act;

    const DAEMON: &str = "mail-draft";
    const WRITES: &[Write] = &[
        Write::Create,
        Write::CreateWithKey,
        Write::Update,
        Write::Delete,
    ];
    const ACTS: &[Act] = &[
        Act::Edit,
        Act::Rewrite,
        Act::Delete,
        Act::Send,
        Act::Renumber,
    ];
    const SHOWS_GAPS: bool = true;
    const TOLERATES_LATE_WRITES: bool = false;
    const CAN_UNDO: bool = false;

    fn new(world: Arc<World>) -> Self {
        Self {
            folder: Arc::default(),
            app: world.mail_app(),
            world,
            round: 0,
            ids_in_doubt: Vec::new(),
            untouchable: Vec::new(),
        }
    }

    fn tap(world: &World) -> &Tap {
        world.imap()
    }

    fn is_write(request: &[u8]) -> bool {
        let request = String::from_utf8_lossy(request);
        [" APPEND ", " STORE ", " EXPUNGE"]
            .iter()
            .any(|command| request.contains(command))
    }

    /// In a session of its own, which like the daemon's has the folder open from now on.
    fn hold(&mut self, request: Vec<u8>) -> Held {
        let (mut server, mut replies) = session_in(&self.world, DRAFTS);
        let folder = Arc::downgrade(&self.folder);
        Box::new(move || {
            // A write in a folder that has been replaced makes Dovecot corrupt the new one's index.
            if folder.upgrade().is_none() {
                return;
            }
            let _ = server.write_all(&[&request[..], b"held LOGOUT\r\n"].concat());
            let _ = replies.read_to_end(&mut Vec::new());
        })
    }

    fn set_up(&mut self, write: Write) -> Request {
        self.round += 1;
        self.ids_in_doubt.clear();
        self.flag_as_deleted("1:*");
        self.app.run("EXPUNGE").unwrap();
        for flag in [Flag::Draft, Flag::Deleted] {
            self.app.append(DRAFTS, &[flag], &mail().bytes()).unwrap();
        }
        self.create("Another");
        self.untouchable = self.stored();

        let (subject, body) = (self.subject(), NEW.trim());
        let (operation, arguments) = match write {
            Write::Create => (
                "create",
                json!({"to": [OWNER], "subject": subject, "body": body}),
            ),
            Write::CreateWithKey => {
                let key = self.round.to_string();
                (
                    "create",
                    json!({"to": [OWNER], "subject": subject, "body": body, "key": key}),
                )
            }
            Write::Update => (
                "update",
                json!({"id": self.create(&subject), "revision": 1, "body": body}),
            ),
            Write::Delete => (
                "delete",
                json!({"id": self.create(&subject), "revision": 1}),
            ),
        };
        Request {
            operation,
            arguments,
            makes_something: operation != "delete",
        }
    }

    fn inspect(&mut self) -> Copies {
        let all = self.stored();
        for kept in &self.untouchable {
            let is_it =
                |mail: &&StoredMail| (&mail.bytes, &mail.flags) == (&kept.bytes, &kept.flags);
            assert_eq!(
                all.iter().filter(is_it).count(),
                1,
                "touched: {}",
                kept.text()
            );
        }
        let copies = self.copies(all);
        let count = |body| {
            copies
                .iter()
                .filter(|mail| mail.text().contains(body))
                .count()
        };
        Copies {
            old: count(OLD),
            new: count(NEW),
        }
    }

    fn act(&mut self, act: Act, on_newer: bool) {
        let all = self.stored();
        let copies = self.copies(all);
        let copy = if on_newer {
            copies.last()
        } else {
            copies.first()
        };
        match (act, copy) {
            (Act::Renumber, _) => self.renumber(),
            (_, None) => {}
            (Act::Edit, Some(copy)) => self.replace(copy, &copy.text()),
            (Act::Rewrite, Some(copy)) => {
                self.replace(
                    copy,
                    &copy
                        .text()
                        .replace("@orga-mail-draft.internal", "@home.example"),
                );
            }
            (Act::Delete, Some(copy)) => self.flag_as_deleted(&copy.uid.to_string()),
            (Act::Send, Some(copy)) => {
                self.app.append("Sent", &[Flag::Seen], &copy.bytes).unwrap();
                self.app.remove(DRAFTS, copy.uid).unwrap();
            }
        }
    }

    fn check_details(&mut self, error: &Value) {
        self.ids_in_doubt.push(text(&error["id"]).to_owned());
        let all = self.stored();
        for copy in self
            .copies(all)
            .iter()
            .filter(|copy| !copy.text().contains("thoughts"))
        {
            let id = copy.header("Message-ID").unwrap();
            assert!(self.ids_in_doubt.contains(&id), "no error named {id}");
        }
    }

    fn settle(&mut self, _: bool) {
        self.create("The next write");
    }
}
