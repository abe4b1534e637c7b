//! What the journals of undoable changes have in common: ids, whose change it is, how far it got,
//! the 30 days, and pages of `changes`.
//!
//! Each daemon keeps a `journal.sqlite` of its own, and defines its tables. This crate relies on
//! one of them, `changes`, with the columns `number`, `id`, `time`, `caller`, `account`, `undoes`
//! and `progress`. It never knows what a change did.

mod page;
mod progress;

use jiff::SignedDuration;
use orga_api::value::{AccountName, invalid};
use orga_api::{Code, Error, Result};
use orga_daemon::{Call, PrincipalId, Setup, State};
use rusqlite::{OptionalExtension, params};

pub use page::{Listing, Page};
pub use progress::{Progress, set_outcome, set_progress};

/// How long a write that got no answer may still arrive, from the network or a busy server.
pub const MAX_WRITE_DELAY: SignedDuration = SignedDuration::from_mins(15);

const LIFETIME_SECONDS: i64 = 30 * 24 * 3600;

/// Opens the daemon's journal.
pub fn open(setup: &Setup, migrations: &[&str]) -> Result<State> {
    setup.state("journal.sqlite", migrations)
}

/// An id for a change. It is random, so no two journals have the same.
pub fn new_id() -> String {
    format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().0)
}

/// The Unix time of the oldest change that can still be undone.
pub fn oldest(call: &Call) -> i64 {
    call.now.timestamp().as_second() - LIFETIME_SECONDS
}

/// Deletes the changes that are older.
pub fn forget_old(journal: &State, call: &Call) -> Result<()> {
    let forget = "DELETE FROM changes WHERE time < ?";
    (journal.write(|db| db.execute(forget, [oldest(call)]))).map(drop)
}

/// The number of a change that the caller may undo: their own, or for an owner any. On any other,
/// `if_not_own` decides.
pub fn undoable(
    journal: &State,
    call: &Call,
    id: &str,
    account: Option<&AccountName>,
    if_not_own: impl FnOnce() -> Result<()>,
) -> Result<i64> {
    let query = "SELECT number, caller, account FROM changes WHERE id = ? AND time >= ?";
    let found: Option<(i64, i64, String)> = journal.read(|db| {
        db.query_one(query, params![id, oldest(call)], |row| row.try_into())
            .optional()
    })?;
    let (number, caller, made_in) = found.ok_or_else(no_such_change)?;
    call.touch(&id);
    if PrincipalId(caller) != call.principal_id() && !call.permit.is_owner {
        if_not_own()?;
    }
    if account.is_some_and(|account| **account != made_in) {
        return Err(invalid("this change was made in another account"));
    }
    Ok(number)
}

/// The answer for an id that the journal does not have.
pub fn no_such_change() -> Error {
    Code::NotFound
        .because("there is no such change in the last 30 days")
        .hint("Give the `change` that the write answered with.")
}

/// The answer for another caller's change.
pub fn not_own() -> Error {
    Code::Denied
        .because("someone else made this change")
        .hint("Ask the owner to undo it.")
}
