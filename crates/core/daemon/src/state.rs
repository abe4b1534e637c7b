//! What a daemon remembers across restarts: a SQLite database with a version.

use std::path::Path;

use orga_api::{Code, Error, Result};
use rusqlite::{Connection, Transaction};

/// A database whose commits are on the disk before they return.
pub struct State(Connection);

impl State {
    /// Opens or creates the file, and brings it up to date.
    ///
    /// `migrations` are SQL scripts, and the format's version (`PRAGMA user_version`) is the
    /// number of them that has run. A released script is never edited: add another.
    pub fn open(path: &Path, migrations: &[&str]) -> Result<Self> {
        let opened = Self::connect(path).map_err(state_error).and_then(|state| {
            state.migrate(migrations)?;
            Ok(state)
        });
        opened.map_err(|error| error.within(path.display()))
    }

    fn connect(path: &Path) -> rusqlite::Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL;
             PRAGMA synchronous = FULL;
             PRAGMA temp_store = MEMORY;
             PRAGMA foreign_keys = ON;",
        )?;
        Ok(Self(connection))
    }

    fn migrate(&self, migrations: &[&str]) -> Result<()> {
        let found: u32 =
            self.read(|db| db.pragma_query_value(None, "user_version", |row| row.get(0)))?;
        let Some(missing) = migrations.get(found as usize..) else {
            let known = migrations.len();
            return Err(Code::Unsupported
                .because(format!(
                    "its format is version {found}, and this Orga knows {known}"
                ))
                .hint("A newer Orga wrote it. Install that one again."));
        };
        (found + 1..)
            .zip(missing)
            .try_for_each(|(version, script)| {
                self.write(|db| {
                    db.execute_batch(script)?;
                    db.pragma_update(None, "user_version", version)
                })
            })
    }

    /// Runs queries.
    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&self.0).map_err(state_error)
    }

    /// Makes changes: all of them durably, or none.
    pub fn write<T>(&self, change: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        let commit = || {
            let transaction = self.0.unchecked_transaction()?;
            let outcome = change(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        };
        commit().map_err(state_error)
    }
}

/// A database error as a caller sees it: SQLite's code, never a stored value.
pub fn state_error(error: rusqlite::Error) -> Error {
    match error.sqlite_error() {
        Some(failure) => Code::Unavailable
            .because(format!("the daemon's state cannot be used: {failure}"))
            .hint("An operator must check the state folder and the space on its disk."),
        None => Code::Internal.because("the daemon's state is not as expected"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE t (a); INSERT INTO t VALUES (7);";

    #[test]
    fn an_old_format_is_migrated_and_a_newer_one_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.sqlite");
        State::open(&path, &[FIRST]).unwrap();

        let state = State::open(&path, &[FIRST, "ALTER TABLE t ADD b DEFAULT 1"]).unwrap();
        let sum = state.read(|db| db.query_one("SELECT a + b FROM t", [], |row| row.get(0)));
        assert_eq!(sum, Ok(8));

        let refusal = State::open(&path, &[FIRST]).err().unwrap();
        assert!(refusal.message.contains("version 2, and this Orga knows 1"));
    }

    #[test]
    fn a_migration_that_fails_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.sqlite");
        assert!(State::open(&path, &[FIRST, "DELETE FROM t; nonsense"]).is_err());

        let state = State::open(&path, &[FIRST]).unwrap();
        let kept = state.read(|db| db.query_one("SELECT a FROM t", [], |row| row.get(0)));
        assert_eq!(kept, Ok(7));
    }
}
