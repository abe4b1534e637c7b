//! Where a message is in the Drafts folder.

use orga_api::{Code, Error};
use serde::{Deserialize, Serialize};

/// A UID with its UIDVALIDITY. No other message ever has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct MessageUid {
    pub(crate) validity: u32,
    pub(crate) uid: u32,
}

/// The answer when the folder's UIDVALIDITY changes in the middle of a request.
pub(crate) fn renumbered() -> Error {
    Code::Conflict
        .because("the server renumbered the Drafts folder")
        .hint("Try again.")
}
