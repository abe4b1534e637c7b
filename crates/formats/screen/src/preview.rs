//! The start of a text, for a list of messages.

use crate::links::without_placeholders;
use orga_text::{plain_line, shorten};

const PREVIEW_LENGTH: usize = 100;

/// The first words of a shown text, at most 100 characters, without quotes and link placeholders.
pub fn preview(text: &str) -> String {
    let own_lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('>'));
    let mut preview = String::new();
    for word in without_placeholders(own_lines.flat_map(str::split_whitespace)) {
        if word.len() < 3 || !word.chars().all(|c| "-=_*~#".contains(c)) {
            preview.push_str(shorten(word, PREVIEW_LENGTH));
            preview.push(' ');
        }
        if preview.chars().count() > PREVIEW_LENGTH {
            break;
        }
    }
    plain_line(shorten(&plain_line(&preview), PREVIEW_LENGTH))
}
