//! Finds known codes however they are written: in groups, in other digits, or inside a longer word.

use std::collections::BTreeSet;
use std::ops::Range;

use super::shape::MAX_LENGTH;
use super::ties::is_symbol;
use super::tokens::{is_dash, to_ascii};

/// A code of this length does not turn up inside another word or number by chance.
const DISTINCTIVE: usize = 6;

/// Where any of `codes` stands in `text`, in the order of the ends.
pub(super) fn find(text: &str, codes: &BTreeSet<String>) -> impl Iterator<Item = Range<usize>> {
    // The latest letters and digits that have only separators between them, and their offsets.
    let (mut recent, mut offsets) = (String::new(), Vec::new());
    text.char_indices().filter_map(move |(offset, c)| {
        let Some(ascii) = to_ascii(c) else {
            if !(c.is_whitespace() || is_dash(c) || is_symbol(c) || matches!(c, '|' | ';' | '·')) {
                recent.clear();
                offsets.clear();
            }
            return None;
        };
        if recent.len() == 2 * MAX_LENGTH {
            recent.drain(..MAX_LENGTH);
            offsets.drain(..MAX_LENGTH);
        }
        recent.push(ascii.to_ascii_lowercase());
        offsets.push(offset);
        let found = codes.iter().filter(|code| recent.ends_with(*code));
        let ranges = found.filter_map(|code| {
            let range = offsets[offsets.len() - code.len()]..offset + c.len_utf8();
            (code.len() >= DISTINCTIVE || is_whole(text, &range)).then_some(range)
        });
        ranges.min_by_key(|range| range.start)
    })
}

/// No digit touches its digits, and no letter its letters.
fn is_whole(text: &str, range: &Range<usize>) -> bool {
    let is_digit = |c: Option<char>| Some(to_ascii(c?)?.is_ascii_digit());
    let (before, inside, after) = (
        &text[..range.start],
        &text[range.clone()],
        &text[range.end..],
    );
    is_digit(before.chars().next_back()) != is_digit(inside.chars().next())
        && is_digit(inside.chars().next_back()) != is_digit(after.chars().next())
}
