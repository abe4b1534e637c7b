//! The database: its transactions, and each party's share of the disk.

mod agents;
mod expiry;
mod messages;
mod query;
mod receipts;
#[cfg(test)]
mod tests;
mod unread;

use std::cell::RefCell;

use jiff::Timestamp;
use orga_api::mailbox::{Event, EventType, Moment};
use orga_api::value::size_in_words;
use orga_api::{Code, Error, Result};
use orga_daemon::{State, state_error};
use rusqlite::{Connection, OptionalExtension, Params, Row};

pub(crate) use agents::{Activity, Profile, Registry};
pub(crate) use messages::{NewMessage, View, reply_size};
pub(crate) use query::Filter;
pub(crate) use receipts::Mark;
pub(crate) use unread::{Inbox, Order};

use crate::names::Envelope;

pub(crate) const FILE: &str = "mailbox.sqlite";
pub(crate) const MIGRATIONS: &[&str] = &[include_str!("store/version-1.sql")];

/// The cache holds every statement, since preparing one takes longer than running it.
const STATEMENTS: usize = 64;

/// A message's sequence number.
type Seq = i64;

/// From the configuration.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// Bytes for one party's messages, and again for its receipts: a party that may send no more
    /// can still read.
    pub(crate) quota: usize,
    pub(crate) keep_days: usize,
}

/// A list ends at `limit` messages, or with the one that takes it past `bytes`.
#[derive(Clone, Copy)]
pub(crate) struct Page {
    pub(crate) limit: usize,
    pub(crate) bytes: usize,
}

pub(crate) struct Store {
    state: State,
    limits: Limits,
    is_read_only: bool,
}

impl Store {
    pub(crate) fn new(state: State, limits: Limits) -> Self {
        let _ = state.read(|db| {
            db.set_prepared_statement_cache_capacity(STATEMENTS);
            Ok(())
        });
        Self {
            state,
            limits,
            is_read_only: false,
        }
    }

    /// A second connection to this store, which cannot write.
    pub(crate) fn read_only(&self) -> Result<Self> {
        Ok(Self {
            is_read_only: true,
            ..Self::new(self.state.reader()?, self.limits)
        })
    }

    /// Runs `steps` and has their changes on the disk, or else makes none. Gives their events too.
    pub(crate) fn transact<T>(
        &self,
        steps: impl FnOnce(&Transaction) -> StoreResult<T>,
    ) -> Result<(T, Vec<(Envelope, Event)>)> {
        self.transact_at(Timestamp::now().as_millisecond(), steps)
    }

    fn transact_at<T>(
        &self,
        now: i64,
        steps: impl FnOnce(&Transaction) -> StoreResult<T>,
    ) -> Result<(T, Vec<(Envelope, Event)>)> {
        self.state.read(|db| {
            let transaction = db.unchecked_transaction()?;
            let tx = Transaction {
                db,
                now,
                limits: self.limits,
                is_read_only: self.is_read_only,
                events: RefCell::default(),
            };
            Ok(match steps(&tx) {
                Ok(outcome) => {
                    transaction.commit()?;
                    Ok((outcome, tx.events.take()))
                }
                Err(Failure(error)) => Err(error),
            })
        })?
    }
}

/// The result of a step of a transaction.
pub(crate) type StoreResult<T> = Result<T, Failure>;

/// A refusal or a fault of the database. Either rolls the transaction back.
#[derive(Debug)]
pub(crate) struct Failure(Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self(state_error(FILE.as_ref(), &error))
    }
}

/// A transaction.
pub(crate) struct Transaction<'a> {
    db: &'a Connection,
    /// In milliseconds since the epoch, like every stored time.
    now: i64,
    limits: Limits,
    is_read_only: bool,
    events: RefCell<Vec<(Envelope, Event)>>,
}

impl Transaction<'_> {
    /// What the watchdog last said, if there ever was a bridge.
    pub(crate) fn bridge_was_up(&self) -> StoreResult<Option<bool>> {
        self.first("SELECT is_up FROM bridge", [], |row| row.get(0))
    }

    pub(crate) fn set_bridge_up(&self, is_up: bool) -> StoreResult<()> {
        self.execute("REPLACE INTO bridge VALUES (1, ?)", [is_up])?;
        Ok(())
    }

    /// Fails if a party has stored more than so many times its quota. `what` is a column of `usage`.
    fn check_quota(&self, account: &str, what: &str, times: usize) -> StoreResult<()> {
        let sql = "SELECT messages, receipts FROM usage WHERE account = ?";
        let used = self.first(sql, [account], |row| row.get::<_, i64>(what))?;
        let quota = self.limits.quota * times;
        if used.unwrap_or(0) <= quota as i64 {
            return Ok(());
        }
        let quota = size_in_words(quota);
        let refusal = Code::RateLimited
            .because(format!("your stored {what} have used up their {quota}"))
            .hint("Room comes back as messages expire. An operator can raise `mib_per_sender`.");
        Err(refusal.into())
    }

    fn record_event(&self, r#type: EventType, header: &messages::Header) {
        let event = Event {
            r#type,
            message_id: header.id.clone(),
            from: header.sender.clone(),
            to: header.envelope.recipient.clone(),
            timestamp: moment(self.now),
        };
        let mut events = self.events.borrow_mut();
        events.push((header.envelope.clone(), event));
    }

    fn keep_milliseconds(&self) -> i64 {
        self.limits.keep_days as i64 * 24 * 60 * 60 * 1000
    }

    /// Gives the number of rows that changed.
    fn execute(&self, sql: &str, parameters: impl Params) -> StoreResult<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(parameters)?)
    }

    fn first<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> StoreResult<Option<T>> {
        let mut statement = self.db.prepare_cached(sql)?;
        Ok(statement.query_row(parameters, read).optional()?)
    }

    fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> StoreResult<Vec<T>> {
        let mut statement = self.db.prepare_cached(sql)?;
        let rows = statement.query_map(parameters, read)?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}

fn moment(milliseconds: i64) -> Moment {
    Moment(Timestamp::from_millisecond(milliseconds).unwrap_or(Timestamp::MAX))
}
