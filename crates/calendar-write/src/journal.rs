//! The journal: each change of the last 30 days, with the bytes before and after it.

use jiff::Timestamp;
use orga_api::Result;
use orga_api::calendar::CollectionPath;
use orga_api::calendar_write::Outcome;
use orga_api::value::AccountName;
use orga_caldav::Etag;
use orga_daemon::{Call, Setup, State};
use rusqlite::{Connection, OptionalExtension, params};

use crate::step::Step;

mod rows;

const LIFETIME_SECONDS: i64 = 30 * 24 * 3600;

const MIGRATIONS: &[&str] = &["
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
"];

pub(crate) struct Journal(State);

/// What one request did to one calendar.
#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) id: String,
    pub(crate) time: Timestamp,
    pub(crate) caller: u32,
    pub(crate) caller_name: String,
    pub(crate) account: AccountName,
    pub(crate) collection: CollectionPath,
    pub(crate) operation: String,
    pub(crate) undoes: Option<String>,
    pub(crate) progress: Progress,
    /// One, or two for a split.
    pub(crate) steps: Vec<Step>,
}

/// How far a change got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    /// It is under way, or nobody saw its end.
    Unfinished,
    Done,
    /// It was done, and then taken back.
    Undone,
    /// The server refused it, or it never arrived.
    NotMade,
    /// Someone else changed the event before it could be told or put right.
    Uncertain,
}

impl Progress {
    const ALL: [Self; 5] = [
        Self::Unfinished,
        Self::Done,
        Self::Undone,
        Self::NotMade,
        Self::Uncertain,
    ];

    /// As it is stored and shown.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Unfinished => "unfinished",
            Self::Done => "done",
            Self::Undone => "undone",
            Self::NotMade => "not_made",
            Self::Uncertain => "uncertain",
        }
    }
}

impl Change {
    pub(crate) fn new_id() -> String {
        format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().0)
    }

    /// The event that it is about, which is that of its first step: the later part of a split
    /// series, or the series that an undo made whole again.
    pub(crate) fn uid(&self) -> &str {
        self.steps.first().map_or("", |step| &step.uid)
    }

    pub(crate) fn outcome(&self) -> Outcome {
        let step = self.steps.first();
        let etag = step.and_then(|step| step.after_etag.as_ref());
        Outcome {
            collection: self.collection.to_string(),
            uid: Some(self.uid().to_owned()),
            etag: etag.map(|etag| etag.as_str().to_owned()),
            change: Some(self.id.clone()),
            ..Outcome::default()
        }
    }
}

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

    /// Notes how a change ended. If that cannot be stored, it stays unfinished and is settled
    /// later, and the caller still hears the truth.
    pub(crate) fn conclude(&self, change: &mut Change, progress: Progress) {
        change.progress = progress;
        let outcome = self.0.write(|db| {
            set_progress(db, &change.id, progress)?;
            for (position, step) in (0_u32..).zip(&change.steps) {
                db.execute(
                    "UPDATE steps SET after_etag = ? WHERE change = ? AND position = ?",
                    params![after_etag(step), change.id, position],
                )?;
            }
            match &change.undoes {
                Some(undone) if progress == Progress::Done => {
                    pass_versions_back(db, change, undone)?;
                    mark_undone(db, undone)
                }
                _ => Ok(()),
            }
        });
        if let Err(error) = outcome {
            tracing::warn!(%error, change = change.id, "the end of a change could not be stored");
        }
    }

    pub(crate) fn find(&self, call: &Call, id: &str) -> Result<Option<Change>> {
        let arguments = params![id, oldest(call)];
        let found = (self.0).read(|db| rows::select(db, "id = ? AND time >= ?", arguments))?;
        Ok(found.into_iter().next().map(|(_, change)| change))
    }

    /// Oldest first.
    pub(crate) fn unfinished(&self) -> Result<Vec<Change>> {
        let (condition, progress) = ("progress = ? ORDER BY number", Progress::Unfinished.name());
        let found = self.0.read(|db| rows::select(db, condition, [progress]))?;
        Ok(found.into_iter().map(|(_, change)| change).collect())
    }

    /// The newest changes whose number is below `below`, each with its number.
    pub(crate) fn page(
        &self,
        since: Timestamp,
        account: Option<&str>,
        below: i64,
        limit: usize,
    ) -> Result<Vec<(i64, Change)>> {
        let condition = "time >= ? AND account = coalesce(?, account) AND number < ?
                         ORDER BY number DESC LIMIT ?";
        let arguments = params![since.as_second(), account, below, limit as i64];
        self.0.read(|db| rows::select(db, condition, arguments))
    }

    pub(crate) fn forget_old(&self, call: &Call) -> Result<()> {
        let forget = "DELETE FROM changes WHERE time < ?";
        (self.0.write(|db| db.execute(forget, [oldest(call)]))).map(drop)
    }
}

fn oldest(call: &Call) -> i64 {
    call.now.timestamp().as_second() - LIFETIME_SECONDS
}

fn after_etag(step: &Step) -> Option<&str> {
    step.after_etag.as_ref().map(Etag::as_str)
}

fn set_progress(db: &Connection, id: &str, progress: Progress) -> rusqlite::Result<()> {
    let update = "UPDATE changes SET progress = ? WHERE id = ?";
    db.execute(update, [progress.name(), id]).map(drop)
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

/// An undo puts an old version back under a new entity tag. The change that had left that version
/// learns the new tag, so that it can be undone next even where the server rewrites what it stores.
fn pass_versions_back(db: &Connection, undo: &Change, undone: &str) -> rusqlite::Result<()> {
    for step in undo.steps.iter().filter(|step| step.after_etag.is_some()) {
        db.execute(
            "UPDATE steps SET after_etag = ?1
             WHERE name = ?2
               AND after_etag = (SELECT before_etag FROM steps WHERE change = ?3 AND name = ?2)
               AND EXISTS (SELECT 1 FROM changes
                           WHERE id = steps.change AND account = ?4 AND collection = ?5)",
            params![
                after_etag(step),
                step.name.as_str(),
                undone,
                &*undo.account,
                &*undo.collection
            ],
        )?;
    }
    Ok(())
}
