//! What `orga-calendar-write` answers.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ProposalState;

/// The reply to a write. It has no field for the content of a stored event.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub collection: String,
    /// After a split, that of the later part. Absent after a dry run of `create`.
    pub uid: Option<String>,
    /// Absent if the event is gone, or if the server did not say.
    pub etag: Option<String>,
    /// What `undo` takes.
    pub change: Option<String>,
    /// `true` if a repeated key made nothing, and its event is no longer there.
    pub gone: Option<bool>,
    /// What an owner approves, if the write was only proposed.
    pub proposal: Option<String>,
    /// That of the proposal. It is `waiting`, unless a repeated key names an older one.
    pub state: Option<ProposalState>,
    /// Why the server will not mail the guests of a proposal.
    pub warning: Option<String>,
    /// `false` after a dry run or a proposal.
    pub executed: Option<bool>,
    /// After a dry run: the caller's own request, with its times resolved.
    pub request: Option<Value>,
}

/// The reply to `changes`.
#[derive(Debug, Serialize, Deserialize)]
pub struct ChangeList {
    pub changes: Vec<ChangeEntry>,
    pub next_cursor: Option<String>,
}

/// One change in the journal.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangeEntry {
    pub change: String,
    pub time: String,
    pub caller: String,
    pub operation: String,
    pub account: String,
    pub collection: String,
    /// `done`, `undone`, `unfinished`, `not_arrived`, `uncertain` or `not_made`.
    pub state: String,
    /// For an undo, the change that it took back.
    pub undoes: Option<String>,
    /// One, or two for a series that was split.
    pub events: Vec<ChangedEvent>,
}

/// One event that a change touched.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangedEvent {
    pub uid: String,
    /// Absent if it was created.
    pub before: Option<Snapshot>,
    /// Absent if it was deleted.
    pub after: Option<Snapshot>,
}

/// An event at one time, with control and invisible characters made visible.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The original start, in a changed occurrence.
    pub occurrence: Option<String>,
    pub summary: String,
    pub start: String,
    pub end: String,
    pub location: String,
    pub description: String,
    pub rrule: Option<String>,
    pub reminders: Vec<String>,
    pub transparent: bool,
    pub organizer: String,
    /// Each with their answer, as in `Dana <dana@example.org> (accepted)`.
    pub attendees: Vec<String>,
    /// Whether it is private, so that only its start and end are given.
    pub private: bool,
    /// The occurrences that differ from the series.
    pub changed: Vec<Snapshot>,
    /// The original starts of the deleted occurrences.
    pub deleted: Vec<String>,
    /// Whether `max_chars`, or the limit on a rule or on a list, left something out.
    pub truncated: bool,
}
