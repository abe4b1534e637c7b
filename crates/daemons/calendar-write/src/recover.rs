//! Recovery of a change whose outcome is unknown, after a crash, a timeout or a lost connection.

use orga_api::{Code, Error, Result};
use orga_daemon::WritePermit;

use crate::calendar::Calendar;
use crate::change::{Change, Progress};
use crate::write::Fault;

/// What a change needs next.
#[derive(Debug, PartialEq, Eq)]
enum Next {
    Record(Progress),
    SecondStep,
    RollBack,
}

/// What one step's item shows about that step.
#[derive(Clone, Copy)]
struct StepState {
    was_made: Option<bool>,
    meets_precondition: bool,
    is_before: bool,
}

impl Calendar<'_> {
    /// Recovers the unfinished changes to an event, so that the next one starts from a known state.
    pub(crate) async fn recover_event(&self, uid: &str, permit: &WritePermit<'_>) -> Result<()> {
        for mut change in self.journal.open_changes()? {
            let is_here = change.account == self.account.name && change.collection == self.path;
            let is_about_it = change.steps.iter().any(|step| step.uid == uid);
            if is_here && is_about_it && !change.progress.is_final() {
                self.recover(&mut change, permit).await?;
            }
        }
        Ok(())
    }

    async fn recover(&self, change: &mut Change, permit: &WritePermit<'_>) -> Result<()> {
        if change.watch_until.is_none() {
            change.watch();
        }
        let (before, attempt) = (change.progress, change.next_attempt());
        let outcome = match self.inspect(change).await? {
            Next::Record(progress) if progress == before => return Ok(()),
            Next::Record(progress) => {
                self.journal.set_outcome(change, progress);
                Ok(())
            }
            Next::SecondStep => {
                self.journal.reopen(change)?;
                permit.begin(not_recovered())?;
                self.carry_out(change, 1, attempt, permit).await
            }
            Next::RollBack => {
                permit.begin(not_recovered())?;
                self.roll_back(change, attempt, permit).await
            }
        };
        permit.nothing_changed();
        if matches!(outcome, Err(Fault::Unknown)) {
            return Err(not_recovered());
        }
        let progress = change.progress.name();
        tracing::info!(change = change.id, progress, "recovered a change");
        Ok(())
    }

    async fn inspect(&self, change: &mut Change) -> Result<Next> {
        if change.progress == Progress::Reverting {
            return Ok(Next::RollBack);
        }
        // A later change has written the item, so its state says nothing about this one.
        if change.progress == Progress::NotArrived
            && (self.journal.successor(change, &change.steps[0].name)?).is_some()
        {
            return Ok(Next::Record(Progress::NotMade));
        }
        let mut states = Vec::new();
        for step in &mut change.steps {
            let found = self.compare(step, |step, current| {
                let state = StepState {
                    was_made: step.was_made(current.as_ref()),
                    meets_precondition: step.meets_precondition(current.as_ref()),
                    is_before: step.is_before(current.as_ref()),
                };
                (
                    state,
                    current.filter(|current| step.is_after(Some(current))),
                )
            });
            let (state, stored) = found.await?;
            states.push(state);
            if let Some(stored) = stored {
                step.note_stored(stored);
            }
        }
        Ok(next(change.progress, change.is_watched(), &states))
    }
}

/// A change that was half made is finished and not taken back: its second write may still be on
/// its way, and would then leave the series cut short.
fn next(progress: Progress, is_watched: bool, states: &[StepState]) -> Next {
    let mut made = Vec::from_iter(states.iter().map(|step| step.was_made));
    // The first step was not made, so the second was never sent, even if it seems to be there.
    if let (Progress::NotArrived, [_, second]) = (progress, &mut made[..]) {
        *second = Some(false);
    }
    match made[..] {
        [Some(true)] | [Some(true), Some(true)] => Next::Record(Progress::Done),
        [Some(true), Some(false)]
            if progress == Progress::NotArrived && !states[1].meets_precondition =>
        {
            Next::RollBack
        }
        // The series was edited and its ETag came again, so the condition would not protect it.
        [Some(true), Some(false)] if states[1].meets_precondition && !states[1].is_before => {
            Next::RollBack
        }
        [Some(true), Some(false)] => Next::SecondStep,
        [Some(false)] | [Some(false), Some(false)]
            if is_watched && states[0].meets_precondition =>
        {
            Next::Record(Progress::NotArrived)
        }
        [Some(false)] | [Some(false), Some(false)] => Next::Record(Progress::NotMade),
        _ => Next::Record(Progress::Uncertain),
    }
}

fn not_recovered() -> Error {
    Code::Unavailable
        .because("an earlier change to this event is half made, and could not be finished")
        .hint("Try again. The daemon keeps trying too.")
}
