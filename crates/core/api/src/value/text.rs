//! Short strings that several capabilities take.

use super::{invalid, size_in_words};
use crate::{Code, Result, checked_string, text_file};

checked_string! {
    /// The name of an account. It is also part of a file name, so it is plain.
    AccountName, "NAME", |text| {
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if text.is_empty() || text.len() > 64 || !text.chars().all(plain) {
            return Err(invalid("an account's name has 1 to 64 letters, digits, `-` and `_`"));
        }
        Ok(text.to_owned())
    }
}

checked_string! {
    /// A caller's name for one create, which makes it safe to repeat.
    Key, "KEY", |text| check_line(text, 200)
}

checked_string! {
    /// A change in a journal.
    ChangeId, "ID", |text| check_line(text.trim(), 64)
}

checked_string! {
    /// Where a page ended, as `next_cursor` gave it.
    Cursor, "CURSOR", |text| check_line(text, 100_000)
}

checked_string! {
    /// Text to look for.
    Term, "TEXT", |text| check_line(text, 500)
}

/// One line that is not blank and has at most `max_chars` characters.
pub fn check_line(text: &str, max_chars: usize) -> Result<String> {
    if text.chars().count() > max_chars {
        return Err(Code::TooLarge.because(format!("at most {max_chars} characters")));
    }
    if text.trim().is_empty() {
        return Err(invalid("it is empty"));
    }
    let breaks = |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}');
    if text.chars().any(breaks) {
        return Err(invalid("it must be one line, without control characters"));
    }
    Ok(text.to_owned())
}

/// Lines of text of at most `max_bytes`, with `\n` for each kind of line end.
pub fn check_text(text: &str, max_bytes: usize) -> Result<String> {
    let text = text_file::unix_line_ends(text);
    if text.len() > max_bytes {
        return Err(Code::TooLarge.because(format!("at most {}", size_in_words(max_bytes))));
    }
    if text
        .chars()
        .any(|c| c.is_control() && !c.is_ascii_whitespace())
    {
        return Err(invalid("it has control characters"));
    }
    Ok(text)
}
