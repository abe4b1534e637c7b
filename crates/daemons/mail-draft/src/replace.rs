//! Putting a new revision in the place of the old one.
//!
//! Nothing is removed, and no success is reported, until the new revision has been seen in the
//! folder. Some servers keep only one message for each Message-ID: they answer OK to the APPEND,
//! and drop either the new revision or the old one.

use std::rc::Rc;

use orga_api::mail_draft::Revision;
use orga_api::{Code, Error, Result};
use orga_daemon::{Call, WritePermit};

use crate::account::Account;
use crate::commands::{Appended, UidPlus, in_doubt};
use crate::look::Intent;
use crate::message::{Numbered, OwnDraft};
use crate::plan::{self, Outcome, Removal};

pub(crate) struct Replacement<'a> {
    pub(crate) call: &'a Call,
    pub(crate) account: &'a Account,
    pub(crate) permit: &'a WritePermit<'a>,
    pub(crate) uid_plus: &'a UidPlus,
    pub(crate) base: &'a OwnDraft,
    pub(crate) new: &'a Revision,
}

impl Replacement<'_> {
    pub(crate) async fn make(&self, draft: Numbered) -> Result<()> {
        let merges = &self.account.merges;
        self.account.may_have_leftovers.set(true);
        if merges.get() == Some(true) || self.base.has_unique_message_id {
            return self.make_with_unique_message_id(draft).await;
        }
        let appended = (self.account.save(self.call, self.permit, draft.clone())).await?;
        let (mut outcome, was_dropped) = self.look(appended).await?;
        match outcome {
            Outcome::Stands(_) => merges.set(Some(false)),
            Outcome::OnlyOld if was_dropped => {
                merges.set(Some(true));
                return self.make_with_unique_message_id(draft).await;
            }
            Outcome::OnlyNew(_) if merges.get().is_none() => {
                outcome = self.ask_whether_it_merges(draft, appended).await?;
            }
            _ => {}
        }
        self.conclude(outcome, appended).await
    }

    async fn make_with_unique_message_id(&self, draft: Numbered) -> Result<()> {
        let draft = draft.with_unique_message_id();
        let appended = self.account.save(self.call, self.permit, draft).await?;
        let (outcome, _) = self.look(appended).await?;
        self.conclude(outcome, appended).await
    }

    /// The old revision is gone, and only a second copy of the new one shows who removed it. If
    /// both copies stay, the server does not merge, so it was the owner.
    async fn ask_whether_it_merges(&self, draft: Numbered, first: Appended) -> Result<Outcome> {
        let (id, bytes) = (&self.new.id, Rc::new(draft.bytes));
        let answer = self.account.append(self.permit, id, &bytes).await;
        let answer = answer.map_err(|_| in_doubt(id))?;
        match self.look(first).await? {
            (Outcome::OnlyNew(_), _) if answer.is_none() => Err(in_doubt(id)),
            (Outcome::OnlyNew(_), _) => {
                self.account.merges.set(Some(true));
                Ok(Outcome::Stands(Removal::default()))
            }
            (outcome, _) => Ok(outcome),
        }
    }

    /// What the folder has now, and whether a missing new revision was surely dropped by the server.
    async fn look(&self, appended: Appended) -> Result<(Outcome, bool)> {
        let look = async {
            let id = &self.new.id;
            let (copies, listing) = self.account.look(self.call, id, Intent::Remove).await?;
            let is_flagged = listing.with_id(id).any(|one| one.is_deleted);
            let was_dropped =
                appended.has_old_uid || listing.has_all_since(appended.not_before) && !is_flagged;
            Ok((
                plan::after_update(&copies, self.base, self.new),
                was_dropped,
            ))
        };
        look.await.map_err(|error: Error| Error {
            message: format!("the new revision was sent, but cannot be read back: {error}"),
            ..in_doubt(&self.new.id)
        })
    }

    async fn conclude(&self, outcome: Outcome, appended: Appended) -> Result<()> {
        let (account, id) = (self.account, &self.new.id);
        match outcome {
            // The update has succeeded, whether or not the old revision can be removed.
            Outcome::Stands(old) => {
                let removal = account.remove(self.permit, id, &old, self.uid_plus);
                let removed = self.call.if_time_allows(removal).await;
                account.may_have_leftovers.set(removed != Some(Ok(())));
                Ok(())
            }
            Outcome::OnlyOld => Err(Error {
                message: "the server took the new revision, but Drafts has only the old one: \
                          the owner has just sent or deleted it, or the server has dropped it"
                    .into(),
                ..in_doubt(id)
            }),
            Outcome::Overtaken(ours) | Outcome::OnlyNew(ours) => {
                let removed = account.remove(self.permit, id, &ours, self.uid_plus).await;
                // After a repeat, the first APPEND may still arrive.
                if removed.is_err() || appended.was_repeated {
                    return Err(in_doubt(id));
                }
                Err(Code::Conflict
                    .because("the owner edited, sent or deleted the draft just now")
                    .hint("The update was taken back. `show` gives the draft as it is now."))
            }
        }
    }
}
