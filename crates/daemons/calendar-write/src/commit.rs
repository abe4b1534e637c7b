//! Carries out a change: into the journal, then to the server, with a rollback if half of it fails.

use orga_api::calendar_write::Outcome;
use orga_api::{Code, Error, Result};
use orga_caldav::is_transient;
use orga_daemon::WritePermit;
use serde_json::Value;

use crate::calendar::Calendar;
use crate::change::{Attempt, Change, Progress};
use crate::step::{Reversal, Step};
use crate::write::{Fault, changed_meanwhile, write};

impl Calendar<'_> {
    /// A change that is not in the journal yet.
    ///
    /// Where there are two steps, the first adds and the second takes away, so that between them
    /// occurrences are doubled and never missing.
    pub(crate) fn change(&self, operation: &str, steps: Vec<Step>) -> Change {
        Change {
            id: Change::new_id(),
            time: self.call.now.timestamp(),
            caller: self.call.principal_id(),
            caller_name: self.call.permit.principal.name.clone(),
            account: self.account.name.clone(),
            collection: self.path.clone(),
            operation: operation.to_owned(),
            undoes: None,
            progress: Progress::Unfinished,
            watch_until: None,
            steps,
        }
    }

    /// The reply to a dry run. It is made of the request alone, and so says nothing of the event.
    pub(crate) fn dry_run(&self, uid: Option<&str>, request: Option<Value>) -> Outcome {
        Outcome {
            collection: self.path.to_string(),
            uid: uid.map(str::to_owned),
            executed: Some(false),
            request,
            ..Outcome::default()
        }
    }

    /// Makes a change. Any error but `outcome_unknown` means that the calendar is as it was.
    ///
    /// If the caller asked for the same before and got no outcome, that change is sent again
    /// in its place. It has the same UID, so only one of the two can be made.
    pub(crate) async fn commit(&self, change: Change, permit: &WritePermit<'_>) -> Result<Outcome> {
        let mut open = self.journal.open_changes()?.into_iter();
        match open.find(|earlier| repeats(&change, earlier)) {
            Some(earlier) => self.send_again(earlier, permit).await,
            None => self.send(change, Attempt::First, permit).await,
        }
    }

    /// As [`Self::send`], for a change from the journal that is not known to have been made.
    pub(crate) async fn send_again(
        &self,
        mut change: Change,
        permit: &WritePermit<'_>,
    ) -> Result<Outcome> {
        if change.progress == Progress::Unfinished {
            change.watch();
        }
        change.time = self.call.now.timestamp();
        change.progress = Progress::Unfinished;
        let attempt = change.next_attempt();
        self.send(change, attempt, permit).await
    }

    /// Makes just this change.
    pub(crate) async fn send(
        &self,
        mut change: Change,
        attempt: Attempt,
        permit: &WritePermit<'_>,
    ) -> Result<Outcome> {
        let unknown = outcome_unknown(&change);
        permit.begin(unknown.clone())?;
        self.journal.record(&change)?;
        self.call.touch(&change.id);
        match self.carry_out(&mut change, 0, attempt, permit).await {
            Ok(()) => Ok(self.outcome(&change).await),
            // After the rollback, a late write of the first step would meet its condition again.
            Err(Fault::Refused(_)) if change.steps.len() > 1 && change.is_watched() => Err(unknown),
            Err(Fault::Refused(error)) => Err(error),
            Err(Fault::Unknown) => Err(unknown),
        }
    }

    /// Makes the steps from `first` on, and notes in the journal how that ended.
    pub(crate) async fn carry_out(
        &self,
        change: &mut Change,
        first: usize,
        attempt: Attempt,
        permit: &WritePermit<'_>,
    ) -> Result<(), Fault> {
        let may_schedule = self.may_schedule(change);
        for position in first..change.steps.len() {
            let step = &mut change.steps[position];
            let sent = write(self, step, attempt, may_schedule, permit).await;
            if sent.has_unanswered {
                change.watch();
            }
            match sent.outcome {
                Ok(()) if position + 1 < change.steps.len() => self.journal.note_stored(change),
                Ok(()) => {}
                Err(Fault::Refused(_)) if position == 0 => {
                    self.journal.set_outcome(change, Progress::NotMade);
                }
                Err(Fault::Refused(_)) => self.roll_back(change, Attempt::First, permit).await?,
                Err(Fault::Unknown) => self.journal.set_outcome(change, Progress::Unfinished),
            }
            sent.outcome?;
        }
        self.journal.set_outcome(change, Progress::Done);
        Ok(())
    }

    /// Takes back the first of two steps. From here on the change is never completed: this write
    /// too may arrive late, and would then remove what the second step relies on.
    pub(crate) async fn roll_back(
        &self,
        change: &mut Change,
        attempt: Attempt,
        permit: &WritePermit<'_>,
    ) -> Result<(), Fault> {
        self.journal.set_outcome(change, Progress::Reverting);
        let reversal = self.compare(&change.steps[0], Step::reversal).await;
        let outcome = match reversal.map_err(|_| Fault::Unknown)? {
            Reversal::NotNeeded => Ok(()),
            Reversal::Step(back) => {
                let may_schedule = self.may_schedule(change);
                let back = self.reissue(back, may_schedule).await;
                let mut back = back.map_err(|_| Fault::Unknown)?;
                write(self, &mut back, attempt, may_schedule, permit)
                    .await
                    .outcome
            }
            Reversal::Conflict => Err(Fault::Refused(changed_meanwhile())),
        };
        match outcome {
            Ok(()) => {
                self.journal.set_outcome(change, Progress::NotMade);
                Ok(())
            }
            Err(Fault::Refused(error)) if !is_transient(&error) => {
                self.journal.set_outcome(change, Progress::Uncertain);
                Err(Fault::Unknown)
            }
            Err(_) => Err(Fault::Unknown),
        }
    }
}

/// Whether `change` asks again for an `earlier` one whose outcome is unknown.
fn repeats(change: &Change, earlier: &Change) -> bool {
    matches!(
        earlier.progress,
        Progress::Unfinished | Progress::NotArrived
    ) && change.asks_for_the_same_as(earlier)
}

fn outcome_unknown(change: &Change) -> Error {
    Code::OutcomeUnknown
        .because("the calendar server did not confirm the change, which may have been made")
        .hint("Look with `events` before you repeat it, unless it had a --key. `undo` works if it was made.")
        .lead("uid", change.uid())
        .lead("change", &change.id)
}
