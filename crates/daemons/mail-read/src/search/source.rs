//! The candidates of one folder, highest UID first.

use std::collections::{HashSet, VecDeque};

use jiff::Timestamp;
use orga_api::{Code, Result};
use orga_imap::{Criterion, Fetch, Item, Pipeline, Replies, UidSet};

use super::filter::Filter;
use crate::folder::AllowedFolder;
use crate::index::messages::Candidates;
use crate::location::Location;
use crate::reference::Ref;

pub(super) struct Source<'a> {
    pub(super) folder: AllowedFolder<'a>,
    /// `None` until the server has said it.
    validity: Option<u32>,
    /// The last message that an earlier page gave.
    position: Option<Ref>,
    /// The next candidates in order, each with the time by which it is merged.
    dated: VecDeque<(u32, Timestamp)>,
    /// Those behind them, of which only the UID is known, rising.
    undated: Vec<u32>,
    /// Those of them that count only if an attachment's name has the text, or they are signed.
    by_file_name: HashSet<u32>,
    unsearched: Option<Unsearched>,
}

/// What the server has yet to be asked about.
enum Unsearched {
    All,
    /// These UIDs, rising. The index's candidates among them wait in `undated`.
    Only(Vec<u32>),
}

impl<'a> Source<'a> {
    pub(super) fn on_server(folder: AllowedFolder<'a>, position: Option<Ref>) -> Self {
        Self {
            folder,
            validity: None,
            position,
            dated: VecDeque::new(),
            undated: Vec::new(),
            by_file_name: HashSet::new(),
            unsearched: Some(Unsearched::All),
        }
    }

    /// Takes the index's candidates, so that the server is asked only about what that lacks.
    pub(super) fn use_index(
        &mut self,
        validity: u32,
        mut found: Candidates,
        filter: &Filter,
    ) -> Result<()> {
        self.set_validity(validity)?;
        let end = self.end();
        found
            .missing
            .retain(|uid| *uid < end && !filter.needs_index());
        let has_flags = self.folder.indexed().is_some_and(|one| one.has_flags);
        let highest_missing = found.missing.last().copied().unwrap_or(0);
        for (uid, arrived, flags) in found.indexed {
            if uid < end && (!has_flags || filter.allows(flags)) && filter.may_keep(arrived, None) {
                match uid > highest_missing {
                    true => self.dated.push_back((uid, arrived)),
                    false => self.undated.push(uid),
                }
            }
        }
        self.undated.reverse();
        self.order_by_uid();
        self.unsearched = (highest_missing > 0).then_some(Unsearched::Only(found.missing));
        Ok(())
    }

    /// Keeps only these UIDs, which are rising.
    pub(super) fn narrow_to(&mut self, uids: &[u32]) {
        self.dated
            .retain(|(uid, _)| uids.binary_search(uid).is_ok());
        self.undated.retain(|uid| uids.binary_search(uid).is_ok());
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.dated.is_empty() && self.undated.is_empty() && self.unsearched.is_none()
    }

    pub(super) fn needs_search(&self, count: usize) -> bool {
        self.unsearched.is_some() && self.dated.len() < count
    }

    /// A search of what the index lacks.
    pub(super) fn search(&self, criteria: &[Criterion]) -> Pipeline<'_> {
        let within = match &self.unsearched {
            Some(Unsearched::Only(uids)) => Some(UidSet::range(uids[0], uids[uids.len() - 1])),
            _ => self.position.map(|last| UidSet::range(1, last.uid)),
        };
        let criteria = criteria.iter().cloned().chain(within.map(Criterion::Uids));
        self.folder.pipeline().search(criteria.collect())
    }

    /// Takes in the hits of [`Self::search`], and those of a search by file name.
    pub(super) fn add_hits(&mut self, replies: Replies, by_file_name: Vec<u32>) -> Result<()> {
        self.set_validity(replies.uid_validity)?;
        let is_other = |uid: &u32| replies.hits.binary_search(uid).is_err();
        let (end, unsearched) = (self.end(), self.unsearched.take());
        let is_wanted = |uid: &u32| match &unsearched {
            Some(Unsearched::Only(uids)) => uids.binary_search(uid).is_ok(),
            _ => *uid < end,
        };
        self.by_file_name = by_file_name
            .into_iter()
            .filter(is_other)
            .filter(is_wanted)
            .collect();
        let hits = replies.hits.iter().copied().filter(is_wanted);
        self.undated
            .extend(hits.chain(self.by_file_name.iter().copied()));
        self.undated.sort_unstable();
        Ok(())
    }

    /// Drops what the server would have to be asked about.
    pub(super) fn give_up(&mut self) {
        self.unsearched = None;
        self.undated.clear();
    }

    /// Whether some of its candidates are to be ruled out before their content is fetched.
    pub(super) fn needs_prefilter(&self, filter: &Filter) -> bool {
        filter.can_prefilter() || !self.by_file_name.is_empty()
    }

    pub(super) fn needs_dates(&self, count: usize) -> bool {
        self.dated.len() < count && !self.undated.is_empty()
    }

    /// Asks when the next `count` candidates arrived.
    pub(super) fn fetch_dates(&self, filter: &Filter, count: usize) -> Pipeline<'_> {
        let uids = &self.undated[self.undated.len().saturating_sub(count)..];
        let fetch = |item| Fetch::by_uid(uids.iter().copied().collect(), vec![item]);
        let needs_structure = filter.needs_structure() || !self.by_file_name.is_empty();
        let structure = needs_structure.then(|| fetch(Item::BodyStructure));
        self.folder
            .pipeline()
            .fetch([fetch(Item::Metadata)])
            .fetch(structure)
    }

    /// Takes in the replies to [`Self::fetch_dates`].
    pub(super) fn add_dates(&mut self, filter: &Filter, count: usize, mut replies: Replies) {
        for uid in self
            .undated
            .split_off(self.undated.len().saturating_sub(count))
            .into_iter()
            .rev()
        {
            let Some(fetched) = self.location(uid).take_from(&mut replies) else {
                continue;
            };
            let (arrived, structure) = (
                fetched.arrived.unwrap_or_default(),
                fetched.structure.as_deref(),
            );
            let lacks_name = self.by_file_name.contains(&uid)
                && structure.is_some_and(|one| !filter.is_in_file_name(one));
            if filter.may_keep(arrived, structure) && !lacks_name {
                self.dated.push_back((uid, arrived));
            }
        }
        self.order_by_uid();
    }

    /// The time by which its next candidate is merged with those of other folders.
    pub(super) fn next_time(&self) -> Option<Timestamp> {
        self.dated.front().map(|(_, time)| *time)
    }

    pub(super) fn pop(&mut self) -> Option<Location<'a>> {
        let uid = self.dated.pop_front().map(|(uid, _)| uid);
        let uid = uid.or_else(|| self.undated.pop())?;
        Some(self.location(uid))
    }

    /// Old mail that was moved here lately has a high UID. It is merged by the time of the newest
    /// mail behind it, or it would delay all of that mail.
    fn order_by_uid(&mut self) {
        let mut newest = Timestamp::MIN;
        for (_, time) in self.dated.iter_mut().rev() {
            newest = newest.max(*time);
            *time = newest;
        }
    }

    fn set_validity(&mut self, validity: u32) -> Result<()> {
        if self.position.is_some_and(|last| last.validity != validity) {
            return Err(Code::NotFound
                .because("the server renumbered the folder, so the cursor is stale")
                .hint("Search again without it."));
        }
        if *self.validity.get_or_insert(validity) != validity {
            return Err(Code::Unavailable
                .because("the server renumbered the folder during the search")
                .hint("Try again."));
        }
        Ok(())
    }

    /// Its candidates are below this UID.
    fn end(&self) -> u32 {
        self.position.map_or(u32::MAX, |last| last.uid)
    }

    fn location(&self, uid: u32) -> Location<'a> {
        Location {
            folder: self.folder.clone(),
            validity: self.validity.unwrap_or_default(),
            uid,
        }
    }
}
