//! Text for people: harmless, aligned, and as wide as the terminal.
//!
//! Whatever is printed for people is a [`Page`] of [`Line`]s, and text gets into a line only
//! through [`harmless`]. So no string can drive a terminal, wherever it came from. This crate
//! never knows of mail or calendars.

mod line;
mod page;
mod progress;
mod table;

pub use line::{Line, Style, harmless};
pub use page::Page;
pub use progress::Progress;
pub use table::{Fit, Table};

/// A word as one would type it into a shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_+./:@=,".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A number of bytes, to the precision that people care about.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{} KiB", bytes.div_ceil(1024)),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(0x10_0000)),
    }
}

#[cfg(test)]
mod tests;
