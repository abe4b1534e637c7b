//! How far a change got.

use rusqlite::{Connection, OptionalExtension, Result};

/// How far a change got. The names are stored, so none is ever renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Progress {
    /// It is in progress, or its outcome is unknown.
    Unfinished,
    /// Its second step was refused, and the first is being taken back.
    Reverting,
    /// Its first write had not arrived at the last check, and still may.
    NotArrived,
    /// It was made.
    Done,
    /// It was done, and then taken back.
    Undone,
    /// The server refused it, or it never arrived.
    NotMade,
    /// Someone else changed the same thing before the outcome was known, or could be repaired.
    Uncertain,
}

impl Progress {
    /// As it is stored.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// As `changes` gives it.
    pub fn shown(self) -> &'static str {
        match self {
            Self::Reverting => Self::Unfinished.name(),
            _ => self.name(),
        }
    }

    /// Whether recovery has nothing more to find out.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Unfinished | Self::Reverting | Self::NotArrived)
    }
}

/// Stores the progress of one change.
pub fn set_progress(db: &Connection, id: &str, progress: Progress) -> Result<()> {
    let update = "UPDATE changes SET progress = ? WHERE id = ?";
    db.execute(update, [progress.name(), id]).map(drop)
}

/// The same, and if an undo is done, marks what it undid. Taking back an undo makes the change
/// that it undid stand again, and so on.
pub fn set_outcome(db: &Connection, id: &str, progress: Progress) -> Result<()> {
    if progress != Progress::Done {
        return set_progress(db, id, progress);
    }
    let mut next = Some(id.to_owned());
    let mut marks = [Progress::Done, Progress::Undone].into_iter().cycle();
    while let Some((id, progress)) = next.zip(marks.next()) {
        set_progress(db, &id, progress)?;
        let query = "SELECT undoes FROM changes WHERE id = ?";
        let undoes = db.query_one(query, [id], |row| row.get(0));
        next = undoes.optional()?.flatten();
    }
    Ok(())
}
