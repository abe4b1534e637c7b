//! A folder's newest mail in one round trip.
//!
//! Which messages are the newest is known only once the folder is open. So the same round trip
//! fetches those that were last time, and whatever has arrived since. If that guess turns out to
//! have missed, a second one fetches the right positions.

use orga_api::Result;
use orga_imap::{Fetch, Pipeline, Replies, UidSet};

use crate::folder::AllowedFolder;
use crate::location::Location;
use crate::stored::{BATCH, Stored, first_fetches};

/// Up to `count` of the newest messages, newest first, and whether the folder has no others. It
/// gives none if the folder changes too fast, and leaves that case to a search.
pub(super) async fn fetch<'a>(
    folder: &AllowedFolder<'a>,
    count: usize,
) -> Result<(Vec<Stored<'a>>, bool)> {
    let (caches, name) = (&folder.account().newest_uids, &folder.listed().name);
    let count = u32::try_from(count).unwrap_or(u32::MAX);
    let guess = caches.borrow().get(name).map(|cache| cache.guess(count));
    let guess = guess.map(|uids| first_fetches(Fetch::by_uid, uids));
    let mut pipeline = guess.map(|fetches| folder.pipeline().fetch(fetches));

    for _ in 0..3 {
        let is_guess = pipeline.is_some();
        let replies = match folder
            .run(pipeline.take().unwrap_or(folder.pipeline()))
            .await
        {
            Ok(replies) => replies,
            // A position past the end is refused.
            Err(error) if is_guess && error.code == orga_api::Code::UpstreamError => continue,
            Err(error) => return Err(error),
        };
        let exists = replies.exists;
        (caches.borrow_mut().entry(name.clone()).or_default()).update(&replies, BATCH);
        if let Some(stored) = newest(folder, replies, count) {
            return Ok((stored, exists <= count));
        }
        pipeline = Some(by_position(folder, exists, count));
    }
    Ok((Vec::new(), false))
}

/// Also asks for the UIDs of a whole batch, for the next guess.
fn by_position<'p>(folder: &'p AllowedFolder<'_>, exists: u32, count: u32) -> Pipeline<'p> {
    let last = |count: u32| UidSet::range(exists.saturating_sub(count) + 1, exists);
    folder
        .pipeline()
        .fetch([Fetch::by_position(last(BATCH as u32), Vec::new())])
        .fetch(first_fetches(Fetch::by_position, last(count)))
}

/// `None` unless each of the last `count` positions was fetched.
fn newest<'a>(folder: &AllowedFolder<'a>, replies: Replies, count: u32) -> Option<Vec<Stored<'a>>> {
    let mut fetched = replies
        .messages
        .into_values()
        .rev()
        .filter(|one| one.sequence <= replies.exists);
    let positions = (replies.exists.saturating_sub(count) + 1..=replies.exists).rev();
    let stored = positions.map(|position| {
        let fetched = fetched.next().filter(|one| one.sequence == position)?;
        let location = Location {
            folder: folder.clone(),
            validity: replies.uid_validity,
            uid: fetched.uid,
        };
        Stored::new(location, fetched)
    });
    let mut stored: Vec<_> = stored.collect::<Option<_>>()?;
    stored.retain(|one| !one.flags.deleted);
    Some(stored)
}
