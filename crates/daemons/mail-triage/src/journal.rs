//! The journal: each change of the last 30 days, with where each mail was and how it was marked.

use jiff::Timestamp;
use orga_api::Result;
use orga_api::value::AccountName;
use orga_daemon::{Call, PrincipalId, Setup, State};
use orga_imap::Ref;
use orga_journal::{Listing, Page, Progress, no_such_change, not_own};
use rusqlite::{Connection, Error, Params, Row, params};

use crate::change::{Change, Step};

const MIGRATIONS: &[&str] = &["
    CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        time INTEGER NOT NULL,
        caller INTEGER NOT NULL,
        caller_name TEXT NOT NULL,
        account TEXT NOT NULL,
        operation TEXT NOT NULL,
        undoes TEXT,
        progress TEXT NOT NULL
    );
    CREATE INDEX changes_by_time ON changes (time);
    CREATE TABLE steps (
        change TEXT NOT NULL REFERENCES changes (id) ON DELETE CASCADE,
        position INTEGER NOT NULL,
        step TEXT NOT NULL,
        source TEXT AS (step ->> 'source'),
        digest TEXT AS (step ->> '$.mail.digest'),
        state TEXT AS (step ->> 'state'),
        PRIMARY KEY (change, position)
    );
    CREATE INDEX steps_by_source ON steps (source);
    CREATE INDEX steps_by_digest ON steps (digest);
    CREATE INDEX pending_steps ON steps (change) WHERE state = 'pending';
"];

pub(crate) struct Journal(State);

/// A step that was made, with what has to be known of its change.
pub(crate) struct Made {
    pub(crate) change: String,
    pub(crate) undoes: Option<String>,
    pub(crate) is_undone: bool,
    pub(crate) step: Step,
}

impl Journal {
    pub(crate) fn open(setup: &Setup) -> Result<Self> {
        orga_journal::open(setup, MIGRATIONS).map(Self)
    }

    /// Stores a new change durably.
    pub(crate) fn record(&self, change: &Change) -> Result<()> {
        self.0.write(|db| {
            db.execute(
                "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    change.id,
                    change.time.as_second(),
                    change.caller.0,
                    change.caller_name,
                    &*change.account,
                    change.operation,
                    change.undoes,
                    change.progress.name(),
                ],
            )?;
            store_steps(db, change)
        })
    }

    /// Notes how far a change got. If that cannot be stored, recovery finds it out later, and the
    /// caller still gets the true outcome.
    pub(crate) fn update(&self, change: &Change) {
        let outcome = self.0.write(|db| {
            orga_journal::set_outcome(db, &change.id, change.progress)?;
            store_steps(db, change)
        });
        if let Err(error) = outcome {
            tracing::warn!(%error, change = change.id, "the end of a change could not be stored");
        }
    }

    /// A change that the caller may undo.
    pub(crate) fn undoable(
        &self,
        call: &Call,
        id: &str,
        account: Option<&AccountName>,
    ) -> Result<Change> {
        let number = orga_journal::undoable(&self.0, call, id, account, || Err(not_own()))?;
        self.numbered(number)?.ok_or_else(no_such_change)
    }

    pub(crate) fn numbered(&self, number: i64) -> Result<Option<Change>> {
        Ok(self.changes("number = ?", [number])?.pop())
    }

    /// The changes that have a pending step, newest first.
    pub(crate) fn open_changes(&self, account: &AccountName) -> Result<Vec<Change>> {
        // The `+` keeps SQLite from scanning the whole table for the sake of the order.
        let condition = "id IN (SELECT change FROM steps WHERE state = 'pending') AND account = ?
                         ORDER BY +number DESC";
        self.changes(condition, [&**account])
    }

    /// All that this change and later ones did to the mail of one of its steps, oldest first.
    pub(crate) fn since(&self, change: &str, step: &Step) -> Result<Vec<Made>> {
        let condition = "digest = ? AND number >= (SELECT number FROM changes WHERE id = ?)";
        self.made(condition, [&*step.mail.digest, change])
    }

    /// The caller's own change that moved a mail away from this ref.
    pub(crate) fn departure(&self, call: &Call, source: Ref) -> Result<Option<Made>> {
        let arguments = params![source.to_string(), call.principal_id().0];
        let mut made = self.made("source = ? AND caller = ?", arguments)?;
        made.retain(|one| one.step.transfer().is_some());
        Ok(made.pop())
    }

    pub(crate) fn page(&self, call: &Call, listing: Listing<'_>) -> Result<Page> {
        let size = "SELECT total(octet_length(step)) FROM steps WHERE change = ?";
        listing.page(&self.0, call, |db, id| {
            db.query_one(size, [id], |row| row.get(0))
        })
    }

    pub(crate) fn forget_old(&self, call: &Call) -> Result<()> {
        orga_journal::forget_old(&self.0, call)
    }

    fn changes(&self, condition: &'static str, arguments: impl Params) -> Result<Vec<Change>> {
        self.0.read(|db| {
            let mut query = db.prepare(&format!("SELECT * FROM changes WHERE {condition}"))?;
            query.query_map(arguments, |row| change(db, row))?.collect()
        })
    }

    fn made(&self, condition: &'static str, arguments: impl Params) -> Result<Vec<Made>> {
        let query = format!(
            "SELECT id, undoes, progress, step FROM steps JOIN changes ON change = id
             WHERE state = 'made' AND {condition} ORDER BY +number, position"
        );
        let made = |row: &Row<'_>| {
            Ok(Made {
                change: row.get("id")?,
                undoes: row.get("undoes")?,
                is_undone: parsed::<Progress>(row, "progress")? == Progress::Undone,
                step: step(row)?,
            })
        };
        (self.0).read(|db| {
            db.prepare_cached(&query)?
                .query_map(arguments, made)?
                .collect()
        })
    }
}

fn store_steps(db: &Connection, change: &Change) -> rusqlite::Result<()> {
    let mut store = db.prepare("INSERT OR REPLACE INTO steps VALUES (?, ?, ?)")?;
    for (position, step) in (0_u32..).zip(&change.steps) {
        let step = serde_json::to_string(step).map_err(|_| Error::InvalidQuery)?;
        store.execute(params![change.id, position, step])?;
    }
    Ok(())
}

fn change(db: &Connection, row: &Row<'_>) -> rusqlite::Result<Change> {
    let id: String = row.get("id")?;
    let mut query = db.prepare("SELECT step FROM steps WHERE change = ? ORDER BY position")?;
    let steps = query.query_map([&id], step)?.collect::<Result<_, _>>()?;
    Ok(Change {
        id,
        time: Timestamp::from_second(row.get("time")?).map_err(|_| Error::InvalidQuery)?,
        caller: PrincipalId(row.get("caller")?),
        caller_name: row.get("caller_name")?,
        account: parsed(row, "account")?,
        operation: row.get("operation")?,
        undoes: row.get("undoes")?,
        progress: parsed(row, "progress")?,
        steps,
    })
}

fn step(row: &Row<'_>) -> rusqlite::Result<Step> {
    serde_json::from_str(&row.get::<_, String>("step")?).map_err(|_| Error::InvalidQuery)
}

fn parsed<T: std::str::FromStr>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    (row.get::<_, String>(column)?.parse()).map_err(|_| Error::InvalidQuery)
}
