//! A folder's newest mail in one round trip.
//!
//! Which messages are the newest is known only once the folder is open. So the same round trip
//! fetches those that were last time, and whatever has arrived since. If that guess turns out to
//! have missed, a second one fetches the right positions.

use orga_api::Result;
use orga_imap::{Fetch, Seen, UidSet, Visit};

use super::BATCH;
use crate::account::Place;
use crate::stored::{Depth, Location, Stored};

/// Where a folder's newest mail was.
#[derive(Default)]
pub(crate) struct Top {
    /// Falling, and at most a batch of them.
    uids: Vec<u32>,
    uid_next: u32,
}

impl Top {
    fn guess(&self, count: u32) -> UidSet {
        let arrived = self.uid_next..=self.uid_next.saturating_add(count);
        let known = self.uids.iter().copied().take(count as usize);
        known.chain(arrived.filter(|uid| *uid > 0)).collect()
    }

    /// Of the old UIDs, keeps those below all that a visit brought.
    fn update(&mut self, seen: &Seen) {
        let lowest = seen.messages.keys().next();
        let older = (self.uids.iter()).filter(|uid| lowest.is_some_and(|lowest| *uid < lowest));
        let uids = seen.messages.keys().rev().chain(older);
        self.uids = uids.copied().take(BATCH).collect();
        self.uid_next = seen.uid_next;
    }
}

/// Up to `count` of the newest messages, newest first, and whether the folder has no others. It
/// gives none if the folder changes too fast, and leaves that case to a search.
pub(super) async fn fetch<'a>(place: &Place<'a>, count: usize) -> Result<(Vec<Stored<'a>>, bool)> {
    let (tops, name) = (&place.account().tops, &place.folder().name);
    let count = u32::try_from(count).unwrap_or(u32::MAX);
    let guess = tops.borrow().get(name).map(|top| top.guess(count));
    let guess = guess.map(|uids| Depth::Glance.fetches(Fetch::by_uid, uids));
    let mut visit = guess.map(|fetches| place.open().fetch(fetches));

    for _ in 0..3 {
        let is_guess = visit.is_some();
        let seen = match place.visit(visit.take().unwrap_or(place.open())).await {
            Ok(seen) => seen,
            // A position past the end is refused.
            Err(error) if is_guess && error.code == orga_api::Code::UpstreamError => continue,
            Err(error) => return Err(error),
        };
        let exists = seen.exists;
        (tops.borrow_mut().entry(name.clone()).or_default()).update(&seen);
        if let Some(stored) = newest(place, seen, count) {
            return Ok((stored, exists <= count));
        }
        visit = Some(by_position(place, exists, count));
    }
    Ok((Vec::new(), false))
}

/// Also asks for the UIDs of a whole batch, for the next guess.
fn by_position<'p>(place: &'p Place<'_>, exists: u32, count: u32) -> Visit<'p> {
    let last = |count: u32| UidSet::range(exists.saturating_sub(count) + 1, exists);
    place
        .open()
        .fetch([Fetch::by_position(last(BATCH as u32), Vec::new())])
        .fetch(Depth::Glance.fetches(Fetch::by_position, last(count)))
}

/// `None` unless each of the last `count` positions was fetched.
fn newest<'a>(place: &Place<'a>, seen: Seen, count: u32) -> Option<Vec<Stored<'a>>> {
    let mut fetched = seen
        .messages
        .into_values()
        .rev()
        .filter(|one| one.sequence <= seen.exists);
    let positions = (seen.exists.saturating_sub(count) + 1..=seen.exists).rev();
    let stored = positions.map(|position| {
        let fetched = fetched.next().filter(|one| one.sequence == position)?;
        let location = Location {
            place: place.clone(),
            validity: seen.uid_validity,
            uid: fetched.uid,
        };
        Stored::new(location, fetched, Depth::Glance)
    });
    let mut stored: Vec<_> = stored.collect::<Option<_>>()?;
    stored.retain(|one| !one.flags.deleted);
    Some(stored)
}
