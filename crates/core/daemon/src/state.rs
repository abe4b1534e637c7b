//! What a daemon remembers across restarts: a SQLite database with a version.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use orga_api::{Code, Error, Result};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction};

/// With a rollback journal, every commit goes to the database's own file. Keeping the journal
/// between commits spares the file system from creating and removing it each time.
const SETTINGS: &str = "
    PRAGMA journal_mode = PERSIST;
    PRAGMA journal_size_limit = 1048576;
    PRAGMA synchronous = FULL;
    PRAGMA temp_store = MEMORY;
    PRAGMA foreign_keys = ON;
";

/// How long a commit waits for another connection to finish reading, and the other way round.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// A database whose commits are on the disk before they return. Between two commits, a copy of
/// its one file is a whole backup.
pub struct State {
    db: Connection,
    path: PathBuf,
}

impl State {
    /// Opens the file and brings it up to date, or creates it if there is none. An empty or
    /// damaged file is refused.
    ///
    /// `migrations` are SQL scripts, and the format's version (`PRAGMA user_version`) is the
    /// number of them that has run. A released script is never edited: add another.
    pub fn open(path: &Path, migrations: &[&str]) -> Result<Self> {
        let log = beside(path, "-wal");
        match fs::metadata(path) {
            // SQLite would take it for a new database, and delete its log.
            Ok(file) if file.len() == 0 => return Err(damaged(path, "it is empty")),
            Ok(_) => {}
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(unusable(path, error));
            }
            Err(_) if log.exists() => return Err(damaged(path, "only its -wal file is there")),
            Err(_) => Self::create(path, migrations)?,
        }
        let state = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        state.check_contents()?;
        // This also moves what a write-ahead log holds into the file.
        state.read(|db| db.execute_batch(SETTINGS))?;
        state.check_length()?;
        state.migrate(migrations)?;
        Ok(state)
    }

    /// Opens a database that can be rebuilt. One that cannot be opened is replaced by a new one.
    pub(crate) fn open_cache(path: &Path, migrations: &[&str]) -> Result<Self> {
        Self::open(path, migrations).or_else(|error| {
            tracing::warn!(%error, "a cache is made anew");
            remove(&beside(path, "-wal"))?;
            remove(path)?;
            Self::open(path, migrations)
        })
    }

    /// A database without a file.
    pub fn in_memory(migrations: &[&str]) -> Result<Self> {
        let state = Self::connect(":memory:".as_ref(), OpenFlags::default())?;
        state.read(|db| db.execute_batch(SETTINGS))?;
        state.migrate(migrations)?;
        Ok(state)
    }

    /// From now on, what is deleted or replaced stays neither in a free page nor in the journal.
    pub fn leave_no_trace(&self) -> Result<()> {
        let settings = "PRAGMA secure_delete = ON; PRAGMA journal_mode = TRUNCATE;";
        self.read(|db| db.execute_batch(settings))
    }

    /// A second connection, which cannot write. A commit waits while it reads.
    pub fn reader(&self) -> Result<Self> {
        let reader = Self::connect(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        reader.read(|db| db.pragma_update(None, "temp_store", "MEMORY"))?;
        Ok(reader)
    }

    /// Builds the file under another name, so that a start that is killed leaves no half of one.
    fn create(path: &Path, migrations: &[&str]) -> Result<()> {
        let unfinished = beside(path, ".new");
        remove(&unfinished)?;
        let state = Self::connect(&unfinished, OpenFlags::default())?;
        state.read(|db| db.pragma_update(None, "journal_mode", "MEMORY"))?;
        state.migrate(migrations)?;
        drop(state);

        // SQLite would roll the journal of an earlier database back into this one.
        remove(&beside(path, "-journal"))?;
        fs::rename(&unfinished, path)
            .and_then(|()| File::open(path.with_file_name("."))?.sync_all())
            .map_err(|error| unusable(path, error))
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let db = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)
            .and_then(|db| db.busy_timeout(BUSY_TIMEOUT).map(|()| db))
            .map_err(|error| state_error(path, &error))?;
        let path = path.to_owned();
        Ok(Self { db, path })
    }

    fn check_contents(&self) -> Result<()> {
        if self.pragma("user_version")? == 0 {
            return Err(damaged(&self.path, "it has no contents"));
        }
        let verdict: String =
            self.read(|db| db.query_one("PRAGMA integrity_check(1)", [], |row| row.get(0)))?;
        match verdict.as_str() {
            "ok" => Ok(()),
            _ => Err(damaged(&self.path, "it fails SQLite's integrity check")),
        }
    }

    /// SQLite reads the missing end of a last page as zeros, and does not always notice.
    fn check_length(&self) -> Result<()> {
        let whole = u64::from(self.pragma("page_count")?) * u64::from(self.pragma("page_size")?);
        let file = fs::metadata(&self.path).map_err(|error| unusable(&self.path, error))?;
        if file.len() < whole {
            return Err(damaged(&self.path, "its end is missing"));
        }
        Ok(())
    }

    fn migrate(&self, migrations: &[&str]) -> Result<()> {
        let found = self.pragma("user_version")?;
        let Some(missing) = migrations.get(found as usize..) else {
            let known = migrations.len();
            return Err(Code::Unsupported
                .because(format!(
                    "its format is version {found}, and this Orga knows {known}"
                ))
                .hint("A newer Orga wrote it. Install that one again.")
                .within(self.path.display()));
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

    fn pragma(&self, name: &str) -> Result<u32> {
        self.read(|db| db.pragma_query_value(None, name, |row| row.get(0)))
    }

    /// Runs queries.
    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&self.db).map_err(|error| state_error(&self.path, &error))
    }

    /// Makes changes: all of them durably, or none.
    pub fn write<T>(&self, change: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.read(|db| {
            let transaction = db.unchecked_transaction()?;
            let outcome = change(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        })
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(unusable(path, error)),
        _ => Ok(()),
    }
}

/// A database error as a caller sees it: the file and SQLite's code, never a stored value.
pub fn state_error(path: &Path, error: &rusqlite::Error) -> Error {
    let Some(failure) = error.sqlite_error() else {
        return damaged(path, "its contents are not as expected");
    };
    match failure.code {
        // The last is how SQLite reports a missing table.
        ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown => {
            damaged(path, failure)
        }
        _ => unusable(path, failure),
    }
}

fn damaged(path: &Path, how: impl std::fmt::Display) -> Error {
    let path = path.display();
    Code::Unavailable
        .because(format!("{path} is damaged: {how}"))
        .hint(format!(
            "An operator must stop the daemon, move {path}* away, and restore the file from a \
             backup. Without one, the daemon starts anew and has forgotten all that was in it."
        ))
}

fn unusable(path: &Path, why: impl std::fmt::Display) -> Error {
    Code::Unavailable
        .because(format!("{} cannot be used: {why}", path.display()))
        .hint("An operator must check the state folder and the space on its disk.")
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    const FIRST: &str = "CREATE TABLE t (a); INSERT INTO t VALUES (7);";
    const PAGE: usize = 4096;

    fn place() -> (TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.sqlite");
        (folder, path)
    }

    fn sum(state: &State) -> i64 {
        let sum = state.read(|db| db.query_one("SELECT sum(a) FROM t", [], |row| row.get(0)));
        sum.unwrap()
    }

    fn add_one(state: &State) {
        let added = state.write(|db| db.execute("INSERT INTO t VALUES (1)", []));
        assert_eq!(added, Ok(1));
    }

    /// The bytes of a database, damaged in several ways.
    fn damaged_files() -> Vec<Vec<u8>> {
        let (_folder, path) = place();
        let long_value = "CREATE TABLE u (b); INSERT INTO u VALUES (randomblob(20000));";
        State::open(&path, &[&format!("{FIRST} {long_value}")]).unwrap();
        let whole = fs::read(path).unwrap();
        let lengths = [0, 1, 100, PAGE, whole.len() - PAGE, whole.len() - 1];
        let truncated = lengths.map(|length| whole[..length].to_vec());
        let zeroed = [0..100, PAGE..2 * PAGE, 0..whole.len()].map(|range| {
            let mut bytes = whole.clone();
            bytes[range].fill(0);
            bytes
        });
        truncated.into_iter().chain(zeroed).collect()
    }

    /// What a killed daemon with a write-ahead log leaves: all the data is in the log.
    fn leave_with_log(path: &Path) {
        let (_folder, running) = place();
        let db = Connection::open(&running).unwrap();
        let script = format!("PRAGMA journal_mode = WAL; {FIRST} PRAGMA user_version = 1;");
        db.execute_batch(&script).unwrap();
        for suffix in ["", "-wal", "-shm"] {
            fs::copy(beside(&running, suffix), beside(path, suffix)).unwrap();
        }
    }

    fn assert_refused(path: &Path) {
        let refusal = State::open(path, &[FIRST]).err().unwrap();
        assert!(refusal.message.contains("state.sqlite is damaged"));
        assert!(refusal.hint.unwrap().contains("backup"));
    }

    #[test]
    fn an_old_format_is_migrated_and_a_newer_one_refused() {
        let (_folder, path) = place();
        State::open(&path, &[FIRST]).unwrap();

        let state = State::open(&path, &[FIRST, "UPDATE t SET a = a + 1"]).unwrap();
        assert_eq!(sum(&state), 8);

        let refusal = State::open(&path, &[FIRST]).err().unwrap();
        assert!(refusal.message.contains("version 2, and this Orga knows 1"));
    }

    #[test]
    fn a_migration_that_fails_changes_nothing() {
        let (_folder, path) = place();
        add_one(&State::open(&path, &[FIRST]).unwrap());
        assert!(State::open(&path, &[FIRST, "DELETE FROM t; nonsense"]).is_err());
        assert_eq!(sum(&State::open(&path, &[FIRST]).unwrap()), 8);
    }

    #[test]
    fn the_one_file_of_an_open_database_is_a_whole_backup() {
        let ((_folder, path), (_elsewhere, backup)) = (place(), place());
        let state = State::open(&path, &[FIRST]).unwrap();
        add_one(&state);
        fs::copy(&path, &backup).unwrap();
        add_one(&state);
        drop(state);

        fs::copy(&backup, &path).unwrap();
        assert_eq!(sum(&State::open(&path, &[FIRST]).unwrap()), 8);
    }

    #[test]
    fn a_damaged_file_is_refused_and_left_as_it_is() {
        for bytes in damaged_files() {
            let (_folder, path) = place();
            fs::write(&path, &bytes).unwrap();
            assert_refused(&path);
            assert!(fs::read(&path).unwrap() == bytes);
        }
    }

    #[test]
    fn a_damaged_cache_is_made_anew_and_a_whole_one_kept() {
        for bytes in damaged_files() {
            let (_folder, path) = place();
            fs::write(&path, bytes).unwrap();
            add_one(&State::open_cache(&path, &[FIRST]).unwrap());
            assert_eq!(sum(&State::open_cache(&path, &[FIRST]).unwrap()), 8);
        }
    }

    #[test]
    fn a_first_start_that_ends_halfway_leaves_nothing_that_looks_damaged() {
        let (_folder, path) = place();
        assert!(State::open(&path, &[FIRST, "nonsense"]).is_err());
        assert!(!path.exists());
        fs::write(beside(&path, ".new"), "half a page").unwrap();
        assert_eq!(sum(&State::open(&path, &[FIRST]).unwrap()), 7);
    }

    #[test]
    fn a_write_ahead_log_is_moved_into_the_file() {
        let (_folder, path) = place();
        leave_with_log(&path);
        assert_eq!(sum(&State::open(&path, &[FIRST]).unwrap()), 7);
        assert!(!beside(&path, "-wal").exists());
        assert_eq!(sum(&State::open(&path, &[FIRST]).unwrap()), 7);
    }

    #[test]
    fn a_file_without_its_log_and_a_log_without_its_file_are_refused() {
        for lost in ["", "-wal"] {
            let (_folder, path) = place();
            leave_with_log(&path);
            fs::remove_file(beside(&path, lost)).unwrap();
            assert_refused(&path);
        }
    }
}
