//! The server's hits in one or more folders, last arrived first.
//!
//! Within a folder that is the order of UIDs. Several folders are merged by arrival time.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use orga_api::{Code, Result};
use orga_imap::{Criterion, Fetch, Item, UidSet, Visit};

use super::{Cursor, Filter};
use crate::account::{self, Place};
use crate::stored::Location;

/// Hits whose facts are fetched at a time when many of them may be ruled out.
const SIFTED_AT_ONCE: usize = 400;

/// Hits of a folder whose arrival is known before it is merged with others.
const LOOKAHEAD: usize = 100;

/// In a folder with over twice as many messages, a costly search first tries about this many of
/// the newest. If they do not fill the page, the rest takes one more round trip.
const RECENT: u32 = 10_000;

pub(super) struct Scan<'a, 'f> {
    sources: Vec<Source<'a>>,
    filter: &'f Filter,
}

struct Source<'a> {
    place: Place<'a>,
    validity: u32,
    /// The UIDs below this are not searched yet.
    searched_from: u32,
    /// Hits of which only the UID is known, rising.
    unsifted: Vec<u32>,
    /// The next hits in order, each with the time by which it is merged.
    sifted: VecDeque<(u32, Timestamp)>,
}

impl<'a, 'f> Scan<'a, 'f> {
    /// Searches all folders in one round trip. If `is_broad`, also names those that stayed shut.
    pub(super) async fn begin(
        places: Vec<Place<'a>>,
        filter: &'f Filter,
        cursor: &Cursor,
        is_broad: bool,
    ) -> Result<(Self, Vec<String>)> {
        let windows: Vec<_> = (places.iter())
            .map(|place| {
                let last = cursor.position(place).map_or(u32::MAX, |last| last.uid);
                let size = place.last_size().filter(|_| filter.is_costly());
                size.map_or(1, |size| start_of_recent(size, last))..=last
            })
            .collect();
        let visits = (places.iter().zip(&windows))
            .map(|(place, window)| (place, search(place, filter, window)));
        let outcomes = account::visit(visits.collect()).await?;

        let (mut sources, mut shut) = (Vec::new(), Vec::new());
        for ((place, window), outcome) in places.into_iter().zip(windows).zip(outcomes) {
            let outcome = if is_broad {
                place.unless_foreign(outcome)?
            } else {
                Some(outcome?)
            };
            let Some(mut seen) = outcome else {
                shut.push(place.name());
                continue;
            };
            if let Some(last) = cursor.position(&place) {
                if last.validity != seen.uid_validity {
                    return Err(Code::NotFound
                        .because("the server renumbered the folder, so the cursor is stale")
                        .hint("Search again without it."));
                }
                seen.hits.retain(|uid| *uid < last.uid);
            }
            seen.hits.retain(|uid| window.contains(uid));
            sources.push(Source {
                place,
                validity: seen.uid_validity,
                searched_from: *window.start(),
                unsifted: seen.hits,
                sifted: VecDeque::new(),
            });
        }
        sources.retain(|source| !source.unsifted.is_empty() || source.searched_from > 1);
        Ok((Self { sources, filter }, shut))
    }

    /// The next `count` hits. None at the end.
    pub(super) async fn next(&mut self, count: usize) -> Result<Vec<Location<'a>>> {
        self.search_older(count).await?;
        if let ([only], false) = (&mut self.sources[..], self.filter.is_worth_sifting()) {
            let uids = only.take_unsifted(count);
            return Ok(uids
                .into_iter()
                .rev()
                .map(|uid| only.location(uid))
                .collect());
        }
        while self.sift(count).await? {
            self.search_older(count).await?;
        }
        Ok(std::iter::from_fn(|| self.pop_newest())
            .take(count)
            .collect())
    }

    /// Searches the rest of each folder whose recent mail has fewer than `count` hits left.
    async fn search_older(&mut self, count: usize) -> Result<()> {
        let filter = self.filter;
        let short: Vec<_> = (self.sources.iter_mut())
            .filter(|source| source.searched_from > 1)
            .filter(|source| source.unsifted.len() + source.sifted.len() < count)
            .collect();
        let visits = short.iter().map(|source| {
            let older = 1..=source.searched_from - 1;
            (&source.place, search(&source.place, filter, &older))
        });
        let outcomes = account::visit(visits.collect()).await?;

        for (source, seen) in short.into_iter().zip(outcomes) {
            let mut seen = seen?;
            if seen.uid_validity != source.validity {
                return Err(Code::Unavailable
                    .because("the server renumbered the folder during the search")
                    .hint("Try again."));
            }
            seen.hits.retain(|uid| *uid < source.searched_from);
            source.unsifted.splice(..0, seen.hits);
            source.searched_from = 1;
        }
        Ok(())
    }

    /// Learns the arrival of more hits, wherever fewer than `count` are known. False if nowhere.
    async fn sift(&mut self, count: usize) -> Result<bool> {
        let filter = self.filter;
        let at_once = if filter.is_worth_sifting() {
            SIFTED_AT_ONCE
        } else {
            count.max(LOOKAHEAD)
        };
        let mut short: Vec<_> = (self.sources.iter_mut())
            .filter(|source| source.sifted.len() < count && !source.unsifted.is_empty())
            .map(|source| (source.take_unsifted(at_once), source))
            .collect();
        let visits = short.iter().map(|(uids, source)| {
            let fetch = |item| Fetch::by_uid(uids.iter().copied().collect(), vec![item]);
            let outline = filter.needs_outline().then(|| fetch(Item::Outline));
            (
                &source.place,
                source
                    .place
                    .open()
                    .fetch([fetch(Item::Facts)])
                    .fetch(outline),
            )
        });
        let outcomes = account::visit(visits.collect()).await?;

        for ((uids, source), seen) in short.iter_mut().zip(outcomes) {
            let mut seen = seen?;
            for &uid in uids.iter().rev() {
                let Some(fetched) = source.location(uid).take_from(&mut seen) else {
                    continue;
                };
                let arrived = fetched.arrived.unwrap_or_default();
                if filter.may_keep(arrived, fetched.outline.as_ref()) {
                    source.sifted.push_back((uid, arrived));
                }
            }
            source.level();
        }
        Ok(!short.is_empty())
    }

    /// At the same time, a real folder goes before a view of it, whose copy is then left out.
    fn pop_newest(&mut self) -> Option<Location<'a>> {
        let source = self.sources.iter_mut().rev().max_by_key(|source| {
            let is_view = source.place.is_view();
            source
                .sifted
                .front()
                .map(|(_, arrived)| (*arrived, !is_view))
        })?;
        let (uid, _) = source.sifted.pop_front()?;
        Some(source.location(uid))
    }
}

fn search<'p>(place: &'p Place<'_>, filter: &Filter, uids: &RangeInclusive<u32>) -> Visit<'p> {
    let within = Criterion::Uids(UidSet::range(*uids.start(), *uids.end()));
    let within = (*uids != (1..=u32::MAX)).then_some(within);
    let criteria = filter.criteria.iter().cloned().chain(within);
    place.open().search(criteria.collect())
}

/// The UID from which there are about [`RECENT`] messages up to `last`. It is 1 in a small folder.
fn start_of_recent((exists, uid_next): (u32, u32), last: u32) -> u32 {
    let span = u64::from(RECENT) * u64::from(uid_next) / u64::from(exists.max(1));
    let end = last.min(uid_next);
    match u32::try_from(span) {
        Ok(span) if span < end / 2 => end - span,
        _ => 1,
    }
}

impl<'a> Source<'a> {
    /// Old mail that was moved here lately has a high UID. It is merged by the time of the newest
    /// mail behind it, or it would keep all that waiting.
    fn level(&mut self) {
        let mut newest = Timestamp::MIN;
        for (_, time) in self.sifted.iter_mut().rev() {
            newest = newest.max(*time);
            *time = newest;
        }
    }

    fn take_unsifted(&mut self, count: usize) -> Vec<u32> {
        self.unsifted
            .split_off(self.unsifted.len().saturating_sub(count))
    }

    fn location(&self, uid: u32) -> Location<'a> {
        Location {
            place: self.place.clone(),
            validity: self.validity,
            uid,
        }
    }
}
