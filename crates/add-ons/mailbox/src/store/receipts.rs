//! What each reader has done with a message.

use orga_api::mailbox::EventType;
use rusqlite::params;

use super::messages::Head;
use super::{Outcome, Seq, Work};
use crate::names::Identity;

/// What a receipt takes on the disk besides its text: its row, its index and perhaps a run.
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

impl Work<'_> {
    /// Marks a message, unless there is none of that id for this reader.
    pub(crate) fn acknowledge(
        &self,
        reader: &Identity,
        id: &str,
        mark: Mark,
    ) -> Outcome<Option<Seq>> {
        let columns = Head::COLUMNS;
        let sql = format!("SELECT {columns} FROM messages WHERE id = ? AND gone_at > ?");
        let head = self.first(&sql, params![id, self.now], Head::read)?;
        let Some(head) = head.filter(|head| reader.party.receives(&head.envelope)) else {
            return Ok(None);
        };
        self.mark(reader, &head, mark)?;
        Ok(Some(head.seq))
    }

    pub(super) fn mark(&self, reader: &Identity, head: &Head, mark: Mark) -> Outcome<()> {
        let (name, account) = (&reader.name, &reader.party.account);
        let stored = self.first(
            "SELECT read_at, completed_at, outcome FROM receipts WHERE seq = ? AND reader = ?",
            params![head.seq, name],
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
        let bytes = OVERHEAD + 3 * name.len() + head.envelope.recipient.len() + outcome;
        // Not REPLACE, which would skip the trigger that gives the room back.
        self.run(
            "DELETE FROM receipts WHERE seq = ? AND reader = ?",
            params![head.seq, name],
        )?;
        self.run(
            "INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![
                head.seq,
                name,
                account,
                new.read_at,
                new.completed_at,
                bytes as i64,
                new.outcome
            ],
        )?;
        // There is one receipt of these kinds for a message, so its sender's room bounds them.
        let is_bounded = name == account || *name == head.envelope.recipient;
        match mark.outcome {
            Some(_) => self.check_room(account, "receipts", 1)?,
            // Outcomes cannot use up the room for reading.
            None if !is_bounded => self.check_room(account, "receipts", 2)?,
            None => {}
        }
        if new.read_at != old.read_at {
            self.settle(name, head.lane(), head.seq)?;
        }
        self.tell(EventType::Acked, head);
        Ok(())
    }
}
