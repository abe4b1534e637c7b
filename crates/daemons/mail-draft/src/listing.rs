//! Finding the messages in the Drafts folder that have one of our ids.

use std::collections::BTreeSet;
use std::sync::Arc;

use orga_api::Result;
use orga_api::mail_draft::DraftId;
use orga_imap::{Fetch, Replies};

use crate::account::Account;
use crate::header_cache::{HeaderCache, Listed};
use crate::uid::MessageUid;

/// The Drafts folder at one moment, by its messages' headers.
pub(crate) struct Listing {
    /// The messages with the id that was asked for, and those that may be leftovers.
    pub(crate) listed: Vec<Listed>,
    /// Where the next message will be.
    pub(crate) next: MessageUid,
    /// A marked copy that came whole with the headers.
    pub(crate) prefetched: Option<(MessageUid, Arc<Vec<u8>>)>,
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
        let fetch = async |fetches| self.fetch(fetches).await;
        Ok(self.list_by(only, fetch).await?.0)
    }

    /// [`Self::list`], by a `fetch` that may do more in the same round trip. Also gives its replies.
    pub(crate) async fn list_by(
        &self,
        only: Option<&DraftId>,
        fetch: impl AsyncFnMut(Vec<Fetch>) -> Result<Replies>,
    ) -> Result<(Listing, Replies)> {
        let (replies, listed) = self.listed(only, fetch).await?;
        let next = MessageUid {
            validity: replies.uid_validity,
            uid: replies.uid_next,
        };
        self.next.set(Some(next));
        let uids: BTreeSet<_> = replies.messages.keys().copied().collect();
        let is_there = |at: &MessageUid| at.validity == next.validity && uids.contains(&at.uid);
        self.verified.borrow_mut().retain(|at, _| is_there(at));
        let listing = Listing {
            listed,
            next,
            prefetched: None,
            uids,
        };
        Ok((listing, replies))
    }

    async fn listed(
        &self,
        only: Option<&DraftId>,
        mut fetch: impl AsyncFnMut(Vec<Fetch>) -> Result<Replies>,
    ) -> Result<(Replies, Vec<Listed>)> {
        if only.is_some() && !self.headers.borrow().is_empty() {
            let fetches = self.headers.borrow().incremental_fetch(only);
            let replies = fetch(fetches).await?;
            let mut headers = self.headers.borrow_mut();
            if headers.update(&replies)
                && let Some(listed) = headers.listed(&replies, only)
            {
                return Ok((replies, listed));
            }
        }
        let replies = fetch(HeaderCache::full_fetch()).await?;
        let mut headers = HeaderCache::default();
        headers.update(&replies);
        let listed = headers.listed(&replies, only).unwrap_or_default();
        self.headers.replace(headers);
        Ok((replies, listed))
    }
}
