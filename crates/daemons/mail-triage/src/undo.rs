//! `undo`: takes back each step whose mail nobody else has touched since.

use orga_api::mail_triage::{SkipReason, Skipped, Undo, Undone};
use orga_api::{Code, Error, Result};
use orga_daemon::Call;
use orga_journal::Progress;

use crate::change::{Action, Change, State, Step};
use crate::daemon::{MailTriage, Mailbox};
use crate::look::Found;
use crate::moving::relocation;
use crate::selection::Selected;
use crate::trail::Trail;

pub(crate) async fn undo(daemon: &MailTriage, call: &Call, asked: Undo) -> Result<Undone> {
    let find = || (daemon.journal).undoable(call, &asked.change, asked.account.as_ref());
    let account = find()?.account;
    let permit = call.permit_write()?;
    let mailbox = daemon.mailbox(call, &account).await?;
    // It may have been recovered or undone while this request waited for the lock.
    let change = find()?;

    let (steps, skipped) = mailbox.plan_undo(&change).await?;
    if steps.is_empty() {
        return match nothing_to_undo(&change) {
            Some(refusal) => Err(refusal),
            None => Ok(Undone {
                skipped,
                ..Undone::default()
            }),
        };
    }
    let undo = mailbox
        .commit("undo", Some(change.id), steps, &permit)
        .await?;
    let mut restored = Vec::from_iter(undo.steps.iter().map(relocation));
    restored.dedup();
    Ok(Undone {
        change: Some(undo.id),
        restored,
        skipped,
    })
}

impl Mailbox<'_> {
    async fn plan_undo(&self, change: &Change) -> Result<(Vec<Step>, Vec<Skipped>)> {
        let mut standing = Vec::new();
        for step in change.steps.iter().filter(|step| step.state == State::Made) {
            let trail = Trail::follow(&change.id, step, &self.journal.since(&change.id, step)?);
            if !trail.is_taken_back {
                standing.push((step, trail));
            }
        }
        let wanted = Vec::from_iter(standing.iter().map(|(step, trail)| (trail.at, &step.mail)));
        let found = self.locate(&wanted).await?;

        let (mut steps, mut moves, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (step, trail) in &standing {
            match (
                self.as_left(step, trail, found.get(&trail.at)),
                &step.action,
            ) {
                (Err(skip), _) => skipped.push(skip),
                (Ok(one), Action::Mark(flag, value)) => {
                    steps.push(self.step(&one, Action::Mark(*flag, !value))?);
                }
                // A folder that had the mail before keeps it.
                (Ok(one), Action::Move(to)) => moves.push((step.source, (one, to.was_there()))),
            }
        }
        for home in self.folders_of(moves.iter().map(|(home, _)| *home)) {
            self.check_has_move()?;
            let going = moves.iter().filter(|(source, _)| source.is_in(&home));
            let going = Vec::from_iter(going.map(|(_, one)| one.clone()));
            let planned = self.plan_moves(going.clone(), home).await?;
            let is_back = |one: &Selected| planned.iter().all(|step| step.source != one.at);
            let back = going.iter().filter(|(one, _)| is_back(one));
            skipped.extend(back.map(|(one, _)| Skipped {
                reference: one.named.to_string(),
                reason: SkipReason::Moved,
                change: None,
            }));
            steps.extend(planned);
        }
        skipped.dedup_by(|one, other| one.reference == other.reference);
        Ok((steps, skipped))
    }

    /// The mail of a step, if it is as that left it, but for what Orga has done besides.
    fn as_left(
        &self,
        step: &Step,
        trail: &Trail,
        found: Option<&Found>,
    ) -> Result<Selected, Skipped> {
        let skip = |reason, change| Skipped {
            reference: step.result().to_string(),
            reason,
            change,
        };
        let (is_superseded, reason) = match &step.action {
            Action::Mark(flag, value) => (trail.marks.get(*flag) != *value, SkipReason::Marked),
            Action::Move(to) => (!trail.at.is_beside(&to.floor), SkipReason::Moved),
        };
        if is_superseded {
            return Err(skip(reason, trail.latest.clone()));
        }
        let home = step.transfer().map(|_| step.source);
        if home
            .into_iter()
            .chain([trail.at])
            .any(|at| self.folders.of(at).is_err())
        {
            return Err(skip(SkipReason::Folder, None));
        }
        let found = found.ok_or_else(|| skip(SkipReason::Moved, None))?;
        if trail.was_marked_elsewhere || found.marks != trail.marks {
            return Err(skip(SkipReason::Marked, None));
        }
        Ok(Selected {
            mail: step.mail.clone(),
            named: step.result(),
            at: found.at,
            marks: found.marks,
        })
    }
}

/// Why no step is taken back, unless that is only because each was skipped or there is none.
fn nothing_to_undo(change: &Change) -> Option<Error> {
    Some(match change.progress {
        Progress::Done => return None,
        Progress::Undone => Code::Conflict.because("this change was already undone"),
        Progress::NotMade => {
            Code::Conflict.because("this change was never made, so nothing is to undo")
        }
        Progress::Uncertain => Code::Conflict
            .because("the mail was moved elsewhere before this change was confirmed")
            .hint("What someone else has moved is never touched."),
        Progress::Unfinished | Progress::Reverting | Progress::NotArrived => Code::Conflict
            .because("this change has not reached the mail server, so nothing is to undo yet")
            .hint("It may still arrive within 15 minutes of when it was sent. Try again then."),
    })
}
