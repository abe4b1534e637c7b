//! What `orga-mail-triage` answers. Only an owner's `changes` has anything that a mail says.

use serde::{Deserialize, Serialize};

/// The reply to `mark`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Marked {
    /// What `undo` takes.
    pub change: String,
    pub marked: Vec<String>,
    /// The refs that were as asked already.
    pub unchanged: Vec<String>,
}

/// The reply to `move` and `archive`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Moved {
    /// What `undo` takes.
    pub change: String,
    pub moved: Vec<Relocation>,
    /// The refs that were there already.
    pub unchanged: Vec<String>,
}

/// A mail's ref before and after a change.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    #[serde(rename = "ref")]
    pub reference: String,
    pub new_ref: String,
}

/// The reply to `undo`. Each `ref` is the one that the undone change left its mail with.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Undone {
    /// The undo's own change. Absent if every mail was skipped.
    pub change: Option<String>,
    pub restored: Vec<Relocation>,
    pub skipped: Vec<Skipped>,
}

/// A mail that an undo left alone.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    #[serde(rename = "ref")]
    pub reference: String,
    pub reason: SkipReason,
    /// Set if that was the work of a later change, which has to be undone first.
    pub change: Option<String>,
}

/// Why an undo left a mail alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    /// It was moved or deleted since.
    Moved,
    /// It was marked as read or unread, or flagged or unflagged, since.
    Marked,
    /// The folder that it is in or came from is gone, or may no longer be changed.
    Folder,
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
    /// `done`, `undone`, `unfinished`, `not_arrived`, `uncertain` or `not_made`.
    pub state: String,
    /// For an undo, the change that it took back.
    pub undoes: Option<String>,
    pub mails: Vec<ChangedMail>,
}

/// What a change did to one mail. One whose two marks were both changed is listed twice.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangedMail {
    #[serde(rename = "ref")]
    pub reference: String,
    pub from: String,
    pub subject: String,
    /// Where it was.
    pub folder: String,
    /// `read`, `unread`, `flagged` or `unflagged`.
    pub marked: Option<String>,
    /// The folder that it was moved to.
    pub moved_to: Option<String>,
    pub new_ref: Option<String>,
    /// `pending`, `not_made` or `uncertain`. Absent if it was made.
    pub state: Option<String>,
}
