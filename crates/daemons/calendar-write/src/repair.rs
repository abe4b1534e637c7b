//! A write that arrives after its change was taken back.
//!
//! Its condition does not stop it: a name that was freed is free, and where an entity tag is a hash
//! of the bytes, as on Radicale, an undo brings the old tag back.

use orga_api::Result;
use orga_daemon::WritePermit;

use crate::account::Calendar;
use crate::commit::may_pass;
use crate::journal::{Change, Progress};
use crate::step::Step;

const OPERATION: &str = "repair";

impl Calendar<'_> {
    /// Looks for the late writes of a settled change. What takes one back is a change too, which an
    /// owner can see and undo.
    pub(crate) async fn watch(&self, id: &str, permit: &WritePermit<'_>) -> Result<()> {
        // It may have been sent again or undone while this waited for its turn.
        let change = self.journal.find(self.call, id)?;
        let Some(mut change) = change.filter(|change| change.progress.is_settled()) else {
            return Ok(());
        };
        let is_last_look = !change.is_watched();
        let mut steps = Vec::new();
        for step in change.steps.iter().rev() {
            if self.is_taken_back(&change, step)? {
                let current = self.collection.get(&step.name).await?;
                if !step.is_before(current.as_ref()) {
                    steps.extend(step.inverse(current));
                }
            }
        }
        if !steps.is_empty() {
            self.put_right(&mut change, steps, permit).await?;
            return self.journal.stop_watching(&change);
        }
        if is_last_look {
            self.journal.stop_watching(&change)?;
        }
        Ok(())
    }

    /// Fails if it is worth another try.
    async fn put_right(
        &self,
        change: &mut Change,
        back: Vec<Step>,
        permit: &WritePermit<'_>,
    ) -> Result<()> {
        if could_be_the_owners(change) {
            match change.progress {
                // So that it can be undone again.
                Progress::Undone => self.journal.conclude(change, Progress::Done),
                Progress::NotMade => self.journal.conclude(change, Progress::Uncertain),
                _ => {}
            }
            return Ok(());
        }
        tracing::warn!(
            change = change.id,
            "a write arrived late, and is taken back"
        );
        match self.commit(self.change(OPERATION, back), permit).await {
            Err(error) if may_pass(&error) => Err(error),
            // One whose end is unknown is settled like any other change.
            _ => Ok(()),
        }
    }

    /// Whether Orga last left the item as it was before this step.
    fn is_taken_back(&self, change: &Change, step: &Step) -> Result<bool> {
        let Some(last) = self.journal.successor(change, &step.name)? else {
            return Ok(change.progress == Progress::NotMade && step.after.is_some());
        };
        let takes_back = |own: &Step| own.name == step.name && own.leads_to(step);
        Ok(last.progress == Progress::Done
            && last.operation != OPERATION
            && last.steps.iter().any(takes_back))
    }
}

/// Deleting an event, or taking one out of the trash, looks just like a late write, and is never
/// reversed. Nobody but Orga makes the very bytes of an update, or of an event that never was.
fn could_be_the_owners(change: &Change) -> bool {
    match &change.steps[..] {
        [step] if step.after.is_none() => true,
        [step] => step.before.is_none() && change.progress != Progress::NotMade,
        _ => false,
    }
}
