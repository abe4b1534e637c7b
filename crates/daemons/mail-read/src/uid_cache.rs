//! The UIDs of a folder's newest mail when it was last listed. They are only ever a guess.

use orga_imap::{Replies, UidSet};

#[derive(Default)]
pub(crate) struct UidCache {
    /// Highest first.
    uids: Vec<u32>,
    uid_next: u32,
}

impl UidCache {
    /// The UIDs that the newest `count` messages most likely have now.
    pub(crate) fn guess(&self, count: u32) -> UidSet {
        let arrived = self.uid_next..=self.uid_next.saturating_add(count);
        let known = self.uids.iter().copied().take(count as usize);
        known.chain(arrived.filter(|uid| *uid > 0)).collect()
    }

    /// Keeps the fetched UIDs, and then the old ones below them, up to `capacity`.
    pub(crate) fn update(&mut self, replies: &Replies, capacity: usize) {
        let lowest = replies.messages.keys().next();
        let older = (self.uids.iter()).filter(|uid| lowest.is_some_and(|lowest| *uid < lowest));
        let uids = replies.messages.keys().rev().chain(older);
        self.uids = uids.copied().take(capacity).collect();
        self.uid_next = replies.uid_next;
    }
}
