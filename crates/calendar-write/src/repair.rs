//! A write that arrives after its change was taken back.
//!
//! Its condition does not stop it: a name that was freed is free, and where an entity tag is a hash
//! of the bytes, as on Radicale, an undo brings the old tag back.

use orga_api::Result;
use orga_daemon::WritePermit;

use crate::account::Calendar;
use crate::journal::{Change, Progress};
use crate::step::Step;

const OPERATION: &str = "repair";

impl Calendar<'_> {
    /// Takes back the late writes of a settled change, in a change that an owner can see and undo.
    pub(crate) async fn watch(&self, id: &str, permit: &WritePermit<'_>) -> Result<()> {
        // It may have been sent again or undone while this waited for its turn.
        let change = self.journal.find(self.call, id)?;
        let Some(change) = change.filter(|change| change.progress.is_settled()) else {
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
            tracing::warn!(
                change = change.id,
                "a write arrived late, and is taken back"
            );
            self.commit(self.change(OPERATION, steps), permit).await?;
        }
        if is_last_look {
            self.journal.stop_watching(&change)?;
        }
        Ok(())
    }

    /// Whether Orga last left the item as it was before this step.
    ///
    /// The owner can do what looks like a late write, by deleting an item or by taking it out of
    /// the trash. So an item is repaired only once, and brought back only if Orga had put it there.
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
