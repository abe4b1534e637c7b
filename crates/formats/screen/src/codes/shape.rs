//! What a token looks like by itself.

use super::tokens::{Form, Token};

/// The most letters and digits in a code.
pub(super) const MAX_LENGTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// So many digits, whole or in even groups.
    Digits(usize),
    /// A round number, or a year.
    Round,
    /// Digits that are grouped as in a telephone number.
    Phone,
    /// Letters and digits that no name has: `7KQ2MX`, `XKQT-MBRW`.
    Random,
    /// Letters and digits that could be a name: `LH1234`, `PROJ-4821`, `HTTPS`.
    Name,
    /// More random characters than anyone would type.
    Long,
    /// Letters that can be pronounced.
    Word,
}

impl Shape {
    /// `None` if no code looks like this.
    pub fn of(token: &Token) -> Option<Self> {
        if token.form == Form::WithSymbols {
            return Some(Self::Random);
        }
        let groups = || token.ascii.split('-');
        let length = groups().map(str::len).sum();
        if token.ascii.len() < 4 || !(3..=MAX_LENGTH).contains(&length) {
            return None;
        }
        let size = groups().next()?.len();
        let is_even = groups().all(|group| group.len() == size);
        let is_grouped = size < length;
        let text = token.ascii.replace('-', "");
        if let Ok(number) = text.parse::<u128>() {
            return match length {
                4 if !is_grouped && matches!(number, 1950..2050) => Some(Self::Round),
                4 | 5 if number % 1000 == 0 => Some(Self::Round),
                6 if number % 10_000 == 0 => Some(Self::Round),
                4..=12 if is_even => Some(Self::Digits(length)),
                7 if groups().count() == 2 => Some(Self::Phone),
                _ => None,
            };
        }
        let capitals = text.matches(|c: char| c.is_ascii_uppercase()).count();
        let has_small = text.contains(|c: char| c.is_ascii_lowercase());
        let digit_changes = changes(&text, u8::is_ascii_digit);
        let is_pronounced = groups().all(is_pronounceable);
        let is_capitalised = |group: &str| !group[1..].contains(|c: char| c.is_ascii_uppercase());
        let is_capital_groups = is_grouped && is_even && size >= 3 && !has_small;
        let is_ticket = token
            .ascii
            .split_once('-')
            .is_some_and(|(project, number)| {
                !project.contains(char::is_numeric)
                    && is_pronounceable(project)
                    && number.parse::<u32>().is_ok()
            });
        Some(match length {
            _ if token.ascii.len() < 5 && has_small => return None,
            13.. if digit_changes >= 3 || changes(&text, u8::is_ascii_uppercase) > length / 2 => {
                Self::Long
            }
            ..=25 if is_capital_groups && !is_pronounced && !is_ticket => Self::Random,
            ..=25 if is_capital_groups => Self::Name,
            13.. if is_grouped && capitals == 0 => Self::Word,
            13.. => return None,
            6.. if is_even && digit_changes >= 2 => Self::Random,
            _ if digit_changes > 0 => Self::Name,
            _ if has_small && capitals > 0 && groups().all(is_capitalised) => return None,
            // Words that are run together, as in `PowerPoint`, have few capitals.
            _ if has_small && capitals * 4 > length => Self::Name,
            _ if is_pronounced || (has_small && capitals > 0) => Self::Word,
            _ => Self::Name,
        })
    }
}

/// How often a character differs from the one before it in `property`.
fn changes(text: &str, property: fn(&u8) -> bool) -> usize {
    let pairs = text.as_bytes().windows(2);
    pairs
        .filter(|pair| property(&pair[0]) != property(&pair[1]))
        .count()
}

/// It has enough vowels, no four consonants in a row, and few rare letters.
fn is_pronounceable(group: &str) -> bool {
    let is_vowel = |c: char| "aeiouy".contains(c.to_ascii_lowercase());
    let is_rare = |c: char| "jqvwxz".contains(c.to_ascii_lowercase());
    group.matches(is_vowel).count() * 5 >= group.len()
        && group.matches(is_rare).count() < 2
        && group.split(is_vowel).all(|consonants| consonants.len() < 4)
}
