//! Changes whose end nobody saw, after a crash, a time-out or a cut connection.

use orga_api::{Code, Error, Result};
use orga_daemon::{Call, WritePermit};

use crate::CalendarWrite;
use crate::account::Calendar;
use crate::journal::{Change, Progress};
use crate::write::Fault;

/// What a change needs next.
#[derive(Debug, PartialEq, Eq)]
enum Next {
    Note(Progress),
    SecondStep,
    RollBack,
}

/// What a look at one step's item says.
#[derive(Clone, Copy)]
struct Seen {
    was_made: Option<bool>,
    can_land: bool,
}

/// Settles what can be settled now. The rest waits for the next time.
pub(crate) async fn settle_all(service: &CalendarWrite, call: &Call) -> Result<()> {
    for change in service.journal.open_changes()? {
        let settled = async {
            let account = Some(&change.account);
            let calendar = service.calendar(call, account, &change.collection).await?;
            let permit = call.permit_write()?;
            if change.progress.is_settled() {
                calendar.watch(&change.id, &permit).await
            } else {
                calendar.settle_event(change.uid(), &permit).await
            }
        };
        if let Err(error) = settled.await {
            tracing::debug!(change = change.id, code = %error.code, "not settled yet");
        }
    }
    Ok(())
}

impl Calendar<'_> {
    /// Settles the unfinished changes to an event, so that the next one starts from a known state.
    pub(crate) async fn settle_event(&self, uid: &str, permit: &WritePermit<'_>) -> Result<()> {
        for mut change in self.journal.open_changes()? {
            let is_here = change.account == self.account.name && change.collection == self.path;
            let is_about_it = change.steps.iter().any(|step| step.uid == uid);
            if is_here && is_about_it && !change.progress.is_settled() {
                self.settle(&mut change, permit).await?;
            }
        }
        Ok(())
    }

    async fn settle(&self, change: &mut Change, permit: &WritePermit<'_>) -> Result<()> {
        if change.watch_until.is_none() {
            change.watch();
        }
        let (before, attempt) = (change.progress, change.next_attempt());
        let outcome = match self.look_at(change).await? {
            Next::Note(progress) if progress == before => return Ok(()),
            Next::Note(progress) => {
                self.journal.conclude(change, progress);
                Ok(())
            }
            Next::SecondStep => {
                self.journal.reopen(change)?;
                permit.begin(still_open())?;
                self.carry_out(change, 1, attempt, permit).await
            }
            Next::RollBack => {
                permit.begin(still_open())?;
                self.roll_back(change, attempt, permit).await
            }
        };
        permit.nothing_changed();
        if matches!(outcome, Err(Fault::Unknown)) {
            return Err(still_open());
        }
        let progress = change.progress.name();
        tracing::info!(change = change.id, progress, "settled a change");
        Ok(())
    }

    async fn look_at(&self, change: &mut Change) -> Result<Next> {
        if change.progress == Progress::Reverting {
            return Ok(Next::RollBack);
        }
        // What the item says from then on is the later change's doing.
        if change.progress == Progress::NotArrived
            && (self.journal.successor(change, &change.steps[0].name)?).is_some()
        {
            return Ok(Next::Note(Progress::NotMade));
        }
        let mut seen = Vec::new();
        for step in &mut change.steps {
            let current = self.collection.get(&step.name).await?;
            seen.push(Seen {
                was_made: step.was_made(current.as_ref()),
                can_land: step.can_land(current.as_ref()),
            });
            if step.is_after(current.as_ref()) {
                step.recognise(current);
            }
        }
        Ok(next(change.progress, change.is_watched(), &seen))
    }
}

/// A change that was half made is finished and not taken back: its second write may still be on
/// its way, and would then leave the series cut short.
fn next(progress: Progress, is_watched: bool, seen: &[Seen]) -> Next {
    let mut made = Vec::from_iter(seen.iter().map(|step| step.was_made));
    // Then the second write was never sent, even if another split makes it look so.
    if let (Progress::NotArrived, [_, second]) = (progress, &mut made[..]) {
        *second = Some(false);
    }
    match made[..] {
        [Some(true)] | [Some(true), Some(true)] => Next::Note(Progress::Done),
        [Some(true), Some(false)] if progress == Progress::NotArrived && !seen[1].can_land => {
            Next::RollBack
        }
        [Some(true), Some(false)] => Next::SecondStep,
        [Some(false)] | [Some(false), Some(false)] if is_watched && seen[0].can_land => {
            Next::Note(Progress::NotArrived)
        }
        [Some(false)] | [Some(false), Some(false)] => Next::Note(Progress::NotMade),
        _ => Next::Note(Progress::Uncertain),
    }
}

fn still_open() -> Error {
    Code::Unavailable
        .because("an earlier change to this event is half made, and could not be finished")
        .hint("Try again. The daemon keeps trying too.")
}
