//! Finding our drafts in the Drafts folder.
//!
//! Only a message with our id and marker is ever fetched whole.

use std::collections::{BTreeSet, HashMap};

use orga_api::mail_draft::DraftId;
use orga_api::{Code, KIB, MIB, Result};
use orga_daemon::Call;
use orga_imap::{Fetch, Item, Replies, Section};

use crate::account::Account;
use crate::content::Content;
use crate::header_cache::{HeaderCache, Listed};
use crate::message::{MAX_DRAFT_BYTES, OwnDraft, memory_for};
use crate::plan::{self, Copy};
use crate::uid::{MessageUid, renumbered};

/// Messages are fetched in batches of about this size, to bound memory.
const BATCH_BYTES: usize = 2 * MIB;
const BATCH_MESSAGES: usize = 200;

/// The Drafts folder at one moment, by its messages' headers.
pub(crate) struct Listing {
    /// The messages with the id that was asked for, and those that may be leftovers.
    listed: Vec<Listed>,
    /// Where the next message will be.
    pub(crate) next: MessageUid,
    uids: BTreeSet<u32>,
}

impl Listing {
    /// The messages with this id, whoever's they are by now.
    pub(crate) fn with_id(&self, id: &DraftId) -> impl Iterator<Item = &Listed> {
        self.listed.iter().filter(move |one| one.header.id == *id)
    }

    /// Whether no mail app shows a message with this id.
    pub(crate) fn lacks(&self, id: &DraftId) -> bool {
        self.with_id(id).all(|one| one.is_deleted)
    }

    /// Whether all that arrived from `first` on is still there.
    pub(crate) fn has_all_since(&self, first: MessageUid) -> bool {
        first.validity == self.next.validity
            && (first.uid..self.next.uid).all(|uid| self.uids.contains(&uid))
    }
}

impl Account {
    /// Lists the copies of one draft and of each that has several, or else of all drafts.
    pub(crate) async fn list(&self, only: Option<&DraftId>) -> Result<Listing> {
        let (replies, listed) = self.listed(only).await?;
        let next = MessageUid {
            validity: replies.uid_validity,
            uid: replies.uid_next,
        };
        self.next.set(Some(next));
        let uids: BTreeSet<_> = replies.messages.into_keys().collect();
        let is_there = |at: &MessageUid| at.validity == next.validity && uids.contains(&at.uid);
        self.verified.borrow_mut().retain(|at, _| is_there(at));
        Ok(Listing { listed, next, uids })
    }

    async fn listed(&self, only: Option<&DraftId>) -> Result<(Replies, Vec<Listed>)> {
        if only.is_some() && !self.headers.borrow().is_empty() {
            let fetches = self.headers.borrow().incremental_fetch(only);
            let replies = self.fetch(fetches).await?;
            let mut headers = self.headers.borrow_mut();
            if headers.update(&replies)
                && let Some(listed) = headers.listed(&replies, only)
            {
                return Ok((replies, listed));
            }
        }
        let replies = self.fetch(HeaderCache::full_fetch()).await?;
        let mut headers = HeaderCache::default();
        headers.update(&replies);
        let listed = headers.listed(&replies, only).unwrap_or_default();
        self.headers.replace(headers);
        Ok((replies, listed))
    }

    /// [`Self::list`] and [`Self::verify`].
    pub(crate) async fn copies(&self, call: &Call, only: Option<&DraftId>) -> Result<Vec<Copy>> {
        self.verify(call, &self.list(only).await?).await
    }

    /// Finds out which of the listed messages are still ours. One that has just gone is left out.
    pub(crate) async fn verify(&self, call: &Call, listing: &Listing) -> Result<Vec<Copy>> {
        let known = |one: &Listed| match one.header.has_marker && one.size <= MAX_DRAFT_BYTES {
            true => self.verified.borrow().get(&one.at).cloned(),
            false => Some(None),
        };
        let mut verdicts: HashMap<_, _> = (listing.listed.iter())
            .filter_map(|one| Some((one.at, known(one)?)))
            .collect();
        let unknown: Vec<_> = (listing.listed.iter())
            .filter(|one| !verdicts.contains_key(&one.at))
            .collect();

        for batch in batches(&unknown) {
            let sizes = batch.iter().map(|one| one.size);
            call.reserve(memory_for(sizes.clone().sum())).await;
            let messages: Vec<_> = batch.iter().map(|one| one.at).collect();
            let messages = self.whole(&messages, sizes.max().unwrap_or(0)).await?;
            let verify = |(at, bytes): (MessageUid, Vec<u8>)| (at, OwnDraft::verify(at, &bytes));
            let verify_all = move || Vec::from_iter(messages.into_iter().map(verify));
            let found = call.compute(verify_all).await?;
            self.verified.borrow_mut().extend(found.iter().cloned());
            verdicts.extend(found);
        }

        let copies = Vec::from_iter(listing.listed.iter().filter_map(|one| {
            Some(Copy {
                id: one.header.id.clone(),
                has_marker: one.header.has_marker,
                is_deleted: one.is_deleted,
                own: verdicts.remove(&one.at)?,
            })
        }));
        if !plan::leftovers(&copies).messages().is_empty() {
            self.may_have_leftovers.set(true);
        }
        Ok(copies)
    }

    /// What a draft says.
    pub(crate) async fn content(&self, call: &Call, draft: &OwnDraft) -> Result<Content> {
        call.reserve(memory_for(draft.size)).await;
        let fetched = self.whole(&[draft.at()], draft.size).await?.pop();
        let (_, bytes) = fetched.ok_or_else(|| {
            Code::Conflict
                .because("the owner has just edited, sent or deleted this draft")
                .hint("`show` says which.")
        })?;
        let draft = draft.clone();
        call.compute(move || draft.content(&bytes)).await?
    }

    /// Some servers only estimate a message's size, so this asks for more than the largest has.
    async fn whole(
        &self,
        messages: &[MessageUid],
        largest: usize,
    ) -> Result<Vec<(MessageUid, Vec<u8>)>> {
        let length = MAX_DRAFT_BYTES.min(2 * largest + 64 * KIB);
        self.bytes(messages, 0, length).await
    }

    /// Up to `length` bytes of each message, in one round trip. Those that are gone are left out.
    pub(crate) async fn bytes(
        &self,
        messages: &[MessageUid],
        offset: usize,
        length: usize,
    ) -> Result<Vec<(MessageUid, Vec<u8>)>> {
        let item = Item::Bytes {
            section: Section::Whole,
            offset,
            length,
        };
        let uids = messages.iter().map(|at| at.uid).collect();
        let mut replies = self.fetch(vec![Fetch::by_uid(uids, vec![item])]).await?;
        // The messages are not gone, and leaving them out would look as if the owner had sent them.
        if messages
            .iter()
            .any(|at| at.validity != replies.uid_validity)
        {
            return Err(renumbered());
        }
        let found = messages.iter().filter_map(|at| {
            let bytes = replies
                .messages
                .remove(&at.uid)?
                .sections
                .remove(&Section::Whole);
            // Some servers answer NIL, and not an empty string, past the end.
            Some((*at, bytes.or((offset > 0).then(Vec::new))?))
        });
        Ok(found.collect())
    }
}

fn batches<'a>(messages: &'a [&'a Listed]) -> impl Iterator<Item = &'a [&'a Listed]> {
    let (mut bytes, mut count) = (0, 0);
    messages.chunk_by(move |previous, next| {
        (bytes, count) = (bytes + previous.size, count + 1);
        let fits = bytes + next.size <= BATCH_BYTES && count < BATCH_MESSAGES;
        if !fits {
            (bytes, count) = (0, 0);
        }
        fits
    })
}
