//! The calendars that one request is answered from, and the way to work on them.

use std::sync::Arc;

use orga_api::Result;
use orga_api::calendar::CollectionPath;
use orga_api::value::AccountName;
use orga_caldav::ItemName;
use orga_daemon::Call;
use orga_ical::Details;
use tokio_util::sync::CancellationToken;

use crate::entry::{Entries, Entry};
use crate::owner::Owner;

/// An allowance for the copies that screening makes of an item's text.
const SCREENING_FACTOR: usize = 8;
/// A reply exists as a struct, as a JSON value and as a line with escapes.
const REPLY_FACTOR: usize = 4;

/// A calendar as it was at some time since the request came.
pub(crate) struct View {
    pub(crate) account: AccountName,
    /// The account as the reply names it.
    pub(crate) label: Option<String>,
    pub(crate) path: CollectionPath,
    pub(crate) is_shown: bool,
    pub(crate) entries: Arc<Entries>,
    pub(crate) owner: Owner,
    pub(crate) show_private: bool,
}

impl View {
    /// Whether only the times of the events with these details may be shown.
    pub(crate) fn withholds(&self, details: &Details) -> bool {
        details.is_private && !self.show_private
    }

    pub(crate) fn withholds_any(&self, entry: &Entry) -> bool {
        let mut all = entry.item.iter().flat_map(|item| item.details());
        all.any(|details| self.withholds(details))
    }
}

pub(crate) struct Views {
    pub(crate) all: Vec<View>,
    abandoned: CancellationToken,
}

impl Views {
    pub(crate) fn new(all: Vec<View>) -> Self {
        let abandoned = CancellationToken::new();
        Self { all, abandoned }
    }

    /// Runs `work` on another thread, with memory for a reply of `reply_bytes`.
    pub(crate) async fn compute<T: Send + 'static>(
        self,
        call: &Call,
        reply_bytes: usize,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T> {
        let largest = self.entries().map(|(_, _, entry)| entry.size).max();
        let screening_bytes = SCREENING_FACTOR * largest.unwrap_or(0);
        (call.reserve(screening_bytes + REPLY_FACTOR * reply_bytes)).await;
        let _cancel_on_drop = self.abandoned.clone().drop_guard();
        call.compute(move || work(&self)).await
    }

    /// Every item. It ends early if the request was dropped, and nobody waits for the result.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&View, &ItemName, &Entry)> {
        let all = (self.all.iter()).flat_map(|view| {
            (view.entries.iter()).map(move |(name, entry)| (view, name, &**entry))
        });
        all.take_while(|_| !self.abandoned.is_cancelled())
    }
}
