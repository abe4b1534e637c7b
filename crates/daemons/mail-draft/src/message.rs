//! A draft as a stored message, and the proof that one is ours. No I/O.
//!
//! This is a stored format, at version 1, which is the value of `X-Orga-Draft`.

mod canonical;
mod compose;
mod parse;
mod shell;

use jiff::Timestamp;
use mail_parser::{Message, MessageParser};
use orga_api::mail_draft::{DraftId, Revision};
use orga_api::value::Address;
use orga_api::{Code, Result};

use crate::content::Content;
use crate::survey::Position;
pub(crate) use shell::{Filled, Shell, Sheller};

const MARKER: &str = "X-Orga-Draft";
const FORMAT: &str = "1";
const REVISION: &str = "X-Orga-Revision";
const HASH: &str = "X-Orga-Content-Hash";
/// How many lines at the end of the text are the quote. Absent if there is none.
const QUOTE_LINES: &str = "X-Orga-Quote-Lines";

/// The header fields that [`Label::read`] needs.
pub(crate) const LABEL_FIELDS: &str = "MESSAGE-ID X-ORGA-DRAFT";

/// A revision that is ready to be appended.
pub(crate) struct Composed {
    pub(crate) revision: Revision,
    pub(crate) shell: Shell,
}

impl Composed {
    pub(crate) fn new(
        content: Content,
        id: DraftId,
        revision: u32,
        now: Timestamp,
    ) -> Result<Self> {
        let quote_lines = content
            .quoted
            .as_ref()
            .map(|quoted| quoted.split('\n').count());
        let mut shell = compose::compose(content, now)?;
        // The hash is of what a parser finds, since that is all that a later check can see.
        let content_hash = canonical::hash(&parsed(&shell)?, &shell.stand_ins)?;

        let mut header = id_line(&id);
        header +=
            &format!("{MARKER}: {FORMAT}\r\n{REVISION}: {revision}\r\n{HASH}: {content_hash}\r\n");
        header.extend(quote_lines.map(|count| format!("{QUOTE_LINES}: {count}\r\n")));
        shell.bytes.splice(..0, header.into_bytes());
        Ok(Self {
            revision: Revision {
                id,
                revision,
                content_hash,
            },
            shell,
        })
    }

    /// Gives it another id, which is no part of the hash.
    pub(crate) fn rename(&mut self, id: DraftId) {
        self.shell.bytes.splice(
            ..id_line(&self.revision.id).len(),
            id_line(&id).into_bytes(),
        );
        self.revision.id = id;
    }
}

fn id_line(id: &DraftId) -> String {
    format!("Message-ID: {id}\r\n")
}

/// What the header of a message in Drafts claims.
#[derive(Clone)]
pub(crate) struct Label {
    pub(crate) id: DraftId,
    pub(crate) has_marker: bool,
}

impl Label {
    /// `None` for a message whose Message-ID is not one of ours.
    pub(crate) fn read(header: &[u8]) -> Option<Self> {
        Self::of(&MessageParser::new().parse_headers(header)?)
    }

    fn of(message: &Message<'_>) -> Option<Self> {
        Some(Self {
            id: message.message_id()?.parse().ok()?,
            has_marker: field(message, MARKER).is_some(),
        })
    }
}

/// A message that has our marker and still has the hash that it was saved with. Only
/// [`OwnDraft::verify`] makes one, and only such a message can be shown or removed.
#[derive(Clone, Debug)]
pub(crate) struct OwnDraft {
    position: Position,
    revision: Revision,
    pub(crate) to: Vec<Address>,
    pub(crate) subject: String,
    pub(crate) date: Timestamp,
}

impl OwnDraft {
    /// `None` if the owner has edited it.
    pub(crate) fn verify(position: Position, shell: &Shell) -> Result<Option<Self>> {
        let Ok(message) = parsed(shell) else {
            return Ok(None);
        };
        let content_hash = canonical::hash(&message, &shell.stand_ins)?;
        Ok(Self::with_hash(position, &message, content_hash))
    }

    fn with_hash(position: Position, message: &Message<'_>, content_hash: String) -> Option<Self> {
        if field(message, MARKER)? != FORMAT || field(message, HASH)? != content_hash {
            return None;
        }
        Some(Self {
            position,
            revision: Revision {
                id: Label::of(message)?.id,
                revision: field(message, REVISION)?.parse().ok()?,
                content_hash,
            },
            to: parse::addresses(message.to())?,
            subject: message.subject().unwrap_or_default().to_owned(),
            date: Timestamp::from_second(message.date().map_or(0, |date| date.to_timestamp()))
                .ok()?,
        })
    }

    pub(crate) fn position(&self) -> Position {
        self.position
    }

    pub(crate) fn revision(&self) -> &Revision {
        &self.revision
    }

    /// What it says, given its bytes once more.
    pub(crate) fn content(&self, shell: &Shell) -> Result<Content> {
        let message = parsed(shell)?;
        let content_hash = canonical::hash(&message, &shell.stand_ins)?;
        let quote_lines = field(&message, QUOTE_LINES).and_then(|count| count.parse().ok());
        parse::content(&message, &shell.stand_ins, quote_lines.unwrap_or(0))
            .filter(|_| content_hash == self.revision.content_hash)
            .ok_or_else(|| {
                Code::UpstreamError.because("the draft cannot be read back as it was saved")
            })
    }
}

fn parsed(shell: &Shell) -> Result<Message<'_>> {
    let message = MessageParser::new().parse(&shell.bytes);
    message.ok_or_else(|| Code::UpstreamError.because("the draft is not a mail"))
}

/// A field that is there exactly once.
fn field<'a>(message: &'a Message<'_>, name: &str) -> Option<&'a str> {
    let mut values = message
        .headers_raw()
        .filter(|(found, _)| found.eq_ignore_ascii_case(name));
    values
        .next()
        .filter(|_| values.next().is_none())
        .map(|(_, value)| value.trim())
}

#[cfg(test)]
mod tests;
