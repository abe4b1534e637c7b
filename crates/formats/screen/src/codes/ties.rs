//! Codes that are tied to something: by dots, to a word, to symbols, or to a sign for "number".
//!
//! Amounts, names and tickets are written in the same ways, so these need a keyword.

use std::ops::Range;

use super::tokens::{Form, Token, group_at, has_case};

/// What may stand between the letters and digits of a generated password.
const SYMBOLS: &str = "!#$%&*+/=?@^~.";
const NUMBER_SIGNS: [&str; 7] = ["n.º", "nº", "n°", "no", "nr", "№", "#"];
const LONGEST: usize = 32;

pub(super) fn is_symbol(c: char) -> bool {
    SYMBOLS.contains(c)
}

/// Six to nine digits in even groups with dots between them, which start with `first`.
pub(super) fn dotted(text: &str, first: &Token) -> Option<Token> {
    let size = first.ascii.len();
    let is_group = |group: &str| group.len() == size && group.bytes().all(|b| b.is_ascii_digit());
    if !(2..=4).contains(&size) || !is_group(&first.ascii) {
        return None;
    }
    let (mut end, mut groups) = (first.range.end, vec![first.ascii.clone()]);
    while let Some(rest) = text[end..].strip_prefix(['.', '·'])
        && rest.starts_with(char::is_numeric)
    {
        let group = group_at(text, text.len() - rest.len());
        if !is_group(&group.ascii) || (groups.len() + 1) * size > 9 {
            return None;
        }
        end = group.range.end;
        groups.push(group.ascii);
    }
    (groups.len() * size >= 6).then(|| Token {
        range: first.range.start..end,
        ascii: groups.join("-"),
        form: Form::Dotted,
    })
}

/// The one number in a word such as `code482913`, where a blank was lost.
pub(super) fn glued(text: &str, word: &Token) -> Option<Token> {
    let digits = (word.ascii).trim_matches(|c: char| c.is_ascii_alphabetic());
    if !(4..=8).contains(&digits.len())
        || word.ascii.len() < digits.len() + 2
        || !digits.bytes().all(|b| b.is_ascii_digit())
    {
        return None;
    }
    let written = &text[word.range.clone()];
    let start = word.range.start + written.find(char::is_numeric)?;
    let end = word.range.start + written.trim_end_matches(char::is_alphabetic).len();
    Some(Token {
        range: start..end,
        ascii: digits.to_owned(),
        form: Form::Glued,
    })
}

/// A string such as `a7#K9!x2`, which starts with `first`.
pub(super) fn with_symbols(text: &str, first: &Token) -> Option<Token> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_' || is_symbol(c);
    let (before, rest) = text.split_at(first.range.start);
    if !text[first.range.end..].starts_with(is_symbol) {
        return None;
    }
    let mut lead = before.chars().rev().take(LONGEST);
    let is_inside = lead.find(|&c| !is_symbol(c)).is_some_and(is_part);
    let length = rest.chars().take(LONGEST + 1).take_while(|&c| is_part(c));
    let word = rest[..length.count()].trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
    let has = |kind: fn(&u8) -> bool| word.bytes().any(|byte| kind(&byte));
    // Hosts, addresses and paths have small letters, and dates have none at all.
    let is_name =
        word.contains(['.', '/']) && (has(u8::is_ascii_lowercase) || !has(u8::is_ascii_uppercase));
    let is_random = has(u8::is_ascii_digit)
        || (has(u8::is_ascii_lowercase) && word.matches(char::is_uppercase).count() > 1);
    let is_code = (6..=LONGEST).contains(&word.len()) && word.contains(is_symbol) && is_random;
    (is_code && !is_inside && !is_name).then(|| Token {
        range: first.range.start..first.range.start + word.len(),
        ascii: word.replace(|c: char| !c.is_ascii_alphanumeric(), ""),
        form: Form::WithSymbols,
    })
}

/// A token with what it is tied to: the word that it is glued to, or a `No.` before it.
pub(super) fn extent(text: &str, token: &Token) -> Range<usize> {
    let Range { start, end } = token.range;
    if token.form == Form::Glued {
        let rest = text[end..].trim_start_matches(has_case);
        return text[..start].trim_end_matches(has_case).len()..text.len() - rest.len();
    }
    let has_digit = token.ascii.contains(|c: char| c.is_ascii_digit());
    let sign = has_digit.then(|| number_sign(&text[..start])).flatten();
    sign.unwrap_or(start)..end
}

/// Where the sign for "number" starts that `before` ends with.
fn number_sign(before: &str) -> Option<usize> {
    let mut rest = before;
    for mark in [" ", "\u{a0}", ":", "."] {
        rest = rest.strip_suffix(mark).unwrap_or(rest);
    }
    NUMBER_SIGNS.into_iter().find_map(|sign| {
        let (lead, last) = rest.split_at_checked(rest.len().checked_sub(sign.len())?)?;
        let is_sign = last.eq_ignore_ascii_case(sign)
            && !lead.ends_with(|c: char| c.is_alphanumeric() || c == '-')
            // Without its dot, "no" is a word in many languages. And `# 482913` is a heading.
            && (sign != "no" || before[rest.len()..].starts_with('.'))
            && (sign != "#" || rest.len() == before.len());
        is_sign.then_some(lead.len())
    })
}
