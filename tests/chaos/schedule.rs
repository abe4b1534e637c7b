//! From a seed to what goes wrong, and when.

use std::fmt;

use sha2::{Digest, Sha256};

use super::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// This connection ends.
    Cut,
    /// So does every other, until the caller has an answer.
    Outage,
    /// This connection goes silent.
    Stall,
    /// The daemon gets SIGKILL.
    Kill,
}

const FAULTS: [Fault; 4] = [Fault::Cut, Fault::Outage, Fault::Stall, Fault::Kill];
/// About how many steps a reconnection and a look at the server take.
const RECOVERY_STEPS: usize = 14;

/// When a write that a fault held up reaches the server after all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// The daemon has looked for it, and the caller has not yet.
    AfterLook,
    /// Both have looked, and another write is about to arrive.
    BeforeNextWrite,
    AfterRepeats,
    AfterUndo,
}

pub const ARRIVALS: [Arrival; 4] = [
    Arrival::AfterLook,
    Arrival::BeforeNextWrite,
    Arrival::AfterRepeats,
    Arrival::AfterUndo,
];

/// A write, a step of it, and the fault there.
pub type Case<W> = (W, usize, Fault);

/// Each fault at each of these steps.
pub fn cases<W: Copy>(writes: Vec<(W, Vec<usize>)>) -> Vec<Case<W>> {
    let steps = (writes.into_iter())
        .flat_map(|(write, steps)| steps.into_iter().map(move |at| (write, at)));
    let cases = steps.flat_map(|(write, step)| FAULTS.map(|fault| (write, step, fault)));
    cases.collect()
}

/// Steps are counted from the write's first request, and on through its repeats.
pub struct Schedule<S: Target> {
    pub seed: usize,
    pub write: S::Write,
    pub faults: Vec<(usize, Fault)>,
    /// `None` if what a fault drops is gone for good.
    pub late: Option<Arrival>,
    /// What the owner does, and before which step.
    pub race: Option<(usize, S::Act)>,
    pub races_newer_copy: bool,
    /// Whether the write is the daemon's first request.
    pub starts_cold: bool,
    /// Whether the daemon is restarted before each repeat.
    pub restarts: bool,
}

impl<S: Target> Schedule<S> {
    /// Seeds go through the cases in turn, and the rest is drawn from the seed's hash.
    pub fn new(seed: usize, cases: &[Case<S::Write>], is_late: bool) -> Self {
        let (write, step, fault) = cases[seed % cases.len()];
        let mut random = Sha256::digest(seed.to_string()).into_iter();
        let mut below = |end: usize| usize::from(random.next().unwrap()) % end;

        let starts_cold = !is_late && seed >= cases.len() && below(5) == 0;
        let step = step
            + if starts_cold {
                below(RECOVERY_STEPS)
            } else {
                0
            };
        let mut faults = vec![(step, fault)];
        if below(3) == 0 {
            faults.push((
                step + 1 + below(RECOVERY_STEPS),
                FAULTS[below(FAULTS.len())],
            ));
        }
        let race_step = match below(6) {
            0 | 1 => None,
            2 => Some(below(step + 1)),
            3 | 4 => Some(step + below(2)),
            _ => Some(step + below(RECOVERY_STEPS)),
        };
        Self {
            seed,
            write,
            faults,
            late: is_late.then(|| ARRIVALS[seed / cases.len() % ARRIVALS.len()]),
            race: race_step.map(|step| (step, S::ACTS[below(S::ACTS.len())])),
            races_newer_copy: below(2) == 0,
            starts_cold,
            restarts: below(2) == 0,
        }
    }

    /// Nothing goes wrong.
    pub fn faultless(write: S::Write) -> Self {
        Self {
            seed: 0,
            write,
            faults: Vec::new(),
            late: None,
            race: None,
            races_newer_copy: false,
            starts_cold: false,
            restarts: false,
        }
    }
}

impl<S: Target> fmt::Display for Schedule<S> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "ORGA_FAULT_SEEDS={}: {:?}, faults {:?}, late {:?}, owner {:?}, newer copy {}, cold {}, restarts {}",
            self.seed,
            self.write,
            self.faults,
            self.late,
            self.race,
            self.races_newer_copy,
            self.starts_cold,
            self.restarts
        )
    }
}
