//! Counts the steps that pass through the tap, and injects a schedule's faults.

use std::sync::Arc;

use orga_testbed::{Fate, Passage};

use super::checker::Copies;
use super::schedule::{Arrival, Fault, Schedule};
use super::{Held, Target};
use crate::support::World;

pub struct Injector<S: Target> {
    world: Arc<World>,
    pub target: S,
    faults: Vec<(usize, Fault)>,
    late: Option<Arrival>,
    held: Option<Held>,
    race: Option<(usize, S::Act)>,
    races_newer_copy: bool,
    pub progress: Progress,
}

/// What has happened in one schedule so far.
#[derive(Default)]
pub struct Progress {
    pub steps: usize,
    /// The steps that were requests to write.
    pub writes: Vec<usize>,
    pub stalls: u32,
    pub kills: u32,
    pub is_out: bool,
    /// What the owner took away, if they have acted.
    pub taken: Option<Copies>,
    /// For the report of a failure.
    pub trace: Vec<String>,
}

impl<S: Target> Injector<S> {
    pub fn new(world: Arc<World>) -> Self {
        Self {
            target: S::new(Arc::clone(&world)),
            world,
            faults: Vec::new(),
            late: None,
            held: None,
            race: None,
            races_newer_copy: false,
            progress: Progress::default(),
        }
    }

    pub fn begin(&mut self, schedule: &Schedule<S>) {
        self.faults.clone_from(&schedule.faults);
        self.late = schedule.late;
        self.held = None;
        self.race = schedule.race;
        self.races_newer_copy = schedule.races_newer_copy;
        self.progress = Progress::default();
    }

    pub fn decide(&mut self, passage: Passage<'_>) -> Fate {
        if self.progress.is_out {
            return Fate::Cut;
        }
        let (arrow, bytes) = match passage {
            // IMAP data means nothing until the reply that ends its command.
            Passage::Reply([b'*', ..]) => return Fate::Pass,
            Passage::Reply(bytes) => ('<', bytes),
            Passage::Request(bytes) => ('>', bytes),
        };
        let step = self.progress.steps;
        self.progress.steps += 1;
        let is_write = matches!(passage, Passage::Request(_)) && S::is_write(bytes);
        if is_write {
            self.progress.writes.push(step);
            self.deliver(Arrival::BeforeNextWrite);
        }
        if is_write && self.late.is_some() && self.faults[0].0 == step {
            self.held = Some(self.target.hold(bytes.to_vec()));
        }
        if let Some((_, act)) = self.race.take_if(|(at, _)| *at == step) {
            self.let_owner(act);
        }
        let fault = self.faults.iter().find(|(at, _)| *at == step);
        let fault = fault.map(|(_, fault)| *fault);

        let text = String::from_utf8_lossy(bytes);
        let line = text.lines().next().unwrap_or_default();
        let mark = fault
            .map(|fault| format!(" ✗ {fault:?}"))
            .unwrap_or_default();
        self.note(format!("{step} {arrow} {line:.40}{mark}"));
        fault.map_or(Fate::Pass, |fault| self.inject(fault))
    }

    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    pub fn is_due(&self, now: Arrival) -> bool {
        self.is_holding() && self.late == Some(now)
    }

    /// Lets the held write arrive if its time is now, and says whether it did.
    pub fn deliver(&mut self, now: Arrival) -> bool {
        let is_due = self.is_due(now);
        if let Some(held) = self.held.take_if(|_| is_due) {
            held();
            self.note("the held write arrives".to_owned());
        }
        is_due
    }

    /// Moves the arrival forward, when the run will not reach the time that the schedule gave.
    pub fn reschedule(&mut self, to: Arrival) {
        self.late = Some(to);
    }

    pub fn note(&mut self, line: String) {
        self.progress.trace.push(line);
    }

    fn let_owner(&mut self, act: S::Act) {
        let before = self.target.inspect();
        self.target.act(act, self.races_newer_copy);
        let taken = before.without(self.target.inspect());
        self.note(format!("the owner: {act:?}, which takes {taken:?}"));
        self.progress.taken = Some(taken);
    }

    fn inject(&mut self, fault: Fault) -> Fate {
        match fault {
            Fault::Cut => {}
            Fault::Outage => self.progress.is_out = true,
            Fault::Stall => {
                self.progress.stalls += 1;
                return Fate::Stall;
            }
            Fault::Kill => {
                self.progress.kills += 1;
                // The request may come from a daemon that has just been killed for a restart.
                self.world.start(S::DAEMON);
                self.world.kill(S::DAEMON);
            }
        }
        Fate::Cut
    }
}
