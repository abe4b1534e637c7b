//! Finds the words of `vocabulary/codes` in a text.
//!
//! A list has words between commas, and comments after `#`. In a script with case, a word matches
//! whole, except on a side where it has a `*`. In other scripts it matches anywhere.

use std::iter;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::tokens::has_case;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meaning {
    /// A word for a code, a PIN or a password.
    Code,
    /// Signing in, verifying, or expiring within minutes.
    SignIn,
    /// The name of another number, such as an invoice's.
    OtherNumber,
    /// A word for a code that such a name qualifies, as in "postal code". It has no list.
    OtherCode,
    /// Something else that has a code, such as a meeting or a discount.
    OtherPurpose,
    /// A currency or another unit.
    Unit,
}

const LISTS: [(Meaning, &str); 5] = [
    (
        Meaning::Code,
        include_str!("../../vocabulary/codes/code.txt"),
    ),
    (
        Meaning::SignIn,
        include_str!("../../vocabulary/codes/sign-in.txt"),
    ),
    (
        Meaning::OtherNumber,
        include_str!("../../vocabulary/codes/other-numbers.txt"),
    ),
    (
        Meaning::OtherPurpose,
        include_str!("../../vocabulary/codes/other-purposes.txt"),
    ),
    (
        Meaning::Unit,
        include_str!("../../vocabulary/codes/units.txt"),
    ),
];

static WORDS: LazyLock<Vec<(Meaning, &str)>> = LazyLock::new(|| {
    let words = LISTS.into_iter().flat_map(|(meaning, list)| {
        let lines = list.lines().filter_map(|line| line.split('#').next());
        let words = lines.flat_map(|line| line.split(',')).map(str::trim);
        words.map(move |word| (meaning, word))
    });
    words.filter(|(_, word)| !word.is_empty()).collect()
});

static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(WORDS.iter().map(|(_, word)| word.trim_matches('*')))
        .expect("the lists are far below the searcher's limits")
});

pub(super) struct Keyword {
    pub meaning: Meaning,
    pub range: Range<usize>,
}

/// `text` in lower case, with every character at the same offset as before.
pub(super) fn lower_case(text: &str) -> String {
    let lower =
        |c: char| (c.to_lowercase().next()).filter(|lower| lower.len_utf8() == c.len_utf8());
    text.chars().map(|c| lower(c).unwrap_or(c)).collect()
}

/// The text between two ranges, which is empty if they overlap.
pub(super) fn between<'a>(text: &'a str, one: &Range<usize>, other: &Range<usize>) -> &'a str {
    let gap = one.end.min(other.end)..one.start.max(other.start);
    text.get(gap).unwrap_or_default()
}

/// The keywords in a text in lower case, in the order of their ends.
pub(super) fn find(text: &str) -> impl Iterator<Item = Keyword> {
    let mut words = single_words(text).peekable();
    iter::from_fn(move || {
        let mut keyword = words.next()?;
        while let Some(meaning) = words
            .peek()
            .and_then(|next| joint_meaning(text, &keyword, next))
        {
            let next = words.next()?.range;
            let range = keyword.range.start.min(next.start)..next.end;
            keyword = Keyword { meaning, range };
        }
        Some(keyword)
    })
}

/// What two neighbours mean if they are one name: "postal code" and "code de réservation" are other
/// codes, and "PIN number" is a code.
fn joint_meaning(text: &str, first: &Keyword, second: &Keyword) -> Option<Meaning> {
    use Meaning::{Code, OtherCode, OtherNumber};
    let covers = |outer: &Keyword, inner: &Keyword| {
        outer.range.start <= inner.range.start && inner.range.end <= outer.range.end
    };
    let gap = between(text, &first.range, &second.range);
    match (first.meaning, second.meaning) {
        (Code, OtherNumber) if covers(first, second) => Some(Code),
        (OtherNumber, Code) if covers(second, first) => Some(Code),
        (Code | OtherCode, OtherNumber) if matches!(gap, "" | " " | " de ") => Some(OtherCode),
        (OtherNumber | OtherCode, Code) if matches!(gap, "" | " " | "-") => Some(OtherCode),
        _ => None,
    }
}

fn single_words(text: &str) -> impl Iterator<Item = Keyword> {
    SEARCHER.find_overlapping_iter(text).filter_map(|found| {
        let (meaning, word) = WORDS[found.pattern().as_usize()];
        let is_cut = (word.starts_with(has_case) && text[..found.start()].ends_with(has_case))
            || (word.ends_with(has_case) && text[found.end()..].starts_with(has_case));
        let range = found.range();
        (!is_cut).then_some(Keyword { meaning, range })
    })
}
