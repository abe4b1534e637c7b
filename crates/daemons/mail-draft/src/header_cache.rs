//! What the header of each message in Drafts claims.
//!
//! A search by header fails on some servers, so the two fields that matter are fetched of every
//! message. The message at a UID never changes, so of most they are fetched only once. Those that a
//! request may act on are read again, in case a server reuses a UID without saying so.

use std::collections::{BTreeMap, HashMap, VecDeque};

use orga_api::mail_draft::DraftId;
use orga_imap::{Fetch, Item, Replies, Section, UidSet};

use crate::message::{DraftHeader, HEADER_FIELDS, MAX_DRAFT_BYTES};
use crate::uid::MessageUid;

/// Of more appends than this between two fetches, the oldest are forgotten.
const MAX_APPENDED: usize = 1000;

/// A message that has one of our ids.
pub(crate) struct Listed {
    pub(crate) at: MessageUid,
    pub(crate) header: DraftHeader,
    pub(crate) is_deleted: bool,
    pub(crate) size: usize,
}

/// The header and size of each message that was in the folder at the last fetch, by UID.
#[derive(Default)]
pub(crate) struct HeaderCache {
    validity: u32,
    known: BTreeMap<u32, (Option<DraftHeader>, usize)>,
    /// The drafts that were appended since, oldest first, each with its size.
    appended: VecDeque<(DraftId, MessageUid, usize)>,
}

impl HeaderCache {
    /// For the headers of all messages.
    pub(crate) fn full_fetch() -> Vec<Fetch> {
        vec![with_headers(UidSet::from(1))]
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    pub(crate) fn note_appended(&mut self, id: &DraftId, at: MessageUid, size: usize) {
        if self.appended.len() == MAX_APPENDED {
            self.appended.pop_front();
        }
        self.appended.push_back((id.clone(), at, size));
    }

    /// Where the newest marked copy of a draft was last known to be, and its size.
    pub(crate) fn newest_copy(&self, id: &DraftId) -> Option<(MessageUid, usize)> {
        if let Some((_, at, size)) = self.appended.iter().rfind(|(saved, ..)| saved == id) {
            return Some((*at, *size));
        }
        let is_copy = |header: &DraftHeader| header.id == *id && header.has_marker;
        let (&uid, &(_, size)) =
            (self.known.iter()).rfind(|(_, (header, _))| header.as_ref().is_some_and(is_copy))?;
        let validity = self.validity;
        Some((MessageUid { validity, uid }, size))
    }

    /// For the flags of all, and the headers of what is new or of interest.
    pub(crate) fn incremental_fetch(&self, only: Option<&DraftId>) -> Vec<Fetch> {
        let first_new = (self.known.keys().next_back()).map_or(1, |uid| uid.saturating_add(1));
        let again = Some(self.of_interest(only)).filter(|uids| !uids.is_empty());
        let mut fetches = vec![
            Fetch::by_uid(UidSet::from(1), vec![Item::Flags]),
            with_headers(UidSet::from(first_new)),
        ];
        fetches.extend(again.map(|uids| with_headers(uids.into_iter().collect())));
        fetches
    }

    /// The UIDs of the copies of one draft, and of each other one that has several.
    fn of_interest(&self, only: Option<&DraftId>) -> Vec<u32> {
        let ids = || {
            (self.known.iter()).filter_map(|(uid, (header, _))| Some((*uid, &header.as_ref()?.id)))
        };
        let mut counts = HashMap::<&DraftId, usize>::new();
        for (_, id) in ids() {
            *counts.entry(id).or_default() += 1;
        }
        let wanted = ids().filter(|(_, id)| only.is_none_or(|only| only == *id) || counts[id] > 1);
        wanted.map(|(uid, _)| uid).collect()
    }

    /// Takes in the replies to a fetch, and says whether each message of the folder is now known.
    pub(crate) fn update(&mut self, replies: &Replies) -> bool {
        let is_renumbered = self.validity != replies.uid_validity;
        self.validity = replies.uid_validity;
        self.appended.clear();
        (self.known).retain(|uid, _| !is_renumbered && replies.messages.contains_key(uid));
        self.known
            .extend(replies.messages.values().filter_map(|one| {
                let header = DraftHeader::read(one.sections.get(&Section::Header)?);
                let size = one.size.map_or(MAX_DRAFT_BYTES, |size| size as usize);
                Some((one.uid, (header, size)))
            }));
        self.known.len() == replies.messages.len()
    }

    /// The wanted drafts' headers, or `None` if one of them was not just fetched.
    pub(crate) fn listed(&self, replies: &Replies, only: Option<&DraftId>) -> Option<Vec<Listed>> {
        let listed = self.of_interest(only).into_iter().map(|uid| {
            let (fetched, (header, size)) = replies.messages.get(&uid).zip(self.known.get(&uid))?;
            fetched.sections.get(&Section::Header)?;
            Some(Listed {
                at: MessageUid {
                    validity: replies.uid_validity,
                    uid,
                },
                header: header.clone()?,
                is_deleted: fetched.flags.is_some_and(|flags| flags.deleted),
                size: *size,
            })
        });
        listed.collect()
    }
}

fn with_headers(uids: UidSet) -> Fetch {
    Fetch::by_uid(uids, vec![Item::Metadata, Item::Fields(HEADER_FIELDS)])
}
