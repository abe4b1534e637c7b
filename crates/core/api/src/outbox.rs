//! `orga-outbox`: sends what an owner approved, once.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::check::CheckOutbox;
use crate::mail_draft::DraftId;
use crate::status::Status;
use crate::value::{ClientOnly, Count, FilePath, List, Time, check_line, invalid};
use crate::{About, Capability, Definition, Effect, Operation, checked_string};

mod batch;
pub mod neighbours;
mod reply;

pub use batch::*;
pub use reply::*;

/// The system user of its daemon.
pub const USER: &str = "orga-outbox";
/// What its login goes by, in `status` and in the name of its secret.
pub const ACCOUNT: &str = "smtp";

/// The operations of `orga-outbox`.
pub const CAPABILITY: Capability = Capability {
    name: "outbox",
    summary: "Send drafts and sequences that an owner approved. It is an add-on, and never an agent's.",
    never: &[
        "answer an agent",
        "send anything that differs from what was approved",
        "send a message again that may have gone",
    ],
    max_request_bytes: 2 * MAX_BATCH_BYTES,
    default_operation: None,
    operations: &[
        Definition::of::<Review>(),
        Definition::of::<SendDraft>(),
        Definition::of::<Approve>(),
        Definition::of::<Tick>(),
        Definition::of::<ListSequences>(),
        Definition::of::<Stop>(),
        Definition::of::<Resume>(),
        Definition::of::<OptOut>(),
        Definition::of::<CheckOutbox>(),
        Definition::of::<Status>(),
    ],
};

checked_string! {
    /// The SHA-256 of all that a review showed.
    ReviewHash, "HASH", |text| {
        if text.len() != 64 || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(invalid("expected the whole `hash` that `review` gave"));
        }
        Ok(text.to_ascii_lowercase())
    }
}

checked_string! {
    /// A reason why a sequence is halted, as `sequence status` names it.
    Halt, "HALT", |text| check_line(text, 200)
}

/// Show all that sending a draft would put out, with invisible characters made visible.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// The draft.
    pub id: DraftId,
}

impl Operation for Review {
    const ABOUT: About = About::new("review", Effect::Reads, "--id ID").owners_only();
    type Reply = Reviewed;
}

/// Send a draft as `review` showed it, once, and then remove it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendDraft {
    /// The draft.
    pub id: DraftId,
    /// From `review`. Without it, on a terminal, you are shown the review and asked.
    pub hash: Option<ReviewHash>,
}

impl Operation for SendDraft {
    const ABOUT: About = About::new("send", Effect::Alters, "--id ID --hash HASH").owners_only();
    type Reply = Sent;
}

/// Build, check and store the exact messages of a batch, for `sequence tick` to send.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approve {
    /// The batch (`-` is stdin).
    #[schemars(extend("x-positional" = true))]
    pub file: Option<ClientOnly<FilePath>>,
    /// Nothing goes before this. By default, now.
    pub not_before: Option<Time>,
    /// Nothing goes once so many days have passed since then.
    #[serde(default)]
    pub days: Count<21, 365>,
    /// Check it, and store nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// What the file holds.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>", extend("x-wire-only" = true))]
    pub batch: Batch,
}

impl Operation for Approve {
    const ABOUT: About =
        About::new("sequence approve", Effect::Remembers, "batch.json").owners_only();
    type Reply = Approved;
}

/// Look for replies and bounces, then send one message if one is due. A timer runs this.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tick {}

impl Operation for Tick {
    const ABOUT: About = About::new("sequence tick", Effect::Creates, "").owners_only();
    type Reply = Ticked;
}

/// Show each sequence's halts and rows, as of the last tick.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListSequences {
    /// Only this sequence.
    #[schemars(extend("x-positional" = true))]
    pub id: Option<Id>,
}

impl Operation for ListSequences {
    const ABOUT: About = About::new("sequence status", Effect::None, "").owners_only();
    type Reply = Sequences;
}

/// Halt a sequence.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stop {
    /// The sequence.
    #[schemars(extend("x-positional" = true))]
    pub id: Id,
}

impl Operation for Stop {
    const ABOUT: About = About::new("sequence stop", Effect::Remembers, "spring").owners_only();
    type Reply = Sequences;
}

/// Let a halted sequence's follow-ups go again. It sends no more first messages.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    /// The sequence.
    #[schemars(extend("x-positional" = true))]
    pub id: Id,
    /// A halt that you have seen in `sequence status`. All of them must be named.
    #[serde(default)]
    pub halt: List<Halt, 1000>,
}

impl Operation for Resume {
    const ABOUT: About = About::new(
        "sequence resume",
        Effect::Remembers,
        "spring --halt stopped",
    )
    .owners_only();
    type Reply = Sequences;
}

/// Keep every sequence from an address, as its own opt-out would.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OptOut {
    /// The address.
    #[schemars(extend("x-positional" = true))]
    pub address: BareAddress,
    /// Take an opt-out back instead, for batches that are approved from now on.
    #[serde(default)]
    pub lift: bool,
}

impl Operation for OptOut {
    const ABOUT: About = About::new("opt-out", Effect::Remembers, "kim@example.org").owners_only();
    type Reply = OptedOut;
}
