//! Removing what has had its time. No query shows an expired message, so this is only for room.

use super::messages::Head;
use super::{Outcome, Work};

/// Rows that are removed in one transaction, give or take one message's receipts.
const STEP: usize = 500;

impl Work<'_> {
    /// Removes some of it, and tells whether there may be more.
    pub(crate) fn remove_expired(&self) -> Outcome<bool> {
        let sql = format!("SELECT {} FROM messages WHERE gone_at <= ?", Head::COLUMNS);
        let mut removed = 0;
        while let Some(head) = self.first(&sql, [self.now], Head::read)? {
            removed += self.remove(&head)?;
            if removed >= STEP {
                return Ok(true);
            }
        }
        let long_ago = self.now - self.keep_milliseconds();
        self.run("DELETE FROM registered WHERE seen_at <= ?", [long_ago])?;
        Ok(false)
    }

    fn remove(&self, head: &Head) -> Outcome<usize> {
        let sql = "SELECT reader FROM receipts WHERE seq = ?";
        let readers: Vec<String> = self.all(sql, [head.seq], |row| row.get(0))?;
        self.run("DELETE FROM messages WHERE seq = ?", [head.seq])?;
        for reader in readers.iter().chain([&head.sender]) {
            self.tidy_run(reader, head.lane(), head.seq)?;
        }
        Ok(1 + readers.len())
    }
}
