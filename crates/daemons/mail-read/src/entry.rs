//! What is known of a message once it is judged, which is what the index keeps of it.

use jiff::Timestamp;
use orga_api::outbox::neighbours::Arrival;
use orga_screen::{Context, Mail, Verdict};
use serde::{Deserialize, Serialize};

use crate::fingerprint::Hashes;

/// A message in the index.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) judgement: Judgement,
    pub(crate) hashes: Hashes,
    /// What the outbox's rules need besides its text. Empty if it is held.
    pub(crate) signals: Arrival,
    /// It has more attachments than the index reads of one message.
    pub(crate) is_partly_read: bool,
}

/// A verdict, with all else that a reply may say of its message.
#[derive(Serialize, Deserialize)]
pub(crate) struct Judgement {
    /// Its one-time codes are not masked yet.
    pub(crate) verdict: Verdict<Mail>,
    pub(crate) provenance: Provenance,
    pub(crate) facts: Facts,
}

/// What the mailbox knows of a message that its own header cannot tell.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub(crate) context: Context,
    pub(crate) is_draft: bool,
    /// Whether Sent has a copy, if that matters.
    pub(crate) is_in_sent: Option<bool>,
    /// The same for Drafts.
    pub(crate) is_in_drafts: Option<bool>,
}

/// What may be known of held mail too.
#[derive(Serialize, Deserialize)]
pub(crate) struct Facts {
    pub(crate) sender_domain: Option<String>,
    /// Its Date header.
    pub(crate) date: Option<Timestamp>,
    /// Its From header has an owner's address, which proves nothing.
    pub(crate) is_from_owner: bool,
    pub(crate) has_unknown_parts: bool,
}
