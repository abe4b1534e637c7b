//! The local copy of one calendar. Each request checks it against the server, which is one small
//! round trip while nothing has changed.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use orga_api::{Code, Result};
use orga_caldav::{Collection, Copied, Copies, Description};
use orga_ical::{Item, ReadError};
use tokio::sync::Mutex;
use tokio::time::Instant;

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

pub(crate) struct LocalCopy {
    collection: Collection,
    request_timeout: Duration,
    /// Whoever holds this checks or refreshes, and the others wait for the result.
    state: Arc<Mutex<State>>,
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

/// Something that changes whenever the calendar does.
#[derive(Debug, PartialEq, Eq)]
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
        }
    }

    /// The items, with every change that was made before `asked`.
    pub(crate) async fn since(&self, asked: Instant) -> Result<Arc<Entries>> {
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
        let limit = self.request_timeout.max(state.last_refresh_took) * 4;
        let collection = self.collection.clone();
        let refresh = tokio::task::spawn_local(async move {
            state.stamp = None;
            let refresh = collection.refresh(Arc::make_mut(&mut state.entries), read);
            let outcome = tokio::time::timeout(limit.min(LONGEST_REFRESH), refresh).await;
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
