//! A change, and how far it got.

use jiff::{SignedDuration, Timestamp};
use orga_api::calendar::CollectionPath;
use orga_api::value::AccountName;

use crate::step::Step;

/// How long a write that got no answer may still arrive, from the network or a busy server.
const MAX_WRITE_DELAY: SignedDuration = SignedDuration::from_mins(15);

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

/// How far a change got. The names are stored, so none is ever renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Progress {
    /// It is in progress, or its outcome is unknown.
    Unfinished,
    /// Its second step was refused, and the first is being taken back.
    Reverting,
    /// Its first write had not arrived at the last check, and still may.
    NotArrived,
    Done,
    /// It was done, and then taken back.
    Undone,
    /// The server refused it, or it never arrived.
    NotMade,
    /// Someone else changed the event before the outcome was known, or could be repaired.
    Uncertain,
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

impl Progress {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn shown(self) -> &'static str {
        match self {
            Self::Reverting => Self::Unfinished.name(),
            _ => self.name(),
        }
    }

    pub(crate) fn is_final(self) -> bool {
        !matches!(self, Self::Unfinished | Self::Reverting | Self::NotArrived)
    }
}

impl Change {
    pub(crate) fn new_id() -> String {
        format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().0)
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
