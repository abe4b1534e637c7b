//! Changes whose end nobody saw, after a crash, a time-out or a cut connection.

use orga_api::{Code, Error, Result};
use orga_daemon::{Call, WritePermit};

use crate::CalendarWrite;
use crate::account::Calendar;
use crate::journal::{Change, Progress};
use crate::write::{Attempt, Fault};

/// Settles what can be settled now. The rest waits for the next time.
pub(crate) async fn settle_all(service: &CalendarWrite, call: &Call) -> Result<()> {
    for change in service.journal.unfinished()? {
        let settled = async {
            let account = Some(&change.account);
            let calendar = service.calendar(call, account, &change.collection).await?;
            let permit = call.permit_write()?;
            calendar.settle_event(change.uid(), &permit).await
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
        for mut change in self.journal.unfinished()? {
            let is_here = change.account == self.account.name && change.collection == self.path;
            if is_here && change.steps.iter().any(|step| step.uid == uid) {
                self.settle(&mut change, permit).await?;
                let progress = change.progress.name();
                tracing::info!(change = change.id, progress, "settled a change");
            }
        }
        Ok(())
    }

    /// A change that was half made is finished and not taken back: its second write may still be
    /// on its way, and would then leave the series cut short.
    async fn settle(&self, change: &mut Change, permit: &WritePermit<'_>) -> Result<()> {
        let mut made = Vec::new();
        for step in &mut change.steps {
            let current = self.collection.get(&step.name).await?;
            made.push(step.was_made(current.as_ref()));
            if step.is_after(current.as_ref()) {
                step.recognise(current);
            }
        }
        let progress = match made[..] {
            [Some(true)] | [Some(true), Some(true)] => Progress::Done,
            [Some(false)] | [Some(false), Some(false)] => Progress::NotMade,
            [Some(true), Some(false)] => {
                permit.begin(still_open())?;
                let outcome = self.carry_out(change, 1, Attempt::Repeat, permit).await;
                permit.nothing_changed();
                return match outcome {
                    Err(Fault::Unknown) => Err(still_open()),
                    Ok(()) | Err(Fault::Refused(_)) => Ok(()),
                };
            }
            _ => Progress::Uncertain,
        };
        self.journal.conclude(change, progress);
        Ok(())
    }
}

fn still_open() -> Error {
    Code::Unavailable
        .because("an earlier change to this event is half made, and could not be finished")
        .hint("Try again. The daemon keeps trying too.")
}
