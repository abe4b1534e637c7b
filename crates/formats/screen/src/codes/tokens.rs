//! Splits a text into the words and numbers that a code could be.

use std::iter;
use std::ops::Range;

use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization;

use super::ties;

/// The most separators between two groups of a code.
const MAX_GAP: usize = 3;
pub(super) const CELL_BORDERS: [char; 2] = ['|', '\t'];

/// Latin letters and digits of any script, in one or more groups.
pub(super) struct Token {
    pub range: Range<usize>,
    /// In ASCII, with a dash between groups.
    pub ascii: String,
    pub form: Form,
}

/// How a token is written. `ties` and `pieces` find all but the plain ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    Dotted,
    Glued,
    WithSymbols,
    InPieces,
}

impl Token {
    /// What all its spellings have in common.
    pub fn key(&self) -> String {
        self.ascii.replace('-', "").to_ascii_lowercase()
    }
}

/// The ASCII letter or digit that `c` stands for in a code.
pub(super) fn to_ascii(c: char) -> Option<char> {
    let is_digit = |c: &char| get_general_category(*c) == GeneralCategory::DecimalNumber;
    match c {
        _ if c.is_ascii() => c.is_ascii_alphanumeric().then_some(c),
        'Ａ'..='Ｚ' | 'ａ'..='ｚ' => iter::once(c).nfkc().next(),
        // Unicode keeps each script's digits together, from zero to nine.
        _ if is_digit(&c) => {
            let lower_digits = ('\0'..c).rev().take_while(is_digit).count();
            char::from_digit(lower_digits as u32 % 10, 10)
        }
        _ => None,
    }
}

pub(super) fn is_dash(c: char) -> bool {
    matches!(c, '-' | '_' | '\u{2010}'..='\u{2013}' | '－')
}

/// Scripts with case put blanks between words. In the others, a code may touch a letter.
pub(super) fn has_case(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

/// In the order of their ends. A number that is glued to a word comes before the whole word.
pub(super) fn split(text: &str) -> impl Iterator<Item = Token> {
    let mut position = 0;
    let whole = iter::from_fn(move || {
        position += text[position..].find(|c| to_ascii(c).is_some())?;
        let token = with_dashed_groups(text, position);
        let token = ties::dotted(text, &token).unwrap_or_else(|| with_spaced_groups(text, token));
        position = token.range.end;
        Some(token)
    });
    whole.flat_map(|token| ties::glued(text, &token).into_iter().chain([token]))
}

pub(super) fn group_at(text: &str, start: usize) -> Token {
    let rest = &text[start..];
    let length = rest.find(|c| to_ascii(c).is_none()).unwrap_or(rest.len());
    Token {
        range: start..start + length,
        ascii: rest[..length].chars().filter_map(to_ascii).collect(),
        form: Form::Plain,
    }
}

/// Where the next group starts, if up to `longest` separators lead to it.
fn next_start(
    text: &str,
    end: usize,
    longest: usize,
    is_separator: impl Fn(char) -> bool,
) -> Option<usize> {
    let mut following = text[end..].char_indices().take(longest + 1);
    let (gap, c) = following.find(|&(_, c)| !is_separator(c))?;
    to_ascii(c).map(|_| end + gap)
}

fn append(token: &mut Token, group: &Token) {
    token.range.end = group.range.end;
    token.ascii.extend(["-", &group.ascii]);
}

pub(super) fn is_number(group: &str) -> bool {
    group.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a word could be one of the groups that a code is written in.
pub(super) fn is_group(word: &str) -> bool {
    word.len() <= 5 && (word.bytes()).all(|b| b.is_ascii_digit() || b.is_ascii_uppercase())
}

fn with_dashed_groups(text: &str, start: usize) -> Token {
    let is_affix = |letters: &str, number: &str| {
        number.len() >= 6 && is_number(number) && letters.bytes().all(|b| b.is_ascii_alphabetic())
    };
    let mut token = group_at(text, start);
    let first_end = token.range.end;
    while let Some(next) = next_start(text, token.range.end, MAX_GAP, is_dash) {
        let group = group_at(text, next);
        // In `G-482913`, only the digits are typed.
        if token.range.end == first_end
            && (is_affix(&token.ascii, &group.ascii) || is_affix(&group.ascii, &token.ascii))
        {
            break;
        }
        append(&mut token, &group);
    }
    token
}

/// Joins `482 913`, `K7Q 2MX`, and single characters in cells or on lines of their own.
fn with_spaced_groups(text: &str, mut token: Token) -> Token {
    let size = token.ascii.len();
    let is_numeric = is_number(&token.ascii);
    if !is_group(&token.ascii) || (size == 2 && !is_numeric) {
        return token;
    }
    let is_separator = |c: char| match c {
        '\n' | '\t' | '|' => size == 1,
        '-' if size == 1 => true,
        _ => c.is_whitespace() || (is_numeric && is_dash(c)),
    };
    // Capitals in a sentence are words, so groups with letters have to start a line or a value.
    let before = text[..token.range.start].trim_end_matches([' ', '*']);
    let may_have_letters =
        size == 1 || before.is_empty() || before.ends_with(['\n', ':', '：', '|']);
    let is_label = size > 1 && token.ascii.bytes().all(|b| b.is_ascii_alphabetic());
    let longest = if size == 1 { " | - | ".len() } else { MAX_GAP };
    let mut is_in_row = false;
    while let Some(next) = next_start(text, token.range.end, longest, is_separator) {
        // A code fills one row of a table at most.
        let gap = &text[token.range.end..next];
        is_in_row |= gap.contains(CELL_BORDERS);
        if is_in_row && gap.contains('\n') {
            break;
        }
        let group = with_dashed_groups(text, next);
        let fits = match (size, group.ascii.len()) {
            (3, 4) | (4, 3) => is_numeric && is_number(&group.ascii),
            (_, length) if length != size || !is_group(&group.ascii) => false,
            _ if is_number(&group.ascii) => is_numeric || (may_have_letters && !is_label),
            _ => may_have_letters,
        };
        // A capital may start a word that goes on with other letters, and a digit the next sentence.
        let after = &text[group.range.end..];
        let starts_sentence = gap.contains('\n') && is_before_word(after);
        if !fits || after.starts_with(has_case) || starts_sentence {
            break;
        }
        append(&mut token, &group);
    }
    token
}

fn is_before_word(text: &str) -> bool {
    let next = text.strip_prefix(' ').unwrap_or_default().chars().take(2);
    next.filter(|c| c.is_alphabetic()).count() == 2
}
