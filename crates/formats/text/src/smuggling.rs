//! Recovers text that is spelled in invisible characters, or written backwards.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::clean;
use crate::invisible::{is_emoji, is_invisible, is_letter};

const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202e}';
/// Latin, Greek and Cyrillic come before this letter, and are spelled without invisible characters.
const FIRST_HEBREW: char = '\u{590}';
/// Text that was pasted often has a few.
const MAX_STRAY: usize = 16;
/// [`smuggled`] tells a flag's tags from others.
const TAGS: RangeInclusive<char> = '\u{e0020}'..='\u{e007e}';
/// A mail program shows these, as a box or a font's own symbol.
const PRIVATE_USE: RangeInclusive<char> = '\u{e000}'..='\u{f8ff}';
const KEYCAP: char = '\u{20e3}';

/// Its commonest invisible character, if `text` has more of them than its spelling accounts for.
/// Each emoji accounts for one, and so does each letter of a script that uses them.
pub fn excess_invisible(text: &str) -> Option<char> {
    let (mut counts, mut allowed) = (BTreeMap::<char, usize>::new(), MAX_STRAY);
    let spells_text = !smuggled(text).is_empty();
    for c in text
        .chars()
        .filter(|c| !c.is_control() && !c.is_whitespace())
    {
        if !is_invisible(c) {
            allowed +=
                usize::from(is_emoji(c) || c == KEYCAP || (c >= FIRST_HEBREW && is_letter(c)));
        } else if !PRIVATE_USE.contains(&c) && (spells_text || !TAGS.contains(&c)) {
            *counts.entry(c).or_default() += 1;
        }
    }
    let (&commonest, _) = counts.iter().max_by_key(|(_, count)| **count)?;
    (spells_text || counts.values().sum::<usize>() > allowed).then_some(commonest)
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
