//! Finding our drafts in the Drafts folder.
//!
//! Only a message with our id and marker is ever fetched whole.

use std::collections::{BTreeSet, HashMap};

use orga_api::mail_draft::DraftId;
use orga_api::{Code, Error, KIB, MIB, Result};
use serde::{Deserialize, Serialize};

use crate::account::Account;
use crate::labels::Labelled;
use crate::message::{OwnDraft, Shell};
use crate::plan::{self, Copy};

/// More than the largest draft that the limits allow.
pub(crate) const LARGEST: usize = 48 * MIB;
/// Messages are fetched in batches of about this size, to bound memory.
const BATCH_BYTES: usize = 2 * MIB;
const BATCH_MESSAGES: usize = 200;

/// A place in the Drafts folder. No other message ever has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) validity: u32,
    pub(crate) uid: u32,
}

/// The Drafts folder at one moment.
pub(crate) struct Survey {
    /// The messages with the id that was asked for, and those that may be leftovers.
    pub(crate) copies: Vec<Copy>,
    /// Where the next message will be.
    pub(crate) next: Position,
    uids: BTreeSet<u32>,
}

impl Survey {
    /// Whether all that arrived from `first` on is still there.
    pub(crate) fn has_all_since(&self, first: Position) -> bool {
        first.validity == self.next.validity
            && (first.uid..self.next.uid).all(|uid| self.uids.contains(&uid))
    }
}

impl Account {
    /// Looks at one draft, or else at all.
    pub(crate) async fn survey(&self, only: Option<&DraftId>) -> Result<Survey> {
        let (seen, labelled) = self.labelled(only).await?;
        let next = Position {
            validity: seen.uid_validity,
            uid: seen.uid_next,
        };
        self.next.set(Some(next));
        let is_there =
            |at: &Position| at.validity == next.validity && seen.messages.contains_key(&at.uid);
        self.verified.borrow_mut().retain(|at, _| is_there(at));

        let mut copies = Vec::new();
        for (one, own) in labelled.iter().zip(self.verify(&labelled).await?) {
            copies.extend(own.map(|own| Copy {
                id: one.label.id.clone(),
                has_marker: one.label.has_marker,
                is_deleted: one.is_deleted,
                own,
            }));
        }
        if !plan::leftovers(&copies).positions().is_empty() {
            self.is_untidy.set(true);
        }
        Ok(Survey {
            copies,
            next,
            uids: seen.messages.into_keys().collect(),
        })
    }

    /// For each message: whether it is ours, or `None` if it has just gone.
    async fn verify(&self, messages: &[Labelled]) -> Result<Vec<Option<Option<OwnDraft>>>> {
        let known = |one: &Labelled| match one.label.has_marker && one.size <= LARGEST {
            true => self.verified.borrow().get(&one.position).cloned(),
            false => Some(None),
        };
        let mut verdicts: HashMap<_, _> = messages
            .iter()
            .filter_map(|one| Some((one.position, known(one)?)))
            .collect();
        let unknown: Vec<_> = messages
            .iter()
            .filter(|one| !verdicts.contains_key(&one.position))
            .collect();

        for batch in batches(&unknown) {
            let shells = match batch {
                [only] => Vec::from_iter(
                    self.shell(only.position)
                        .await?
                        .map(|shell| (only.position, shell)),
                ),
                _ => {
                    let length = batch.iter().map(|one| one.size).max().unwrap_or(0) * 2 + 64 * KIB;
                    let positions: Vec<_> = batch.iter().map(|one| one.position).collect();
                    self.small_shells(&positions, length).await?
                }
            };
            let verify = |(at, shell): (Position, Shell)| Ok((at, OwnDraft::verify(at, &shell)?));
            let found: Result<Vec<_>> = call
                .compute(move || shells.into_iter().map(verify).collect())
                .await?;
            let found = found?;
            self.verified.borrow_mut().extend(found.iter().cloned());
            verdicts.extend(found);
        }
        Ok(messages
            .iter()
            .map(|one| verdicts.remove(&one.position))
            .collect())
    }
}

/// The answer when the folder's UIDVALIDITY changes in the middle of a request.
pub(crate) fn renumbered() -> Error {
    Code::Conflict
        .because("the server renumbered the Drafts folder")
        .hint("Try again.")
}

fn batches<'a>(messages: &'a [&'a Labelled]) -> impl Iterator<Item = &'a [&'a Labelled]> {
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
