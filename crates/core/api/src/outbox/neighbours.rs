//! What the outbox's user, and no agent, may ask of mail-draft and mail-read.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::USER;
use crate::mail_draft::{Deleted, DraftId, MessageId};
use crate::value::{AccountName, Bytes, Cursor, Term};
use crate::{About, Effect, KIB, MIB, Operation};

/// The time that a message of this size may add to a request, which is that at 128 KiB a second.
pub fn upload_time(bytes: usize) -> Duration {
    Duration::from_secs((bytes / (128 * KIB)) as u64)
}

/// Give the exact bytes of a draft that the owner has not edited, a page at a time.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Export {
    /// The draft.
    pub id: DraftId,
    /// Where to go on, as `next_offset` gave it.
    #[serde(default)]
    pub offset: usize,
    /// The account, if there are several.
    pub account: Option<AccountName>,
}

impl Operation for Export {
    const ABOUT: About = About::new("export", Effect::Reads, "").only_for(USER);
    type Reply = Exported;
}

/// The reply to [`Export`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Exported {
    pub revision: u32,
    pub message: Bytes,
    pub next_offset: Option<usize>,
}

/// Remove a draft that was sent, unless it has changed since.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retire {
    /// The draft.
    pub id: DraftId,
    /// The revision that was sent.
    pub revision: u32,
    /// The account, if there are several.
    pub account: Option<AccountName>,
}

impl Operation for Retire {
    const ABOUT: About = About::new("retire", Effect::Alters, "").only_for(USER);
    type Reply = Deleted;
}

/// Put a message that was sent in the Sent folder, unless it is there already.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileSent {
    /// Its Message-ID.
    pub message_id: MessageId,
    /// The Unix time at which it was sent.
    pub sent: i64,
    /// The whole message, with CRLF. Only a field of this name may be so long on the wire.
    pub data: String,
    /// The account, if there are several.
    pub account: Option<AccountName>,
}

impl FileSent {
    /// The largest message that fits in a request, where each line end takes two more bytes.
    pub const MAX_BYTES: usize = 38 * MIB;
}

impl Operation for FileSent {
    const ABOUT: About = About::new("file_sent", Effect::Creates, "").only_for(USER);
    type Reply = Filed;
}

/// The reply to [`FileSent`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Filed {
    /// Whether the provider, or an earlier call, had filed it.
    pub was_there: bool,
}

/// Give mail that has arrived in any folder, held or not, with the fields that reply classification needs.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inbound {
    /// Oldest first, all that arrived from about this Unix time on.
    pub since: Option<i64>,
    /// Less what earlier calls gave. Not with `message_id`.
    pub cursor: Option<Cursor>,
    /// Without `since`: oldest first, all mail from this address.
    pub from: Option<Term>,
    /// Without `since`: the mail with this Message-ID.
    pub message_id: Option<MessageId>,
    /// The account, if there are several.
    pub account: Option<AccountName>,
}

impl Operation for Inbound {
    const ABOUT: About = About::new("inbound", Effect::Reads, "").only_for(USER);
    type Reply = Arrivals;
}

/// The reply to [`Inbound`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Arrivals {
    pub messages: Vec<Arrival>,
    /// Where the next call goes on.
    pub cursor: Option<Cursor>,
    /// Whether that call would have more.
    pub more: bool,
}

/// A stranger's mail, decoded and **not** screened. Rules read it, and no model does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrival {
    /// Its `ref`.
    pub reference: String,
    /// Unix time, by the server's clock.
    pub arrived: i64,
    /// Whether the screen keeps it from agents.
    pub held: bool,
    pub message_id: Option<String>,
    /// The Message-IDs in In-Reply-To and References.
    pub answers: Vec<String>,
    /// The sender's bare address.
    pub from: String,
    /// The bare addresses in Reply-To.
    pub reply_to: Vec<String>,
    pub subject: String,
    /// The start of its text.
    pub text: String,
    /// Its header says that it went to a list.
    pub is_list: bool,
    /// Its header says that a program sent it.
    pub is_automatic: bool,
    /// X-Failed-Recipients.
    pub failed_recipients: String,
    /// The part that is a delivery status notification (RFC 3464).
    pub delivery_status: Option<String>,
    /// The part that is a feedback report (RFC 5965).
    pub feedback_report: Option<String>,
    /// The header of the message that it returns or attaches.
    pub returned: String,
}
