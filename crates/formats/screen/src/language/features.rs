//! Signs together with the cues that the vocabulary makes them from.
//!
//! Cues matter only within one sentence, so only the signs are kept.

use super::sign::Signs;

/// A set of signs and cues.
#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    pub signs: Signs,
    cues: u128,
}

impl Features {
    /// The sign that a section such as `machine_address` defines.
    pub fn sign(section: &str) -> Option<Self> {
        Signs::named(section).map(|signs| Self { signs, cues: 0 })
    }

    /// The cue with this number, if there is room for it.
    pub fn cue(number: usize) -> Option<Self> {
        Some(Self {
            signs: Signs::default(),
            cues: 1_u128.checked_shl(u32::try_from(number).ok()?)?,
        })
    }

    pub fn intersects(self, other: Self) -> bool {
        self.signs.intersects(other.signs) || self.cues & other.cues != 0
    }

    pub fn add(&mut self, other: Self) {
        self.signs.add(other.signs);
        self.cues |= other.cues;
    }
}

impl FromIterator<Features> for Features {
    fn from_iter<I: IntoIterator<Item = Features>>(sets: I) -> Self {
        let mut all = Self::default();
        sets.into_iter().for_each(|set| all.add(set));
        all
    }
}
