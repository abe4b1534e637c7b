//! The `[mailbox]` table.

use serde::Deserialize;

/// Switches the mailbox on.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mailbox {}
