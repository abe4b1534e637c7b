//! Characters that a reader does not see: removing them, or writing them as escapes.

use std::borrow::Cow;

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

const JOINER: char = '\u{200d}';
/// The zero-width non-joiner, which cleaning keeps between two letters.
pub const NON_JOINER: char = '\u{200c}';
const GRAPHEME_JOINER: char = '\u{34f}';
const ESCAPE: char = '\u{1b}';
const NO_BREAK_SPACE: char = '\u{a0}';

/// Control, format, direction, filler and private characters, none of which a reader sees.
pub(crate) fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c as u32,
            0xad | 0x34f | 0x600..=0x605 | 0x61c | 0x6dd | 0x70f | 0x890 | 0x891 | 0x8e2
            | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
            | 0x2028..=0x202e | 0x2060..=0x206f | 0x2800 | 0x3164 | 0xe000..=0xf8ff
            | 0xfdd0..=0xfdef | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfffc | 0xfffe | 0xffff
            | 0x110bd | 0x110cd | 0x13430..=0x1343f | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a
            | 0xe0000..)
}

pub(crate) fn is_emoji(c: char) -> bool {
    matches!(c as u32,
        0xa9 | 0xae | 0x203c | 0x2049 | 0x2122 | 0x2139 | 0x2190..=0x27bf | 0x2934 | 0x2935
        | 0x2b00..=0x2bff | 0x3030 | 0x303d | 0x3297 | 0x3299 | 0x1f000..=0x1faff)
}

/// Arabic and Indic scripts, in which the joiners are part of correct spelling.
fn is_spelled_with_joiners(c: char) -> bool {
    matches!(c as u32, 0x620..=0xdff | 0x1000..=0x109f | 0x1780..=0x18af) && !is_invisible(c)
}

pub(crate) fn is_letter(c: char) -> bool {
    (c.is_alphabetic() || is_combining_mark(c)) && !is_invisible(c)
}

/// Whether an invisible character does visible work between its neighbours.
fn shapes_neighbours(before: char, c: char, after: char) -> bool {
    let in_word = is_spelled_with_joiners(before) && is_spelled_with_joiners(after);
    match c {
        NON_JOINER => in_word || (is_letter(before) && is_letter(after)),
        JOINER => in_word || ((is_emoji(before) || before == '\u{fe0f}') && is_emoji(after)),
        '\u{fe0f}' => is_emoji(before) || (before.is_ascii_graphic() && after == '\u{20e3}'),
        _ => false,
    }
}

/// Skips a terminal's escape sequence, such as a colour. `text` starts after the ESC.
fn after_terminal_command(text: &str) -> Option<&str> {
    if let Some(rest) = text.strip_prefix('[') {
        rest.trim_start_matches(|c| matches!(c, '0'..='?'))
            .strip_prefix(|c: char| c.is_ascii_alphabetic())
    } else if let Some(rest) = text.strip_prefix(']') {
        let end = rest.trim_start_matches(|c: char| !c.is_control());
        end.strip_prefix('\u{7}').or(end.strip_prefix("\u{1b}\\"))
    } else {
        text.strip_prefix("(B")
    }
}

/// `text` in NFC, with LF line ends, plain spaces and nothing invisible but tabs.
pub fn clean(text: &str) -> String {
    composed(visible(text, ' '))
}

/// Like [`clean`], but no-break spaces stay, since HTML is laid out with them.
pub fn clean_keeping_nbsp(text: &str) -> String {
    composed(visible(text, NO_BREAK_SPACE))
}

fn visible(text: &str, for_no_break_space: char) -> String {
    let mut cleaned = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        match c {
            ' '..='~' | '\n' | '\t' => cleaned.push(c),
            '\r' if characters.as_str().starts_with('\n') => {}
            ESCAPE => {
                let rest = characters.as_str();
                characters = after_terminal_command(rest).unwrap_or(rest).chars();
            }
            '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => cleaned.push('\n'),
            NO_BREAK_SPACE => cleaned.push(for_no_break_space),
            _ if c.is_whitespace() => cleaned.push(' '),
            _ if !is_invisible(c) => cleaned.push(c),
            _ => {
                let before = cleaned.chars().next_back().unwrap_or(' ');
                if shapes_neighbours(before, c, characters.clone().next().unwrap_or(' ')) {
                    cleaned.push(c);
                }
            }
        }
    }
    cleaned
}

fn composed(text: String) -> String {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        return text;
    }
    // NFC buffers each run of accents. The stream-safe form bounds the runs by inserting joiners.
    let composed = text.stream_safe().nfc();
    composed.filter(|c| *c != GRAPHEME_JOINER).collect()
}

/// Clean `text` as it reads: without the non-joiners that only break a ligature.
///
/// They are shown, but must not disguise a word, a link or a file's extension.
pub fn as_read(text: &str) -> Cow<'_, str> {
    if !text.contains(NON_JOINER) {
        return text.into();
    }
    let mut read = String::with_capacity(text.len());
    for piece in text.split(NON_JOINER) {
        if read.ends_with(is_spelled_with_joiners) && piece.starts_with(is_spelled_with_joiners) {
            read.push(NON_JOINER);
        }
        read.push_str(piece);
    }
    read.into()
}

/// `text` with each control or invisible character written as its escape, such as `\u{202e}`.
pub fn escape_invisible(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_invisible(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Like [`escape_invisible`], but line feeds stay.
pub fn escape_invisible_in_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(escape_invisible)).join("\n")
}
