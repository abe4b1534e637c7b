//! `--key`: what makes a create safe to repeat.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use orga_api::value::{AccountName, Key};
use orga_api::{Code, Result};
use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{Call, PrincipalId, Setup, State};

const LIFETIME_SECONDS: i64 = 30 * 24 * 3600;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE keys (
        caller INTEGER NOT NULL,
        account TEXT NOT NULL,
        key TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        record TEXT NOT NULL,
        done INTEGER NOT NULL DEFAULT 0,
        created INTEGER NOT NULL,
        PRIMARY KEY (caller, account, key)
    ) WITHOUT ROWID;
    CREATE INDEX keys_by_age ON keys (created);
"];

/// The keys that callers have used in the last 30 days.
///
/// Creates with the same key must take turns, so that a [`Claim::Unfinished`] is never one that is
/// under way. [`Keys::lock`] is one way to see to that.
pub struct Keys {
    state: State,
    locks: RefCell<HashMap<(PrincipalId, Key), Lock>>,
}

/// It lives as long as some request holds it or waits for it.
type Lock = Weak<Mutex<()>>;

/// What is known of a key. `R` is the daemon's own record of the create, and is a stored format.
#[derive(Debug, PartialEq, Eq)]
pub enum Claim<R> {
    /// It is new, and is now stored with the record that was offered.
    New(R),
    /// An earlier call began this create, and may or may not have reached the server.
    Unfinished(R),
    /// An earlier call made it. It is not made again, even if it is gone by now.
    Done(R),
}

impl Keys {
    /// Opens `keys.sqlite` in the state folder.
    pub fn open(setup: &Setup) -> Result<Self> {
        Ok(Self {
            state: setup.state("keys.sqlite", MIGRATIONS)?,
            locks: RefCell::default(),
        })
    }

    /// Waits until no other request of this caller has the key.
    pub async fn lock(&self, call: &Call, key: &Key) -> OwnedMutexGuard<()> {
        let lock = {
            let mut locks = self.locks.borrow_mut();
            locks.retain(|_, lock| lock.strong_count() > 0);
            let known = locks.entry((call.principal_id(), key.clone())).or_default();
            let lock = known.upgrade().unwrap_or_default();
            *known = Arc::downgrade(&lock);
            lock
        };
        lock.lock_owned().await
    }

    /// The record that an earlier call left with a key, and whether its create is known to be done.
    /// `fingerprint` stands for the arguments: a key that comes back with another is a `conflict`.
    pub fn find<R: DeserializeOwned>(
        &self,
        call: &Call,
        account: &AccountName,
        key: &Key,
        fingerprint: &str,
    ) -> Result<Option<(R, bool)>> {
        let oldest = call.now.timestamp().as_second() - LIFETIME_SECONDS;
        let earlier: Option<(String, String, bool)> = self.state.read(|db| {
            db.query_one(
                "SELECT fingerprint, record, done FROM keys
                 WHERE caller = ? AND account = ? AND key = ? AND created >= ?",
                params![call.principal_id().0, &**account, &**key, oldest],
                |row| row.try_into(),
            )
            .optional()
        })?;
        let Some((earlier_fingerprint, record, is_done)) = earlier else {
            return Ok(None);
        };
        if earlier_fingerprint != fingerprint {
            return Err(Code::Conflict
                .because("this key was already used with other arguments")
                .hint("Use a new key for something new."));
        }
        Ok(Some((from_json(&record)?, is_done)))
    }

    /// [Finds](Self::find) a key, or else stores it durably with `fresh`.
    pub fn claim<R: Serialize + DeserializeOwned>(
        &self,
        call: &Call,
        account: &AccountName,
        key: &Key,
        fingerprint: &str,
        fresh: R,
    ) -> Result<Claim<R>> {
        match self.find(call, account, key, fingerprint)? {
            Some((record, true)) => return Ok(Claim::Done(record)),
            Some((record, false)) => return Ok(Claim::Unfinished(record)),
            None => {}
        }
        let (caller, now) = (call.principal_id().0, call.now.timestamp().as_second());
        let record = to_json(&fresh)?;
        self.state.write(|db| {
            db.execute(
                "DELETE FROM keys WHERE created < ?",
                [now - LIFETIME_SECONDS],
            )?;
            db.execute(
                "INSERT INTO keys VALUES (?, ?, ?, ?, ?, 0, ?)",
                params![caller, &**account, &**key, fingerprint, record, now],
            )
        })?;
        Ok(Claim::New(fresh))
    }

    /// Notes that the create happened. If even that cannot be stored, the key stays unfinished,
    /// which is safe, and the caller still hears the truth about the create.
    pub fn finish(&self, call: &Call, account: &AccountName, key: &Key, record: &impl Serialize) {
        let outcome = to_json(record).and_then(|record| {
            self.state.write(|db| {
                db.execute(
                    "UPDATE keys SET done = 1, record = ?
                     WHERE caller = ? AND account = ? AND key = ?",
                    params![record, call.principal_id().0, &**account, &**key],
                )
            })
        });
        if let Err(error) = outcome {
            tracing::warn!(%error, "a key could not be marked as done");
        }
    }

    /// Frees a new key whose create is known not to have happened.
    pub fn forget(&self, call: &Call, account: &AccountName, key: &Key) {
        let outcome = self.state.write(|db| {
            db.execute(
                "DELETE FROM keys WHERE caller = ? AND account = ? AND key = ?",
                params![call.principal_id().0, &**account, &**key],
            )
        });
        if let Err(error) = outcome {
            tracing::warn!(%error, "a key could not be freed");
        }
    }
}

fn to_json(record: &impl Serialize) -> Result<String> {
    serde_json::to_string(record).map_err(|_| Code::Internal.because("a key's record is not JSON"))
}

fn from_json<R: DeserializeOwned>(record: &str) -> Result<R> {
    serde_json::from_str(record)
        .map_err(|_| Code::Internal.because("the record of this key cannot be read"))
}
