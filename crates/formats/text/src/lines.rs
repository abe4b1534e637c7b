//! Blank lines, single lines and lengths.

use crate::clean;

/// `text` without blanks at line ends, blank lines at its ends, or runs of blank lines.
pub fn tidy(text: &str) -> String {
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
pub fn shorten(text: &str, limit: usize) -> &str {
    text.char_indices()
        .nth(limit)
        .map_or(text, |(end, _)| &text[..end])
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
