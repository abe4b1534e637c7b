//! What the screen can tell of a message before it is judged.

use std::ops::{Deref, DerefMut};

use orga_mime::Entity;

use crate::body;
use crate::judge::injection::{self, Author};
use crate::language::Analysis;

/// An [`orga_mime::Message`], with the methods that depend on the screen's rules.
#[derive(Clone, Debug, Default)]
pub struct Message(orga_mime::Message);

/// An absent or cut part that is shown or judged with its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MissingPart {
    /// Its IMAP part number.
    pub part: String,
    /// It is no part of the message's own text.
    pub is_attachment: bool,
}

impl Message {
    /// See [`orga_mime::Message::parse`].
    pub fn parse(raw: &[u8]) -> Self {
        Self(orga_mime::Message::parse(raw))
    }

    /// See [`orga_mime::Message::outlined`].
    pub fn outlined(prefix: &[u8], structure: Entity) -> Self {
        Self(orga_mime::Message::outlined(prefix, structure))
    }

    /// What is still to be fetched for a full judgement.
    pub fn missing_parts(&self) -> Vec<MissingPart> {
        let leaves = self.root.leaves().into_iter();
        leaves
            .filter(|(_, entity)| entity.is_cut() && body::is_read_with_message(entity))
            .map(|(part, entity)| MissingPart {
                part,
                is_attachment: !body::is_text(entity),
            })
            .collect()
    }

    /// The sender's domain, if it is a valid DNS name that is not itself an injection.
    pub fn sender_domain(&self) -> Option<String> {
        let domain = self.mailboxes("from").first()?.domain()?;
        (!injection::is_in(&Analysis::of(&domain), Author::Stranger)).then_some(domain)
    }
}

impl Deref for Message {
    type Target = orga_mime::Message;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Message {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
