//! A message whose parts may arrive one by one.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::address::{self, MAX_MAILBOXES, Mailbox};
use crate::header::{Header, decode_words};
use crate::{Entity, MAX_DEPTH, tree};
use orga_text::{escape_invisible, shorten};

const MAX_IDENTIFIER: usize = 250;
const MAX_REFERENCES: usize = 100;
const MAX_OWNER_LINE: usize = 300;
/// A gateway may sign what its sender has signed.
const MAX_ENVELOPES: usize = 3;

/// A stranger's message, not screened.
#[derive(Clone, Debug, Default)]
pub struct Message {
    /// Its header fields.
    pub header: Header,
    /// The root of its MIME tree.
    pub root: Entity,
    /// It is signed, and what is signed cannot be read.
    pub is_unreadable: bool,
    /// How many signed envelopes were taken off it.
    envelopes: usize,
}

/// What links a message to its conversation: printable ASCII in angle brackets, not screened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identifiers {
    /// The message's own.
    pub message_id: Option<String>,
    /// Those of the messages that it answers.
    pub in_reply_to: Vec<String>,
    /// Those of the conversation, oldest first. Of more than 100, the first and the latest.
    pub references: Vec<String>,
}

impl Message {
    /// Reads a whole message or a prefix of one, as a server sends it or as people save it.
    pub fn parse(raw: &[u8]) -> Self {
        let raw = as_sent(raw);
        let (header, body) = Header::split(without_mbox_line(&raw));
        let mut root = tree::parse(&header, body);
        mark_first(&mut root);
        Self {
            header,
            root,
            ..Self::default()
        }
    }

    /// Joins a big message's first bytes with the server's BODYSTRUCTURE of it, which has no bodies.
    pub fn with_structure(prefix: &[u8], mut structure: Entity) -> Self {
        let Self { header, root, .. } = Self::parse(prefix);
        take_bodies(&mut structure, root, 0);
        mark_first(&mut structure);
        Self {
            header,
            root: structure,
            ..Self::default()
        }
    }

    /// Gives `part` its transfer-encoded body, or a prefix of it. An unknown part is ignored.
    pub fn supply(&mut self, part: &str, encoded: Vec<u8>) {
        if let Some(entity) = self.part_mut(part) {
            entity.body = Some(encoded);
        }
    }

    fn part_mut(&mut self, part: &str) -> Option<&mut Entity> {
        let mut path = self.root.path(part)?.into_iter();
        path.try_fold(&mut self.root, |entity, index| {
            entity.children.get_mut(index)
        })
    }

    /// Its first part with its number, if that is a signed envelope to [unwrap](Self::unwrap_signed).
    /// A list may have added a footer after it.
    pub fn signed_part(&self) -> Option<(String, &Entity)> {
        let first = self.root.leaves().into_iter().next();
        first.filter(|(_, entity)| !self.is_unreadable && entity.is_signed_envelope())
    }

    /// Puts what is signed in the place of the [signed part](Self::signed_part), or with `None`
    /// marks the message as unreadable. Of the content's header, only the MIME fields count.
    pub fn unwrap_signed(&mut self, content: Option<&[u8]>) {
        self.envelopes += 1;
        let inner = content.filter(|_| self.envelopes <= MAX_ENVELOPES);
        let inner = inner.map(Self::parse).filter(|one| !one.header.overflowed);
        let number = self.signed_part().map(|(number, _)| number);
        match inner.zip(number.and_then(|number| self.part_mut(&number))) {
            Some((inner, envelope)) => *envelope = inner.root,
            None => self.is_unreadable = true,
        }
    }

    /// The part with this IMAP number, such as `2.1`.
    pub fn part(&self, part: &str) -> Option<&Entity> {
        self.root.part(part)
    }

    /// Message-ID, In-Reply-To and References.
    pub fn identifiers(&self) -> Identifiers {
        let field = |name| identifiers(self.header.first(name).unwrap_or_default());
        Identifiers {
            message_id: field("message-id").into_iter().next(),
            in_reply_to: field("in-reply-to"),
            references: field("references"),
        }
    }

    /// When the sender says that it was written.
    pub fn date(&self) -> Option<jiff::Timestamp> {
        let value = shorten(self.header.first("date")?, 100);
        value.parse().ok().or_else(|| {
            let date = mail_parser::DateTime::parse_rfc822(value).filter(|date| date.is_valid())?;
            jiff::Timestamp::from_second(date.to_timestamp()).ok()
        })
    }

    /// The sender and the subject, unscreened, with invisible characters written as escapes.
    /// For an owner's eyes only.
    pub fn for_owner(&self) -> (String, String) {
        let line = |name| {
            let values: Vec<String> = self.header.all(name).map(decode_words).collect();
            escape_invisible(shorten(&values.join(", "), MAX_OWNER_LINE))
        };
        (line("from"), line("subject"))
    }

    /// The first field of this lower-case name, as it was sent. For rules, and never for a model.
    pub fn unscreened_field(&self, name: &'static str) -> Option<&str> {
        self.header.first(name)
    }

    /// The mailboxes in every field called `name`.
    pub fn mailboxes(&self, name: &'static str) -> Vec<Mailbox> {
        self.header
            .all(name)
            .flat_map(address::parse)
            .take(MAX_MAILBOXES)
            .collect()
    }

    /// Whether it says that it went to a list, or that a program sent it.
    pub fn is_bulk(&self) -> bool {
        let word = |name| self.header.first(name).map(str::to_ascii_lowercase);
        self.header
            .first("list-unsubscribe")
            .or(self.header.first("list-id"))
            .is_some()
            || matches!(
                word("precedence").as_deref(),
                Some("bulk" | "list" | "junk")
            )
            || word("auto-submitted").is_some_and(|value| value.starts_with("auto-"))
    }
}

/// Undoes what saving a message to a file can do: a byte order mark, UTF-16 with one, CR line ends.
fn as_sent(raw: &[u8]) -> Cow<'_, [u8]> {
    let narrow = match Encoding::for_bom(raw) {
        Some((encoding, length)) if encoding == UTF_8 => Cow::Borrowed(&raw[length..]),
        Some((encoding, _)) => Cow::Owned(encoding.decode(raw).0.into_owned().into_bytes()),
        None => Cow::Borrowed(raw),
    };
    if narrow.contains(&b'\n') {
        return narrow;
    }
    let with_line_feed = |&byte| if byte == b'\r' { b'\n' } else { byte };
    narrow.iter().map(with_line_feed).collect()
}

fn without_mbox_line(raw: &[u8]) -> &[u8] {
    match (
        raw.strip_prefix(b"From "),
        raw.iter().position(|&byte| byte == b'\n'),
    ) {
        (Some(rest), Some(end)) if !rest.trim_ascii_start().starts_with(b":") => &raw[end + 1..],
        _ => raw,
    }
}

fn mark_first(entity: &mut Entity) {
    entity.is_first = true;
    let versions = if entity.media_type == "multipart/alternative" {
        usize::MAX
    } else {
        1
    };
    entity
        .children
        .iter_mut()
        .take(versions)
        .for_each(mark_first);
}

/// Moves bodies into `structure` wherever the server and our parser agree on what a part is.
fn take_bodies(structure: &mut Entity, parsed: Entity, depth: usize) {
    if depth > MAX_DEPTH || structure.media_type != parsed.media_type {
        return;
    }
    if let Some(mut body) = parsed.body.filter(|_| structure.children.is_empty()) {
        // The prefix may end inside the boundary line that follows.
        body.truncate(usize::try_from(structure.encoded_size).unwrap_or(usize::MAX));
        structure.body = Some(body);
    }
    for (structure, parsed) in structure.children.iter_mut().zip(parsed.children) {
        take_bodies(structure, parsed, depth + 1);
    }
}

fn identifiers(value: &str) -> Vec<String> {
    let candidates: Vec<&str> = if value.contains('<') {
        value
            .split('<')
            .skip(1)
            .filter_map(|rest| Some(rest.split_once('>')?.0.trim()))
            .collect()
    } else {
        value
            .split_whitespace()
            .filter(|word| word.contains('@'))
            .collect()
    };
    let is_valid = |id: &&str| {
        (1..=MAX_IDENTIFIER).contains(&id.len())
            && id
                .bytes()
                .all(|byte| byte.is_ascii_graphic() && byte != b'>')
    };
    let mut valid: Vec<&str> = candidates.into_iter().filter(is_valid).collect();
    if valid.len() > MAX_REFERENCES {
        valid.drain(1..=valid.len() - MAX_REFERENCES);
    }
    valid.into_iter().map(|id| format!("<{id}>")).collect()
}
