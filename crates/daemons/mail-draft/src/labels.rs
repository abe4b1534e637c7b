//! What the header of each message in Drafts claims.
//!
//! A search by header fails on some servers, so the two fields that matter are fetched of every
//! message. What is at a position never changes, so of most they are fetched only once. Those that a
//! request may act on are read again, in case a server reuses a UID without saying so.

use std::collections::{BTreeMap, HashMap};

use orga_api::Result;
use orga_api::mail_draft::DraftId;
use orga_imap::{Fetch, Item, Section, Seen, UidSet};

use crate::account::Account;
use crate::message::{LABEL_FIELDS, Label};
use crate::survey::{LARGEST, Position};

/// A message that has one of our ids.
pub(crate) struct Labelled {
    pub(crate) position: Position,
    pub(crate) label: Label,
    pub(crate) is_deleted: bool,
    pub(crate) size: usize,
}

/// The label and size of each message that was in the folder at the last look, by UID.
#[derive(Default)]
pub(crate) struct Labels {
    validity: u32,
    known: BTreeMap<u32, (Option<Label>, usize)>,
}

impl Labels {
    /// For the flags of all, and the labels of what is new or of interest.
    fn fetches(&self, only: Option<&DraftId>) -> Vec<Fetch> {
        let first_new = (self.known.keys().next_back()).map_or(1, |uid| uid.saturating_add(1));
        let again = Some(self.of_interest(only)).filter(|uids| !uids.is_empty());
        let mut fetches = vec![
            Fetch::by_uid(UidSet::from(1), vec![Item::Flags]),
            with_labels(UidSet::from(first_new)),
        ];
        fetches.extend(again.map(|uids| with_labels(uids.into_iter().collect())));
        fetches
    }

    /// The UIDs of the copies of one draft, and of each other one that has several.
    fn of_interest(&self, only: Option<&DraftId>) -> Vec<u32> {
        let ids = || {
            (self.known.iter()).filter_map(|(uid, (label, _))| Some((*uid, &label.as_ref()?.id)))
        };
        let mut counts = HashMap::<&DraftId, usize>::new();
        for (_, id) in ids() {
            *counts.entry(id).or_default() += 1;
        }
        let wanted = ids().filter(|(_, id)| only.is_none_or(|only| only == *id) || counts[id] > 1);
        wanted.map(|(uid, _)| uid).collect()
    }

    /// Takes in a look at the whole folder, and says whether each of its messages is now known.
    fn learn(&mut self, seen: &Seen) -> bool {
        let is_renumbered = self.validity != seen.uid_validity;
        self.validity = seen.uid_validity;
        (self.known).retain(|uid, _| !is_renumbered && seen.messages.contains_key(uid));
        self.known.extend(seen.messages.values().filter_map(|one| {
            let label = Label::read(one.sections.get(&Section::Header)?);
            let size = one.size.map_or(LARGEST, |size| size as usize);
            Some((one.uid, (label, size)))
        }));
        self.known.len() == seen.messages.len()
    }

    /// Those of interest. `None` unless the label of each came with this very look.
    fn labelled(&self, seen: &Seen, only: Option<&DraftId>) -> Option<Vec<Labelled>> {
        let labelled = self.of_interest(only).into_iter().map(|uid| {
            let (fetched, (label, size)) = seen.messages.get(&uid).zip(self.known.get(&uid))?;
            fetched.sections.get(&Section::Header)?;
            Some(Labelled {
                position: Position {
                    validity: seen.uid_validity,
                    uid,
                },
                label: label.clone()?,
                is_deleted: fetched.flags.is_some_and(|flags| flags.deleted),
                size: *size,
            })
        });
        labelled.collect()
    }
}

impl Account {
    /// The folder, with the copies of one draft and of each that has several, or else of all.
    pub(crate) async fn labelled(&self, only: Option<&DraftId>) -> Result<(Seen, Vec<Labelled>)> {
        if only.is_some() && !self.labels.borrow().known.is_empty() {
            let fetches = self.labels.borrow().fetches(only);
            let seen = self.fetch(fetches).await?;
            let mut labels = self.labels.borrow_mut();
            if labels.learn(&seen)
                && let Some(labelled) = labels.labelled(&seen, only)
            {
                return Ok((seen, labelled));
            }
        }
        let seen = self.fetch(vec![with_labels(UidSet::from(1))]).await?;
        let mut labels = Labels::default();
        labels.learn(&seen);
        let labelled = labels.labelled(&seen, only).unwrap_or_default();
        self.labels.replace(labels);
        Ok((seen, labelled))
    }
}

fn with_labels(uids: UidSet) -> Fetch {
    Fetch::by_uid(uids, vec![Item::Facts, Item::Fields(LABEL_FIELDS)])
}
