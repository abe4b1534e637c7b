//! Who wrote what to whom, when, and where it is filed.

use jiff::{SignedDuration, Timestamp};

use super::writer::{Writer, capitalised};
use super::{Attachment, Corpus, Kind, Message, Person};
use crate::measure::RUNS;
use crate::support::OWNER;

/// The subject of the one conversation of 30 messages. All others are shorter.
pub const LONG_THREAD: &str = "Plans for the garden wall";
/// Besides INBOX, Sent and Archive.
const PROJECT_FOLDERS: usize = 97;
const MINUTES: usize = 6 * 365 * 24 * 60;
const MESSAGES_FOR_EACH_CODE: usize = 1000;

struct Plan<'a> {
    writer: &'a mut Writer,
    people: Vec<Person>,
    posters: Vec<Person>,
    firms: Vec<Person>,
    folders: Vec<String>,
    /// Each with how many messages arrived after it, roughly.
    messages: Vec<(usize, Message)>,
}

pub fn corpus(writer: &mut Writer, count: usize) -> Corpus {
    let mut plan = Plan {
        people: (0..20 + count / 20).map(|_| person(writer)).collect(),
        posters: (0..20 + count / 50).map(|_| person(writer)).collect(),
        firms: (0..20 + count / 200).map(|_| firm(writer)).collect(),
        folders: (0..PROJECT_FOLDERS)
            .map(|_| format!("Projects/{}", capitalised(&writer.new_word(6))))
            .collect(),
        messages: Vec::new(),
        writer,
    };
    plan.conversation(Kind::Letter, LONG_THREAD, "Archive", count / 2, 30);
    for age in (10..count).step_by(MESSAGES_FOR_EACH_CODE) {
        plan.sign_in_code(age);
    }
    // No folder is left empty.
    for folder in plan.folders.clone() {
        let (subject, age) = (plan.writer.title(), plan.writer.rng.usize(..count));
        plan.conversation(Kind::Letter, &subject, &folder, age, 1);
    }
    while plan.messages.len() < count {
        let folder = match plan.writer.rng.usize(..10) {
            0..6 => "INBOX".to_owned(),
            6 => "Archive".to_owned(),
            _ => plan.folders[plan.writer.rank(PROJECT_FOLDERS)].clone(),
        };
        plan.any_conversation(&folder, count);
    }
    plan.finish()
}

impl Plan<'_> {
    fn any_conversation(&mut self, folder: &str, count: usize) {
        let (kind, longest) = match self.writer.rng.usize(..100) {
            0..30 => (Kind::Newsletter, 1),
            30..50 => (Kind::ListPost, 8),
            50..90 => (Kind::Letter, 8),
            _ => (Kind::Sent, 8),
        };
        let length = (1 + self.writer.rank(longest)).min(count - self.messages.len());
        let (subject, age) = (self.writer.title(), self.writer.rng.usize(..count));
        self.conversation(kind, &subject, folder, age, length);
    }

    /// Each message answers the one before, and quotes all of it.
    fn conversation(
        &mut self,
        mut kind: Kind,
        subject: &str,
        folder: &str,
        mut age: usize,
        length: usize,
    ) {
        let partner = any(self.writer, &self.people);
        for number in 0..length {
            let mut message = self.message(kind, &partner, subject, folder);
            if let Some((_, parent)) = self.messages.last_mut().filter(|_| number > 0) {
                parent.ends_conversation = false;
                parent.is_answered = parent.kind == Kind::Letter && kind == Kind::Sent;
                message.subject = format!("Re: {subject}");
                message.references = parent.references.clone();
                message.references.push(parent.id.clone());
                message.quote = quote(parent);
            }
            self.messages.push((age, message));
            age = age.saturating_sub(self.writer.rng.usize(..10));
            kind = match kind {
                Kind::Letter if self.writer.chance(0.7) => Kind::Sent,
                Kind::Sent => Kind::Letter,
                same => same,
            };
        }
    }

    fn message(&mut self, kind: Kind, partner: &Person, subject: &str, folder: &str) -> Message {
        let writer = &mut *self.writer;
        let (from, to, mean_length) = match kind {
            Kind::Letter => (partner.clone(), owner(), 490),
            Kind::Sent => (owner(), partner.clone(), 380),
            Kind::ListPost => (any(writer, &self.posters), list(), 580),
            Kind::Newsletter | Kind::SignInCode => (any(writer, &self.firms), owner(), 3000),
        };
        let length = writer.length(mean_length);
        let is_personal = matches!(kind, Kind::Letter | Kind::Sent);
        Message {
            kind,
            folder: if kind == Kind::Sent { "Sent" } else { folder }.to_owned(),
            cc: (kind == Kind::Letter && writer.chance(0.2)).then(|| any(writer, &self.people)),
            subject: subject.to_owned(),
            id: format!("<{}@{}>", writer.token(24), from.domain()),
            text: format!("{}\n\n{}", writer.prose(length), from.name),
            attachment: (is_personal && writer.chance(0.05)).then(|| attachment(writer)),
            ends_conversation: true,
            from,
            to,
            ..Message::default()
        }
    }

    fn sign_in_code(&mut self, age: usize) {
        let mut message = self.message(Kind::SignInCode, &owner(), "Your sign-in code", "INBOX");
        let code = self.writer.rng.usize(100_000..1_000_000);
        message.text = format!("Your verification code is {code}. It expires in 10 minutes.");
        self.messages.push((age, message));
    }

    /// Spreads the messages evenly over the years up to now.
    fn finish(mut self) -> Corpus {
        // The sort is stable, so a reply stays newer than a parent of the same age.
        self.messages.reverse();
        self.messages.sort_by_key(|(age, _)| *age);
        let mut messages = Vec::from_iter(self.messages.into_iter().map(|(_, message)| message));
        let gap = SignedDuration::from_mins((MINUTES / messages.len()) as i64);
        let mut arrived = Timestamp::from_second(Timestamp::now().as_second() / 60 * 60).unwrap();
        for (age, message) in messages.iter_mut().enumerate() {
            arrived -= gap;
            message.arrived = arrived;
            message.is_unread = match message.kind {
                Kind::Sent => false,
                Kind::Letter => age < 100 && !message.is_answered,
                _ => self.writer.chance(0.2),
            };
        }
        let rare_words = Vec::from_iter((0..=RUNS).map(|_| self.writer.new_word(10)));
        for word in &rare_words {
            for _ in 0..5 {
                let index = self.writer.rng.usize(..messages.len());
                messages[index].text += &format!("\n\nMore on the {word} soon.");
            }
        }
        Corpus {
            messages,
            people: self.people,
            rare_words,
        }
    }
}

fn any(writer: &mut Writer, people: &[Person]) -> Person {
    people[writer.rank(people.len())].clone()
}

fn owner() -> Person {
    Person {
        name: "Robin Keller".into(),
        address: OWNER.into(),
    }
}

fn list() -> Person {
    Person {
        name: "Gardeners".into(),
        address: "gardeners@lists.example".into(),
    }
}

fn person(writer: &mut Writer) -> Person {
    let [first, last, domain] = [4, 6, 7].map(|letters| writer.new_word(letters));
    Person {
        name: format!("{} {}", capitalised(&first), capitalised(&last)),
        address: format!("{first}.{last}@{domain}.example"),
    }
}

fn firm(writer: &mut Writer) -> Person {
    let name = writer.new_word(7);
    Person {
        name: capitalised(&name),
        address: format!("news@{name}.example"),
    }
}

fn quote(parent: &Message) -> String {
    let lines = (parent.text.lines().chain(parent.quote.lines())).map(|line| format!("> {line}\n"));
    format!("\n{} wrote:\n{}", parent.from, String::from_iter(lines))
}

fn attachment(writer: &mut Writer) -> Attachment {
    match writer.rng.usize(..3) {
        0 => {
            let rows = (1..writer.length(80)).map(|row| {
                let cents = writer.rng.usize(..100_000);
                format!(
                    "{row},{},{}.{:02}\n",
                    writer.title(),
                    cents / 100,
                    cents % 100
                )
            });
            Attachment::Csv(format!("Row,Item,Amount\n{}", String::from_iter(rows)))
        }
        1 => Attachment::Pdf(writer.prose(1500)),
        _ => Attachment::Picture(writer.length(25_000)),
    }
}
