//! The ownership rules: what may be replaced or removed, given what the folder has. No I/O.

use orga_api::mail_draft::{DraftId, Revision};
use orga_api::{Code, Error, Result};

use crate::message::OwnDraft;
use crate::uid::MessageUid;

/// A message in Drafts that has one of our ids.
pub(crate) struct Copy {
    pub(crate) id: DraftId,
    pub(crate) has_marker: bool,
    /// Flagged `\Deleted`. Mail apps no longer show it, so it no longer counts.
    pub(crate) is_deleted: bool,
    /// `None` if the owner has edited it.
    pub(crate) own: Option<OwnDraft>,
}

/// Whose a draft is.
pub(crate) enum Ownership<'a> {
    Missing,
    /// Some copy is the owner's, and that makes the whole draft the owner's.
    Edited,
    /// The copy that counts: the newest revision, and of those the highest UID.
    Ours(&'a OwnDraft),
}

/// Messages that may be removed. Only this module makes one, and only of [`OwnDraft`]s.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Removal(Vec<MessageUid>);

impl Removal {
    pub(crate) fn messages(&self) -> &[MessageUid] {
        &self.0
    }

    fn of<'a>(drafts: impl Iterator<Item = &'a OwnDraft>) -> Self {
        Self(drafts.map(OwnDraft::at).collect())
    }
}

fn rank(draft: &OwnDraft) -> (u32, u32) {
    (draft.revision().revision, draft.at().uid)
}

fn own(copies: &[Copy]) -> impl Iterator<Item = &OwnDraft> {
    copies.iter().filter_map(|copy| copy.own.as_ref())
}

pub(crate) fn ownership<'a>(copies: &'a [Copy], id: &DraftId) -> Ownership<'a> {
    let live = copies
        .iter()
        .filter(|copy| copy.id == *id && !copy.is_deleted);
    match live
        .map(|copy| copy.own.as_ref())
        .collect::<Option<Vec<_>>>()
    {
        None => Ownership::Edited,
        Some(ours) => ours
            .into_iter()
            .max_by_key(|draft| rank(draft))
            .map_or(Ownership::Missing, Ownership::Ours),
    }
}

/// The copy that a write starts from, if the draft is ours and at the expected revision.
pub(crate) fn current<'a>(
    copies: &'a [Copy],
    id: &DraftId,
    expected: Option<u32>,
) -> Result<&'a OwnDraft> {
    let draft = match ownership(copies, id) {
        Ownership::Missing => return Err(missing()),
        Ownership::Edited => return Err(edited()),
        Ownership::Ours(draft) => draft,
    };
    let found = draft.revision().revision;
    match expected {
        Some(expected) if expected != found => Err(Code::Conflict
            .because(format!("the draft is at revision {found}, not {expected}"))
            .hint("Read it with `show`, and try again with that revision.")),
        _ => Ok(draft),
    }
}

/// Every copy of ours that a better one of ours has superseded.
pub(crate) fn leftovers(copies: &[Copy]) -> Removal {
    Removal::of(own(copies).filter(|draft| is_superseded(copies, draft)))
}

fn is_superseded(copies: &[Copy], draft: &OwnDraft) -> bool {
    matches!(ownership(copies, &draft.revision().id), Ownership::Ours(best) if rank(best) > rank(draft))
}

/// What a delete removes: every copy of the draft, and the leftovers of others.
pub(crate) fn delete(copies: &[Copy], id: &DraftId, expected: Option<u32>) -> Result<Removal> {
    let is_this = |draft: &OwnDraft| draft.revision().id == *id;
    // A delete that was cut between its two steps can be repeated.
    let is_half_done =
        matches!(ownership(copies, id), Ownership::Missing) && own(copies).any(is_this);
    if !is_half_done {
        current(copies, id, expected)?;
    }
    Ok(Removal::of(own(copies).filter(|draft| {
        is_this(draft) || is_superseded(copies, draft)
    })))
}

/// What is left to do once a new revision was appended.
#[derive(Debug)]
pub(crate) enum Outcome {
    /// It stands. Remove what it supersedes.
    Stands(Removal),
    /// The owner edited, sent or deleted the draft meanwhile. Take it back.
    Overtaken(Removal),
    /// Only the old revision is there: the server has kept that, or the owner has taken the new one.
    OnlyOld,
    /// Only one copy of the new revision is there: the server has replaced the old one, or the owner
    /// has taken that. With what to remove if it was the owner.
    OnlyNew(Removal),
}

pub(crate) fn after_update(copies: &[Copy], base: &OwnDraft, new: &Revision) -> Outcome {
    let count = |revision: &Revision| {
        let live = copies.iter().filter(|copy| !copy.is_deleted);
        let ours = live.filter_map(|copy| copy.own.as_ref());
        ours.filter(|draft| draft.revision() == revision).count()
    };
    let take_back = Removal::of(own(copies).filter(|draft| draft.revision() == new));
    if matches!(ownership(copies, &new.id), Ownership::Edited) {
        return Outcome::Overtaken(take_back);
    }
    match (count(base.revision()), count(new)) {
        (1.., 1..) => Outcome::Stands(leftovers(copies)),
        (1.., 0) => Outcome::OnlyOld,
        (0, 1) => Outcome::OnlyNew(take_back),
        (0, _) => Outcome::Overtaken(take_back),
    }
}

pub(crate) fn missing() -> Error {
    Code::NotFound
        .because("there is no such draft")
        .hint("The owner may have sent or deleted it. `list` gives those that are left.")
}

fn edited() -> Error {
    Code::Conflict
        .because("the owner has edited this draft, so it is theirs now")
        .hint("Leave it alone, or create a new one.")
}

#[cfg(test)]
mod tests;
