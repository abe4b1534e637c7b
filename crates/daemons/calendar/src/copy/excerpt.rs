//! What stands in for the copy while its first reading goes in batches: the items that the server
//! places near a request's window.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use orga_caldav::Collection;
use tokio::sync::{Mutex, watch};
use tokio::time::Instant;

use super::{Entries, Stamp, read};

/// A provisional answer looks at least this far past its window. Servers misplace all-day and
/// floating events by hours, and the rest of a series by as much as it was moved.
const MARGIN: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Default)]
pub(super) struct Excerpts {
    /// Each receiver is a request that would rather have an excerpt than wait.
    batches: watch::Sender<Batches>,
    /// Whoever holds this checks or fetches, so that requests which come together share one query.
    latest: Mutex<Option<Excerpt>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Batches {
    #[default]
    NotBegun,
    UnderWay,
    /// Also if they failed: more excerpts would hide that the calendar cannot be read.
    Over,
}

struct Excerpt {
    time: Range<Timestamp>,
    entries: Arc<Entries>,
    stamp: Option<Stamp>,
    current_at: Instant,
}

impl Excerpts {
    /// Lets those who wait go first, for at most so long, since Radicale works on one core.
    pub(super) async fn begin(&self, patience: Duration) {
        if *self.batches.borrow() == Batches::NotBegun {
            self.batches.send_replace(Batches::UnderWay);
            let _ = tokio::time::timeout(patience, self.batches.closed()).await;
        }
    }

    pub(super) fn end(&self) {
        if *self.batches.borrow() == Batches::UnderWay {
            self.batches.send_replace(Batches::Over);
        }
    }

    /// Frees the last excerpt. If another request is at work on it, that one does so in its turn.
    pub(super) fn forget(&self) {
        if let Ok(mut latest) = self.latest.try_lock() {
            *latest = None;
        }
    }

    /// Waits until batches are under way. `None` if the server refuses this too.
    pub(super) async fn near(
        &self,
        collection: &Collection,
        window: Option<&Range<Timestamp>>,
        asked: Instant,
    ) -> Option<Arc<Entries>> {
        let needed = widened(window?, MARGIN)?;
        let mut waiting = self.batches.subscribe();
        waiting
            .wait_for(|now| *now == Batches::UnderWay)
            .await
            .ok()?;

        let mut latest = self.latest.lock().await;
        let covers = |one: &&Excerpt| one.time.start <= needed.start && one.time.end >= needed.end;
        let known = latest.as_ref().filter(covers);
        if let Some(known) = known.filter(|known| known.current_at > asked) {
            return Some(known.entries.clone());
        }
        let current_at = Instant::now();
        let stamp = Stamp::of(collection, None).await.ok()?;
        if let Some(known) = known.filter(|known| stamp.is_some() && known.stamp == stamp) {
            return Some(known.entries.clone());
        }

        // A little more, so that the next request is likely to be within it.
        let time = widened(&needed, MARGIN)?;
        let entries = Arc::new(collection.during(time.clone(), read).await.ok()?);
        *latest = Some(Excerpt {
            time,
            entries: entries.clone(),
            stamp,
            current_at,
        });
        Some(entries)
    }
}

fn widened(time: &Range<Timestamp>, by: SignedDuration) -> Option<Range<Timestamp>> {
    Some(time.start.checked_sub(by).ok()?..time.end.checked_add(by).ok()?)
}
