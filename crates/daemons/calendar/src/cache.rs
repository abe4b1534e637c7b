//! The cache of one calendar. Each request validates it against the server, which is one small
//! round trip while nothing has changed.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use orga_api::{Code, Result};
use orga_caldav::{Collection, Update};
use tokio::sync::{Mutex, Notify, mpsc};
use tokio::time::{Instant, timeout};

use crate::entry::{Entries, parse};
use crate::store::Store;
use crate::version::Version;

const LONGEST_SILENCE: Duration = Duration::from_secs(30 * 60);
/// A file that is restored on the server with its old date need not move the calendar's, so a date
/// vouches only this long after the ETags were compared.
const DATE_LIFETIME: Duration = Duration::from_secs(10 * 60);

pub(crate) struct CalendarCache {
    pub(crate) store: Store,
    collection: Collection,
    request_timeout: Duration,
    /// Whoever holds this checks or refreshes, and the others wait for the result.
    state: Arc<Mutex<State>>,
    progress: Rc<Cell<Option<Progress>>>,
}

#[derive(Default)]
struct State {
    entries: Arc<Entries>,
    /// Whether the copy on the disk has been read.
    is_loaded: bool,
    /// While the server still gives this version, the entries are current.
    version: Option<Version>,
    /// The entries have every change that was made before this.
    current_at: Option<Instant>,
    refreshed_at: Option<Instant>,
    last_refresh_took: Duration,
}

/// How far a refresh has come.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    done: usize,
    /// Unknown until the server has listed the items.
    total: Option<usize>,
}

impl CalendarCache {
    pub(crate) fn new(collection: Collection, store: Store, request_timeout: Duration) -> Self {
        Self {
            store,
            collection,
            request_timeout,
            state: Arc::default(),
            progress: Rc::default(),
        }
    }

    /// `None` unless a refresh is under way.
    pub(crate) fn progress(&self) -> Option<Progress> {
        self.progress.get()
    }

    /// Goes on with a reading that the daemon's end cut short.
    pub(crate) async fn resume(&self) {
        let is_untouched = self.state.try_lock().is_ok_and(|state| !state.is_loaded);
        if is_untouched
            && self.store.is_unfinished().await
            && let Err(error) = self.since(Instant::now()).await
        {
            tracing::warn!(%error, "the reading of a calendar cannot be resumed");
        }
    }

    /// The items, with every change that was made before `asked`.
    pub(crate) async fn since(&self, asked: Instant) -> Result<Arc<Entries>> {
        let mut state = self.state.clone().lock_owned().await;
        if state.current_at.is_some_and(|current| current > asked) {
            return Ok(state.entries.clone());
        }
        let began = Instant::now();
        let version = Version::of(&self.collection, state.version.as_ref()).await?;
        if state.is_at(version.as_ref(), began) {
            state.current_at = Some(began);
            return Ok(state.entries.clone());
        }

        let refresh = Refresh {
            collection: self.collection.clone(),
            store: self.store.clone(),
            progress: self.progress.clone(),
            // It grows with what the server needs, so that a dead connection is soon given up.
            patience: (self.request_timeout.max(state.last_refresh_took) * 4).min(LONGEST_SILENCE),
        };
        // A refresh outlives its request, so that a large calendar is read in the end.
        let task = tokio::task::spawn_local(async move {
            refresh.progress.set(Some(Progress::default()));
            let outcome = refresh.run(&mut state, version, began).await;
            refresh.progress.set(None);
            state.last_refresh_took = began.elapsed();
            outcome?;
            state.current_at = Some(began);
            Ok(state.entries.clone())
        });
        (task.await).map_err(|_| Code::Internal.because("the daemon ran into a bug"))?
    }
}

impl State {
    /// Whether the entries are what a server has that gives this version now.
    fn is_at(&self, version: Option<&Version>, now: Instant) -> bool {
        let vouches = match version {
            None => false,
            Some(Version::Token(_)) => true,
            Some(Version::Modified(_)) => {
                (self.refreshed_at).is_some_and(|then| now < then + DATE_LIFETIME)
            }
        };
        vouches && version == self.version.as_ref()
    }
}

/// The work of bringing the cache up to date, in memory and on the disk.
struct Refresh {
    collection: Collection,
    store: Store,
    progress: Rc<Cell<Option<Progress>>>,
    /// How long it may go without progress.
    patience: Duration,
}

impl Refresh {
    /// The server gave `version` after `began`.
    async fn run(&self, state: &mut State, version: Option<Version>, began: Instant) -> Result<()> {
        if !state.is_loaded {
            let (entries, token) = self.store.load().await;
            (state.entries, state.version) = (Arc::new(entries), token.map(Version::Token));
            state.is_loaded = true;
            if state.is_at(version.as_ref(), began) {
                return Ok(());
            }
        }
        state.version = None;
        let (sender, receiver) = mpsc::unbounded_channel();
        let fetch = self.fetch(Arc::make_mut(&mut state.entries), sender);
        let (outcome, ()) = tokio::join!(fetch, self.store.save(receiver));
        let is_complete = outcome?;
        state.version = version.filter(|_| is_complete);
        state.refreshed_at = Some(began);
        let token = state.version.as_ref().and_then(Version::token);
        self.store.finish(token, state.entries.len()).await;
        Ok(())
    }

    /// Says whether the server sent every item that it listed.
    async fn fetch(
        &self,
        entries: &mut Entries,
        updates: mpsc::UnboundedSender<Update>,
    ) -> Result<bool> {
        let progressed = Notify::new();
        let observe = |update: Update| {
            (self.progress).update(|progress| progress.map(|so_far| so_far.after(&update)));
            progressed.notify_one();
            // The receiver lives as long as there is a sender.
            let _ = updates.send(update);
        };
        let silence =
            async { while timeout(self.patience, progressed.notified()).await.is_ok() {} };
        tokio::select! {
            outcome = self.collection.refresh(entries, parse, observe) => outcome,
            () = silence => Err(Code::Unavailable.because("the calendar server fell silent")),
        }
    }
}

impl Progress {
    fn after(self, update: &Update) -> Self {
        match *update {
            Update::Listed { total, missing } => Self {
                done: total - missing,
                total: Some(total),
            },
            Update::Fetched(..) => Self {
                done: self.done + 1,
                ..self
            },
            Update::Removed(_) => self,
        }
    }
}

impl std::fmt::Display for Progress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.total {
            Some(total) => write!(formatter, "{} of {total} items so far", self.done),
            None => write!(formatter, "{} items so far", self.done),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    #[test]
    fn a_date_vouches_for_a_while_and_a_token_for_good() {
        let date = || Version::Modified(Timestamp::UNIX_EPOCH);
        let token = || Version::Token("12".to_owned());
        let (then, minute) = (Instant::now(), Duration::from_secs(60));
        let vouches = |stored, given, minutes: u32| {
            let state = State {
                version: Some(stored),
                refreshed_at: Some(then),
                ..State::default()
            };
            state.is_at(Some(&given), then + minute * minutes)
        };

        assert!(vouches(date(), date(), 9) && !vouches(date(), date(), 10));
        assert!(vouches(token(), token(), 1000) && !vouches(date(), token(), 0));
    }
}
