//! The journal: each change of the last 30 days, with the bytes before and after it.

use jiff::Timestamp;
use orga_api::Result;
use orga_api::value::AccountName;
use orga_caldav::ItemName;
use orga_daemon::{Call, Setup, State};
use orga_journal::{Listing, Page, no_such_change, oldest, set_progress};
use rusqlite::{Connection, Params, params};

use crate::change::{Change, Progress};
use crate::journal_rows::{self as rows, after_etag};

const MIGRATIONS: &[&str] = &[TABLES, WATCHING, READING_BACK];

const TABLES: &str = "
    CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        time INTEGER NOT NULL,
        caller INTEGER NOT NULL,
        caller_name TEXT NOT NULL,
        account TEXT NOT NULL,
        collection TEXT NOT NULL,
        operation TEXT NOT NULL,
        undoes TEXT,
        progress TEXT NOT NULL
    );
    CREATE INDEX changes_by_time ON changes (time);
    CREATE INDEX changes_by_progress ON changes (progress);
    CREATE TABLE steps (
        change TEXT NOT NULL REFERENCES changes (id) ON DELETE CASCADE,
        position INTEGER NOT NULL,
        name TEXT NOT NULL,
        uid TEXT NOT NULL,
        before_etag TEXT,
        after_etag TEXT,
        before BLOB,
        after BLOB,
        PRIMARY KEY (change, position)
    );
    CREATE INDEX steps_by_name ON steps (name);
";

/// This version also adds two values of `progress`: `reverting` and `not_arrived`.
const WATCHING: &str = "
    ALTER TABLE changes ADD COLUMN watch_until INTEGER;
    CREATE INDEX changes_by_watch ON changes (watch_until);
";

const READING_BACK: &str = "ALTER TABLE steps ADD COLUMN stored BLOB;";

pub(crate) struct Journal(State);

impl Journal {
    pub(crate) fn open(setup: &Setup) -> Result<Self> {
        orga_journal::open(setup, MIGRATIONS).map(Self)
    }

    /// Stores a change durably, in place of an earlier attempt at it.
    pub(crate) fn record(&self, change: &Change) -> Result<()> {
        self.0.write(|db| {
            db.execute("DELETE FROM changes WHERE id = ?", [&change.id])?;
            rows::insert(db, change)
        })
    }

    /// Notes durably that more of a change is about to be sent.
    pub(crate) fn reopen(&self, change: &Change) -> Result<()> {
        self.0.write(|db| {
            set_progress(db, &change.id, Progress::Unfinished)?;
            set_watch(db, &change.id, None)
        })
    }

    /// Notes that no late write of a change can arrive any more.
    pub(crate) fn stop_watching(&self, change: &Change) -> Result<()> {
        self.0.write(|db| set_watch(db, &change.id, None))
    }

    /// Notes what the server has stored so far. Without it, an undo goes by what was sent.
    pub(crate) fn note_stored(&self, change: &Change) {
        if let Err(error) = self.0.write(|db| set_stored(db, change)) {
            tracing::warn!(%error, change = change.id, "what the server stored could not be noted");
        }
    }

    /// Notes how far a change got. If that cannot be stored, recovery finds it out later, and the
    /// caller still gets the true outcome.
    pub(crate) fn set_outcome(&self, change: &mut Change, progress: Progress) {
        change.progress = progress;
        let outcome = self.0.write(|db| {
            orga_journal::set_outcome(db, &change.id, progress)?;
            set_watch(db, &change.id, change.watch_until)?;
            set_stored(db, change)
        });
        if let Err(error) = outcome {
            tracing::warn!(%error, change = change.id, "the end of a change could not be stored");
        }
    }

    pub(crate) fn find(&self, call: &Call, id: &str) -> Result<Option<Change>> {
        self.one("id = ? AND time >= ?", params![id, oldest(call)])
    }

    /// A change that the caller may undo.
    pub(crate) fn undoable(
        &self,
        call: &Call,
        id: &str,
        account: Option<&AccountName>,
        if_not_own: impl FnOnce() -> Result<()>,
    ) -> Result<Change> {
        let number = orga_journal::undoable(&self.0, call, id, account, if_not_own)?;
        self.numbered(number)?.ok_or_else(no_such_change)
    }

    /// The changes whose outcome is not final, or of which a late write may arrive. Oldest first.
    pub(crate) fn open_changes(&self) -> Result<Vec<Change>> {
        let condition = "progress IN ('unfinished', 'reverting', 'not_arrived') OR watch_until > 0
                         ORDER BY +number";
        // The `+` keeps SQLite from scanning the whole table for the sake of the order.
        self.0.read(|db| rows::select(db, condition, []))
    }

    /// The newest of the changes after this one that may have touched this item of its calendar.
    pub(crate) fn successor(&self, change: &Change, name: &ItemName) -> Result<Option<Change>> {
        let condition = "id IN (SELECT change FROM steps WHERE name = ?)
                         AND account = ? AND collection = ?
                         AND number > (SELECT number FROM changes WHERE id = ?)
                         AND progress NOT IN ('not_made', 'not_arrived')
                         ORDER BY number DESC LIMIT 1";
        let (account, collection) = (&*change.account, &*change.collection);
        self.one(
            condition,
            params![name.as_str(), account, collection, change.id],
        )
    }

    /// The numbers of the undos after this change that wrote this item of its calendar. Oldest first.
    pub(crate) fn later_undos(&self, change: &Change, name: &ItemName) -> Result<Vec<i64>> {
        let query = "SELECT number FROM changes JOIN steps ON change = id
                     WHERE name = ? AND account = ? AND collection = ?
                       AND number > (SELECT number FROM changes WHERE id = ?)
                       AND undoes IS NOT NULL AND stored IS NOT NULL
                     ORDER BY number";
        let arguments = [
            name.as_str(),
            &change.account,
            &change.collection,
            &change.id,
        ];
        self.0.read(|db| {
            db.prepare(query)?
                .query_map(arguments, |row| row.get(0))?
                .collect()
        })
    }

    pub(crate) fn page(&self, call: &Call, listing: Listing<'_>) -> Result<Page> {
        let size =
            "SELECT total(length(before)) + total(length(after)) FROM steps WHERE change = ?";
        listing.page(&self.0, call, |db, id| {
            db.query_one(size, [id], |row| row.get(0))
        })
    }

    pub(crate) fn numbered(&self, number: i64) -> Result<Option<Change>> {
        self.one("number = ?", [number])
    }

    fn one(&self, condition: &'static str, arguments: impl Params) -> Result<Option<Change>> {
        let mut found = self.0.read(|db| rows::select(db, condition, arguments))?;
        Ok(found.pop())
    }

    pub(crate) fn forget_old(&self, call: &Call) -> Result<()> {
        orga_journal::forget_old(&self.0, call)
    }
}

fn set_watch(db: &Connection, id: &str, until: Option<Timestamp>) -> rusqlite::Result<()> {
    let update = "UPDATE changes SET watch_until = ? WHERE id = ?";
    let until = until.map(|until| until.as_second());
    db.execute(update, params![until, id]).map(drop)
}

fn set_stored(db: &Connection, change: &Change) -> rusqlite::Result<()> {
    for (position, step) in (0_u32..).zip(&change.steps) {
        db.execute(
            "UPDATE steps SET after_etag = ?, stored = ? WHERE change = ? AND position = ?",
            params![after_etag(step), step.stored, change.id, position],
        )?;
    }
    Ok(())
}
