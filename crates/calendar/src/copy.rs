//! The local copy of one calendar. Each request checks it against the server, which is one small
//! round trip while nothing has changed.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use orga_api::{Code, Result};
use orga_caldav::{Collection, Copied, Copies, Description};
use orga_ical::{Item, ReadError};
use tokio::sync::{Mutex, watch};
use tokio::time::Instant;

const LONGEST_REFRESH: Duration = Duration::from_secs(30 * 60);
/// A provisional answer looks at least this far past its window. Servers misplace all-day and
/// floating events by hours, and the rest of a series by as much as it was moved.
const MARGIN: SignedDuration = SignedDuration::from_hours(14 * 24);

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
    /// Each receiver is a request that would rather have a provisional answer than wait.
    filling: watch::Sender<Option<Filling>>,
}

/// A first reading that is under way, in batches.
#[derive(Clone)]
struct Filling {
    /// From before it began.
    stamp: Option<Stamp>,
    /// What the server last placed in a stretch of time.
    excerpt: Option<(Range<Timestamp>, Arc<Entries>)>,
}

#[derive(Default)]
struct State {
    entries: Arc<Entries>,
    /// While the server still gives this stamp, the entries are right.
    stamp: Option<Stamp>,
    /// The entries have every change that was made before this.
    current_at: Option<Instant>,
    last_refresh_took: Option<Duration>,
}

/// Something that changes whenever the calendar does.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Stamp {
    Modified(Timestamp),
    Token(String),
}

impl LocalCopy {
    pub(crate) fn new(collection: Collection, request_timeout: Duration) -> Self {
        Self {
            collection,
            request_timeout,
            state: Arc::default(),
            filling: watch::Sender::new(None),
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
            Some(entries) = self.near(window) => (entries, true),
        };
        Ok(Snapshot {
            entries,
            is_provisional,
        })
    }

    /// Waits until a first reading goes in batches. `None` if the server refuses this too.
    async fn near(&self, window: Option<&Range<Timestamp>>) -> Option<Arc<Entries>> {
        let needed = widened(window?, MARGIN)?;
        let mut waiting = self.filling.subscribe();
        let Filling { stamp, excerpt } = waiting.wait_for(Option::is_some).await.ok()?.clone()?;
        if let Some((time, entries)) = excerpt
            && time.start <= needed.start
            && time.end >= needed.end
            && stamp.is_some()
            && stamp == self.stamp(stamp.as_ref()).await.ok()?
        {
            return Some(entries);
        }
        // A little more, so that the next request is likely to be within it.
        let time = widened(&needed, MARGIN)?;
        let entries = Arc::new(self.collection.during(time.clone(), read).await.ok()?);
        self.filling.send_modify(|filling| {
            if let Some(filling) = filling {
                filling.excerpt = Some((time, entries.clone()));
            }
        });
        Some(entries)
    }

    async fn whole(&self, asked: Instant) -> Result<Arc<Entries>> {
        let mut state = self.state.clone().lock_owned().await;
        if state.current_at.is_some_and(|current| current > asked) {
            return Ok(state.entries.clone());
        }
        let began = Instant::now();
        let stamp = self.stamp(state.stamp.as_ref()).await?;
        if stamp.is_some() && stamp == state.stamp {
            state.current_at = Some(began);
            return Ok(state.entries.clone());
        }

        // A refresh outlives its request, so that a large calendar is read in the end. Its own
        // limit grows with the time that it needs, so that a dead connection is soon given up.
        let took = state.last_refresh_took;
        let limit = self.request_timeout.max(took.unwrap_or_default()) * 4;
        let collection = self.collection.clone();
        let (filling, patience) = (self.filling.clone(), self.request_timeout);
        let refresh = tokio::task::spawn_local(async move {
            // Those who wait go first, since Radicale works on one core. Only on the first attempt,
            // or provisional answers would hide that the calendar cannot be read.
            let give_way = async || {
                if took.is_none() {
                    let (stamp, excerpt) = (stamp.clone(), None);
                    filling.send_replace(Some(Filling { stamp, excerpt }));
                    let _ = tokio::time::timeout(patience, filling.closed()).await;
                }
            };
            state.stamp = None;
            let refresh = collection.refresh(Arc::make_mut(&mut state.entries), read, give_way);
            let outcome = tokio::time::timeout(limit.min(LONGEST_REFRESH), refresh).await;
            filling.send_replace(None);
            state.last_refresh_took = Some(began.elapsed());
            let is_whole = outcome
                .map_err(|_| Code::Unavailable.because("the calendar server fell silent"))??;
            state.stamp = stamp.filter(|_| is_whole);
            state.current_at = Some(began);
            Ok(state.entries.clone())
        });
        let outcome = refresh.await;
        outcome.map_err(|_| Code::Internal.because("the daemon ran into a bug"))?
    }

    /// `None` if the server has nothing that can be relied on right now.
    async fn stamp(&self, previous: Option<&Stamp>) -> Result<Option<Stamp>> {
        if !matches!(previous, Some(Stamp::Token(_))) {
            let description = self.collection.describe().await?;
            // Radicale's token costs it a reading of every item.
            if description.is_radicale && description.answered.is_some() {
                return Ok(settled_date(&description).map(Stamp::Modified));
            }
        }
        Ok(self.collection.token().await?.map(Stamp::Token))
    }
}

/// The date of the last change, once that second has passed by the server's own clock. Until then,
/// another change could get the same date.
fn settled_date(description: &Description) -> Option<Timestamp> {
    let modified = description.last_modified?;
    (description.answered? > modified).then_some(modified)
}

fn widened(time: &Range<Timestamp>, by: SignedDuration) -> Option<Range<Timestamp>> {
    Some(time.start.checked_sub(by).ok()?..time.end.checked_add(by).ok()?)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_counts_only_once_its_second_has_passed() {
        let at = |second| Timestamp::from_second(second).ok();
        for (answered, expected) in [(99, None), (100, None), (101, at(100))] {
            let description = Description {
                last_modified: at(100),
                answered: at(answered),
                ..Description::default()
            };
            assert_eq!(settled_date(&description), expected);
        }
    }
}
