//! What the gate has judged, as new tickets and as lines of `ignored`.

use jiff::Timestamp;
use orga_api::dispatch::{Mandate, Source, State, TicketId};
use orga_api::{Code, Result};
use rusqlite::{Connection, params};

use super::Store;
use super::columns::{Json, Name};
use crate::gate::Arrival;

/// Tickets that wait, for a worker or for an owner.
const MAX_WAITING: u32 = 10_000;
const MAX_IGNORED: u32 = 1000;

/// An event, and its ticket or why it gets none.
pub(crate) struct Judged {
    /// What makes it a duplicate. `submit` has none.
    pub(crate) key: Option<String>,
    pub(crate) arrival: Arrival,
    pub(crate) verdict: Result<NewTicket, &'static str>,
}

pub(crate) struct NewTicket {
    pub(crate) text: String,
    pub(crate) context: Option<String>,
    pub(crate) mandate: Mandate,
    pub(crate) state: State,
}

impl Store {
    /// Stores all or none, and gives the new tickets.
    pub(crate) fn take_in(
        &self,
        time: Timestamp,
        all: &[Judged],
    ) -> Result<Vec<(TicketId, State)>> {
        let count = "SELECT count(*) FROM tickets WHERE state IN ('observed', 'pending')";
        let is_full = self
            .0
            .read(|db| db.query_one(count, [], |row| row.get::<_, u32>(0)))?
            >= MAX_WAITING;
        for one in all.iter().filter(|one| is_full && one.verdict.is_ok()) {
            if !self.0.read(|db| is_known(db, one))? {
                return Err((Code::Unavailable
                    .because(format!("{MAX_WAITING} tickets are waiting")))
                .hint("An owner must run or cancel some."));
            }
        }
        self.0.write(|db| {
            let mut made = Vec::new();
            for one in all {
                match &one.verdict {
                    Err(reason) => ignore(db, time, one, reason)?,
                    Ok(new) if !is_known(db, one)? => {
                        made.extend(insert(db, time, one, new)?.map(|id| (id, new.state)))
                    }
                    Ok(_) if is_pushed(one.arrival.source) => {
                        ignore(db, time, one, "it is a duplicate")?
                    }
                    Ok(_) => {}
                }
            }
            Ok(made)
        })
    }
}

/// A webhook's duplicate is listed as ignored. Mail and schedules are looked at again and again.
fn is_pushed(source: Source) -> bool {
    matches!(source, Source::GitHub | Source::Feishu)
}

fn is_known(db: &Connection, judged: &Judged) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT 1 FROM tickets WHERE event = ?")?
        .exists([&judged.key])
}

fn insert(
    db: &Connection,
    time: Timestamp,
    judged: &Judged,
    new: &NewTicket,
) -> rusqlite::Result<Option<TicketId>> {
    let last: i64 = db.query_one("SELECT coalesce(max(id), 0) FROM tickets", [], |row| {
        row.get(0)
    })?;
    let id = TicketId::first_at(time).number().max(last + 1);
    db.execute(
        "INSERT INTO tickets (id, event, time, actor, state, mandate, text, context) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        params![id, judged.key, time.as_second(), judged.arrival.actor, Name(new.state), Json(&new.mandate), new.text, new.context],
    )?;
    // It may have been turned away before, as a mail is until an owner releases it.
    db.execute("DELETE FROM ignored WHERE event = ?", [&judged.key])?;
    Ok(TicketId::new(id))
}

fn ignore(
    db: &Connection,
    time: Timestamp,
    Judged { key, arrival, .. }: &Judged,
    reason: &str,
) -> rusqlite::Result<()> {
    let place = arrival.scope.place().unwrap_or_default();
    let line = |text: &str| orga_text::plain_line(orga_text::shorten(text, 200));
    db.execute(
        "INSERT OR IGNORE INTO ignored (event, time, source, actor, place, reason) VALUES (?, ?, ?, ?, ?, ?)",
        params![key, time.as_second(), Name(arrival.source), line(&arrival.actor), line(&place), reason],
    )?;
    db.execute(
        "DELETE FROM ignored WHERE id <= (SELECT max(id) FROM ignored) - ?",
        [MAX_IGNORED],
    )
    .map(drop)
}
