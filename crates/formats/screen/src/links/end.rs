//! Where a link in plain text ends.
//!
//! Ending too early shows its tail, which may be a secret. Ending too late swallows the sender's words.

/// Escapes that stand for a blank or a quotation mark in JSON, iCalendar and XML.
const ESCAPES: &[&str] = &[
    "\\n", "\\N", "\\r", "\\t", "\\\"", "\\u003c", "\\u003e", "&quot;", "&apos;", "&lt;", "&gt;",
    "&nbsp;", "&#10;", "&#13;", "&#xA;", "&#xD;", "&#34;", "&#39;",
];
/// More letters of an unspaced script than this are a sentence, and no page's name.
const MAX_PAGE_NAME: usize = 6;
/// So many bytes after a `|` are looked at for more of a query.
const LOOKAHEAD: usize = 100;

/// Whether `c` is a letter of a script that puts no blank after a link.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}' // Thai and Lao
        | '\u{3005}' | '\u{3040}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul
    )
}

/// The length of the link that `text` starts with, where it follows `before`.
pub(super) fn link_length(before: &str, text: &str) -> usize {
    let opener = before.chars().next_back().unwrap_or(' ');
    let (mut length, mut depth, mut has_tildes) = (0, 0, false);
    while let Some(c) = text[length..].chars().next() {
        let (link, rest) = text.split_at(length);
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        if depth < 0 || is_delimiter(c) {
            break;
        }
        let step = if is_unspaced(c) {
            unspaced_length(link, rest)
        } else {
            c.len_utf8()
        };
        let is_end = match c {
            _ if step == 0 => true,
            '|' => "|<".contains(opener) || !has_more_parameters(rest),
            // Angle brackets leave no doubt.
            _ if opener == '<' && c != '\\' => false,
            ',' | ';' if rest[1..].starts_with("https://") || rest[1..].starts_with("http://") => {
                true
            }
            // The end of a quotation, or of a cell.
            '\'' | ',' | ';' => c == opener && !link.ends_with("&amp"),
            '\\' if text.starts_with('\\') => false,
            '\\' | '&' => ESCAPES.iter().any(|escape| rest.starts_with(escape)),
            // Some click trackers pad the pieces of a path with tildes.
            '~' => {
                has_tildes |= rest.starts_with("~~/");
                rest.starts_with("~~") && !has_tildes
            }
            '^' => !link.ends_with('=') && !is_parameter(&rest[1..]),
            _ => false,
        };
        if is_end {
            break;
        }
        length += step;
    }
    if opener == '<' && text[length..].starts_with('>') {
        return length;
    }
    let is_punctuation = |c| ".,;:!?'*\\([{".contains(c) || (c == '_' && opener == '_');
    text[..length].trim_end_matches(is_punctuation).len()
}

fn is_delimiter(c: char) -> bool {
    let is_wide_punctuation =
        matches!(c, '\u{3000}'..='\u{303f}' | '\u{ff01}'..='\u{ff65}') && !c.is_alphanumeric();
    c.is_whitespace() || is_wide_punctuation || "<>\"`“”„‘’«»—…".contains(c)
}

/// Whether `text` starts like `name=`.
pub(super) fn is_parameter(text: &str) -> bool {
    (text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_')).starts_with('=')
}

/// Whether `&name=` follows in the word that `text` starts with.
fn has_more_parameters(text: &str) -> bool {
    let near = &text[..text.floor_char_boundary(LOOKAHEAD)];
    let word = near
        .split(|c| is_delimiter(c) || c == '/')
        .next()
        .unwrap_or_default();
    word.split('&').skip(1).any(is_parameter)
}

/// The length of the unspaced letters that `rest` starts with, or 0 if they are no part of `link`.
fn unspaced_length(link: &str, rest: &str) -> usize {
    let after = rest.trim_start_matches(is_unspaced);
    let letters = &rest[..rest.len() - after.len()];
    let goes_on = (after.strip_prefix(['/', '?', '#', '&', '=', '.', '-', '_', '+', '%']))
        .is_some_and(|more| more.starts_with(|c: char| c.is_alphanumeric() || c == '?'));
    // Hiragana spell the particle that follows a link in a sentence.
    let is_page_name = link.ends_with(['/', '=', '#'])
        && after.chars().next().is_none_or(char::is_whitespace)
        && letters.chars().count() <= MAX_PAGE_NAME
        && !letters.contains(|c| matches!(c, '\u{3040}'..='\u{309f}'));
    if goes_on || is_page_name {
        letters.len()
    } else {
        0
    }
}
