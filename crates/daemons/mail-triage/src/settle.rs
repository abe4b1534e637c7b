//! Finds out by looking what became of the steps that were sent.

use jiff::Timestamp;
use orga_api::{Code, Result};
use orga_imap::Ref;
use orga_journal::{MAX_WRITE_DELAY, Progress};

use crate::change::{Action, Change, Marks, State, Step};
use crate::daemon::Mailbox;
use crate::look::Found;

impl Mailbox<'_> {
    /// Settles the changes that a crash, a time-out or a lost connection left open. It only looks.
    pub(crate) async fn recover(&self) -> Result<()> {
        for mut change in self.journal.open_changes(&self.account.name)? {
            let (before, made) = (change.steps.clone(), change.count(State::Made));
            for (step, old) in change.steps.iter_mut().zip(&before) {
                if step.state == State::Pending && self.was_overtaken(&change.id, old)? {
                    step.state = State::NotMade;
                }
            }
            let may_arrive = change.time.duration_until(Timestamp::now()) < MAX_WRITE_DELAY;
            match self.settle(&mut change, |_| may_arrive).await {
                // One folder that the server refuses must not hold up all others.
                Err(error) if error.code == Code::UpstreamError && may_arrive => continue,
                Err(error) if error.code == Code::UpstreamError => give_up(&mut change),
                outcome => outcome?,
            }
            if change.steps != before || change.progress == Progress::Unfinished {
                if change.progress != Progress::Undone || change.count(State::Made) > made {
                    change.progress = change.outcome();
                }
                self.journal.update(&change);
                let progress = change.progress.name();
                tracing::info!(change = change.id, progress, "recovered a change");
            }
        }
        Ok(())
    }

    /// Whether a later change found the mail as it was before this step, and did the same or moved
    /// it. What the server shows is then that one's work.
    fn was_overtaken(&self, change: &str, step: &Step) -> Result<bool> {
        Ok(self.journal.since(change, step)?.iter().any(|later| {
            let is_move = later.step.transfer().is_some();
            (later.change != change && later.step.source == step.source)
                && (is_move || later.step.is_like(step))
        }))
    }

    /// Decides each pending step. `may_arrive` says by its position whether it may still be on its
    /// way. Sources are looked at before targets, so that no mail in motion is missed in both.
    pub(crate) async fn settle(
        &self,
        change: &mut Change,
        may_arrive: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let pending = || (change.steps.iter()).filter(|step| step.state == State::Pending);
        let wanted = Vec::from_iter(pending().map(|step| (step.source, &step.mail)));
        let sources = self.locate(&wanted).await?;
        self.find_arrivals(&mut change.steps).await?;
        for (position, step) in change.steps.iter_mut().enumerate() {
            if step.state == State::Pending {
                let in_source = sources.get(&step.source).map(|found| found.marks);
                step.state = decide(&step.action, in_source, may_arrive(position));
            }
        }
        Ok(())
    }

    /// Looks in their targets for the pending moves that no COPYUID has told of.
    async fn find_arrivals(&self, steps: &mut [Step]) -> Result<()> {
        let awaited_above = |step: &Step| {
            let transfer = step.transfer().filter(|_| step.state == State::Pending)?;
            (!transfer.has_arrived()).then_some(transfer.floor)
        };
        let mut floors: Vec<Ref> = Vec::new();
        for floor in steps.iter().filter_map(awaited_above) {
            if !floors.contains(&floor) {
                floors.push(floor);
            }
        }
        for floor in floors {
            let is_awaited = |step: &Step| awaited_above(step) == Some(floor);
            let mails = Vec::from_iter(
                steps
                    .iter()
                    .filter(|one| is_awaited(one))
                    .map(|one| &one.mail),
            );
            let mut arrivals = self.arrivals(floor, &mails).await?;
            arrivals.retain(|one| steps.iter().all(|step| step.result() != one.at));
            for step in steps.iter_mut().filter(|step| is_awaited(step)) {
                if let Action::Move(transfer) = &mut step.action
                    && let Some(found) = Found::take(&mut arrivals, &step.mail)
                {
                    transfer.arrival = Some(found.at);
                }
            }
        }
        Ok(())
    }
}

fn give_up(change: &mut Change) {
    for step in (change.steps.iter_mut()).filter(|step| step.state == State::Pending) {
        step.state = State::Uncertain;
    }
}

/// `in_source` is how the mail is marked, if it is still in its source.
fn decide(action: &Action, in_source: Option<Marks>, may_arrive: bool) -> State {
    let unless_late = |state| if may_arrive { State::Pending } else { state };
    match (action, in_source) {
        (Action::Mark(flag, value), Some(marks)) if marks.get(*flag) == *value => State::Made,
        (Action::Move(to), _) if to.keeps_source && to.arrival.is_some() => State::Made,
        (Action::Move(to), None) if to.arrival.is_some() => State::Made,
        // The server has copied it, and has yet to remove it.
        (Action::Move(to), Some(_)) if to.has_arrived() => unless_late(State::Uncertain),
        (_, Some(_)) => unless_late(State::NotMade),
        (_, None) => State::Uncertain,
    }
}
