//! The one calendar that a request works on.

use orga_api::calendar::CollectionPath;
use orga_api::{Code, Result};
use orga_caldav::{Collection, Stored};
use orga_daemon::{Call, Named};
use tokio::sync::MutexGuard;

use crate::account::Account;
use crate::journal::Journal;
use crate::step::Step;

/// An allowance for the copies that editing or comparing makes of an item.
const MEMORY_FACTOR: usize = 16;

/// A calendar that the caller may change. Its account is locked for as long as this exists.
pub(crate) struct Calendar<'a> {
    pub(crate) call: &'a Call,
    pub(crate) journal: &'a Journal,
    pub(crate) account: &'a Named<Account>,
    pub(crate) path: CollectionPath,
    pub(crate) collection: Collection,
    pub(crate) _lock: MutexGuard<'a, ()>,
}

impl Calendar<'_> {
    /// Asks the server whether this is a calendar of events. Anywhere else, Radicale would take a
    /// `PUT` as the making of a new collection.
    pub(crate) async fn check_kind(&self) -> Result<()> {
        let description = self.collection.describe().await;
        let description = description.map_err(|error| error.within(&self.path))?;
        if !description.takes_events {
            let cause = format!("{} is a list of tasks or notes, not of events", self.path);
            return Err(Code::Unsupported.because(cause));
        }
        Ok(())
    }

    /// Runs work on items of so many bytes on another thread.
    pub(crate) async fn compute<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        self.call.reserve(MEMORY_FACTOR * bytes).await;
        self.call.compute(work).await
    }

    /// Fetches a step's item, and compares the two on another thread.
    pub(crate) async fn compare<T: Send + 'static>(
        &self,
        step: &Step,
        compare: impl FnOnce(&Step, Option<Stored>) -> T + Send + 'static,
    ) -> Result<T> {
        let current = self.collection.get(&step.name).await?;
        let bytes = current.as_ref().map_or(0, |current| current.bytes.len());
        let step = step.clone();
        (self.compute(bytes.max(step.size()), move || compare(&step, current))).await
    }

    /// Refuses an item that the server might mail someone about.
    pub(crate) async fn check_scheduling(&self, item: &[u8]) -> Result<()> {
        if self.account.allow_scheduling {
            return Ok(());
        }
        let item = item.to_vec();
        if !(self.compute(item.len(), move || orga_ical::may_send_mail(&item))).await? {
            return Ok(());
        }
        Err(Code::Denied
            .because("changing this event could make the calendar server send mail")
            .hint(
                "Events with guests or e-mail alarms are left to the owner, unless \
                 `allow_scheduling` is set.",
            ))
    }
}
