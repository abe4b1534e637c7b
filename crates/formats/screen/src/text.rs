//! Characters: what is removed from every text, and the short forms made from it.

use std::borrow::Cow;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

const PREVIEW_LENGTH: usize = 100;
const JOINER: char = '\u{200d}';
pub(crate) const NON_JOINER: char = '\u{200c}';
const GRAPHEME_JOINER: char = '\u{34f}';
const ESCAPE: char = '\u{1b}';
const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202e}';

/// Control, format, direction, filler and private characters, none of which a reader sees.
fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c as u32,
            0xad | 0x34f | 0x600..=0x605 | 0x61c | 0x6dd | 0x70f | 0x890 | 0x891 | 0x8e2
            | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
            | 0x2028..=0x202e | 0x2060..=0x206f | 0x2800 | 0x3164 | 0xe000..=0xf8ff
            | 0xfdd0..=0xfdef | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfffc | 0xfffe | 0xffff
            | 0x110bd | 0x110cd | 0x13430..=0x1343f | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a
            | 0xe0000..)
}

fn is_emoji(c: char) -> bool {
    matches!(c as u32,
        0xa9 | 0xae | 0x203c | 0x2049 | 0x2122 | 0x2139 | 0x2190..=0x27bf | 0x2934 | 0x2935
        | 0x2b00..=0x2bff | 0x3030 | 0x303d | 0x3297 | 0x3299 | 0x1f000..=0x1faff)
}

/// Arabic and Indic scripts, in which the joiners are part of correct spelling.
fn is_spelled_with_joiners(c: char) -> bool {
    matches!(c as u32, 0x620..=0xdff | 0x1000..=0x109f | 0x1780..=0x18af) && !is_invisible(c)
}

fn is_letter(c: char) -> bool {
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

/// What follows a terminal's command, such as a colour, if `text` comes after its escape.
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
pub(crate) fn clean(text: &str) -> String {
    composed(visible(text))
}

/// The first half of [`clean`].
pub(crate) fn visible(text: &str) -> String {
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

/// The second half of [`clean`].
pub(crate) fn composed(text: String) -> String {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        return text;
    }
    // A run of accents is sorted in memory, so joiners break up one that no language has.
    let composed = text.stream_safe().nfc();
    composed.filter(|c| *c != GRAPHEME_JOINER).collect()
}

/// Clean `text` as it reads: without the non-joiners that only break a ligature.
///
/// They are shown, but must not disguise a word, a link or a file's extension.
pub(crate) fn as_read(text: &str) -> Cow<'_, str> {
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

/// The ASCII that `text` carries in tag characters or in runs of variation selectors.
pub(crate) fn smuggled(text: &str) -> String {
    let mut found = String::new();
    let mut run = String::new();
    let mut before_run = ' ';
    for c in text.chars().chain([' ']) {
        let byte = match c as u32 {
            code @ 0xe0020..=0xe007e => code - 0xe0000,
            code @ 0xe0110..=0xe016e => code - 0xe0100 + 16,
            _ => {
                // Regional flags are spelled in tags, and one selector picks an ideograph's form.
                let innocent = if before_run == '🏴' { 7 } else { 1 };
                if run.len() > innocent || (!run.is_empty() && before_run.is_ascii()) {
                    found.push_str(&run);
                }
                run.clear();
                before_run = c;
                continue;
            }
        };
        run.extend(char::from_u32(byte));
    }
    found
}

/// Where `text` forces characters to run right to left.
pub(crate) fn overridden(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.split(RIGHT_TO_LEFT_OVERRIDE).skip(1);
    starts.map(|rest| rest.split(['\u{202c}', '\n']).next().unwrap_or(rest))
}

/// What a reader sees of such a run.
pub(crate) fn mirrored(run: &str) -> String {
    clean(run).chars().rev().collect()
}

/// Appends `c` in lower case, without accents, and as the ASCII letter it resembles, if any.
pub(crate) fn fold_into(folded: &mut String, c: char) {
    // Ideographs have no case and no accents, and looking for a twin is slow.
    if c.is_ascii() || matches!(c, '\u{3400}'..='\u{9fff}') {
        return folded.push(c.to_ascii_lowercase());
    }
    decompose_compatible(c, |part| {
        let lower = part.to_lowercase().next().unwrap_or(part);
        match lower {
            'ß' => folded.push_str("ss"),
            _ if lower.is_ascii() => folded.push(lower),
            _ if is_combining_mark(lower) || is_invisible(lower) => {}
            _ => folded.push(ascii_twin(lower).or(ascii_twin(part)).unwrap_or(lower)),
        }
    });
}

fn ascii_twin(c: char) -> Option<char> {
    const UNKNOWN: u8 = 0;
    const NONE: u8 = 1;
    /// For the alphabets, since looking is most of the work on a text in any but the Latin one.
    static TWINS: [AtomicU8; 0x3400] = [const { AtomicU8::new(UNKNOWN) }; 0x3400];
    let Some(known) = TWINS.get(c as usize) else {
        return look_for_twin(c);
    };
    if known.load(Relaxed) == UNKNOWN {
        known.store(look_for_twin(c).map_or(NONE, |twin| twin as u8), Relaxed);
    }
    Some(char::from(known.load(Relaxed))).filter(char::is_ascii_alphabetic)
}

fn look_for_twin(c: char) -> Option<char> {
    const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ";
    let mut buffer = [0; 4];
    let twin = unicode_security::skeleton(c.encode_utf8(&mut buffer)).next();
    twin.filter(char::is_ascii_alphabetic)
        .map(|twin| twin.to_ascii_lowercase())
        .or_else(|| {
            Some(
                SMALL_CAPITALS
                    .chars()
                    .zip('a'..='z')
                    .find(|pair| pair.0 == c)?
                    .1,
            )
        })
}

/// `text` with every character folded by [`fold_into`].
pub(crate) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    text.chars().for_each(|c| fold_into(&mut folded, c));
    folded
}

/// `text` without blanks at line ends, blank lines at its ends, or runs of blank lines.
pub(crate) fn tidy(text: &str) -> String {
    let mut tidied = String::with_capacity(text.len());
    let mut separator = "";
    for line in text.lines().map(str::trim_end) {
        if !line.is_empty() {
            tidied.push_str(separator);
            tidied.push_str(line);
            separator = "\n";
        } else if !tidied.is_empty() {
            separator = "\n\n";
        }
    }
    tidied
}

/// The first `limit` characters of `text`.
pub(crate) fn shorten(text: &str, limit: usize) -> &str {
    text.char_indices()
        .nth(limit)
        .map_or(text, |(end, _)| &text[..end])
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

/// `text` with no control, invisible or direction characters but line feeds and tabs.
pub fn plain_text(text: &str) -> String {
    clean(text)
}

/// The same for a text whose line breaks are to stay.
pub fn escape_invisible_in_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(escape_invisible)).join("\n")
}

/// `text` as one line, with no control, invisible or direction characters.
pub fn plain_line(text: &str) -> String {
    let cleaned = clean(text);
    let pieces = cleaned
        .split(['\n', '\t'])
        .map(str::trim)
        .filter(|piece| !piece.is_empty());
    pieces.collect::<Vec<_>>().join(" ")
}

/// The first words of a shown text, at most 100 characters, without quotes and link placeholders.
pub fn preview(text: &str) -> String {
    let own_lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('>'));
    let mut words = own_lines.flat_map(str::split_whitespace);
    let mut preview = String::new();
    while let Some(word) = words.next() {
        if word.ends_with("[link:") {
            words.next();
        } else if word.len() < 3 || !word.chars().all(|c| "-=_*~#".contains(c)) {
            preview.push_str(shorten(word, PREVIEW_LENGTH));
            preview.push(' ');
        }
        if preview.chars().count() > PREVIEW_LENGTH {
            break;
        }
    }
    plain_line(shorten(&plain_line(&preview), PREVIEW_LENGTH))
}
