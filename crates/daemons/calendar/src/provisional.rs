//! Provisional answers while the initial sync runs in batches: the items that the server's
//! time-range filter finds near a request's window.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use orga_caldav::Collection;
use tokio::sync::{Mutex, watch};
use tokio::time::Instant;

use crate::entry::{Entries, parse};
use crate::version::Version;

/// A provisional answer looks at least this far past its window. Servers misplace all-day and
/// floating events by hours, and the rest of a series by as much as it was moved.
const MARGIN: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Default)]
pub(crate) struct Provisional {
    /// Each receiver is a request that accepts a provisional answer.
    batches: watch::Sender<Batches>,
    /// Whoever holds this checks or fetches, so that requests which come together share one query.
    latest: Mutex<Option<TimeRangeResult>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Batches {
    #[default]
    NotBegun,
    UnderWay,
    /// Also if they failed: more provisional answers would hide that the calendar cannot be read.
    Over,
}

struct TimeRangeResult {
    time: Range<Timestamp>,
    entries: Arc<Entries>,
    version: Option<Version>,
    current_at: Instant,
}

impl Provisional {
    /// Holds the batches back until the waiting requests are answered, or for `head_start` at most:
    /// Radicale has one core, so the batches would slow their queries down.
    pub(crate) async fn begin(&self, head_start: Duration) {
        if *self.batches.borrow() == Batches::NotBegun {
            self.batches.send_replace(Batches::UnderWay);
            let _ = tokio::time::timeout(head_start, self.batches.closed()).await;
        }
    }

    pub(crate) fn end(&self) {
        if *self.batches.borrow() == Batches::UnderWay {
            self.batches.send_replace(Batches::Over);
        }
    }

    /// Frees the last result. If another request has locked it, a later call frees it.
    pub(crate) fn clear(&self) {
        if let Ok(mut latest) = self.latest.try_lock() {
            *latest = None;
        }
    }

    /// Waits until batches are under way. `None` if the server refuses this too.
    pub(crate) async fn near(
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
        let covers =
            |one: &&TimeRangeResult| one.time.start <= needed.start && one.time.end >= needed.end;
        let known = latest.as_ref().filter(covers);
        if let Some(known) = known.filter(|known| known.current_at > asked) {
            return Some(known.entries.clone());
        }
        let current_at = Instant::now();
        let version = Version::of(collection, None).await.ok()?;
        if let Some(known) = known.filter(|known| version.is_some() && known.version == version) {
            return Some(known.entries.clone());
        }

        // A little more, so that the next request is likely to be within it.
        let time = widened(&needed, MARGIN)?;
        let entries = Arc::new(collection.during(time.clone(), parse).await.ok()?);
        *latest = Some(TimeRangeResult {
            time,
            entries: entries.clone(),
            version,
            current_at,
        });
        Some(entries)
    }
}

fn widened(time: &Range<Timestamp>, by: SignedDuration) -> Option<Range<Timestamp>> {
    Some(time.start.checked_sub(by).ok()?..time.end.checked_add(by).ok()?)
}
