//! `orga-mail-triage`: marks and moves mail, undoably.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::check::CheckTriage;
use crate::mail_read::{FolderName, Reference};
use crate::status::Status;
use crate::value::{AccountName, ChangeId, Count, Cursor, List, PastTime};
use crate::{About, Capability, Definition, Effect, KIB, Operation};

mod reply;

pub use reply::*;

/// The system user of the daemon, which mail-read knows it by.
pub const USER: &str = "orga-mail-triage";

/// The operations of `orga-mail-triage`.
pub const CAPABILITY: Capability = Capability {
    name: "mail-triage",
    summary: "Mark, move and archive mail. Each change can be undone for 30 days.",
    never: &[
        "delete mail, or create a folder",
        "touch Trash, Junk, Sent or Drafts",
        "move or mark mail that is held or masked",
    ],
    max_request_bytes: 256 * KIB,
    default_operation: None,
    operations: &[
        Definition::of::<Mark>(),
        Definition::of::<Move>(),
        Definition::of::<Archive>(),
        Definition::of::<Undo>(),
        Definition::of::<ListChanges>(),
        Definition::of::<CheckTriage>(),
        Definition::of::<Status>(),
    ],
};

/// The messages of one change.
pub type Batch = List<Reference, 200>;

/// Mark mail as read or unread, flag or unflag it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    /// Up to 200.
    #[schemars(extend("x-positional" = true))]
    pub refs: Batch,
    /// Mark as read.
    #[serde(default)]
    pub read: bool,
    /// Mark as unread.
    #[serde(default)]
    pub unread: bool,
    /// Set the flag.
    #[serde(default)]
    pub flag: bool,
    /// Remove the flag.
    #[serde(default)]
    pub unflag: bool,
    /// Refuse a ref of another account.
    pub account: Option<AccountName>,
}

impl Operation for Mark {
    const ABOUT: About = About::new("mark", Effect::Alters, "REF --read --flag");
    type Reply = Marked;
}

/// Move mail to a folder. It gets a new ref.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    /// Up to 200.
    #[schemars(extend("x-positional" = true))]
    pub refs: Batch,
    /// By name or role.
    pub to: FolderName,
    /// Refuse a ref of another account.
    pub account: Option<AccountName>,
}

impl Operation for Move {
    const ABOUT: About = About::new("move", Effect::Alters, "REF --to Receipts");
    type Reply = Moved;
}

/// Move mail to the archive. It gets a new ref.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Archive {
    /// Up to 200.
    #[schemars(extend("x-positional" = true))]
    pub refs: Batch,
    /// Refuse a ref of another account.
    pub account: Option<AccountName>,
}

impl Operation for Archive {
    const ABOUT: About = About::new("archive", Effect::Alters, "REF");
    type Reply = Moved;
}

/// Take back a change, but for mail that was moved or marked since.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    /// As a write gave it.
    pub change: ChangeId,
    /// Refuse a change of another account.
    pub account: Option<AccountName>,
}

impl Operation for Undo {
    const ABOUT: About = About::new("undo", Effect::Alters, "--change CHANGE").undo();
    type Reply = Undone;
}

/// List the changes of the last 30 days, newest first, with each mail's sender and subject.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListChanges {
    /// Made at or after this. `7d` is seven days ago.
    pub since: Option<PastTime>,
    /// Changes on a page.
    pub limit: Count<20, 200>,
    /// The `next_cursor` of the same call.
    pub cursor: Option<Cursor>,
    /// Only this account.
    pub account: Option<AccountName>,
}

impl Operation for ListChanges {
    const ABOUT: About = About::new("changes", Effect::Reads, "--since 7d").owners_only();
    type Reply = ChangeList;
}
