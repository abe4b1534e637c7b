//! Recovers text that is spelled in invisible characters, or written backwards.

use crate::clean;

const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202e}';

/// The ASCII that `text` carries in tag characters or in runs of variation selectors.
pub fn smuggled(text: &str) -> String {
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
pub fn overridden(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.split(RIGHT_TO_LEFT_OVERRIDE).skip(1);
    starts.map(|rest| rest.split(['\u{202c}', '\n']).next().unwrap_or(rest))
}

/// What a reader sees of a run that [`overridden`] found.
pub fn mirrored(run: &str) -> String {
    clean(run).chars().rev().collect()
}
