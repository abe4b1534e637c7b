//! The writes of mail-triage, and the owner's mail app.

use std::io::{Read, Write as _};
use std::sync::Arc;

use orga_testbed::{MailApp, StoredMail, Tap};
use serde_json::{Value, json};

use super::checker::Copies;
use super::drafts::session_in;
use super::{Held, Request, Target};
use crate::support::{Flag, World, list, mail};

const FOLDERS: [&str; 2] = ["INBOX", "Archive"];

#[derive(Clone, Copy, Debug)]
pub enum Write {
    Make,
    Undo,
}

#[derive(Clone, Copy, Debug)]
pub enum Act {
    File,
    Remove,
    Answer,
}

/// Archives a mail, or with `MARKS` flags it.
pub struct Triage<const MARKS: bool> {
    world: Arc<World>,
    app: MailApp,
    round: usize,
    write: Write,
    /// A mail in INBOX that no write is about.
    bystander: Value,
    /// What each of the folders has besides this round's mail.
    untouchable: [Vec<StoredMail>; 2],
}

pub type Moves = Triage<false>;
pub type Marks = Triage<true>;

impl<const MARKS: bool> Triage<MARKS> {
    fn subject(&self) -> String {
        format!("Round {}", self.round)
    }

    /// This round's mail in a folder, and all else there.
    fn stored(&mut self, folder: &str) -> (Vec<StoredMail>, Vec<StoredMail>) {
        let all = self.app.stored(folder).unwrap().into_iter();
        all.partition(|mail| mail.header("Subject") == Some(self.subject()))
    }

    fn call(&self, operation: &str, arguments: Value) -> Value {
        self.world.wire(Self::DAEMON, operation, arguments).ok()
    }
}

impl<const MARKS: bool> Target for Triage<MARKS> {
    type Write = Write;
    type Act = Act;

    const DAEMON: &str = "mail-triage";
    const WRITES: &[Write] = &[Write::Make, Write::Undo];
    const ACTS: &[Act] = &[Act::File, Act::Remove, Act::Answer];
    const SHOWS_GAPS: bool = true;
    const TOLERATES_LATE_WRITES: bool = true;
    const CAN_UNDO: bool = true;

    /// mail-read goes past the tap, so that only the writer's own steps count.
    fn configure(world: &mut World) {
        world.set("mail.main.index", false);
        world.set("mail.main.port", world.dovecot().tls_port());
        world.start("mail-read");
        world.set("mail.main.port", world.imap().port());
    }

    fn new(world: Arc<World>) -> Self {
        world.mail_app().create("Kept").unwrap();
        let untouchable = FOLDERS.map(|folder| {
            world.deliver_to(folder, [mail().flag(Flag::Deleted), mail()]);
            world.stored_mail(folder)
        });
        Self {
            app: world.mail_app(),
            bystander: world.newest_ref().into(),
            world,
            round: 0,
            write: Write::Make,
            untouchable,
        }
    }

    fn tap(world: &World) -> &Tap {
        world.imap()
    }

    fn is_write(request: &[u8]) -> bool {
        let request = String::from_utf8_lossy(request);
        request.contains(" STORE ") || request.contains(" MOVE ")
    }

    fn hold(&mut self, request: Vec<u8>) -> Held {
        let source = match self.write {
            Write::Undo if !MARKS => FOLDERS[1],
            _ => FOLDERS[0],
        };
        let (mut server, mut replies) = session_in(&self.world, source);
        Box::new(move || {
            let _ = server.write_all(&[&request[..], b"held LOGOUT\r\n"].concat());
            let _ = replies.read_to_end(&mut Vec::new());
        })
    }

    fn set_up(&mut self, write: Write) -> Request {
        for folder in FOLDERS {
            for old in self.stored(folder).0 {
                self.app.remove(folder, old.uid).unwrap();
            }
        }
        self.settle(false);
        (self.round, self.write) = (self.round + 1, write);
        let new = mail().subject(&self.subject()).bytes();
        self.app.append(FOLDERS[0], &[], &new).unwrap();

        let refs = [self.world.newest_ref()];
        let (mut operation, mut arguments) = match MARKS {
            true => ("mark", json!({"refs": refs, "flag": true})),
            false => ("archive", json!({"refs": refs})),
        };
        if let Write::Undo = write {
            arguments = json!({"change": self.call(operation, arguments)["change"]});
            operation = "undo";
        }
        Request {
            operation,
            arguments,
            makes_something: true,
        }
    }

    fn inspect(&mut self) -> Copies {
        let [(inbox, rest), (archive, archived)] = FOLDERS.map(|folder| self.stored(folder));
        assert_eq!([rest, archived], self.untouchable, "touched");
        let is_flagged = |mail: &&StoredMail| mail.flags.iter().any(|flag| flag == r"\Flagged");
        let flagged = inbox.iter().filter(is_flagged).count();
        let (untouched, changed) = (inbox.len() - flagged, archive.len() + flagged);
        match self.write {
            Write::Make => Copies {
                old: untouched,
                new: changed,
            },
            Write::Undo => Copies {
                old: changed,
                new: untouched,
            },
        }
    }

    fn act(&mut self, act: Act, _: bool) {
        for folder in FOLDERS {
            for StoredMail { uid, .. } in self.stored(folder).0 {
                self.app.select(folder).unwrap();
                let done = match act {
                    Act::File => self.app.run(&format!("UID MOVE {uid} Kept")).map(drop),
                    Act::Remove => self.app.remove(folder, uid),
                    Act::Answer => (self
                        .app
                        .run(&format!(r"UID STORE {uid} +FLAGS (\Answered)")))
                    .map(drop),
                };
                done.unwrap();
            }
        }
    }

    fn check_details(&mut self, error: &Value) {
        let listed = self.call("changes", json!({"limit": 1}));
        assert_eq!(listed["changes"][0]["change"], error["change"]);
    }

    /// Any write first looks at what is still open, also one that has nothing to change.
    fn settle(&mut self, _: bool) {
        self.call("mark", json!({"refs": [self.bystander], "unflag": true}));
    }

    fn undo(&mut self) {
        let listed = self.call("changes", json!({"limit": 10}));
        let is_it =
            |one: &&Value| one["state"] == "done" && one["mails"][0]["subject"] == self.subject();
        let made = list(&listed["changes"]).iter().find(is_it).unwrap();
        self.call("undo", json!({"change": made["change"]}));
    }
}
