//! Fills an account's index in the background, newest first.

use std::time::Duration;

use futures_util::future::try_join;
use orga_api::{Code, Error, Result};
use orga_daemon::{Background, Call, Named};
use tokio::time::{Instant, timeout_at};

use super::batch::Batch;
use super::budget::Budget;
use super::sync::{Scope, Sync};
use crate::account::Account;
use crate::daemon::MailRead;
use crate::index::{Database, Index, entries, messages};

/// All folders are checked this often, so that a caller finds little to wait for.
const POLL: Duration = Duration::from_secs(5 * 60);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// Messages that could not be read are tried again this often.
const RETRY: Duration = Duration::from_secs(60 * 60);
/// Checking a large file, or listing large folders for the first time, can take this long.
const TIME_TO_START: Duration = Duration::from_secs(5 * 60);

struct Filler<'a> {
    daemon: &'a MailRead,
    background: &'a Background<'a>,
    account: &'a Named<Account>,
    index: &'a Index,
    budget: Budget,
}

/// Runs for as long as the daemon does.
pub(crate) async fn fill(daemon: &MailRead, background: &Background<'_>, account: &Named<Account>) {
    let Some(index) = &account.index else { return };
    let filler = Filler {
        daemon,
        background,
        account,
        index,
        budget: Budget::load(&daemon.store, account),
    };
    let (mut pause, mut next_poll, mut next_retry) = (FIRST_PAUSE, Instant::now(), Instant::now());
    loop {
        index.failure.take();
        let outcome = filler.catch_up(is_due(&mut next_poll, POLL), is_due(&mut next_retry, RETRY));
        let until = match outcome.await {
            Ok(()) => {
                pause = FIRST_PAUSE;
                Some(next_poll)
            }
            Err(error) => {
                tracing::debug!(account = %account.name, code = %error.code, "the index is not filled");
                index.failure.replace(Some(error.message));
                next_poll = Instant::now() + pause;
                pause = POLL.min(pause * 2);
                // A wrong password that is sent again and again gets an account locked.
                Some(next_poll).filter(|_| error.code != Code::AuthFailed)
            }
        };
        index.progressed.notify_waiters();
        match until {
            Some(until) => drop(timeout_at(until, index.has_work.notified()).await),
            None => index.has_work.notified().await,
        }
    }
}

/// Whether `next` has come. It is then moved on.
fn is_due(next: &mut Instant, interval: Duration) -> bool {
    let is_due = *next <= Instant::now();
    if is_due {
        *next = Instant::now() + interval;
    }
    is_due
}

impl Filler<'_> {
    async fn catch_up(&self, asks_server: bool, retries: bool) -> Result<()> {
        let database = &self.index.database_to_fill();
        let open = async |call: &Call| {
            call.extend(TIME_TO_START);
            let retry = move |db: &_| {
                if retries {
                    messages::try_again(db)
                } else {
                    Ok(())
                }
            };
            database.run(call, retry).await.ok_or_else(unusable)
        };
        self.background.run(open).await?;
        self.index.progressed.notify_waiters();
        if asks_server || !database.has_all_folders() {
            self.sync(database).await?;
        }
        let sweep = async |call: &Call| {
            database
                .run(call, entries::sweep)
                .await
                .ok_or_else(unusable)
        };
        loop {
            self.background.give_way().await;
            if self.background.run(sweep).await? {
                continue;
            }
            // One waits for the server or the database while the other judges.
            if try_join(self.read_all(database), self.read_all(database)).await? == (false, false) {
                break;
            }
        }
        let checkpoint = async |call: &Call| {
            database.checkpoint(call).await;
            Ok(())
        };
        self.background.run(checkpoint).await
    }

    async fn sync(&self, database: &Database) -> Result<()> {
        let sync = async |call: &Call| {
            if !database.has_all_folders() {
                call.extend(TIME_TO_START);
            }
            let (account, index) = (self.account, self.index);
            Sync::run(call, account, database, Scope::All, false).await?;
            let is_usable = self
                .daemon
                .follow_releases(call, account, index, database)
                .await?;
            is_usable.then_some(()).ok_or_else(unusable)
        };
        self.background.give_way().await;
        self.background.run(sync).await
    }

    /// Reads batches until none is left or the budget is spent, and says whether there was any.
    async fn read_all(&self, database: &Database) -> Result<bool> {
        let mut has_read = false;
        loop {
            self.background.give_way().await;
            let claim = async |call: &Call| self.claim(call, database).await;
            let Some(batch) = self.background.run(claim).await? else {
                return Ok(has_read);
            };
            has_read = true;
            let read = async |call: &Call| {
                let has_room = || {
                    self.budget
                        .has_room(self.account, self.index, call.now.timestamp())
                };
                batch.read(self.daemon, call, has_room).await
            };
            let outcome = self.background.run(read).await;
            self.index.progressed.notify_waiters();
            if let Err(error) = outcome {
                // Only while the server answers otherwise can it be the messages' fault.
                self.sync(database).await?;
                self.background
                    .run(async |call| batch.note_failure(call).await)
                    .await?;
                self.index.progressed.notify_waiters();
                if !matches!(
                    error.code,
                    Code::UpstreamError | Code::NotFound | Code::Internal
                ) {
                    return Err(error);
                }
            }
        }
    }

    async fn claim(&self, call: &Call, database: &Database) -> Result<Option<Batch<'_>>> {
        let (store, now) = (&self.daemon.store, call.now.timestamp());
        let obstacle = self.budget.obstacle(store, self.account, self.index, now)?;
        self.index.obstacle.replace(obstacle);
        if self.index.obstacle.borrow().is_some() {
            return Ok(None);
        }
        Batch::claim_next(call, self.account, self.index, database).await
    }
}

fn unusable() -> Error {
    Code::Unavailable.because("its file cannot be used")
}
