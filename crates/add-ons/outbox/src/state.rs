//! The state of all sequences, and its transitions. No I/O, and no clock.
//!
//! The ledger stores these structs as JSON, so a field's stored name never changes.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use orga_api::outbox::{Id, RowState, TickResult};
use orga_api::value::Cursor;
use orga_api::{Code, Result};
use orga_config::Pace;
use serde::{Deserialize, Serialize};

use crate::delivery::{Outcome, Stage};

/// A recipient whom the server defers so often has failed.
const MOST_DEFERRALS: u8 = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SequenceState {
    /// In the order of their approval. None is ever removed.
    pub(crate) sequences: Vec<Sequence>,
    pub(crate) shared: Shared,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Shared {
    /// Addresses in lower case.
    opt_outs: BTreeSet<String>,
    /// The Unix time at which an owner lifted an opt-out. Their mail until then no longer counts.
    lifted: BTreeMap<String, i64>,
    /// Digests of the mails that have halted something, so that none does so twice.
    #[serde(rename = "heeded")]
    pub(crate) halting_reports: BTreeSet<String>,
    /// How many messages in a row the server has deferred or not answered.
    #[serde(rename = "troubles")]
    pub(crate) consecutive_failures: u8,
    #[serde(rename = "rest")]
    pub(crate) pause: Option<Pause>,
    #[serde(rename = "watch")]
    pub(crate) inbound: InboundPosition,
}

/// The pause after the last message.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pause {
    pub(crate) from: Timestamp,
    pub(crate) seconds: u32,
}

/// How far new mail has been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct InboundPosition {
    pub(crate) since: Timestamp,
    pub(crate) cursor: Option<Cursor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sequence {
    pub(crate) id: Id,
    pub(crate) not_before: Timestamp,
    pub(crate) expires: Timestamp,
    pub(crate) follow_ups_only: bool,
    pub(crate) halts: Vec<String>,
    pub(crate) rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) id: Id,
    pub(crate) to: String,
    pub(crate) subject: String,
    /// One for each step.
    pub(crate) message_ids: Vec<String>,
    /// When each step was handed to the server.
    pub(crate) sent: Vec<Timestamp>,
    pub(crate) state: RowState,
    pub(crate) deferrals: u8,
    /// The ref of the mail that gave it its state.
    pub(crate) because_of: Option<String>,
}

/// Where a row is among the sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RowIndex {
    pub(crate) sequence: usize,
    pub(crate) row: usize,
}

/// The message that is next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Due {
    pub(crate) at: RowIndex,
    /// Counted from 0.
    pub(crate) step: usize,
    pub(crate) message_id: String,
}

impl Sequence {
    /// The step of a row that is to go next, as far as states and halts decide that.
    pub(crate) fn next_step(&self, row: &Row) -> Option<usize> {
        let may_go = match row.state {
            RowState::Pending => !self.follow_ups_only,
            RowState::Active => true,
            _ => false,
        };
        let step = row.sent.len();
        (may_go && self.halts.is_empty() && step < row.message_ids.len()).then_some(step)
    }

    pub(crate) fn halt(&mut self, name: String) {
        if !self.halts.contains(&name) {
            self.halts.push(name);
        }
    }

    /// Lifts the halts, if `seen` names exactly those: another may have come since the owner looked.
    pub(crate) fn resume(&mut self, seen: &[&str]) -> Result<()> {
        if self.halts.is_empty() {
            return Err(Code::Conflict.because(format!("{} is not halted", self.id)));
        }
        let current = BTreeSet::from_iter(self.halts.iter().map(String::as_str));
        if current != seen.iter().copied().collect() {
            return Err(Code::Conflict
                .because(format!(
                    "the halts of {} are: {}",
                    self.id,
                    self.halts.join(", ")
                ))
                .hint("Look into each, and name each with --halt."));
        }
        self.halts.clear();
        self.follow_ups_only = true;
        Ok(())
    }

    fn bounces_too_often(&self, pace: &Pace) -> bool {
        let count = |test: fn(&&Row) -> bool| self.rows.iter().filter(test).count();
        let bounced = count(|row| matches!(row.state, RowState::Bounce | RowState::Rejected));
        let written_to = count(|row| !row.sent.is_empty());
        bounced >= pace.bounce_halt_min
            && bounced as f64 / written_to as f64 >= pace.bounce_halt_rate
    }
}

impl SequenceState {
    pub(crate) fn row(&self, at: RowIndex) -> &Row {
        &self.sequences[at.sequence].rows[at.row]
    }

    fn row_mut(&mut self, at: RowIndex) -> &mut Row {
        &mut self.sequences[at.sequence].rows[at.row]
    }

    /// Every row, in the order of approval.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (RowIndex, &Row)> {
        (self.sequences.iter().enumerate()).flat_map(|(sequence, one)| {
            (one.rows.iter().enumerate()).map(move |(row, one)| (RowIndex { sequence, row }, one))
        })
    }

    /// Whether any row of any sequence is to this address.
    pub(crate) fn has_address(&self, address: &str) -> bool {
        self.rows()
            .any(|(_, row)| row.to.eq_ignore_ascii_case(address))
    }

    pub(crate) fn states(&self) -> Vec<RowState> {
        self.rows().map(|(_, row)| row.state).collect()
    }

    /// Notes a mail as the cause, in each row whose state is not as it was.
    pub(crate) fn attribute(&mut self, before: &[RowState], reference: &str) {
        let rows = self.sequences.iter_mut().flat_map(|one| &mut one.rows);
        for (row, _) in rows.zip(before).filter(|(row, old)| row.state != **old) {
            row.because_of = Some(reference.to_owned());
        }
    }

    pub(crate) fn sequence(&mut self, id: &Id) -> Result<&mut Sequence> {
        (self.sequences.iter_mut().find(|one| one.id == *id)).ok_or_else(|| no_sequence(id))
    }

    /// Whether new mail can matter. An opt-out may come long after its sequence has ended.
    pub(crate) fn needs_inbound(&self) -> bool {
        !self.sequences.is_empty()
    }

    pub(crate) fn add(&mut self, mut sequence: Sequence, now: Timestamp) -> Result<&Sequence> {
        if self.sequence(&sequence.id).is_ok() {
            return Err(Code::Conflict
                .because(format!("a sequence {} was approved before", sequence.id))
                .hint("An id is used once. `sequence status` shows that one."));
        }
        if !self.needs_inbound() {
            self.shared.inbound = InboundPosition {
                since: now,
                cursor: None,
            };
        }
        for row in (sequence.rows.iter_mut()).filter(|row| self.has_opted_out(&row.to)) {
            row.state = RowState::OptedOut;
        }
        Ok(self.sequences.push_mut(sequence))
    }

    /// Records a message as possibly gone, which is what a crash must leave behind. False if it may
    /// not go after all.
    pub(crate) fn claim(&mut self, due: &Due, now: Timestamp, pause: u32) -> bool {
        if self.sequences[due.at.sequence].next_step(self.row(due.at)) != Some(due.step) {
            return false;
        }
        let row = self.row_mut(due.at);
        row.sent.push(now);
        row.state = RowState::Uncertain;
        self.shared.pause = Some(Pause {
            from: now,
            seconds: pause,
        });
        self.shared.consecutive_failures = self.shared.consecutive_failures.saturating_add(1);
        true
    }

    /// Records what came of a message that was claimed.
    pub(crate) fn record_outcome(
        &mut self,
        due: &Due,
        outcome: &Outcome,
        pace: &Pace,
    ) -> TickResult {
        // An owner may have added an opt-out while the message was on its way.
        let meanwhile = self.row(due.at).state;
        let row = self.row_mut(due.at);
        let result = match outcome {
            Outcome::Unknown => TickResult::Uncertain,
            Outcome::Accepted => {
                let is_last = row.sent.len() == row.message_ids.len();
                row.state = if is_last {
                    RowState::Completed
                } else {
                    RowState::Active
                };
                row.deferrals = 0;
                self.shared.consecutive_failures = 0;
                TickResult::Sent
            }
            Outcome::Refused(refusal) if refusal.is_final() => {
                if refusal.stage == Stage::Sender || refusal.diagnosis.blames_sender {
                    self.block(due.at);
                }
                self.fail(due.at, RowState::Rejected, pace);
                self.shared.consecutive_failures = 0;
                TickResult::Rejected
            }
            Outcome::Refused(refusal) => {
                row.deferrals += u8::from(refusal.is_for_the_recipient());
                // A message whose content has reached the server is never sent again.
                if refusal.stage == Stage::Message || row.deferrals >= MOST_DEFERRALS {
                    row.state = RowState::Failed;
                } else {
                    row.sent.pop();
                    row.state = if due.step == 0 {
                        RowState::Pending
                    } else {
                        RowState::Active
                    };
                }
                TickResult::Failed
            }
        };
        if meanwhile != RowState::Uncertain {
            self.mark(due.at, meanwhile);
        }
        result
    }

    /// Advances a row's state, and says whether it changed.
    pub(crate) fn mark(&mut self, at: RowIndex, state: RowState) -> bool {
        let row = self.row_mut(at);
        let has_changed = state > row.state;
        row.state = row.state.max(state);
        has_changed
    }

    /// Marks a row that could not be delivered to, and halts its sequence if too many are.
    pub(crate) fn fail(&mut self, at: RowIndex, state: RowState, pace: &Pace) {
        let has_changed = self.mark(at, state) && state != RowState::BounceHeld;
        if has_changed && self.sequences[at.sequence].bounces_too_often(pace) {
            self.halt(at, "bounce_rate");
        }
    }

    /// Halts a sequence, since a refusal of this row's message blames the sender.
    pub(crate) fn block(&mut self, at: RowIndex) {
        self.halt(at, "sender_blocked");
    }

    fn halt(&mut self, at: RowIndex, kind: &str) {
        let name = format!("{kind}:{}", self.row(at).id);
        self.sequences[at.sequence].halt(name);
    }

    pub(crate) fn complain(&mut self, at: RowIndex) {
        if self.mark(at, RowState::Complaint) {
            self.halt(at, "complaint");
            self.opt_out(&self.row(at).to.clone());
        }
    }

    /// For every sequence, now and later.
    pub(crate) fn opt_out(&mut self, address: &str) {
        self.shared.opt_outs.insert(address.to_ascii_lowercase());
        let rows = self.sequences.iter_mut().flat_map(|one| &mut one.rows);
        for row in rows.filter(|row| row.to.eq_ignore_ascii_case(address)) {
            row.state = row.state.max(RowState::OptedOut);
        }
    }

    /// Whether they have opted out. If so, no row to them goes on, whatever its state was.
    pub(crate) fn stop_if_opted_out(&mut self, address: &str) -> bool {
        let has_opted_out = self.has_opted_out(address);
        if has_opted_out {
            self.opt_out(address);
        }
        has_opted_out
    }

    /// For later sequences. Rows that have stopped stay so.
    pub(crate) fn lift_opt_out(&mut self, address: &str, now: Timestamp) {
        self.shared.opt_outs.remove(&address.to_ascii_lowercase());
        self.shared
            .lifted
            .insert(address.to_ascii_lowercase(), now.as_second());
    }

    /// Whether an owner has lifted their opt-out since this Unix time.
    pub(crate) fn was_lifted_since(&self, address: &str, second: i64) -> bool {
        let lifted = self.shared.lifted.get(&address.to_ascii_lowercase());
        lifted.is_some_and(|lifted| *lifted >= second)
    }

    pub(crate) fn has_opted_out(&self, address: &str) -> bool {
        self.shared.opt_outs.contains(&address.to_ascii_lowercase())
    }
}

fn no_sequence(id: &Id) -> orga_api::Error {
    Code::NotFound
        .because(format!("there is no sequence {id}"))
        .hint("`sequence status` lists them.")
}

#[cfg(test)]
pub(crate) mod samples;
