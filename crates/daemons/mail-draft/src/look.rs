//! Reading the listed messages, to learn which are still ours and what they say.
//!
//! Only a message with our id and marker is ever read. It is asked for by its UID, so what a
//! renumbered folder has there instead is dropped unread.

use std::collections::HashMap;
use std::sync::Arc;

use orga_api::mail_draft::DraftId;
use orga_api::{Code, KIB, MIB, Result};
use orga_daemon::Call;
use orga_imap::{Fetch, Item, Section, UidSet};

use crate::account::Account;
use crate::content::Content;
use crate::header_cache::Listed;
use crate::listing::Listing;
use crate::message::{MAX_DRAFT_BYTES, OwnDraft, memory_for};
use crate::plan::{self, Copy};
use crate::uid::{MessageUid, renumbered};

/// Messages are fetched in batches of about this size, to bound memory.
const BATCH_BYTES: usize = 2 * MIB;
const BATCH_MESSAGES: usize = 200;

/// What follows a look at a draft. The look's round trip prepares for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    /// Nothing that can be prepared.
    Check,
    /// [`Account::content`], so the draft is fetched even if it is known to be ours.
    Read,
    /// [`Account::remove`], so the folder is left open for writing.
    Remove,
}

impl Account {
    /// Lists and verifies the copies of one draft, and of each that has several. That takes one
    /// round trip if the draft is where it was last known to be.
    pub(crate) async fn look(
        &self,
        call: &Call,
        id: &DraftId,
        intent: Intent,
    ) -> Result<(Vec<Copy>, Listing)> {
        let wanted = self.worth_prefetching(id, intent);
        if let Some((_, size)) = wanted {
            call.reserve(memory_for(size)).await;
        }
        let mut prefetch = wanted.map(|(at, size)| {
            let whole = Item::first(length_for(size), Section::Whole);
            Fetch::by_uid(UidSet::from_iter([at.uid]), vec![whole])
        });
        let fetch = async |mut fetches: Vec<Fetch>| {
            fetches.extend(prefetch.take());
            match intent {
                Intent::Check | Intent::Read => self.fetch(fetches).await,
                Intent::Remove => self.fetch_and_select(fetches).await,
            }
        };
        let (mut listing, mut replies) = self.list_by(Some(id), fetch).await?;

        listing.prefetched = wanted.and_then(|(at, size)| {
            let is_marked = (listing.with_id(id)).any(|one| one.at == at && one.header.has_marker);
            let mut message = replies.messages.remove(&at.uid)?;
            let bytes = message.sections.remove(&Section::Whole)?;
            // A server that merges messages may have kept a longer one at this UID.
            let is_whole = bytes.len() < length_for(size);
            (is_marked && is_whole).then(|| (at, Arc::new(bytes)))
        });
        Ok((self.verify(call, &listing).await?, listing))
    }

    /// The copy that would most likely have to be fetched after the listing, and its size.
    fn worth_prefetching(&self, id: &DraftId, intent: Intent) -> Option<(MessageUid, usize)> {
        let (at, size) = self.headers.borrow().newest_copy(id)?;
        let is_needed = match self.verified.borrow().get(&at) {
            Some(own) => own.is_some() && intent == Intent::Read,
            None => size <= MAX_DRAFT_BYTES,
        };
        is_needed.then_some((at, size))
    }

    /// Finds out which of the listed messages are still ours. One that has just gone is left out.
    pub(crate) async fn verify(&self, call: &Call, listing: &Listing) -> Result<Vec<Copy>> {
        if let Some((at, bytes)) = listing.prefetched.clone()
            && !self.verified.borrow().contains_key(&at)
        {
            let own = call.compute(move || OwnDraft::verify(at, &bytes)).await?;
            self.verified.borrow_mut().insert(at, own);
        }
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
            let length = length_for(sizes.max().unwrap_or(0));
            let messages = self.bytes(&messages, 0, length).await?;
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

    /// What a listed draft says.
    pub(crate) async fn content(
        &self,
        call: &Call,
        draft: &OwnDraft,
        listing: Listing,
    ) -> Result<Content> {
        let prefetched = listing.prefetched.filter(|(at, _)| *at == draft.at());
        call.reserve(memory_for(draft.size)).await;
        let bytes = match prefetched {
            Some((_, bytes)) => bytes,
            None => Arc::new(self.whole(draft).await?),
        };
        let draft = draft.clone();
        call.compute(move || draft.content(&bytes)).await?
    }

    async fn whole(&self, draft: &OwnDraft) -> Result<Vec<u8>> {
        let mut fetched = self.bytes(&[draft.at()], 0, length_for(draft.size)).await?;
        let (_, bytes) = fetched.pop().ok_or_else(|| {
            Code::Conflict
                .because("the owner has just edited, sent or deleted this draft")
                .hint("`show` says which.")
        })?;
        Ok(bytes)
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

/// Some servers only estimate a message's size, so more than that is asked for.
fn length_for(size: usize) -> usize {
    MAX_DRAFT_BYTES.min(2 * size + 64 * KIB)
}
