//! The server's hits in one or more folders, last arrived first.
//!
//! Within a folder that is the order of UIDs. Several folders are merged by arrival time.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use orga_api::{Code, Result};
use orga_imap::{Criterion, Fetch, Item, Pipeline, UidSet};

use super::cursor::Cursor;
use super::filter::Filter;
use crate::folder::{AllowedFolder, run_pipelines, unless_refused};
use crate::location::Location;

/// Hits whose dates are fetched at a time when many of them may be ruled out.
const PREFILTERED_AT_ONCE: usize = 400;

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
    folder: AllowedFolder<'a>,
    validity: u32,
    /// The UIDs below this are not searched yet.
    searched_from: u32,
    /// Hits of which only the UID is known, rising.
    undated: Vec<u32>,
    /// The next hits in order, each with the time by which it is merged.
    dated: VecDeque<(u32, Timestamp)>,
}

impl<'a, 'f> Scan<'a, 'f> {
    /// Searches all folders in one round trip. If `is_broad`, also names those that were refused.
    pub(super) async fn begin(
        folders: Vec<AllowedFolder<'a>>,
        filter: &'f Filter,
        cursor: &Cursor,
        is_broad: bool,
    ) -> Result<(Self, Vec<String>)> {
        let windows: Vec<_> = (folders.iter())
            .map(|folder| {
                let last = cursor.position(folder).map_or(u32::MAX, |last| last.uid);
                let size = folder.last_size().filter(|_| filter.is_costly());
                size.map_or(1, |size| start_of_recent(size, last))..=last
            })
            .collect();
        let pipelines = (folders.iter().zip(&windows))
            .map(|(folder, window)| (folder, search(folder, filter, window)));
        let outcomes = run_pipelines(pipelines.collect()).await?;

        let (mut sources, mut refused) = (Vec::new(), Vec::new());
        for ((folder, window), outcome) in folders.into_iter().zip(windows).zip(outcomes) {
            let outcome = if is_broad {
                unless_refused(folder.listed(), outcome)?
            } else {
                Some(outcome?)
            };
            let Some(mut replies) = outcome else {
                refused.push(folder.name());
                continue;
            };
            if let Some(last) = cursor.position(&folder) {
                if last.validity != replies.uid_validity {
                    return Err(Code::NotFound
                        .because("the server renumbered the folder, so the cursor is stale")
                        .hint("Search again without it."));
                }
                replies.hits.retain(|uid| *uid < last.uid);
            }
            replies.hits.retain(|uid| window.contains(uid));
            sources.push(Source {
                folder,
                validity: replies.uid_validity,
                searched_from: *window.start(),
                undated: replies.hits,
                dated: VecDeque::new(),
            });
        }
        sources.retain(|source| !source.undated.is_empty() || source.searched_from > 1);
        Ok((Self { sources, filter }, refused))
    }

    /// The next `count` hits. None at the end.
    pub(super) async fn next(&mut self, count: usize) -> Result<Vec<Location<'a>>> {
        self.search_older(count).await?;
        if let ([only], false) = (&mut self.sources[..], self.filter.can_prefilter()) {
            let uids = only.take_undated(count);
            return Ok(uids
                .into_iter()
                .rev()
                .map(|uid| only.location(uid))
                .collect());
        }
        while self.fetch_dates(count).await? {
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
            .filter(|source| source.undated.len() + source.dated.len() < count)
            .collect();
        let pipelines = short.iter().map(|source| {
            let older = 1..=source.searched_from - 1;
            (&source.folder, search(&source.folder, filter, &older))
        });
        let outcomes = run_pipelines(pipelines.collect()).await?;

        for (source, replies) in short.into_iter().zip(outcomes) {
            let mut replies = replies?;
            if replies.uid_validity != source.validity {
                return Err(Code::Unavailable
                    .because("the server renumbered the folder during the search")
                    .hint("Try again."));
            }
            replies.hits.retain(|uid| *uid < source.searched_from);
            source.undated.splice(..0, replies.hits);
            source.searched_from = 1;
        }
        Ok(())
    }

    /// Learns the arrival of more hits, wherever fewer than `count` are known. False if nowhere.
    async fn fetch_dates(&mut self, count: usize) -> Result<bool> {
        let filter = self.filter;
        let at_once = if filter.can_prefilter() {
            PREFILTERED_AT_ONCE
        } else {
            count.max(LOOKAHEAD)
        };
        let mut short: Vec<_> = (self.sources.iter_mut())
            .filter(|source| source.dated.len() < count && !source.undated.is_empty())
            .map(|source| (source.take_undated(at_once), source))
            .collect();
        let pipelines = short.iter().map(|(uids, source)| {
            let fetch = |item| Fetch::by_uid(uids.iter().copied().collect(), vec![item]);
            let structure = filter.needs_structure().then(|| fetch(Item::BodyStructure));
            (
                &source.folder,
                source
                    .folder
                    .pipeline()
                    .fetch([fetch(Item::Metadata)])
                    .fetch(structure),
            )
        });
        let outcomes = run_pipelines(pipelines.collect()).await?;

        for ((uids, source), replies) in short.iter_mut().zip(outcomes) {
            let mut replies = replies?;
            for &uid in uids.iter().rev() {
                let Some(fetched) = source.location(uid).take_from(&mut replies) else {
                    continue;
                };
                let arrived = fetched.arrived.unwrap_or_default();
                if filter.may_keep(arrived, fetched.structure.as_ref()) {
                    source.dated.push_back((uid, arrived));
                }
            }
            source.order_by_uid();
        }
        Ok(!short.is_empty())
    }

    fn pop_newest(&mut self) -> Option<Location<'a>> {
        let newest = |source: &&mut Source<'_>| source.dated.front().map(|(_, arrived)| *arrived);
        let source = self.sources.iter_mut().rev().max_by_key(newest)?;
        let (uid, _) = source.dated.pop_front()?;
        Some(source.location(uid))
    }
}

fn search<'p>(
    folder: &'p AllowedFolder<'_>,
    filter: &Filter,
    uids: &RangeInclusive<u32>,
) -> Pipeline<'p> {
    let within = Criterion::Uids(UidSet::range(*uids.start(), *uids.end()));
    let within = (*uids != (1..=u32::MAX)).then_some(within);
    let criteria = filter.criteria.iter().cloned().chain(within);
    folder.pipeline().search(criteria.collect())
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
    /// mail behind it, or it would delay all of that mail.
    fn order_by_uid(&mut self) {
        let mut newest = Timestamp::MIN;
        for (_, time) in self.dated.iter_mut().rev() {
            newest = newest.max(*time);
            *time = newest;
        }
    }

    fn take_undated(&mut self, count: usize) -> Vec<u32> {
        self.undated
            .split_off(self.undated.len().saturating_sub(count))
    }

    fn location(&self, uid: u32) -> Location<'a> {
        Location {
            folder: self.folder.clone(),
            validity: self.validity,
            uid,
        }
    }
}
