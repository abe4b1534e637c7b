//! Fetching drafts, a large one in stretches, so that memory does not grow with its attachments.

use orga_api::{Code, MIB, Result};
use orga_imap::{Fetch, Item, Section, Seen, Visit};

use crate::account::Account;
use crate::blob::Spool;
use crate::content::Content;
use crate::message::{OwnDraft, Shell, Sheller};
use crate::survey::{LARGEST, Position, renumbered};

pub(crate) const STRETCH: usize = 2 * MIB;

impl Account {
    /// What a draft says.
    pub(crate) async fn content(&self, draft: &OwnDraft) -> Result<Content> {
        let shell = self.shell(draft.position()).await?.ok_or_else(|| {
            Code::Conflict
                .because("the owner has just edited, sent or deleted this draft")
                .hint("`show` says which.")
        })?;
        let draft = draft.clone();
        call.compute(move || draft.content(&shell)).await?
    }

    /// A message of any size. `None` if it is gone.
    pub(crate) async fn shell(&self, at: Position) -> Result<Option<Shell>> {
        let mut sheller = Sheller::new(Spool::new(self.state_folder.clone()));
        for offset in (0..LARGEST).step_by(STRETCH) {
            let Some(bytes) = self.stretch(at, offset, STRETCH).await? else {
                return Ok(None);
            };
            let is_last = bytes.len() < STRETCH;
            if is_last && offset == 0 {
                return Ok(Some(bytes.into()));
            }
            if !sheller.push(&bytes)? || is_last {
                break;
            }
        }
        sheller.finish().map(Some)
    }

    /// Up to `length` of a message's very bytes. `None` if it is gone.
    pub(crate) async fn stretch(
        &self,
        at: Position,
        offset: usize,
        length: usize,
    ) -> Result<Option<Vec<u8>>> {
        let mut seen = self.bytes_of(&[at], offset, length).await?;
        Ok(seen.messages.remove(&at.uid).and_then(|mut fetched| {
            // Some servers answer NIL, and not an empty string, past the end.
            let past_the_end = (offset > 0).then(Vec::new);
            fetched.sections.remove(&Section::Whole).or(past_the_end)
        }))
    }

    /// Messages of at most `length` bytes, in one round trip. Those that are gone are left out.
    pub(crate) async fn small_shells(
        &self,
        positions: &[Position],
        length: usize,
    ) -> Result<Vec<(Position, Shell)>> {
        let mut seen = self.bytes_of(positions, 0, length).await?;
        let shells = positions.iter().filter_map(|at| {
            let mut fetched = seen.messages.remove(&at.uid)?;
            Some((*at, fetched.sections.remove(&Section::Whole)?.into()))
        });
        Ok(shells.collect())
    }

    async fn bytes_of(&self, positions: &[Position], offset: usize, length: usize) -> Result<Seen> {
        let item = Item::Bytes {
            section: Section::Whole,
            offset,
            length,
        };
        let uids = positions.iter().map(|at| at.uid).collect();
        let seen = self.fetch(vec![Fetch::by_uid(uids, vec![item])]).await?;
        // The messages are not gone, and to say so would pass for the owner having sent them.
        if positions.iter().any(|at| at.validity != seen.uid_validity) {
            return Err(renumbered());
        }
        Ok(seen)
    }

    pub(crate) async fn fetch(&self, fetches: Vec<Fetch>) -> Result<Seen> {
        self.run(async |session, drafts| {
            session
                .visit_one(Visit::new(drafts).fetch(fetches.clone()))
                .await
        })
        .await
    }
}
