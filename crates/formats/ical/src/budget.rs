//! A bound on work, so that no rule can stall its reader.

use crate::error::{ExpandError, ReadError};

/// The steps left for one reading or one expansion. A step is about one day looked at.
#[derive(Clone)]
pub(crate) struct Budget(usize);

/// The budget ran out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exhausted;

impl Budget {
    /// Enough to count a rule through every day since the year 1 a few times over.
    pub(crate) fn new() -> Self {
        Self(3_000_000)
    }

    /// Once this has failed, it always does.
    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        self.0 = self.0.saturating_sub(steps);
        if self.0 == 0 { Err(Exhausted) } else { Ok(()) }
    }
}

impl From<Exhausted> for ReadError {
    fn from(_: Exhausted) -> Self {
        Self::TooComplex
    }
}

impl From<Exhausted> for ExpandError {
    fn from(_: Exhausted) -> Self {
        Self::TooComplex
    }
}
