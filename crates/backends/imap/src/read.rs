//! The commands that read. Folders are opened with `EXAMINE` and mail is fetched with
//! `BODY.PEEK`, so not even a `\Seen` flag changes.

use jiff::civil::Date;
use orga_api::KIB;

use crate::{Command, Session, UidSet};

/// What a header or a BODYSTRUCTURE may add to the budget of an exchange.
const HEADER_BUDGET: usize = 16 * KIB;
/// A sender can make header fields as long as a whole message.
const MAX_FIELDS: usize = 64 * KIB;
/// No fetch asks for mail of more messages than this, though its set may be open-ended.
const BUDGETED_MESSAGES: usize = 1000;

/// A condition of a search.
#[derive(Clone, Debug)]
pub enum Criterion {
    /// Not `\Seen`.
    Unread,
    /// Not `\Answered`.
    Unanswered,
    /// `\Flagged`.
    Flagged,
    /// Arrived on or after this day, in a zone of the server's choosing.
    Since(Date),
    /// Arrived before this day, in a zone of the server's choosing.
    Before(Date),
    /// One of these.
    Uids(UidSet),
    /// A search key such as `FROM`, `TEXT` or `HEADER References`, and the text that it takes.
    Contains(&'static str, String),
    /// At least one of these, of which there must be one.
    Any(Vec<Criterion>),
    /// All of these. Not inside [`Criterion::Any`].
    All(Vec<Criterion>),
}

impl Criterion {
    fn append_to(&self, command: Command) -> Command {
        let day = |date: &Date| date.strftime("%d-%b-%Y").to_string();
        match self {
            Self::Unread => command.keyword("UNSEEN"),
            Self::Unanswered => command.keyword("UNANSWERED"),
            Self::Flagged => command.keyword("FLAGGED"),
            Self::Since(date) => command.keyword("SINCE").raw(day(date)),
            Self::Before(date) => command.keyword("BEFORE").raw(day(date)),
            Self::Uids(set) => command.keyword("UID").set(set),
            Self::Contains(key, text) => command.keyword(key).string(text),
            Self::Any(options) => append_any(command, options),
            Self::All(all) => all
                .iter()
                .fold(command, |command, one| one.append_to(command)),
        }
    }

    fn is_ascii(&self) -> bool {
        match self {
            Self::Contains(_, text) => text.is_ascii(),
            Self::Any(inner) | Self::All(inner) => inner.iter().all(Self::is_ascii),
            _ => true,
        }
    }
}

/// OR takes two. A balanced tree keeps the nesting within what servers allow.
fn append_any(command: Command, options: &[Criterion]) -> Command {
    match options {
        [] => command.keyword("NOT ALL"),
        [only] => only.append_to(command),
        _ => {
            let (left, right) = options.split_at(options.len() / 2);
            append_any(append_any(command.keyword("OR"), left), right)
        }
    }
}

pub(crate) fn search_command(criteria: &[Criterion], finds_deleted: bool) -> Command {
    let mut command = Command::new("UID SEARCH");
    if !criteria.iter().all(Criterion::is_ascii) {
        command = command.keyword("CHARSET UTF-8");
    }
    let command = command.keyword(if finds_deleted { "ALL" } else { "UNDELETED" });
    (criteria.iter()).fold(command, |command, one| one.append_to(command))
}

/// One FETCH.
#[derive(Clone, Debug)]
pub struct Fetch {
    set: UidSet,
    items: Vec<Item>,
}

/// Something to fetch of each message.
#[derive(Clone, Debug)]
pub enum Item {
    /// Flags alone.
    Flags,
    /// Flags, arrival and size.
    Metadata,
    /// X-GM-MSGID, if the server has it.
    GmailId,
    /// The BODYSTRUCTURE. Give it a [`Fetch`] of its own: one that cannot be parsed is skipped
    /// with all that shares its response.
    BodyStructure,
    /// These header fields, separated by spaces, as [`Section::Header`].
    Fields(&'static str),
    /// So many bytes of a section, from an offset.
    Bytes {
        /// What of the message.
        section: Section,
        /// Where to begin.
        offset: usize,
        /// How many at most.
        length: usize,
    },
}

impl Item {
    /// The first `length` bytes of a section.
    pub fn first(length: usize, section: Section) -> Self {
        Self::Bytes {
            section,
            offset: 0,
            length,
        }
    }
}

/// A section of a message.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    /// All of it.
    Whole,
    /// Its header.
    Header,
    /// The body of a MIME part, by its path.
    Part(Vec<u32>),
}

impl Section {
    /// The part with a number such as `1.2`.
    pub fn part(number: &str) -> Self {
        Self::Part(
            number
                .split('.')
                .filter_map(|step| step.parse().ok())
                .collect(),
        )
    }
}

impl std::fmt::Display for Section {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole => Ok(()),
            Self::Header => formatter.write_str("HEADER"),
            Self::Part(path) => {
                let steps: Vec<_> = path.iter().map(u32::to_string).collect();
                formatter.write_str(&steps.join("."))
            }
        }
    }
}

impl Fetch {
    /// Of the messages with these UIDs.
    pub fn by_uid(set: UidSet, items: Vec<Item>) -> Self {
        Self { set, items }
    }

    pub(crate) fn command(&self, session: &Session) -> Command {
        let (mut names, mut bytes) = (String::from("UID"), 0);
        for item in &self.items {
            let (name, length) = match item {
                Item::Flags => (" FLAGS".to_owned(), 0),
                Item::Metadata => (" FLAGS INTERNALDATE RFC822.SIZE".to_owned(), 0),
                Item::GmailId if session.has("X-GM-EXT-1") => (" X-GM-MSGID".to_owned(), 0),
                Item::GmailId => continue,
                Item::BodyStructure => (" BODYSTRUCTURE".to_owned(), HEADER_BUDGET),
                Item::Fields(fields) => (
                    format!(" BODY.PEEK[HEADER.FIELDS ({fields})]<0.{MAX_FIELDS}>"),
                    HEADER_BUDGET,
                ),
                Item::Bytes {
                    section,
                    offset,
                    length,
                } => (format!(" BODY.PEEK[{section}]<{offset}.{length}>"), *length),
            };
            names += &name;
            bytes += length;
        }
        let mut command = Command::new("UID FETCH")
            .set(&self.set)
            .raw(format_args!("({names})"));
        command.expected_bytes = bytes.saturating_mul(self.set.len().min(BUDGETED_MESSAGES));
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alternatives_form_a_balanced_tree() {
        let options = ["a", "b", "c"].map(|text| Criterion::Contains("TO", text.into()));
        let criteria = [
            Criterion::Any(options.into()),
            Criterion::Since(Date::constant(2026, 9, 1)),
        ];
        assert_eq!(
            search_command(&criteria, false).tail,
            r#"UID SEARCH UNDELETED OR TO "a" OR TO "b" TO "c" SINCE 01-Sep-2026"#
        );
    }

    #[test]
    fn a_term_beyond_ascii_names_its_charset() {
        let command = search_command(&[Criterion::Contains("SUBJECT", "Büro".into())], false);
        assert_eq!(
            command.literals[0].0,
            "UID SEARCH CHARSET UTF-8 UNDELETED SUBJECT"
        );
    }
}
