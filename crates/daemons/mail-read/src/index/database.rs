//! The index's file. Long work on it is done off the main thread, and it is thrown away at any sign of damage.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, PoisonError};
use std::{fs, io};

use orga_daemon::Call;
use rusqlite::Connection;

use super::folders::{self, FolderRow};

const VERSION: u32 = 1;
const SCHEMA: &str = include_str!("version-1.sql");

/// With a write-ahead log a commit needs no fsync, and a crash loses only the latest ones.
const SETTINGS: &str = "
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 16777216;
    PRAGMA synchronous = NORMAL;
    PRAGMA cache_size = -8192;
    PRAGMA wal_autocheckpoint = 4000;
    PRAGMA temp_store = MEMORY;
    PRAGMA secure_delete = ON;
    PRAGMA foreign_keys = ON;
";

/// One life of the file. Ids mean nothing in the next.
#[derive(Clone)]
pub(crate) struct Database(Arc<Shared>);

struct Shared {
    path: PathBuf,
    rules: [u8; 32],
    connection: Arc<tokio::sync::Mutex<Option<Connection>>>,
    /// The table of that name, so that the main thread need not wait for it.
    folders: std::sync::Mutex<Arc<HashMap<String, FolderRow>>>,
    is_open: AtomicBool,
    is_discarded: AtomicBool,
    has_folder_list: AtomicBool,
}

impl Database {
    pub(super) fn new(path: &Path, rules: [u8; 32]) -> Self {
        Self(Arc::new(Shared {
            path: path.to_owned(),
            rules,
            connection: Arc::default(),
            folders: Default::default(),
            is_open: false.into(),
            is_discarded: false.into(),
            has_folder_list: false.into(),
        }))
    }

    /// Runs work as one transaction, and first opens the file if need be. `None` if that fails.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        call: &Call,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Option<T> {
        let in_transaction = move |db: &Connection| {
            let transaction = db.unchecked_transaction()?;
            let outcome = work(db)?;
            transaction.commit().map(|()| outcome)
        };
        self.with_connection(call, in_transaction).await
    }

    /// Runs a query for a few rows, which takes less than handing it to another thread. `None` if
    /// it fails, or the file is not open.
    pub(crate) async fn look_up<T>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Option<T> {
        if !self.is_open() {
            return None;
        }
        let mut connection = self.0.connection.lock().await;
        let outcome = query(connection.as_ref()?);
        outcome
            .map_err(|error| self.0.fail(&mut connection, &error))
            .ok()
    }

    /// Moves the write-ahead log into the file, and with it what was overwritten there.
    pub(crate) async fn checkpoint(&self, call: &Call) {
        let checkpoint = |db: &Connection| db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        self.with_connection(call, checkpoint).await;
    }

    async fn with_connection<T: Send + 'static>(
        &self,
        call: &Call,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Option<T> {
        let mut connection = self.0.connection.clone().lock_owned().await;
        if self.is_discarded() {
            return None;
        }
        let shared = self.0.clone();
        let outcome = call.compute(move || {
            let outcome = shared.run(&mut connection, work);
            outcome.map_err(|error| shared.fail(&mut connection, &error))
        });
        outcome.await.ok()?.ok()
    }

    /// By name. There are none until the file is open.
    pub(crate) fn folders(&self) -> Arc<HashMap<String, FolderRow>> {
        (self
            .0
            .folders
            .lock()
            .unwrap_or_else(PoisonError::into_inner))
        .clone()
    }

    /// To be called once its folders were compared with the server's list.
    pub(crate) fn note_folder_list(&self) {
        self.0.has_folder_list.store(true, Relaxed);
    }

    /// Whether it knows the UIDs of every folder that the server last listed.
    pub(crate) fn has_all_folders(&self) -> bool {
        let is_done = |folder: &FolderRow| folder.is_listed() || folder.is_refused;
        self.0.has_folder_list.load(Relaxed) && self.folders().values().all(is_done)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.0.is_open.load(Relaxed)
    }

    pub(crate) fn is_discarded(&self) -> bool {
        self.0.is_discarded.load(Relaxed)
    }
}

impl PartialEq for Database {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Shared {
    fn run<T>(
        &self,
        connection: &mut Option<Connection>,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let db = match connection {
            Some(db) => db,
            None => connection.insert(self.open()?),
        };
        let changes = db.total_changes();
        let outcome = work(db)?;
        if db.total_changes() != changes {
            self.load_folders(db)?;
        }
        Ok(outcome)
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let db = match self.open_existing() {
            Ok(Some(db)) => db,
            outcome => {
                drop(outcome);
                self.remove();
                self.create()?
            }
        };
        self.load_folders(&db)?;
        self.is_open.store(true, Relaxed);
        Ok(db)
    }

    /// `None` if it is new, of another format or other rules, or fails SQLite's integrity check.
    fn open_existing(&self) -> rusqlite::Result<Option<Connection>> {
        let db = self.connect()?;
        let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let check = || {
            db.query_one("PRAGMA integrity_check(1)", [], |row| {
                row.get::<_, String>(0)
            })
        };
        let rules = || {
            db.query_one("SELECT hash FROM rules", [], |row| {
                row.get::<_, [u8; 32]>(0)
            })
        };
        let is_good = version == VERSION && rules()? == self.rules && check()? == "ok";
        Ok(is_good.then_some(db))
    }

    fn create(&self) -> rusqlite::Result<Connection> {
        tracing::info!(path = %self.path.display(), "an index is begun");
        let db = self.connect()?;
        let transaction = db.unchecked_transaction()?;
        db.execute_batch(SCHEMA)?;
        db.execute("INSERT INTO rules VALUES (?)", [self.rules])?;
        db.pragma_update(None, "user_version", VERSION)?;
        transaction.commit().map(|()| db)
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        let db = Connection::open(&self.path)?;
        db.set_prepared_statement_cache_capacity(64);
        db.execute_batch(SETTINGS).map(|()| db)
    }

    fn load_folders(&self, db: &Connection) -> rusqlite::Result<()> {
        let folders = Arc::new(folders::all(db)?);
        *self.folders.lock().unwrap_or_else(PoisonError::into_inner) = folders;
        Ok(())
    }

    /// After a failure the file may be damaged, or take the room that acknowledgements need.
    fn fail(&self, connection: &mut Option<Connection>, error: &rusqlite::Error) {
        let code = error.sqlite_error_code();
        tracing::warn!(path = %self.path.display(), ?code, "an index cannot be used");
        let was_open = connection.take().is_some();
        self.remove();
        self.is_discarded.store(was_open, Relaxed);
    }

    fn remove(&self) {
        for extension in ["sqlite-wal", "sqlite"] {
            if let Err(error) = fs::remove_file(self.path.with_extension(extension))
                && error.kind() != io::ErrorKind::NotFound
            {
                tracing::warn!(path = %self.path.display(), %error, "an index cannot be deleted");
            }
        }
    }
}

/// The rows of a query, each as a tuple or whatever else converts from one.
pub(super) fn rows<T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>>(
    db: &Connection,
    query: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<T>> {
    let mut statement = db.prepare_cached(query)?;
    let rows = statement.query_map(parameters, |row| row.try_into())?;
    rows.collect()
}

/// The same for a query of one column.
pub(super) fn column<T: rusqlite::types::FromSql>(
    db: &Connection,
    query: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<T>> {
    let mut statement = db.prepare_cached(query)?;
    let rows = statement.query_map(parameters, |row| row.get(0))?;
    rows.collect()
}

/// Runs a statement that will be run again, and counts the rows that it changed.
pub(super) fn execute(
    db: &Connection,
    statement: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<usize> {
    db.prepare_cached(statement)?.execute(parameters)
}

/// The start of a hash, as a key. A match is then checked in full, or harms only its own sender.
pub(super) fn key(hash: &[u8; 32]) -> i64 {
    i64::from_be_bytes(std::array::from_fn(|at| hash[at]))
}
