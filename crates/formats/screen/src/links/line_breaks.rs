//! Joins a link that goes on in the next line, as in a PDF or in mail that was wrapped.
//!
//! Its rest may be a secret. But a line that is joined by mistake is lost to the reader, so the
//! rest has to look like a query or a token.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::end::is_parameter;
use super::start::find_link;

/// A line with so many bytes may have been broken because it was full.
const FULL_LINE: RangeInclusive<usize> = 60..=132;
/// A typesetter also breaks a shorter line after one of these.
const BREAKS: [char; 7] = ['/', '?', '&', '=', '#', '-', '_'];
/// A token is longer than a booking's code.
const SHORTEST_TOKEN: usize = 10;

/// `text` with each link on one line.
pub(super) fn removed_from_links(text: &str) -> Cow<'_, str> {
    let (mut joined, mut copied) = (String::new(), 0);
    let (mut line_start, mut above) = (0, "");
    // Whether the line above is all the middle of a link, and if so, whether a `<` opened that.
    let mut open_link = None;
    for line in text.split('\n') {
        let unquoted = line.trim_start_matches(['>', ' ']);
        let rest = unquoted
            .split(char::is_whitespace)
            .next()
            .unwrap_or_default();
        let is_whole_line = rest == unquoted.trim_end();
        let is_bracketed = open_link.or_else(|| ends_in_link(above));
        let is_joined = is_bracketed.is_some_and(|is_bracketed| {
            let is_enclosed = is_bracketed && (is_whole_line || rest.contains('>'));
            is_link_text(rest) && (is_enclosed || goes_on(above.trim_end(), rest))
        });
        if is_joined {
            joined.push_str(text[copied..line_start].trim_end());
            copied = line_start + line.len() - unquoted.len();
        }
        open_link = is_bracketed.filter(|_| is_joined && is_whole_line && !rest.contains('>'));
        (line_start, above) = (line_start + line.len() + 1, line);
    }
    match copied {
        0 => text.into(),
        _ => (joined + &text[copied..]).into(),
    }
}

/// If a link runs to the end of `line`, whether a `<` opened it.
fn ends_in_link(line: &str) -> Option<bool> {
    let link = find_link(line.split_whitespace().next_back()?)?;
    matches!(link.after, "" | "?").then(|| link.before.ends_with('<'))
}

/// Whether a word could be the rest of a link, and is neither an address nor a link of its own.
fn is_link_text(word: &str) -> bool {
    !word.is_empty()
        && word.is_ascii()
        && !word.contains(['@', '<', '"', '[', '|'])
        && find_link(word).is_none_or(|link| !link.before.is_empty())
}

/// Whether the link at the end of `line` goes on with `rest`.
fn goes_on(line: &str, rest: &str) -> bool {
    let before_name = line.trim_end_matches(is_in_token);
    let has_parameter = rest.split(['?', '&']).skip(1).any(is_parameter)
        || (before_name.ends_with(['?', '&']) && is_parameter(rest));
    // A checksum often stands below the link to its file.
    let ends_in_extension = before_name.ends_with('.') && line.len() - before_name.len() <= 4;
    (FULL_LINE.contains(&line.len()) || line.ends_with(BREAKS))
        && (has_parameter || (starts_with_token(rest) && !ends_in_extension))
}

fn is_in_token(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_%".contains(c)
}

/// Names and parcels' numbers do not mix small letters and digits as a token does.
fn starts_with_token(text: &str) -> bool {
    let text = text.trim_start_matches(BREAKS);
    let token = text.split(|c| !is_in_token(c)).next().unwrap_or_default();
    let changes = |property: fn(&u8) -> bool| {
        let pairs = token.as_bytes().windows(2);
        pairs
            .filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
            .filter(|pair| property(&pair[0]) != property(&pair[1]))
            .count()
    };
    token.len() >= SHORTEST_TOKEN
        && token.contains(char::is_lowercase)
        && (changes(u8::is_ascii_digit) >= 3
            || changes(u8::is_ascii_uppercase) * 5 > token.len() * 2)
}
