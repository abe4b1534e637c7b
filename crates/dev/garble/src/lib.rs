//! Input for the property tests of parsers: valid samples with a few things wrong, and noise.
//!
//! Noise alone seldom gets past a parser's first check. No program of Orga links this crate.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Numbers at the edges of their types, delimiters, and characters of several bytes.
const TROUBLE: &str = "0|9|-1|9999|2147483647|4294967295|4294967296|9223372036854775807|\
    99999999999999999999|\r\n|\n|\0| |\"|\\|(|)|{|}|[|<|>|=|;|:|,|.|-|@|&|ü|İ|\u{202e}|😀";

/// The same cases on every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` give more and others.
pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Mostly one of the samples, with up to four ranges dropped, repeated or replaced.
pub fn bytes<S: AsRef<[u8]>>(
    samples: impl IntoIterator<Item = S>,
) -> impl Strategy<Value = Vec<u8>> {
    let samples = Vec::from_iter(samples.into_iter().map(|one| one.as_ref().to_vec()));
    let damaged = (select(samples), vec(damage(), 0..5)).prop_map(|(mut sample, damages)| {
        for (at, length, patch) in damages {
            let start = at.index(sample.len() + 1);
            let range = start..sample.len().min(start + length);
            let patch = patch.unwrap_or_else(|| sample[range.clone()].repeat(2));
            sample.splice(range, patch);
        }
        sample
    });
    prop_oneof![9 => damaged, 1 => vec(any::<u8>(), 0..100)]
}

/// [`bytes`] for a parser of text.
pub fn text<S: AsRef<[u8]>>(samples: impl IntoIterator<Item = S>) -> impl Strategy<Value = String> {
    bytes(samples).prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Where a range is, its length, and what replaces it. `None` repeats it.
fn damage() -> impl Strategy<Value = (Index, usize, Option<Vec<u8>>)> {
    let trouble = select(Vec::from_iter(TROUBLE.split('|')));
    let patch = prop_oneof![
        3 => trouble.prop_map(|text| Some(text.into())),
        2 => vec(any::<u8>(), 0..2).prop_map(Some),
        1 => Just(None),
    ];
    (
        any::<Index>(),
        prop_oneof![3 => 0..3_usize, 1 => 0..40_usize],
        patch,
    )
}
