//! The copies that wait to be filed in Sent. Times are Unix times.

use orga_api::{Error, Result};
use rusqlite::{OptionalExtension, Row, params};

use super::{Ledger, from_json, to_json};

/// A message that went, and that may not be in Sent yet.
pub(crate) struct SentCopy {
    pub(crate) message_id: String,
    pub(crate) sent: i64,
    pub(crate) message: String,
}

impl Ledger {
    pub(crate) fn keep_copy(&self, copy: &SentCopy, due: i64) -> Result<()> {
        let insert = "INSERT INTO copies (message_id, sent, due, message) VALUES (?, ?, ?, ?)";
        let values = params![copy.message_id, copy.sent, due, copy.message];
        self.0.write(|db| db.execute(insert, values)).map(drop)
    }

    /// The Message-ID and the size of the copy that has been due longest.
    pub(crate) fn due_copy(&self, now: i64) -> Result<Option<(String, usize)>> {
        let query = "SELECT message_id, octet_length(message) FROM copies
                     WHERE due <= ? ORDER BY due LIMIT 1";
        let found = |row: &Row<'_>| Ok((row.get(0)?, row.get::<_, u32>(1)? as usize));
        (self.0).read(|db| db.query_one(query, [now], found).optional())
    }

    pub(crate) fn copy(&self, message_id: String) -> Result<SentCopy> {
        let query = "SELECT sent, message FROM copies WHERE message_id = ?";
        let found = |row: &Row<'_>| Ok((row.get(0)?, row.get(1)?));
        let (sent, message) = (self.0).read(|db| db.query_one(query, [&message_id], found))?;
        Ok(SentCopy {
            message_id,
            sent,
            message,
        })
    }

    pub(crate) fn postpone_copy(&self, message_id: &str, due: i64, cause: &Error) -> Result<()> {
        let update = "UPDATE copies SET due = ?, error = ? WHERE message_id = ?";
        (self
            .0
            .write(|db| db.execute(update, params![due, to_json(cause)?, message_id])))
        .map(drop)
    }

    pub(crate) fn forget_copy(&self, message_id: &str) -> Result<()> {
        let delete = "DELETE FROM copies WHERE message_id = ?";
        self.0
            .write(|db| db.execute(delete, [message_id]))
            .map(drop)
    }

    /// Why a copy could not be filed, if one still waits after a try.
    pub(crate) fn filing_error(&self) -> Result<Option<Error>> {
        let query = "SELECT error FROM copies WHERE error IS NOT NULL LIMIT 1";
        (self.0).read(|db| db.query_one(query, [], from_json).optional())
    }
}
