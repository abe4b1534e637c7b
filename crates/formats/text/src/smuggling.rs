//! Recovers text that is spelled in invisible characters, or written backwards.

use crate::clean;
use crate::invisible::is_invisible;

const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202e}';
/// Latin, Greek and Cyrillic come before this letter, and are spelled without invisible characters.
const FIRST_HEBREW: char = '\u{590}';
/// Text that was pasted often has a few.
const MAX_STRAY: usize = 16;
/// Emoji and marks of direction need no more in a row.
const LONGEST_RUN: usize = 4;

/// Whether `text` has more invisible characters than its spelling can account for.
pub fn may_hide_data(text: &str) -> bool {
    // Controls are refused or laid out, and tags are left to `smuggled`.
    let is_unseen = |c: char| is_invisible(c) && !c.is_control() && c < '\u{e0000}';
    let is_right_to_left = |c: char| (FIRST_HEBREW..'\u{900}').contains(&c) && !is_invisible(c);
    let mut stray = 0;
    for line in text.lines().filter(|line| !line.is_ascii()) {
        // There, marks of direction stand beside punctuation and Latin words too.
        let has_direction = line.contains(is_right_to_left);
        let (mut before, mut run) = (' ', 0);
        for c in line.chars().chain([' ']) {
            if is_unseen(c) {
                run += 1;
                continue;
            }
            let may_be_needed = has_direction || before.max(c) >= FIRST_HEBREW;
            stray += if may_be_needed && run <= LONGEST_RUN {
                0
            } else {
                run
            };
            (before, run) = (c, 0);
        }
    }
    stray > MAX_STRAY || !smuggled(text).is_empty()
}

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
