//! Joins a link that goes on in the next lines, as in a PDF or in mail that was wrapped.
//!
//! Its rest may be a secret. But a word that is joined by mistake is lost to the reader, so the
//! rest has to look like a query or a token.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::end::is_parameter;
use super::start::find_link;

/// A line with so many bytes may have been broken because it was full.
const FULL_LINE: RangeInclusive<usize> = 60..=132;
/// Mail programs wrap at this width, or soon after it.
const USUAL_WIDTH: usize = 72;
/// A shorter line may be broken after one of these, if what follows does not fit.
const BREAKS: [char; 5] = ['/', '?', '&', '=', '#'];
/// After a path, a shorter word may be a commit's hash or a product's name.
const SHORTEST_IN_PATH: usize = 16;
/// How often a random text goes from digits or small letters to something else, at least.
const FEWEST_CHANGES: usize = 5;

/// `text` with each link on one line.
pub(super) fn removed_from_links(text: &str) -> Cow<'_, str> {
    let mut lines = text.split_inclusive('\n');
    let (mut joined, mut copied, mut end) = (String::new(), 0, 0);
    while let Some(line) = lines.next() {
        end += line.len();
        let count = count_further_lines(line.trim_end(), lines.clone());
        for next in lines.by_ref().take(count) {
            joined.push_str(text[copied..end].trim_end());
            end += next.len();
            copied = end - unquoted(next).len();
        }
    }
    match copied {
        0 => text.into(),
        _ => (joined + &text[copied..]).into(),
    }
}

/// In how many of the lines `below` it a link at the end of `line` goes on.
fn count_further_lines<'a>(line: &'a str, below: impl Iterator<Item = &'a str>) -> usize {
    let link = line.split_whitespace().next_back().and_then(find_link);
    let Some(link) = link.filter(|link| matches!(link.after, "" | "?" | ".")) else {
        return 0;
    };
    let is_bracketed = link.before.ends_with('<');
    let mut has_query = link.text.contains(['?', '#']) || link.after == "?";
    // More letters would make it another host.
    if !is_bracketed && !has_query && link.text.matches('/').count() < 3 {
        return 0;
    }
    let (mut above, mut count) = (line, 0);
    for next in below.map(str::trim_end) {
        let rest = (unquoted(next).split_whitespace().next()).unwrap_or_default();
        if !may_be_rest(rest) || !(is_bracketed || goes_on(above, rest, has_query)) {
            break;
        }
        (above, count) = (next, count + 1);
        has_query |= rest.contains('?');
        if rest.contains('>') {
            return count;
        } else if rest != unquoted(next) {
            break;
        }
    }
    // A bracket that never closes says nothing.
    if is_bracketed { 0 } else { count }
}

fn unquoted(line: &str) -> &str {
    line.trim_start_matches(['>', ' ', '\t'])
}

/// Whether a word has only a link's characters, and no link of its own but as a parameter's value.
fn may_be_rest(word: &str) -> bool {
    !word.is_empty()
        && word.is_ascii()
        && !word.contains(['<', '"', '[', '|'])
        && find_link(word).is_none_or(|link| link.before.ends_with('='))
}

/// Whether the link at the end of `line` goes on with `rest`.
fn goes_on(line: &str, rest: &str, has_query: bool) -> bool {
    let is_at_break = line.ends_with(BREAKS);
    let is_full = FULL_LINE.contains(&line.len())
        || (is_at_break && line.len() < USUAL_WIDTH && line.len() + rest.len() > USUAL_WIDTH);
    let may_be_broken = is_full || is_at_break;
    let has_parameter = |sign: char| rest.split(sign).skip(1).any(is_parameter);
    let before_word = line.trim_end_matches(is_in_word);
    // The commas of a row, or the `@` of an address, are in no token.
    let token = rest.trim_end_matches(['.', ',', ')']);
    let is_token = |signs: &str| token.chars().all(|c| is_in_word(c) || signs.contains(c));
    if has_query {
        let is_in_name = before_word.ends_with(['?', '&']) && is_parameter(rest);
        let is_in_value = is_token("./+=") && (is_random(token) || token.contains('%'));
        may_be_broken && (has_parameter('&') || is_in_name || is_in_value)
    } else {
        // A checksum often stands below the link to its file, or a hash after a sentence.
        let is_finished = before_word.ends_with('.') && line.len() - before_word.len() <= 4;
        let is_in_path = token.len() >= SHORTEST_IN_PATH && is_token("/") && is_random(token);
        (may_be_broken && has_parameter('?')) || (is_full && is_in_path && !is_finished)
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_%".contains(c)
}

/// Names and parcels' numbers do not mix digits, capitals and small letters as a token does.
fn is_random(token: &str) -> bool {
    let is_change = |pair: &&[u8]| {
        let (one, next) = (pair[0], pair[1]);
        (one.is_ascii_digit() && next.is_ascii_alphabetic())
            || (one.is_ascii_alphabetic() && next.is_ascii_digit())
            || (one.is_ascii_lowercase() && next.is_ascii_uppercase())
    };
    let changes = token.as_bytes().windows(2).filter(is_change).count();
    changes >= FEWEST_CHANGES.max(token.len() / 6)
}
