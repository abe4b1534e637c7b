//! The cache of one calendar. Each request validates it against the server, which is one small
//! round trip while nothing has changed.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use orga_api::{Code, Result};
use orga_caldav::Collection;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::entry::{Entries, parse};
use crate::provisional::Provisional;
use crate::version::Version;

const LONGEST_REFRESH: Duration = Duration::from_secs(30 * 60);

/// What one request is answered from.
pub(crate) struct Snapshot {
    pub(crate) entries: Arc<Entries>,
    /// These are only the items that the server's time-range filter found.
    pub(crate) is_provisional: bool,
}

pub(crate) struct CalendarCache {
    collection: Collection,
    request_timeout: Duration,
    /// Whoever holds this checks or refreshes, and the others wait for the result.
    state: Arc<Mutex<State>>,
    provisional: Rc<Provisional>,
}

#[derive(Default)]
struct State {
    entries: Arc<Entries>,
    /// While the server still gives this version, the entries are current.
    version: Option<Version>,
    /// The entries have every change that was made before this.
    current_at: Option<Instant>,
    last_refresh_took: Duration,
}

impl CalendarCache {
    pub(crate) fn new(collection: Collection, request_timeout: Duration) -> Self {
        Self {
            collection,
            request_timeout,
            state: Arc::default(),
            provisional: Rc::default(),
        }
    }

    /// The items, with every change that was made before `asked`. A request that names its window
    /// need not wait for an initial sync that takes many requests.
    pub(crate) async fn since(
        &self,
        asked: Instant,
        window: Option<&Range<Timestamp>>,
    ) -> Result<Snapshot> {
        let (entries, is_provisional) = tokio::select! {
            biased;
            entries = self.synced(asked) => (entries?, false),
            Some(entries) = self.provisional.near(&self.collection, window, asked) => (entries, true),
        };
        if !is_provisional {
            self.provisional.clear();
        }
        Ok(Snapshot {
            entries,
            is_provisional,
        })
    }

    async fn synced(&self, asked: Instant) -> Result<Arc<Entries>> {
        let mut state = self.state.clone().lock_owned().await;
        if state.current_at.is_some_and(|current| current > asked) {
            return Ok(state.entries.clone());
        }
        let began = Instant::now();
        let version = Version::of(&self.collection, state.version.as_ref()).await?;
        if version.is_some() && version == state.version {
            state.current_at = Some(began);
            return Ok(state.entries.clone());
        }

        // A refresh outlives its request, so that a large calendar is read in the end. Its own
        // limit grows with the time that it needs, so that a dead connection is soon given up.
        let limit = self.request_timeout.max(state.last_refresh_took) * 4;
        let (collection, provisional) = (self.collection.clone(), self.provisional.clone());
        // If the time-range query hangs, the batches get the rest of the request's time.
        let head_start = self.request_timeout / 3;
        let refresh = tokio::task::spawn_local(async move {
            let before_batches = async || provisional.begin(head_start).await;
            state.version = None;
            let refresh =
                collection.refresh(Arc::make_mut(&mut state.entries), parse, before_batches);
            let outcome = tokio::time::timeout(limit.min(LONGEST_REFRESH), refresh).await;
            provisional.end();
            state.last_refresh_took = began.elapsed();
            let is_complete = outcome
                .map_err(|_| Code::Unavailable.because("the calendar server fell silent"))??;
            state.version = version.filter(|_| is_complete);
            state.current_at = Some(began);
            Ok(state.entries.clone())
        });
        let outcome = refresh.await;
        outcome.map_err(|_| Code::Internal.because("the daemon ran into a bug"))?
    }
}
