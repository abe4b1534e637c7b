//! What `orga-outbox` answers.

use serde::{Deserialize, Serialize};

use super::Id;
use crate::Error;
use crate::mail_draft::DraftId;

/// The reply to `review`. Control and invisible characters are written as in `\u{202e}`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reviewed {
    pub id: DraftId,
    pub from: String,
    pub to: Vec<String>,
    pub cc: Vec<String>,
    pub bcc: Vec<String>,
    pub subject: String,
    pub in_reply_to: Option<String>,
    pub references: Vec<String>,
    /// The plain text.
    pub body: String,
    /// The HTML alternative, which can say something else than `body`.
    pub html: Option<ReviewedHtml>,
    /// Inline pictures too.
    pub attachments: Vec<ReviewedFile>,
    pub hash: String,
    /// Why `send` would refuse it.
    pub warning: Option<String>,
}

/// The HTML part in a review.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReviewedHtml {
    /// All of its text, visible or not.
    pub text: String,
    pub links: Vec<ReviewedLink>,
    /// The URLs that a mail app would load to show it.
    pub remote_pictures: Vec<String>,
}

/// A link in a review.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewedLink {
    pub text: String,
    pub url: String,
}

/// An attachment in a review.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReviewedFile {
    #[serde(default)]
    pub name: String,
    #[serde(default, rename = "type")]
    pub media_type: String,
    pub size: usize,
    pub sha256: String,
    /// Whether it is a picture within the HTML part.
    #[serde(default)]
    pub inline: bool,
    /// What it says, if it is a short text.
    pub text: Option<String>,
}

/// The reply to `send`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sent {
    pub id: DraftId,
    /// The one that it went out with.
    pub message_id: String,
    pub recipients: Vec<String>,
    /// What went wrong after it was sent.
    pub warning: Option<String>,
}

/// The reply to `sequence approve`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Approved {
    /// False for a dry run.
    pub executed: bool,
    pub sequence: SequenceStatus,
    pub warnings: Vec<String>,
}

/// The reply to `sequence status`, `stop` and `resume`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sequences {
    pub sequences: Vec<SequenceStatus>,
    /// Since the daemon started.
    pub last_tick: Option<LastTick>,
}

/// What came of the latest tick.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastTick {
    pub date: String,
    pub result: TickResult,
    pub cause: Option<Error>,
}

/// The reply to `opt-out`.
#[derive(Debug, Serialize, Deserialize)]
pub struct OptedOut {
    pub address: String,
    pub opted_out: bool,
}

/// How a sequence stands.
#[derive(Debug, Serialize, Deserialize)]
pub struct SequenceStatus {
    pub id: Id,
    pub not_before: String,
    pub expires: String,
    #[serde(default)]
    pub expired: bool,
    /// It was resumed, so its `pending` rows stay that way.
    #[serde(default)]
    pub follow_ups_only: bool,
    #[serde(default)]
    pub halts: Vec<String>,
    #[serde(default)]
    pub rows: Vec<RowStatus>,
}

/// How one recipient stands.
#[derive(Debug, Serialize, Deserialize)]
pub struct RowStatus {
    pub id: Id,
    pub state: RowState,
    pub to: String,
    /// How many of its steps were handed to the server, whatever came of the last.
    pub sent: usize,
    pub steps: usize,
    /// The `ref` of the mail that gave it its state.
    pub because_of: Option<String>,
}

/// A row's state. Arriving mail can move it down this list, and never up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowState {
    /// Nothing has gone yet.
    Pending,
    /// A follow-up is still to go.
    Active,
    /// All of its steps have gone.
    Completed,
    /// The server would not take it for now, too often or too late to try again.
    Failed,
    /// It is not known whether its last message went.
    Uncertain,
    /// The server refused it for good.
    Rejected,
    /// A program answered.
    AutoReplied,
    /// A delivery report came that may or may not say that this row failed.
    BounceHeld,
    /// A person answered.
    Replied,
    /// It could not be delivered.
    Bounce,
    /// They asked for no more mail.
    OptedOut,
    /// They reported it as abuse.
    Complaint,
}

/// The reply to `sequence tick`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ticked {
    pub result: TickResult,
    pub sequence: Option<Id>,
    pub row: Option<Id>,
    /// Counted from 1.
    pub step: Option<usize>,
    /// What went wrong, in sending or in the look for new mail.
    pub cause: Option<Error>,
    /// The sequences that wait for an owner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub halted: Vec<Id>,
}

/// What a tick did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TickResult {
    Sent,
    NothingDue,
    /// The stop file exists.
    Stopped,
    /// Another tick is under way.
    Busy,
    WindowClosed,
    Gap,
    DailyCap,
    InboundReadFailed,
    Uncertain,
    Rejected,
    /// Nothing went: the server could not be reached, or deferred the message.
    Failed,
}

impl From<TickResult> for Ticked {
    fn from(result: TickResult) -> Self {
        Self {
            result,
            sequence: None,
            row: None,
            step: None,
            cause: None,
            halted: Vec::new(),
        }
    }
}
