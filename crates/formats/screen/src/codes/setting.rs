//! How a token stands in its line.

use std::ops::Range;

use unicode_general_category::{GeneralCategory, get_general_category};

use super::tokens::{has_case, is_dash, to_ascii};

const COLONS: [char; 3] = [':', '：', '៖'];
/// Quotes, brackets, emphasis, and the border of a cell.
const ENCLOSING: &str = "\"'`*-|()[]“”„‘’«»‹›「」『』【】（）";

/// From the least conspicuous to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Setting {
    /// A number that a sign ties to its neighbour, as in a date, an amount or `#482913`.
    Attached,
    /// Next to other digits or after a prefix, as in a phone number or `INV-482913`.
    Compound,
    /// Among words.
    Inline,
    /// At the end of a sentence or a line.
    Last,
    /// After a colon, in a cell, or between quotes, brackets, dashes or asterisks.
    Apart,
    /// On a line of its own.
    Alone,
}

impl Setting {
    /// `None` if the token is an amount, or has letters and is a part of a word or an address.
    pub fn of(text: &str, range: &Range<usize>) -> Option<Self> {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let word = &text[range.clone()];
        let is_number = !word.contains(char::is_alphabetic);
        if is_attached(before.chars().rev(), word.chars().next()?)
            || is_attached(after.chars(), word.chars().next_back()?)
            || before.ends_with(['#', '№', '+', '&', '='])
            || after.starts_with(['%', '=', '°'])
        {
            return is_number.then_some(Self::Attached);
        }
        // The punctuation and blanks between the token and its neighbours.
        let (previous, lead) = before.split_at(before.trim_end_matches(is_gap).len());
        let (trail, next) = after.split_at(after.len() - after.trim_start_matches(is_gap).len());
        let starts_line = previous.is_empty() || lead.contains('\n');
        let ends_line = next.is_empty() || trail.contains('\n');
        let (lead, trail) = (lead.rsplit('\n').next()?, trail.split('\n').next()?);
        if lead.trim_end().ends_with(is_currency) || trail.trim_start().starts_with(is_currency) {
            return None;
        }

        let is_blank = |gap: &str| gap.chars().all(|c| " \u{a0}()".contains(c) || is_dash(c));
        let is_among_digits =
            (!starts_line && is_blank(lead) && previous.ends_with(char::is_numeric))
                || (!ends_line && is_blank(trail) && next.starts_with(char::is_numeric));
        let has_prefix = lead == "-"
            && previous
                .bytes()
                .rev()
                .take(2)
                .all(|b| b.is_ascii_uppercase());
        let encloses = |gap: &str| gap.contains(|c| ENCLOSING.contains(c));
        let is_enclosed = (starts_line || encloses(lead)) && (ends_line || encloses(trail));
        // A word after a colon is more often the start of a sentence than a value.
        let is_value = lead.contains(COLONS) && (is_number || ends_line || trail != " ");
        let is_clause = trail.contains([':', '：', ',', '!', '?'])
            || (trail.contains('.') && !word.contains(char::is_numeric));
        // A number after a name is more often a postcode or a model.
        let initial = previous.chars().rev().take_while(|&c| has_case(c)).last();
        let follows_name = initial.is_some_and(char::is_uppercase);
        Some(if is_number && (is_among_digits || has_prefix) {
            Self::Compound
        } else if starts_line && ends_line && !is_clause {
            Self::Alone
        } else if (is_enclosed && !(starts_line && ends_line)) || is_value {
            Self::Apart
        } else if (ends_line || trail.starts_with(['.', '。'])) && !follows_name {
            Self::Last
        } else {
            Self::Inline
        })
    }
}

/// Whether the characters on one side of a token, from the nearest on, continue its `edge`.
fn is_attached(mut side: impl Iterator<Item = char>, edge: char) -> bool {
    let is_number = edge.is_numeric();
    let (Some(near), far) = (side.next(), side.next().and_then(to_ascii)) else {
        return false;
    };
    match near {
        '/' | '\\' | '@' => true,
        '.' => far.is_some_and(|far| !is_number || !far.is_ascii_uppercase()),
        ',' | ':' => is_number && far.is_some_and(|far| far.is_ascii_digit()),
        _ => has_case(near) && !is_number,
    }
}

fn is_gap(c: char) -> bool {
    !c.is_alphanumeric()
}

fn is_currency(c: char) -> bool {
    get_general_category(c) == GeneralCategory::CurrencySymbol
}
