//! A change, and how far it got.

use jiff::Timestamp;
use orga_api::calendar::CollectionPath;
use orga_api::value::AccountName;
use orga_journal::MAX_WRITE_DELAY;
pub(crate) use orga_journal::Progress;

use crate::step::Step;

/// The `operation` of a change that an owner approved. It is stored, and lets the server send.
pub(crate) const APPROVAL: &str = "approve";

/// What one request did to one calendar.
#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) id: String,
    pub(crate) time: Timestamp,
    pub(crate) caller: orga_daemon::PrincipalId,
    pub(crate) caller_name: String,
    pub(crate) account: AccountName,
    pub(crate) collection: CollectionPath,
    pub(crate) operation: String,
    pub(crate) undoes: Option<String>,
    pub(crate) progress: Progress,
    /// Until when an unanswered write of it may still arrive, even if a retry succeeded.
    pub(crate) watch_until: Option<Timestamp>,
    /// One, or two for a split.
    pub(crate) steps: Vec<Step>,
}

/// Whether a step may have been sent before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attempt {
    First,
    /// It may have been sent before, and that request may still arrive.
    Retry,
    /// It may have been sent before, but too long ago for that request to still arrive.
    LateRetry,
}

impl Change {
    pub(crate) fn new_id() -> String {
        orga_journal::new_id()
    }

    /// The event that it is about, which is that of its first step: the later part of a split
    /// series, or the series that an undo made whole again.
    pub(crate) fn uid(&self) -> &str {
        self.steps.first().map_or("", |step| &step.uid)
    }

    /// Whether the same caller asks again for what an `earlier` change does.
    pub(crate) fn asks_for_the_same_as(&self, earlier: &Self) -> bool {
        let mut steps = self.steps.iter().zip(&earlier.steps);
        (self.caller, &self.account) == (earlier.caller, &earlier.account)
            && (&self.collection, &self.operation) == (&earlier.collection, &earlier.operation)
            && (&self.undoes, self.steps.len()) == (&earlier.undoes, earlier.steps.len())
            && steps.all(|(step, earlier)| step.repeats(earlier))
    }

    /// Starts the time in which an unanswered write of it may still arrive.
    pub(crate) fn watch(&mut self) {
        self.watch_until = Timestamp::now().checked_add(MAX_WRITE_DELAY).ok();
    }

    pub(crate) fn is_watched(&self) -> bool {
        (self.watch_until).is_some_and(|until| Timestamp::now() < until)
    }

    /// Which kind of attempt it would be to send one of its steps again.
    pub(crate) fn next_attempt(&self) -> Attempt {
        if self.is_watched() {
            Attempt::Retry
        } else {
            Attempt::LateRetry
        }
    }
}
