//! A mailbox that is generated from a seed. It is also what each answer is checked against.

mod mime;
mod plan;
mod writer;

use std::time::Instant;

use jiff::Timestamp;

use crate::support::World;
use writer::Writer;
pub use {plan::LONG_THREAD, writer::TWO_WORDS};

const SEED: u64 = 1;

pub struct Corpus {
    /// The last to arrive comes first.
    pub messages: Vec<Message>,
    /// Those whom the owner writes with, the most frequent first.
    pub people: Vec<Person>,
    /// Each is in five messages, whatever the mailbox's size.
    pub rare_words: Vec<String>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Person {
    pub name: String,
    pub address: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// From a person to the owner.
    #[default]
    Letter,
    /// From the owner to a person.
    Sent,
    ListPost,
    Newsletter,
    /// The screen holds these.
    SignInCode,
}

#[derive(Clone, Default)]
pub struct Message {
    pub kind: Kind,
    pub folder: String,
    pub uid: u32,
    /// No two messages have the same, so this tells which one a reply means.
    pub arrived: Timestamp,
    pub from: Person,
    pub to: Person,
    cc: Option<Person>,
    pub subject: String,
    id: String,
    references: Vec<String>,
    text: String,
    quote: String,
    attachment: Option<Attachment>,
    pub is_unread: bool,
    is_answered: bool,
    pub ends_conversation: bool,
    pub is_held: bool,
}

#[derive(Clone)]
enum Attachment {
    Csv(String),
    Pdf(String),
    /// Of this many bytes.
    Picture(usize),
}

impl Corpus {
    /// Generates this many messages, and puts them on the world's server.
    pub fn deliver(world: &World, count: usize) -> Self {
        let began = Instant::now();
        let mut writer = Writer::new(SEED);
        let mut corpus = plan::corpus(&mut writer, count);
        let mut by_folder = Vec::from_iter(&mut corpus.messages);
        by_folder.sort_by(|a, b| (&a.folder, a.arrived).cmp(&(&b.folder, b.arrived)));
        let (mut folders, mut bytes) = (0, 0);
        for messages in by_folder.chunk_by_mut(|a, b| a.folder == b.folder) {
            let deliveries = (messages.iter())
                .map(|message| mime::delivery(message, &mut writer))
                .inspect(|delivery| bytes += delivery.bytes.len());
            let uids = world.deliver_to(&messages[0].folder, deliveries);
            for (message, uid) in messages.iter_mut().zip(uids) {
                message.uid = uid;
            }
            folders += 1;
        }
        let characters = (corpus.messages.iter()).map(|one| one.text.len() + one.quote.len());
        println!(
            "\n{count} messages in {folders} folders, {} of them in INBOX, made in {:.0?}. \
             On average one has {} characters of text and {} bytes.",
            corpus.inbox().count(),
            began.elapsed(),
            characters.sum::<usize>() / count,
            bytes / count
        );
        corpus
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Message> {
        self.messages.iter()
    }

    pub fn inbox(&self) -> impl DoubleEndedIterator<Item = &Message> {
        self.all().filter(|message| message.folder == "INBOX")
    }

    /// The messages that have this term, which is in lower case.
    pub fn saying(&self, term: &str) -> impl Iterator<Item = &Message> {
        self.all().filter(move |message| message.says(term))
    }
}

impl Message {
    fn says(&self, term: &str) -> bool {
        let people = [&self.from, &self.to].into_iter().chain(&self.cc);
        (people.flat_map(|person| [&person.name, &person.address]))
            .chain([&self.subject, &self.text, &self.quote])
            .any(|text| text.to_ascii_lowercase().contains(term))
    }

    pub fn says_or_attaches(&self, term: &str) -> bool {
        self.says(term)
            || matches!(&self.attachment, Some(Attachment::Csv(text) | Attachment::Pdf(text))
                if text.to_ascii_lowercase().contains(term))
    }
}

impl Person {
    fn domain(&self) -> &str {
        self.address.rsplit('@').next().unwrap()
    }
}

impl std::fmt::Display for Person {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} <{}>", self.name, self.address)
    }
}
