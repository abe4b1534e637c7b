//! Carries out a change: into the journal, then to the server, then a look at what was made.

use orga_api::{Code, Error, Result};
use orga_daemon::WritePermit;
use orga_imap::{Answer, Ref};
use orga_journal::Progress;

use crate::change::{Action, Change, State, Step};
use crate::commands::Batch;
use crate::daemon::Mailbox;

/// How far the sending of a change got.
#[derive(Default)]
struct Sent {
    is_recorded: bool,
    /// The positions of the steps whose command went out.
    begun: Vec<usize>,
    /// Of those, the ones whose command was answered, and so cannot arrive late.
    answered: Vec<usize>,
}

impl Mailbox<'_> {
    /// Makes every step. Any error but `outcome_unknown` means that none was made.
    pub(crate) async fn commit(
        &self,
        operation: &str,
        undoes: Option<String>,
        steps: Vec<Step>,
        permit: &WritePermit<'_>,
    ) -> Result<Change> {
        let mut change = Change {
            id: orga_journal::new_id(),
            time: self.call.now.timestamp(),
            caller: self.call.principal_id(),
            caller_name: self.call.permit.principal.name.clone(),
            account: self.account.name.clone(),
            operation: operation.to_owned(),
            undoes,
            progress: Progress::Unfinished,
            steps,
        };
        if change.steps.is_empty() {
            change.progress = Progress::Done;
            return self.begin(&change, permit).map(|()| change);
        }
        let mut sent = Sent::default();
        let failure = match self.send(&mut change, &mut sent, permit).await {
            Err(error) if !sent.is_recorded => return Err(error),
            outcome => outcome.err(),
        };
        for (position, step) in change.steps.iter_mut().enumerate() {
            if !sent.begun.contains(&position) {
                step.state = State::NotMade;
            }
        }
        // If the look fails, the steps stay pending, and recovery looks again.
        let may_arrive = |position| !sent.answered.contains(&position);
        if self.settle(&mut change, may_arrive).await.is_ok() {
            change.progress = change.outcome();
        }
        self.journal.update(&change);

        if change.count(State::Made) == change.steps.len() {
            return Ok(change);
        }
        if change.count(State::NotMade) == change.steps.len() {
            permit.nothing_changed();
            return Err(failure.unwrap_or_else(not_carried_out));
        }
        Err(incomplete(&change, failure))
    }

    fn begin(&self, change: &Change, permit: &WritePermit<'_>) -> Result<()> {
        permit.begin(outcome_unknown(change))?;
        (self.journal.record(change)).inspect_err(|_| permit.nothing_changed())?;
        self.call.touch(&change.id);
        Ok(())
    }

    /// Stops at the first command that is refused or not answered. None is sent twice.
    async fn send(
        &self,
        change: &mut Change,
        sent: &mut Sent,
        permit: &WritePermit<'_>,
    ) -> Result<()> {
        let mut lease = self.account.pool.lease().await?;
        for batch in Batch::all(&change.steps, &self.folders)? {
            batch.select(lease.session()).await?;
            if !sent.is_recorded {
                self.begin(change, permit)?;
                sent.is_recorded = true;
            }
            sent.begun.extend(&batch.positions);
            let answer = batch.send(lease.session(), permit).await?;
            sent.answered.extend(&batch.positions);
            for position in &batch.positions {
                note_arrival(&mut change.steps[*position], &answer);
            }
            answer.ok()?;
        }
        Ok(())
    }
}

/// From COPYUID, which not every server gives.
fn note_arrival(step: &mut Step, answer: &Answer) {
    let copied = (answer.copied.iter()).find(|one| one.old_uid == step.source.uid);
    if let (Action::Move(transfer), Some(copied)) = (&mut step.action, copied) {
        let mut arrival: Ref = transfer.floor;
        (arrival.validity, arrival.uid) = (copied.uid_validity, copied.new_uid);
        transfer.arrival = Some(arrival).filter(|_| copied.new_uid != 0);
    }
}

fn not_carried_out() -> Error {
    Code::UpstreamError
        .because("the mail server said OK, but changed nothing")
        .hint("This login may lack the right to change that folder.")
}

fn outcome_unknown(change: &Change) -> Error {
    Code::OutcomeUnknown
        .because("the mail server did not confirm the change, which may have been made")
        .hint("It is safe to repeat. `undo` takes back whatever was made.")
        .lead("change", &change.id)
}

/// `ok` would say that all was done, and any other error that nothing was.
fn incomplete(change: &Change, failure: Option<Error>) -> Error {
    let unknown = outcome_unknown(change);
    if change.count(State::Made) == 0 {
        return unknown;
    }
    let mut left = Vec::from_iter(change.steps.iter().filter(|step| step.state != State::Made));
    left.dedup_by_key(|step| step.named);
    let left = Vec::from_iter(left.iter().map(|step| step.named.to_string()));
    let cause = failure
        .map(|error| format!(": {error}"))
        .unwrap_or_default();
    let message = format!("the change was made for only some of the mail{cause}");
    Error { message, ..unknown }
        .hint("Repeat it for the `unconfirmed` refs. `undo` takes back whatever was made.")
        .lead("unconfirmed", left.join(" "))
}
