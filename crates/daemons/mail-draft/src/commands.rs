//! The IMAP commands that change the Drafts folder: `APPEND`, and `UID STORE` with `UID EXPUNGE`.
//! A plain `EXPUNGE` or `CLOSE` would also remove what the owner has flagged as deleted and may
//! still want back, so neither is ever sent.

use std::cell::Cell;
use std::rc::Rc;

use orga_api::mail_draft::{DraftId, Revision};
use orga_api::{Code, Error, Result};
use orga_daemon::{Call, WritePermit};
use orga_imap::{Answer, Command, FolderName, Session, UidSet};

use crate::account::Account;
use crate::look::Intent;
use crate::message::Numbered;
use crate::plan::Removal;
use crate::uid::{MessageUid, renumbered};

/// Proof that the server can expunge single messages.
pub(crate) struct UidPlus(());

/// How a revision got to the server.
#[derive(Clone, Copy)]
pub(crate) struct Appended {
    /// Whether a first append got no answer, and so may still arrive.
    pub(crate) was_repeated: bool,
    /// The lowest UID that it can have as a new message.
    pub(crate) not_before: MessageUid,
    /// Whether APPENDUID named a message that was there before.
    pub(crate) has_old_uid: bool,
}

/// The answer when it is not known whether a write happened.
pub(crate) fn in_doubt(id: &DraftId) -> Error {
    Code::OutcomeUnknown
        .because("the mail server's answer was lost, so the draft may or may not have changed")
        .hint("Look at it with `show`. A create with a --key is safe to repeat.")
        .lead("id", id.to_string())
}

impl Account {
    pub(crate) async fn uid_plus(&self) -> Result<UidPlus> {
        let has_it = self.pool.lease().await?.session().has("UIDPLUS");
        has_it.then_some(UidPlus(())).ok_or_else(|| {
            Code::Unsupported
                .because("the mail server lacks UIDPLUS, so no single draft can be removed safely")
                .hint("Create a new draft, and let the owner delete the old one.")
        })
    }

    /// No message that arrives from now on is below this.
    pub(crate) async fn next_uid(&self, id: &DraftId) -> Result<MessageUid> {
        match self.next.get() {
            Some(known) => Ok(known),
            None => Ok(self.list(Some(id)).await?.next),
        }
    }

    /// Appends a revision. If the answer is lost, it looks whether the revision arrived, and
    /// sends it once more if it surely did not. Any error but `outcome_unknown` means that
    /// nothing was saved.
    pub(crate) async fn save(
        &self,
        call: &Call,
        permit: &WritePermit<'_>,
        draft: Numbered,
    ) -> Result<Appended> {
        let (revision, bytes) = (draft.revision, Rc::new(draft.bytes));
        let not_before = self.next_uid(&revision.id).await?;
        let appended = |was_repeated, answer: Option<Answer>| Appended {
            was_repeated,
            not_before,
            has_old_uid: (answer.and_then(|answer| answer.appended)).is_some_and(
                |(validity, uid)| validity == not_before.validity && uid < not_before.uid,
            ),
        };
        if let answer @ Some(_) = self.append(permit, &revision.id, &bytes).await? {
            return Ok(appended(false, answer));
        }
        self.may_have_leftovers.set(true);
        let settle = async {
            if self.has(call, &revision, not_before).await? {
                return Ok(Some(appended(false, None)));
            }
            // The first one could still arrive late, so only go on if a duplicate can be removed.
            self.uid_plus().await?;
            let answer = self.append(permit, &revision.id, &bytes).await?;
            let is_there = answer.is_some() || self.has(call, &revision, not_before).await?;
            Ok::<_, Error>(is_there.then(|| appended(true, answer)))
        };
        (settle.await.ok().flatten()).ok_or_else(|| in_doubt(&revision.id))
    }

    /// Whether the revision arrived. If it is not there and something has left the folder, the
    /// owner may have sent it, and the outcome is unknown.
    async fn has(&self, call: &Call, revision: &Revision, not_before: MessageUid) -> Result<bool> {
        let (copies, listing) = self.look(call, &revision.id, Intent::Check).await?;
        let mut copies = copies.iter().filter(|copy| copy.id == revision.id);
        // Any copy of a new draft is this one, even if the server has dropped the marker.
        let is_there = copies.any(|copy| {
            copy.own
                .as_ref()
                .map_or(revision.revision == 1, |own| own.revision() == revision)
        });
        if is_there || listing.has_all_since(not_before) {
            return Ok(is_there);
        }
        Err(in_doubt(&revision.id))
    }

    /// Appends once. `None` if the connection broke, so that it may or may not have been appended.
    pub(crate) async fn append(
        &self,
        permit: &WritePermit<'_>,
        id: &DraftId,
        bytes: &Rc<Vec<u8>>,
    ) -> Result<Option<Answer>> {
        let append = async |session: &mut Session, drafts: &FolderName| {
            permit.begin(in_doubt(id))?;
            let Ok(answer) = self.send_append(session, drafts, bytes).await else {
                return Ok(None);
            };
            let answer = answer.ok().inspect_err(|_| permit.nothing_changed())?;
            if let Some((validity, uid)) = answer.appended {
                self.note_appended(id, MessageUid { validity, uid }, bytes.len());
            }
            Ok(Some(answer))
        };
        self.run(append).await
    }

    /// A server that refuses without a reason is asked again with the folder open for writing.
    async fn send_append(
        &self,
        session: &mut Session,
        drafts: &FolderName,
        bytes: &Rc<Vec<u8>>,
    ) -> Result<Answer> {
        let select = Command::new("SELECT").string(drafts.wire());
        let append = Command::new("APPEND").string(drafts.wire());
        let append = append.keyword(r"(\Draft \Seen)").literal(bytes.clone());
        if !self.appends_after_select.get() {
            let answer = session
                .exchange(std::slice::from_ref(&append))
                .await?
                .remove(0);
            if !answer.is_bare_no() {
                return Ok(answer);
            }
        }
        let answer = session.exchange(&[select, append]).await?.remove(1);
        self.appends_after_select.set(!answer.is_bare_no());
        Ok(answer)
    }

    fn note_appended(&self, id: &DraftId, at: MessageUid, size: usize) {
        self.headers.borrow_mut().note_appended(id, at, size);
        // A server that merges messages may have put new content at an old UID.
        self.verified.borrow_mut().remove(&at);
        // What came in between may be the duplicate of an append that was given up.
        if self.next.get() != Some(at) {
            self.may_have_leftovers.set(true);
        }
        let known = self.next.get().filter(|next| next.validity == at.validity);
        let uid = (at.uid.saturating_add(1)).max(known.map_or(0, |next| next.uid));
        self.next.set(Some(MessageUid { uid, ..at }));
    }

    /// Opens the folder for writing, and gives its UIDVALIDITY. That takes no round trip if the
    /// connection has it open as it was last seen, which it does after [`Intent::Remove`].
    async fn select(&self, session: &mut Session, drafts: &FolderName) -> Result<Option<u32>> {
        if let Some((validity, uid)) = session.selected()
            && self.next.get() == Some(MessageUid { validity, uid })
        {
            return Ok(Some(validity));
        }
        let select = Command::new("SELECT").string(drafts.wire());
        Ok(session.run(select).await?.uid_validity)
    }

    /// Removes messages, and checks that they are gone. It is safe to repeat.
    pub(crate) async fn remove(
        &self,
        permit: &WritePermit<'_>,
        id: &DraftId,
        removal: &Removal,
        _: &UidPlus,
    ) -> Result<()> {
        let Some(first) = removal.messages().first() else {
            return Ok(());
        };
        let uids: UidSet = removal.messages().iter().map(|at| at.uid).collect();
        let has_begun = Cell::new(false);
        let remove = async |session: &mut Session, drafts: &FolderName| {
            // Not sent with the rest: under another UIDVALIDITY, these UIDs are other messages.
            if self.select(session, drafts).await? != Some(first.validity) {
                return Err(renumbered());
            }
            permit.begin(in_doubt(id))?;
            let had_begun = has_begun.replace(true);
            let commands = [
                Command::new("UID STORE")
                    .set(&uids)
                    .keyword(r"+FLAGS.SILENT (\Deleted)"),
                Command::new("UID EXPUNGE").set(&uids),
                // A server says OK to both also where it did nothing, so the folder is searched.
                // Opening it again keeps the search from running ahead.
                Command::new("EXAMINE").string(drafts.wire()),
                Command::new("UID SEARCH").keyword("UID").set(&uids),
            ];
            let mut answers = session.exchange(&commands).await?.into_iter();
            let mut next = || answers.next().unwrap_or_default().ok();
            // If the STORE was refused, the EXPUNGE removed nothing that a mail app still showed.
            next().inspect_err(|_| has_begun.set(had_begun))?;
            next()?;
            if next()?.uid_validity != Some(first.validity) {
                return Err(renumbered());
            }
            if next()?.hits.iter().any(|uid| uids.contains(*uid)) {
                return Err(Code::UpstreamError.because("the mail server did not remove the draft"));
            }
            Ok(())
        };
        self.run(remove)
            .await
            .map_err(|error| match has_begun.get() {
                true => Error {
                    message: format!("the draft may or may not be gone: {error}"),
                    ..in_doubt(id)
                },
                false => error,
            })
    }
}
