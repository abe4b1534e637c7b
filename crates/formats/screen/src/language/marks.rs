//! Signs together with the cues that the vocabulary makes them from.
//!
//! Cues last only while a sentence is read, so what is kept of a long text stays small.

use super::sign::Signs;

/// A set of signs and cues.
#[derive(Clone, Copy, Default)]
pub(super) struct Marks {
    pub signs: Signs,
    cues: u128,
}

impl Marks {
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

    pub fn meets(self, other: Self) -> bool {
        self.signs.meets(other.signs) || self.cues & other.cues != 0
    }

    pub fn add(&mut self, other: Self) {
        self.signs.add(other.signs);
        self.cues |= other.cues;
    }
}

impl FromIterator<Marks> for Marks {
    fn from_iter<I: IntoIterator<Item = Marks>>(sets: I) -> Self {
        let mut all = Self::default();
        sets.into_iter().for_each(|set| all.add(set));
        all
    }
}
