//! What each reader has done with a message.

use orga_api::mailbox::EventType;
use rusqlite::params;

use super::messages::Header;
use super::{Seq, StoreResult, Transaction};
use crate::names::Identity;

/// What a receipt takes on the disk besides its text: its row, its index and perhaps a range.
const OVERHEAD: usize = 100;

/// What a reader says of a message. The default says nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark<'a> {
    /// What was read stays read.
    pub(crate) read: bool,
    /// `false` takes a completion back.
    pub(crate) completed: Option<bool>,
    pub(crate) outcome: Option<&'a str>,
}

#[derive(Default, PartialEq)]
struct Receipt {
    read_at: Option<i64>,
    completed_at: Option<i64>,
    outcome: Option<String>,
}

impl Receipt {
    fn marked(&self, mark: Mark, now: i64) -> Self {
        Self {
            read_at: self.read_at.or(mark.read.then_some(now)),
            completed_at: match mark.completed {
                Some(true) => self.completed_at.or(Some(now)),
                Some(false) => None,
                None => self.completed_at,
            },
            outcome: (mark.outcome.or(self.outcome.as_deref())).map(str::to_owned),
        }
    }
}

impl Transaction<'_> {
    /// Marks a message, unless there is none of that id for this reader.
    pub(crate) fn acknowledge(
        &self,
        reader: &Identity,
        id: &str,
        mark: Mark,
    ) -> StoreResult<Option<Seq>> {
        let header = self.header("id = ? AND gone_at > ?", params![id, self.now])?;
        let Some(header) = header.filter(|header| reader.party.receives(&header.envelope)) else {
            return Ok(None);
        };
        self.mark(reader, &header, mark)?;
        Ok(Some(header.seq))
    }

    pub(super) fn mark(&self, reader: &Identity, header: &Header, mark: Mark) -> StoreResult<()> {
        let (name, account) = (&reader.name, &reader.party.account);
        let stored = self.first(
            "SELECT read_at, completed_at, outcome FROM receipts WHERE seq = ? AND reader = ?",
            params![header.seq, name],
            |row| {
                Ok(Receipt {
                    read_at: row.get(0)?,
                    completed_at: row.get(1)?,
                    outcome: row.get(2)?,
                })
            },
        )?;
        let old = stored.unwrap_or_default();
        let new = old.marked(mark, self.now);
        if new == old {
            return Ok(());
        }

        let outcome = new.outcome.as_ref().map_or(0, String::len);
        let bytes = OVERHEAD + 3 * name.len() + header.envelope.recipient.len() + outcome;
        // Not REPLACE, which would skip the trigger that updates the usage.
        self.execute(
            "DELETE FROM receipts WHERE seq = ? AND reader = ?",
            params![header.seq, name],
        )?;
        self.execute(
            "INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![
                header.seq,
                name,
                account,
                new.read_at,
                new.completed_at,
                bytes as i64,
                new.outcome
            ],
        )?;
        // There is one receipt of these kinds for a message, so its sender's quota bounds them.
        let is_bounded = name == account || *name == header.envelope.recipient;
        match mark.outcome {
            Some(_) => self.check_quota(account, "receipts", 1)?,
            // Outcomes cannot use up the quota for reading.
            None if !is_bounded => self.check_quota(account, "receipts", 2)?,
            None => {}
        }
        if new.read_at != old.read_at {
            self.mark_seen(name, header.queue(), header.seq)?;
        }
        self.record_event(EventType::Acked, header);
        Ok(())
    }
}
