//! The copy of one calendar on the disk, which spares the daemon a new first reading after a
//! restart. The server has all of it too, so a failure here costs only time.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use orga_api::Result;
use orga_api::value::hex;
use orga_caldav::{Cached, Etag, ItemName, Update};
use orga_daemon::{Setup, State};
use rusqlite::{Row, Transaction, params};
use sha2::{Digest, Sha256};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::entry::{Entries, Entry, parse};

const PREFIX: &str = "copy-";
const UPDATES_PER_COMMIT: usize = 2000;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE items (
        name TEXT PRIMARY KEY,
        checksum BLOB NOT NULL,
        etag TEXT NOT NULL,
        text TEXT NOT NULL
    );
    -- One row. While the server gives `token`, the calendar is exactly these `items` rows.
    CREATE TABLE reading (is_unfinished INTEGER NOT NULL, token TEXT, items INTEGER);
    INSERT INTO reading VALUES (FALSE, NULL, NULL);
"];

/// A calendar's database. Once that has failed it is deleted, and the store does nothing.
#[derive(Clone)]
pub(crate) struct Store {
    path: PathBuf,
    state: Arc<Mutex<Option<State>>>,
}

impl Store {
    /// The file is named after `identity`, so no other server, login or calendar gets its items.
    pub(crate) fn open(setup: &Setup, identity: &[&str]) -> Result<Self> {
        let file = format!("{PREFIX}{}.sqlite", hex(&digest(identity)[..16]));
        let path = setup.state_path(&file)?;
        let state = (setup.cache(&file, MIGRATIONS))
            .inspect_err(|error| tracing::warn!(%error, "a calendar is kept in memory only"));
        let state = Arc::new(Mutex::new(state.ok()));
        Ok(Self { path, state })
    }

    /// Deletes the copies of all other calendars.
    pub(crate) fn keep_only(setup: &Setup, kept: &[Self]) -> Result<()> {
        let kept: HashSet<&str> = kept.iter().map(|store| stem(&store.path)).collect();
        remove_copies(&setup.state_path(PREFIX)?, |name| !kept.contains(name));
        Ok(())
    }

    /// Whether the daemon ended in the middle of a reading.
    pub(crate) async fn is_unfinished(&self) -> bool {
        let query = "SELECT is_unfinished FROM reading";
        let found = self.run(move |db| db.query_one(query, [], |row| row.get(0)));
        found.await.unwrap_or(false)
    }

    /// The items that are intact, and if those are all, the token that vouches for them.
    pub(crate) async fn load(&self) -> (Entries, Option<String>) {
        let loaded = self.run(|db| {
            let mut query = db.prepare("SELECT name, etag, text, checksum FROM items")?;
            let rows = query.query_map([], entry)?.filter_map(Result::transpose);
            let entries = rows.collect::<rusqlite::Result<Entries>>()?;
            let query = "SELECT iif(items = ?, token, NULL) FROM reading";
            let token = db.query_one(query, [entries.len() as i64], |row| row.get(0))?;
            Ok((entries, token))
        });
        loaded.await.unwrap_or_default()
    }

    /// Stores each update soon after it comes, until there are no more.
    pub(crate) async fn save(&self, mut updates: UnboundedReceiver<Update>) {
        let mut batch = Vec::new();
        while updates.recv_many(&mut batch, UPDATES_PER_COMMIT).await > 0 {
            let batch = std::mem::take(&mut batch);
            // A list that finds nothing to do is not worth a commit.
            if let [Update::Listed { missing: 0, .. }] = batch[..] {
                continue;
            }
            self.run(move |db| {
                db.execute("UPDATE reading SET is_unfinished = TRUE, token = NULL", [])?;
                batch.iter().try_for_each(|update| apply(db, update))
            })
            .await;
        }
    }

    /// Ends a reading that left so many items.
    pub(crate) async fn finish(&self, token: Option<&str>, items: usize) {
        let token = token.map(str::to_owned);
        let update = "UPDATE reading SET is_unfinished = FALSE, token = ?, items = ?";
        (self.run(move |db| db.execute(update, params![token, items as i64]))).await;
    }

    /// Runs one transaction on another thread.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> rusqlite::Result<T> + Send + 'static,
    ) -> Option<T> {
        let store = self.clone();
        let transaction = tokio::task::spawn_blocking(move || {
            let mut state = store.state.lock().ok()?;
            let outcome = state.as_ref()?.write(work);
            if let Err(error) = &outcome {
                tracing::warn!(%error, "a calendar is kept in memory only");
                *state = None;
                remove_copies(&store.path, |name| name == stem(&store.path));
            }
            outcome.ok()
        });
        transaction.await.ok()?
    }
}

fn apply(db: &Transaction<'_>, update: &Update) -> rusqlite::Result<()> {
    match update {
        Update::Listed { .. } => {}
        Update::Fetched(name, etag, text) => {
            let (name, etag) = (name.as_str(), etag.as_ref().map_or("", Etag::as_str));
            let values = params![name, digest(&[name, etag, text]), etag, text];
            db.execute("REPLACE INTO items VALUES (?, ?, ?, ?)", values)?;
        }
        Update::Removed(name) => {
            db.execute("DELETE FROM items WHERE name = ?", [name.as_str()])?;
        }
    }
    Ok(())
}

/// `None` for a damaged row. SQLite itself does not notice a wrong byte within a value.
fn entry(row: &Row<'_>) -> rusqlite::Result<Option<(ItemName, Arc<Entry>)>> {
    let (name, etag, text, checksum): (String, String, String, [u8; 32]) = row.try_into()?;
    let is_intact = digest(&[&name, &etag, &text]) == checksum;
    let name = ItemName::from_escaped(&name).filter(|_| is_intact);
    Ok(name.map(|name| {
        let (etag, size, item) = (Etag::new(&etag), text.len(), parse(Some(text)));
        (name, Arc::new(Cached { etag, size, item }))
    }))
}

fn digest(texts: &[&str]) -> [u8; 32] {
    let mut hash = Sha256::new();
    for text in texts {
        hash.update((text.len() as u64).to_be_bytes());
        hash.update(text);
    }
    hash.finalize().into()
}

/// The part of its name that a database shares with its journal.
fn stem(path: &Path) -> &str {
    let stem = path.file_prefix().and_then(|stem| stem.to_str());
    stem.unwrap_or_default()
}

/// Deletes each file of the unwanted copies, in the folder that `sibling` is in.
fn remove_copies(sibling: &Path, is_unwanted: impl Fn(&str) -> bool) {
    let remove = || {
        for file in fs::read_dir(sibling.with_file_name("."))? {
            let path = file?.path();
            if stem(&path).starts_with(PREFIX) && is_unwanted(stem(&path)) {
                fs::remove_file(path)?;
            }
        }
        std::io::Result::Ok(())
    };
    if let Err(error) = remove() {
        tracing::warn!(%error, "the copy of a calendar cannot be deleted");
    }
}
