//! What the screen can tell of a message before it is judged.

use orga_mime::Message;

use crate::body;
use crate::judge::injection::{self, Author};
use crate::language::Analysis;

/// An absent or cut part that is shown or judged with its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MissingPart {
    /// Its IMAP part number.
    pub part: String,
    /// It is no part of the message's own text.
    pub is_attachment: bool,
}

/// What is still to be fetched for a full judgement.
pub fn missing_parts(message: &Message) -> Vec<MissingPart> {
    let leaves = message.root.leaves().into_iter();
    leaves
        .filter(|(_, entity)| entity.is_cut() && body::is_read_with_message(entity))
        .map(|(part, entity)| MissingPart {
            part,
            is_attachment: !body::is_text(entity),
        })
        .collect()
}

/// The sender's domain, if it is a valid DNS name that is not itself an injection.
pub fn sender_domain(message: &Message) -> Option<String> {
    let domain = message.mailboxes("from").first()?.domain()?;
    (!injection::is_in(&Analysis::of(&domain), Author::Stranger)).then_some(domain)
}
