//! The local copy of one calendar. Each request checks it against the server, which is one small
//! round trip while nothing has changed.

mod excerpt;
mod stamp;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use orga_api::{Code, Result};
use orga_caldav::{Collection, Copied, Copies};
use orga_ical::{Item, ReadError};
use tokio::sync::Mutex;
use tokio::time::Instant;

use excerpt::Excerpts;
use stamp::Stamp;

const LONGEST_REFRESH: Duration = Duration::from_secs(30 * 60);

/// A calendar's items. A request works on one version of this, while the next is made.
pub(crate) type Entries = Copies<Result<Item, Unreadable>>;

pub(crate) type Entry = Copied<Result<Item, Unreadable>>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Unreadable {
    Malformed(ReadError),
    /// The server listed it, and then did not hand it over.
    Missing,
}

/// What one request is answered from.
pub(crate) struct Snapshot {
    pub(crate) entries: Arc<Entries>,
    /// These are only the items that the server places near the request's window.
    pub(crate) is_provisional: bool,
}

pub(crate) struct LocalCopy {
    collection: Collection,
    request_timeout: Duration,
    /// Whoever holds this checks or refreshes, and the others wait for the result.
    state: Arc<Mutex<State>>,
    excerpts: Rc<Excerpts>,
}

#[derive(Default)]
struct State {
    entries: Arc<Entries>,
    /// While the server still gives this stamp, the entries are right.
    stamp: Option<Stamp>,
    /// The entries have every change that was made before this.
    current_at: Option<Instant>,
    last_refresh_took: Duration,
}

impl LocalCopy {
    pub(crate) fn new(collection: Collection, request_timeout: Duration) -> Self {
        Self {
            collection,
            request_timeout,
            state: Arc::default(),
            excerpts: Rc::default(),
        }
    }

    /// The items, with every change that was made before `asked`. A request that names its window
    /// need not wait for a first reading in batches.
    pub(crate) async fn since(
        &self,
        asked: Instant,
        window: Option<&Range<Timestamp>>,
    ) -> Result<Snapshot> {
        let (entries, is_provisional) = tokio::select! {
            biased;
            entries = self.whole(asked) => (entries?, false),
            Some(entries) = self.excerpts.near(&self.collection, window, asked) => (entries, true),
        };
        if !is_provisional {
            self.excerpts.forget();
        }
        Ok(Snapshot {
            entries,
            is_provisional,
        })
    }

    async fn whole(&self, asked: Instant) -> Result<Arc<Entries>> {
        let mut state = self.state.clone().lock_owned().await;
        if state.current_at.is_some_and(|current| current > asked) {
            return Ok(state.entries.clone());
        }
        let began = Instant::now();
        let stamp = Stamp::of(&self.collection, state.stamp.as_ref()).await?;
        if stamp.is_some() && stamp == state.stamp {
            state.current_at = Some(began);
            return Ok(state.entries.clone());
        }

        // A refresh outlives its request, so that a large calendar is read in the end. Its own
        // limit grows with the time that it needs, so that a dead connection is soon given up.
        let limit = self.request_timeout.max(state.last_refresh_took) * 4;
        let (collection, excerpts) = (self.collection.clone(), self.excerpts.clone());
        // If an excerpt is slow to come, the batches have the rest of the request's time.
        let patience = self.request_timeout / 3;
        let refresh = tokio::task::spawn_local(async move {
            let give_way = async || excerpts.begin(patience).await;
            state.stamp = None;
            let refresh = collection.refresh(Arc::make_mut(&mut state.entries), read, give_way);
            let outcome = tokio::time::timeout(limit.min(LONGEST_REFRESH), refresh).await;
            excerpts.end();
            state.last_refresh_took = began.elapsed();
            let is_whole = outcome
                .map_err(|_| Code::Unavailable.because("the calendar server fell silent"))??;
            state.stamp = stamp.filter(|_| is_whole);
            state.current_at = Some(began);
            Ok(state.entries.clone())
        });
        let outcome = refresh.await;
        outcome.map_err(|_| Code::Internal.because("the daemon ran into a bug"))?
    }
}

fn read(text: Option<String>) -> Result<Item, Unreadable> {
    Item::parse(text.ok_or(Unreadable::Missing)?).map_err(Unreadable::Malformed)
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Malformed(error) => error.fmt(formatter),
            Self::Missing => formatter.write_str("the server lists an item that it does not give"),
        }
    }
}
