//! A change, and its steps. The journal stores a step as JSON, so no name here is ever changed.

use jiff::Timestamp;
use orga_api::value::AccountName;
use orga_daemon::PrincipalId;
use orga_imap::Ref;
use orga_journal::Progress;
use serde::{Deserialize, Serialize};

/// What one request did to the mail of one account.
#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) id: String,
    pub(crate) time: Timestamp,
    pub(crate) caller: PrincipalId,
    pub(crate) caller_name: String,
    pub(crate) account: AccountName,
    pub(crate) operation: String,
    pub(crate) undoes: Option<String>,
    pub(crate) progress: Progress,
    pub(crate) steps: Vec<Step>,
}

/// One thing that is done to one mail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) mail: Mail,
    /// The ref that the caller knows it by.
    pub(crate) named: Ref,
    /// Where it was.
    pub(crate) source: Ref,
    pub(crate) source_name: String,
    pub(crate) before: Marks,
    pub(crate) action: Action,
    pub(crate) state: State,
}

/// What a mail is known by, in any folder and under any UID.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mail {
    /// A hash of its size and of some header fields.
    pub(crate) digest: String,
    /// Only narrows a search, since a sender chooses it.
    pub(crate) message_id: Option<String>,
    /// Screened, and only for an owner's `changes`. So is the subject.
    pub(crate) from: String,
    pub(crate) subject: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    /// Gives a flag this value, which it did not have.
    Mark(Flag, bool),
    Move(Transfer),
}

/// A mail's way into another folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Transfer {
    /// The target's next UID beforehand. Whatever is below it was there already.
    pub(crate) floor: Ref,
    pub(crate) target_name: String,
    /// Whether the mail stays in its source too, as it does when it only gains a label.
    pub(crate) keeps_source: bool,
    /// Its ref in the target, as far as that is known.
    pub(crate) arrival: Option<Ref>,
}

/// The two flags that triage changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Flag {
    Seen,
    Flagged,
}

/// Their values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Marks {
    pub(crate) seen: bool,
    pub(crate) flagged: bool,
}

/// What became of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum State {
    /// It may have been sent, and may still arrive.
    Pending,
    Made,
    NotMade,
    /// The mail was not found as the step would leave it, nor as it was before.
    Uncertain,
}

impl Change {
    pub(crate) fn count(&self, state: State) -> usize {
        self.steps.iter().filter(|step| step.state == state).count()
    }

    /// How far it got, once its steps were looked at. It is done if there is anything to undo.
    pub(crate) fn outcome(&self) -> Progress {
        if self.steps.is_empty() || self.count(State::Made) > 0 {
            Progress::Done
        } else if self.count(State::Pending) > 0 {
            Progress::NotArrived
        } else if self.count(State::Uncertain) > 0 {
            Progress::Uncertain
        } else {
            Progress::NotMade
        }
    }
}

impl Step {
    /// The mail's ref once the step is made.
    pub(crate) fn result(&self) -> Ref {
        (self.transfer().and_then(|transfer| transfer.arrival)).unwrap_or(self.source)
    }

    pub(crate) fn transfer(&self) -> Option<&Transfer> {
        match &self.action {
            Action::Mark(..) => None,
            Action::Move(transfer) => Some(transfer),
        }
    }

    /// Whether both move their mail, or both change the same flag.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (&self.action, &other.action) {
            (Action::Mark(own, _), Action::Mark(other, _)) => own == other,
            (own, other) => matches!((own, other), (Action::Move(_), Action::Move(_))),
        }
    }
}

impl Transfer {
    /// Whether the mail was in the target before, as all mail is in Gmail's All Mail.
    pub(crate) fn was_there(&self) -> bool {
        let is_old = |at: Ref| at.validity == self.floor.validity && at.uid < self.floor.uid;
        self.arrival.is_some_and(is_old)
    }

    /// Whether the mail is known to have come into the target.
    pub(crate) fn has_arrived(&self) -> bool {
        self.arrival.is_some() && !self.was_there()
    }
}

impl Marks {
    pub(crate) fn get(self, flag: Flag) -> bool {
        match flag {
            Flag::Seen => self.seen,
            Flag::Flagged => self.flagged,
        }
    }

    pub(crate) fn set(&mut self, flag: Flag, value: bool) {
        match flag {
            Flag::Seen => self.seen = value,
            Flag::Flagged => self.flagged = value,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_of_version_1_stay_readable() {
        let at = "mDW6D7LUharE7gBJnhw";
        let moved = format!(
            r#"{{"move":{{"floor":"{at}","target_name":"Archive","keeps_source":false,"arrival":"{at}"}}}}"#
        );
        for action in [r#"{"mark":["flagged",true]}"#, &moved] {
            let stored = format!(
                r#"{{"mail":{{"digest":"d","message_id":null,"from":"f","subject":"s"}},"named":"{at}","source":"{at}","source_name":"INBOX","before":{{"seen":true,"flagged":false}},"action":{action},"state":"not_made"}}"#
            );
            let step: Step = serde_json::from_str(&stored).unwrap();
            assert_eq!(serde_json::to_string(&step).unwrap(), stored);
        }
    }
}
