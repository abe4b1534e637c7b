//! A bound on work, which keeps time and memory linear whatever the document is.

/// What one byte of output costs if the source has no byte for it.
const STEPS_PER_ADDED_BYTE: usize = 32;

/// How many more steps may be taken.
pub(crate) struct Budget(pub usize);

impl Budget {
    pub fn for_source(source: &str) -> Self {
        Self(100_000 + 40 * source.len())
    }

    /// Whether anything is left after `steps`.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.0 = self.0.saturating_sub(steps);
        self.0 > 0
    }

    /// Whether anything is left after writing `bytes` that are not in the source.
    pub fn spend_on_output(&mut self, bytes: usize) -> bool {
        self.spend(bytes.saturating_mul(STEPS_PER_ADDED_BYTE))
    }
}
