//! What the outbox remembers. Each change is on the disk before it returns.

mod copies;

use std::fs;
use std::path::Path;

use jiff::Timestamp;
use orga_api::mail_draft::DraftId;
use orga_api::{Code, Result};
use orga_daemon::{Setup, State};
use rusqlite::{Connection, OptionalExtension, params};
use serde::de::DeserializeOwned;

use crate::state::{Due, Sequence, SequenceState};
pub(crate) use copies::SentCopy;

/// `progress` and `shared` are the JSON of a [`Sequence`] and of [`SequenceState::shared`].
const VERSION_1: &str = "
    CREATE TABLE drafts (
        id TEXT PRIMARY KEY,
        message_id TEXT NOT NULL,
        revision INTEGER NOT NULL,
        claimed INTEGER NOT NULL,
        is_sent INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE sequences (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, progress TEXT NOT NULL);
    CREATE TABLE messages (message_id TEXT PRIMARY KEY, bytes BLOB NOT NULL);
    CREATE TABLE book (shared TEXT NOT NULL);
    INSERT INTO book VALUES ('{}');
";

/// Gives each lifted opt-out a time.
const VERSION_2: &str = "
    UPDATE book SET shared = json_set(shared, '$.lifted', json((
        SELECT json_group_object(value, unixepoch()) FROM json_each(shared, '$.lifted')
    )));
";

/// The copies that wait to be filed in Sent. `error` is the JSON of why the last try failed.
const VERSION_3: &str = "
    CREATE TABLE copies (
        message_id TEXT PRIMARY KEY,
        sent INTEGER NOT NULL,
        due INTEGER NOT NULL,
        error TEXT,
        message TEXT NOT NULL
    );
";

pub(crate) struct Ledger(State);

/// Proof that a message is recorded on the disk as possibly sent. Nothing is sent without one.
pub(crate) struct Claim(String);

impl Claim {
    pub(crate) fn message_id(&self) -> &str {
        &self.0
    }
}

/// A draft that went, or may have.
pub(crate) struct Claimed {
    pub(crate) revision: u32,
    pub(crate) is_sent: bool,
}

impl Ledger {
    pub(crate) fn open(setup: &Setup) -> Result<Self> {
        Self::open_at(&setup.state_path("outbox.sqlite")?)
    }

    /// A new ledger knows of no opt-out, so an empty file beside it tells a lost ledger from a
    /// first start.
    fn open_at(path: &Path) -> Result<Self> {
        let marker = path.with_added_extension("created");
        if marker.exists() && !path.exists() {
            return Err(Code::Unavailable
                .because(format!(
                    "{} is missing, and with it the record of who has opted out",
                    path.display()
                ))
                .hint(format!(
                    "An operator must restore it from a backup. To start anew without one, \
                     remove {}, and add each opt-out again.",
                    marker.display()
                )));
        }
        let state = State::open(path, &[VERSION_1, VERSION_2, VERSION_3])?;
        state.leave_no_trace()?;
        fs::write(&marker, "").map_err(|error| {
            Code::Unavailable
                .because(format!("{} cannot be written: {error}", marker.display()))
                .hint("An operator must check the state folder and the space on its disk.")
        })?;
        Ok(Self(state))
    }
}

/// Drafts.
impl Ledger {
    pub(crate) fn claimed(&self, id: &DraftId) -> Result<Option<Claimed>> {
        let query = "SELECT revision, is_sent FROM drafts WHERE id = ?";
        self.0.read(|db| {
            let found = db.query_one(query, [&**id], |row| {
                Ok(Claimed {
                    revision: row.get(0)?,
                    is_sent: row.get(1)?,
                })
            });
            found.optional()
        })
    }

    /// `None` if it was claimed before.
    pub(crate) fn claim_draft(
        &self,
        id: &DraftId,
        revision: u32,
        message_id: String,
        now: Timestamp,
    ) -> Result<Option<Claim>> {
        let insert = "INSERT INTO drafts (id, message_id, revision, claimed) VALUES (?, ?, ?, ?)
                      ON CONFLICT DO NOTHING";
        let values = params![&**id, message_id, revision, now.as_second()];
        let added = self.0.write(|db| db.execute(insert, values))?;
        Ok((added == 1).then_some(Claim(message_id)))
    }

    pub(crate) fn confirm_draft(&self, id: &DraftId) -> Result<()> {
        let update = "UPDATE drafts SET is_sent = 1 WHERE id = ?";
        self.0.write(|db| db.execute(update, [&**id])).map(drop)
    }

    /// For a draft that the server is known to have refused.
    pub(crate) fn release_draft(&self, id: &DraftId) -> Result<()> {
        let delete = "DELETE FROM drafts WHERE id = ?";
        self.0.write(|db| db.execute(delete, [&**id])).map(drop)
    }
}

/// Sequences.
impl Ledger {
    pub(crate) fn state(&self) -> Result<SequenceState> {
        self.0.read(load)
    }

    /// Changes the sequences, unless `change` fails.
    pub(crate) fn change<T>(
        &self,
        change: impl FnOnce(&mut SequenceState) -> Result<T>,
    ) -> Result<T> {
        self.change_with(&[], change)
    }

    /// The same, and stores these messages under their Message-IDs with it.
    pub(crate) fn change_with<T>(
        &self,
        messages: &[(String, Vec<u8>)],
        change: impl FnOnce(&mut SequenceState) -> Result<T>,
    ) -> Result<T> {
        self.0.write(|db| {
            let before = load(db)?;
            let mut state = before.clone();
            let outcome = change(&mut state);
            if outcome.is_ok() {
                store(db, &before, &state)?;
                for (id, bytes) in messages {
                    db.execute("INSERT INTO messages VALUES (?, ?)", params![id, bytes])?;
                }
            }
            Ok(outcome)
        })?
    }

    /// Stores `after` if the state is still `before`, and says whether it was.
    pub(crate) fn compare_and_swap(
        &self,
        before: &SequenceState,
        after: SequenceState,
    ) -> Result<bool> {
        self.change(|state| {
            let is_unchanged = state == before;
            if is_unchanged {
                *state = after;
            }
            Ok(is_unchanged)
        })
    }

    /// `None` if it may no longer go, as after a `sequence stop` just now.
    pub(crate) fn claim_step(
        &self,
        due: &Due,
        now: Timestamp,
        pause: u32,
    ) -> Result<Option<Claim>> {
        self.change(|state| {
            Ok(state
                .claim(due, now, pause)
                .then(|| Claim(due.message_id.clone())))
        })
    }

    pub(crate) fn message(&self, message_id: &str) -> Result<Vec<u8>> {
        let query = "SELECT bytes FROM messages WHERE message_id = ?";
        (self.0).read(|db| db.query_one(query, [message_id], |row| row.get(0)))
    }
}

fn load(db: &Connection) -> rusqlite::Result<SequenceState> {
    let mut sequences = db.prepare("SELECT progress FROM sequences ORDER BY number")?;
    let sequences = sequences.query_map([], from_json::<Sequence>)?;
    Ok(SequenceState {
        sequences: sequences.collect::<Result<_, _>>()?,
        shared: db.query_one("SELECT shared FROM book", [], from_json)?,
    })
}

fn store(db: &Connection, before: &SequenceState, state: &SequenceState) -> rusqlite::Result<()> {
    let upsert = "INSERT INTO sequences (id, progress) VALUES (?1, ?2)
                  ON CONFLICT (id) DO UPDATE SET progress = ?2";
    for (at, sequence) in state.sequences.iter().enumerate() {
        if before.sequences.get(at) != Some(sequence) {
            db.execute(upsert, [&*sequence.id, &to_json(sequence)?])?;
        }
    }
    if before.shared != state.shared {
        db.execute("UPDATE book SET shared = ?", [to_json(&state.shared)?])?;
    }
    Ok(())
}

fn from_json<T: DeserializeOwned>(row: &rusqlite::Row<'_>) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(0)?.as_str()?).map_err(|_| rusqlite::Error::InvalidQuery)
}

fn to_json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|_| rusqlite::Error::InvalidQuery)
}

#[cfg(test)]
mod tests {
    use orga_api::outbox::RowState;

    use super::*;

    #[test]
    fn a_lost_ledger_is_not_taken_for_a_first_start() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("outbox.sqlite");
        Ledger::open_at(&path).unwrap();
        fs::remove_file(&path).unwrap();

        let refusal = Ledger::open_at(&path).err().unwrap();
        assert!(refusal.message.contains("outbox.sqlite is missing"));
        assert!(refusal.hint.unwrap().contains("outbox.sqlite.created"));

        fs::remove_file(folder.path().join("outbox.sqlite.created")).unwrap();
        assert!(Ledger::open_at(&path).is_ok());
    }

    #[test]
    fn version_1_stays_readable() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("outbox.sqlite");
        let stored = r#"
            INSERT INTO sequences VALUES (1, 'spring', '{"id":"spring",
                "not_before":"2026-03-02T12:00:00Z","expires":"2026-03-23T12:00:00Z",
                "follow_ups_only":true,"halts":["stopped"],
                "rows":[{"id":"r1","to":"alex@example.org","subject":"Hello",
                    "message_ids":["<1@home.example>","<2@home.example>"],
                    "sent":["2026-03-02T12:02:00Z"],"state":"auto_replied","deferrals":1,
                    "because_of":"mDW6D7LUharE7gBJnhw"}]}');
            UPDATE book SET shared = '{"opt_outs":["kim@example.org"],"heeded":["0a1b2c3d"],
                "lifted":["lee@example.org"],"troubles":1,
                "rest":{"from":"2026-03-02T12:02:00Z","seconds":130},
                "watch":{"since":"2026-03-02T12:00:00Z","cursor":"mDW6D7LUharE7gBJnhw"}}';"#;
        let old = State::open(&path, &[VERSION_1]).unwrap();
        old.write(|db| db.execute_batch(stored)).unwrap();
        let before = Timestamp::now().as_second();

        let state = Ledger::open_at(&path).unwrap().state().unwrap();
        let sequence = &state.sequences[0];
        assert!(sequence.follow_ups_only && sequence.halts == ["stopped"]);
        assert_eq!(sequence.rows[0].state, RowState::AutoReplied);
        assert!(state.has_opted_out("Kim@example.org"));
        assert!(state.was_lifted_since("lee@example.org", before));
        assert!(!state.was_lifted_since("lee@example.org", before + 86_400));
        assert_eq!(state.shared.pause.unwrap().seconds, 130);
        assert!(state.shared.inbound.cursor.is_some());
    }
}
