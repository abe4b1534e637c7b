//! The journal: each change of the last 30 days, with the bytes before and after it.

use jiff::Timestamp;
use orga_api::Result;
use orga_caldav::ItemName;
use orga_daemon::{Call, Setup, State};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use crate::change::{Change, Progress};
use crate::journal_rows::{self as rows, after_etag};

const LIFETIME_SECONDS: i64 = 30 * 24 * 3600;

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
        setup.state("journal.sqlite", MIGRATIONS).map(Self)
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
            set_progress(db, &change.id, progress)?;
            set_watch(db, &change.id, change.watch_until)?;
            set_stored(db, change)?;
            match &change.undoes {
                Some(undone) if progress == Progress::Done => mark_undone(db, undone),
                _ => Ok(()),
            }
        });
        if let Err(error) = outcome {
            tracing::warn!(%error, change = change.id, "the end of a change could not be stored");
        }
    }

    pub(crate) fn find(&self, call: &Call, id: &str) -> Result<Option<Change>> {
        self.one("id = ? AND time >= ?", params![id, oldest(call)])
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

    /// The newest changes whose number is below `below`: the number of each, and the bytes of its
    /// items. They are not loaded, since a page of them could be gigabytes.
    pub(crate) fn sizes(
        &self,
        since: Timestamp,
        account: Option<&str>,
        below: i64,
        limit: usize,
    ) -> Result<Vec<(i64, usize)>> {
        let query = "SELECT number, (SELECT total(length(before)) + total(length(after))
                                     FROM steps WHERE change = id)
                     FROM changes WHERE time >= ? AND account = coalesce(?, account) AND number < ?
                     ORDER BY number DESC LIMIT ?";
        let arguments = params![since.as_second(), account, below, limit as i64];
        let read = |row: &Row<'_>| Ok((row.get(0)?, row.get::<_, f64>(1)? as usize));
        (self.0).read(|db| db.prepare(query)?.query_map(arguments, read)?.collect())
    }

    pub(crate) fn numbered(&self, number: i64) -> Result<Option<Change>> {
        self.one("number = ?", [number])
    }

    fn one(&self, condition: &'static str, arguments: impl Params) -> Result<Option<Change>> {
        let mut found = self.0.read(|db| rows::select(db, condition, arguments))?;
        Ok(found.pop())
    }

    pub(crate) fn forget_old(&self, call: &Call) -> Result<()> {
        let forget = "DELETE FROM changes WHERE time < ?";
        (self.0.write(|db| db.execute(forget, [oldest(call)]))).map(drop)
    }
}

fn oldest(call: &Call) -> i64 {
    call.now.timestamp().as_second() - LIFETIME_SECONDS
}

fn set_progress(db: &Connection, id: &str, progress: Progress) -> rusqlite::Result<()> {
    let update = "UPDATE changes SET progress = ? WHERE id = ?";
    db.execute(update, [progress.name(), id]).map(drop)
}

fn set_watch(db: &Connection, id: &str, until: Option<Timestamp>) -> rusqlite::Result<()> {
    let update = "UPDATE changes SET watch_until = ? WHERE id = ?";
    let until = until.map(|until| until.as_second());
    db.execute(update, params![until, id]).map(drop)
}

/// Taking back an undo makes the change that it undid stand again, and so on.
fn mark_undone(db: &Connection, id: &str) -> rusqlite::Result<()> {
    let mut next = Some(id.to_owned());
    let mut marks = [Progress::Undone, Progress::Done].into_iter().cycle();
    while let Some((id, progress)) = next.zip(marks.next()) {
        set_progress(db, &id, progress)?;
        let query = "SELECT undoes FROM changes WHERE id = ?";
        let undoes = db.query_one(query, [id], |row| row.get(0));
        next = undoes.optional()?.flatten();
    }
    Ok(())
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
