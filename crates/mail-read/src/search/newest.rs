//! A folder's newest mail in one round trip.
//!
//! The positions of the newest messages are known only once the folder is open. So the same round
//! trip fetches where they were last time, and whatever has arrived since. If that guess turns
//! out to have missed, a second one fetches the right positions.

use orga_api::Result;
use orga_imap::{Fetch, Seen, UidSet};

use crate::account::Place;
use crate::stored::{Depth, Location, Stored};

/// Up to `count` of the newest messages, newest first, and whether the folder has no others. It
/// gives none if the folder changes too fast, and leaves that case to a search.
pub(super) async fn fetch<'a>(place: &Place<'a>, count: usize) -> Result<(Vec<Stored<'a>>, bool)> {
    let (tops, name) = (&place.account().tops, &place.folder().name);
    let count = u32::try_from(count).unwrap_or(u32::MAX);
    let mut guess = tops.borrow().get(name).copied();

    for _ in 0..3 {
        let fetches = guess.map(|(exists, uid_next)| fetches(exists, uid_next, count));
        let visit = place.open().fetch(fetches.unwrap_or_default());
        let seen = match place.visit(visit).await {
            Ok(seen) => seen,
            // A position past the end is refused.
            Err(error) if guess.is_some() && error.code == orga_api::Code::UpstreamError => {
                guess = None;
                continue;
            }
            Err(error) => return Err(error),
        };
        guess = Some((seen.exists, seen.uid_next));
        tops.borrow_mut()
            .extend(guess.map(|top| (name.clone(), top)));
        let is_all = seen.exists <= count;
        if let Some(stored) = newest(place, seen, count) {
            return Ok((stored, is_all));
        }
    }
    Ok((Vec::new(), false))
}

fn fetches(exists: u32, uid_next: u32, count: u32) -> Vec<Fetch> {
    let arrived = UidSet::range(uid_next, uid_next.saturating_add(count));
    let mut fetches = Vec::from(Depth::Glance.fetches(Fetch::by_uid, arrived));
    if exists > 0 {
        let known = UidSet::range(exists.saturating_sub(count) + 1, exists);
        fetches.extend(Depth::Glance.fetches(Fetch::by_position, known));
    }
    fetches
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
