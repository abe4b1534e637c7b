//! Carries out a change: into the journal, then to the server, and back out if half of it fails.

use orga_api::calendar_write::Outcome;
use orga_api::{Code, Error, Result};
use orga_daemon::WritePermit;
use serde_json::Value;

use crate::account::Calendar;
use crate::journal::{Change, Progress};
use crate::step::Step;
use crate::write::{Attempt, Fault, changed_meanwhile, write};

impl Calendar<'_> {
    /// A change that is not in the journal yet.
    ///
    /// Where there are two steps, the first adds and the second takes away, so that between them
    /// occurrences are doubled and never missing.
    pub(crate) fn change(&self, operation: &str, steps: Vec<Step>) -> Change {
        Change {
            id: Change::new_id(),
            time: self.call.now.timestamp(),
            caller: self.call.caller.uid,
            caller_name: self.call.caller.name.clone(),
            account: self.account.name.clone(),
            collection: self.path.clone(),
            operation: operation.to_owned(),
            undoes: None,
            progress: Progress::Unfinished,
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
    pub(crate) async fn commit(
        &self,
        mut change: Change,
        attempt: Attempt,
        permit: &WritePermit<'_>,
    ) -> Result<Outcome> {
        let unknown = outcome_unknown(&change);
        permit.begin(unknown.clone())?;
        self.journal.record(&change)?;
        match self.carry_out(&mut change, 0, attempt, permit).await {
            Ok(()) => Ok(change.outcome()),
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
        for position in first..change.steps.len() {
            let step = &mut change.steps[position];
            match write(&self.collection, step, attempt, permit).await {
                Ok(()) => {}
                Err(Fault::Refused(error)) => {
                    self.roll_back(change, position, permit).await?;
                    return Err(Fault::Refused(error));
                }
                Err(Fault::Unknown) => return Err(Fault::Unknown),
            }
        }
        self.call.if_time_allows(self.learn_versions(change)).await;
        self.journal.conclude(change, Progress::Done);
        Ok(())
    }

    /// Takes back the first `made` steps.
    async fn roll_back(
        &self,
        change: &mut Change,
        made: usize,
        permit: &WritePermit<'_>,
    ) -> Result<(), Fault> {
        for position in (0..made).rev() {
            let step = &change.steps[position];
            let current = self.collection.get(&step.name).await;
            let outcome = match step.inverse(current.map_err(|_| Fault::Unknown)?) {
                Some(mut back) => write(&self.collection, &mut back, Attempt::First, permit).await,
                None => Err(Fault::Refused(changed_meanwhile())),
            };
            if let Err(fault) = outcome {
                if matches!(fault, Fault::Refused(error) if !may_pass(&error)) {
                    self.journal.conclude(change, Progress::Uncertain);
                }
                return Err(Fault::Unknown);
            }
        }
        self.journal.conclude(change, Progress::NotMade);
        Ok(())
    }

    /// Nextcloud, among others, may answer a `PUT` without an entity tag.
    async fn learn_versions(&self, change: &mut Change) {
        let steps = change.steps.iter_mut();
        for step in steps.filter(|step| step.after.is_some() && step.after_etag.is_none()) {
            step.recognise(self.collection.get(&step.name).await.ok().flatten());
        }
    }
}

/// Whether the same request may well succeed later.
fn may_pass(error: &Error) -> bool {
    matches!(
        error.code,
        Code::Unavailable | Code::AuthFailed | Code::RateLimited
    )
}

fn outcome_unknown(change: &Change) -> Error {
    Code::OutcomeUnknown
        .because("the calendar server did not confirm the change, which may have been made")
        .hint("Look with `events` before you repeat it, unless it had a --key. `undo` works if it was made.")
        .lead("uid", change.uid())
        .lead("change", &change.id)
}
