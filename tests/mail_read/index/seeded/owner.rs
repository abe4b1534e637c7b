//! What arrives in a mailbox, and what its owner does with it.

use jiff::{Timestamp, ToSpan};
use orga_testbed::MailApp;

use super::Dice;
use crate::mail_read::copies::{ALL, own};
use crate::mail_read::index::KIM;
use crate::mail_read::masks::CODE;
use crate::support::assistant::INJECTION;
use crate::support::*;

pub const WORDS: [&str; 4] = ["heron", "Zürich", "garden", "ladder"];
/// The folders that come and go.
const LOOSE: [&str; 4] = ["Archive", "Work", "Büro", "Trash"];
const FLAGS: [&str; 5] = ["Seen", "Flagged", "Answered", "Deleted", "Draft"];

pub struct Owner<'a> {
    world: &'a World,
    has_labels: bool,
    /// Those of [`LOOSE`] that exist.
    loose: Vec<&'static str>,
    /// All mail so far, to reply to.
    mails: Vec<Mail>,
    /// When the last one arrived. The first ones are over a day old, and so not masked.
    clock: Timestamp,
}

impl<'a> Owner<'a> {
    pub fn new(world: &'a World, has_labels: bool) -> Self {
        let loose = LOOSE[..2].to_vec();
        for folder in loose.iter().chain(has_labels.then_some(&ALL)) {
            world.mail_app().create(folder).unwrap();
        }
        let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        Self {
            world,
            has_labels,
            loose,
            mails: Vec::new(),
            clock: now.checked_sub(70.hours().minutes(30)).unwrap(),
        }
    }

    /// Those that exist, and may be read.
    pub fn folders(&self) -> Vec<&'static str> {
        let all = self.has_labels.then_some(ALL);
        let loose = self.loose.iter().copied();
        ["INBOX", "Sent"]
            .into_iter()
            .chain(loose)
            .chain(all)
            .collect()
    }

    pub fn act(&mut self, dice: &mut Dice) {
        match dice.below(8) {
            0..3 => self.write_or_receive(dice),
            3..7 => self.handle_a_message(dice),
            _ => self.handle_a_folder(dice),
        }
    }

    pub fn write_or_receive(&mut self, dice: &mut Dice) {
        let (subject, word) = (dice.pick(&WORDS), dice.pick(&WORDS));
        let body = format!("Number {} is about the {word}.", self.mails.len());
        let sender = dice.pick(&["Dana Weiss <dana@partner.example>", KIM]);
        let received = mail().from(sender).subject(subject).body(&body);
        let written = own(subject).to(sender).body(&body);
        let note = (written.clone().to(OWNER)).header("Received", "from a.example by b.example");
        let (kind, mut message, folders) = dice.pick(&[
            ("plain", received.clone(), &["INBOX"][..]),
            ("filed", received.clone().header("Cc", KIM), &["Archive"]),
            (
                "HTML",
                received.clone().html(&format!("<p>{body}<i hidden>hero")),
                &["INBOX"],
            ),
            (
                "attached",
                received.clone().attach("list.csv", "text/csv", "a;b"),
                &["INBOX"],
            ),
            (
                "held",
                received.clone().body(&format!("{body} {INJECTION}")),
                &["INBOX"],
            ),
            (
                "code",
                received.body(&format!("Twój kod logowania:\n\n{CODE}\n")),
                &["INBOX"],
            ),
            ("sent", written.clone(), &["Sent"]),
            ("note", note.clone(), &["INBOX", "Sent"]),
            ("unproved note", note, &["INBOX"]),
            ("draft", written, &[DRAFTS]),
        ]);
        if !self.mails.is_empty() && dice.one_in(2) {
            message = message.replying_to(&dice.pick(&self.mails));
        }
        let hours = if self.mails.len() < 6 { 9 } else { 0 };
        self.clock = self.clock.checked_add(hours.hours().minutes(5)).unwrap();
        let message = message
            .header(
                "Date",
                &self.clock.strftime("%d %b %Y %T +0000").to_string(),
            )
            .arrived(&self.clock.to_string());

        for folder in folders.iter().chain(self.has_labels.then_some(&ALL)) {
            let uids = self.world.deliver_to(folder, [message.clone()]);
            println!("{folder} {uids:?}: {kind}, {}", message.message_id());
            if LOOSE.contains(folder) && !self.loose.contains(folder) {
                self.loose.push(folder);
            }
        }
        self.mails.push(message);
    }

    fn handle_a_message(&mut self, dice: &mut Dice) {
        let folders = [self.folders(), vec![DRAFTS]].concat();
        let mut app = self.world.mail_app();
        let messages = Vec::from_iter(folders.iter().flat_map(|folder| {
            let stored = app.stored(folder).unwrap();
            stored.into_iter().map(move |one| (folder, one))
        }));
        if messages.is_empty() {
            return;
        }
        let (folder, message) = dice.pick(&messages);
        let (uid, target) = (message.uid, MailApp::quote(dice.pick(&folders)));
        let flag = format!("\\{}", dice.pick(&FLAGS));
        let sign = if message.flags.contains(&flag) {
            '-'
        } else {
            '+'
        };
        let commands = match dice.below(7) {
            0..3 => vec![format!("UID STORE {uid} {sign}FLAGS ({flag})")],
            3 => vec![format!("UID COPY {uid} {target}")],
            4 => vec![format!("UID MOVE {uid} {target}")],
            5 => vec![format!("UID STORE {uid} FLAGS ()")],
            _ => vec![
                format!("UID STORE {uid} +FLAGS (\\Deleted)"),
                "EXPUNGE".to_owned(),
            ],
        };
        println!("{folder}: {commands:?}");
        app.select(folder).unwrap();
        for command in commands {
            app.run(&command).unwrap();
        }
    }

    fn handle_a_folder(&mut self, dice: &mut Dice) {
        let (folder, other) = (dice.pick(&LOOSE), dice.pick(&LOOSE));
        let (name, new_name) = (MailApp::quote(folder), MailApp::quote(other));
        let existed = self.loose.contains(&folder);
        self.loose.retain(|one| *one != folder);
        let (commands, left) = if !existed {
            (vec![format!("CREATE {name}")], Some(folder))
        } else if other != folder && !self.loose.contains(&other) {
            (vec![format!("RENAME {name} {new_name}")], Some(other))
        } else if dice.one_in(2) {
            (vec![format!("DELETE {name}")], None)
        } else {
            // Other mail then has the UIDs that the index knows.
            let commands = [
                format!("DELETE {name}"),
                format!("CREATE {name}"),
                "SELECT INBOX".to_owned(),
                format!("UID COPY 1:3 {name}"),
            ];
            (commands.to_vec(), Some(folder))
        };
        println!("{commands:?}");
        let mut app = self.world.mail_app();
        for command in commands {
            app.run(&command).unwrap();
        }
        self.loose.extend(left);
    }
}
