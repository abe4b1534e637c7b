//! Removing expired messages. No query shows one, so this only frees space.

use super::messages::Header;
use super::{StoreResult, Transaction};

/// Rows that are removed in one transaction, give or take one message's receipts.
const STEP: usize = 500;

impl Transaction<'_> {
    /// Removes some of it, and tells whether there may be more.
    pub(crate) fn remove_expired(&self) -> StoreResult<bool> {
        let mut removed = 0;
        while let Some(header) = self.header("gone_at <= ?", [self.now])? {
            removed += self.remove(&header)?;
            if removed >= STEP {
                return Ok(true);
            }
        }
        let long_ago = self.now - self.keep_milliseconds();
        self.execute("DELETE FROM registered WHERE seen_at <= ?", [long_ago])?;
        Ok(false)
    }

    fn remove(&self, header: &Header) -> StoreResult<usize> {
        let sql = "SELECT reader FROM receipts WHERE seq = ?";
        let readers: Vec<String> = self.all(sql, [header.seq], |row| row.get(0))?;
        self.execute("DELETE FROM messages WHERE seq = ?", [header.seq])?;
        for reader in readers.iter().chain([&header.sender]) {
            self.prune_range(reader, header.queue(), header.seq)?;
        }
        Ok(1 + readers.len())
    }
}
