//! Writes struck text `~~so~~`, raised text `^so^`, and text that is lowered after a digit `_so_`.

use std::borrow::Cow;

use orga_text::may_be_link;

use crate::bidi;
use crate::canvas::Letter;
use crate::line::{is_spaced, step};

// Shares of the font size.
const SMALLER: f64 = 0.9;
const RAISED: f64 = 0.2;
const LOWERED: f64 = 0.1;
const LEVEL: f64 = 0.05;
/// More letters than this are the line beside a large initial.
const LONGEST_SHIFTED: usize = 24;
/// The same after a space, where they may be the caption of a large number.
const LONGEST_APART: usize = 3;
/// These mean the same on the line, and are searched for without signs.
const ORDINALS: [&str; 7] = ["st", "nd", "rd", "th", "er", "re", "ème"];
const ALWAYS_RAISED: &str = "®™℠©*∗†‡°′";
const SPACE: &str = " ";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Signs {
    is_struck: bool,
    /// `^`, `_` or nothing.
    shift: &'static str,
}

/// A letter with its vowel marks, or a space.
#[derive(Clone)]
struct Character<'a> {
    text: Cow<'a, str>,
    signs: Signs,
}

/// The text of letters on one line.
pub(crate) fn text(letters: &[&Letter], is_right_to_left: bool) -> String {
    let mut characters = characters(letters, is_right_to_left);
    // Chinese and Japanese have no spaces around a link.
    let ends_word = |one: &Character| one.text == SPACE || one.text.contains(|c| c >= '\u{3000}');
    characters.split_mut(ends_word).for_each(keep_link_whole);

    let (mut text, mut open, mut space) = (String::new(), Signs::default(), "");
    for character in &characters {
        if character.text == SPACE {
            space = SPACE;
        } else {
            change(&mut text, open, std::mem::take(&mut space), character.signs);
            text += &character.text;
            open = character.signs;
        }
    }
    change(&mut text, open, "", Signs::default());
    text
}

/// The same without signs.
pub(crate) fn plain(letters: &[&Letter], is_right_to_left: bool) -> String {
    let characters = characters(letters, is_right_to_left);
    characters.into_iter().map(|one| one.text).collect()
}

fn change(text: &mut String, open: Signs, space: &str, wanted: Signs) {
    let shift = |signs: Signs| if open == wanted { "" } else { signs.shift };
    let strike = |own: Signs, other: Signs| match own.is_struck && !other.is_struck {
        true => "~~",
        false => "",
    };
    text.extend([shift(open), strike(open, wanted), space]);
    text.extend([strike(wanted, open), shift(wanted)]);
}

/// In the order in which they are read.
fn characters<'a>(letters: &[&'a Letter], is_right_to_left: bool) -> Vec<Character<'a>> {
    let (mut characters, mut previous) = (Vec::<Character>::new(), None);
    for (&letter, signs) in letters.iter().zip(signs(letters)) {
        if let Some(base) = characters.last_mut().filter(|_| bidi::is_mark(letter)) {
            base.text.to_mut().push_str(&letter.text);
            continue;
        }
        if (previous.replace(letter)).is_some_and(|previous| is_spaced(previous, letter)) {
            let (text, signs) = (SPACE.into(), Signs::default());
            characters.push(Character { text, signs });
        }
        let text = Cow::from(&letter.text);
        characters.push(Character { text, signs });
    }
    bidi::reorder(&mut characters, is_right_to_left, |one| &mut one.text);
    characters
}

/// Those of each letter.
fn signs(letters: &[&Letter]) -> Vec<Signs> {
    let is_level = |one: &&Letter, next: &&Letter| {
        step(one, next).abs() < LEVEL && (one.size() / next.size() - 1.0).abs() < LEVEL
    };
    let (mut signs, mut on_line) = (Vec::new(), None::<&Letter>);
    for run in letters.chunk_by(is_level) {
        let (first, last) = (run[0], run[run.len() - 1]);
        let shift = match (on_line, letters.get(run.len())) {
            (Some(base), _) => shift(run, base, is_spaced(letters[signs.len() - 1], first)),
            // A footnote starts with its number.
            (None, Some(next)) if step(last, next) > 0.0 => shift(run, next, is_spaced(last, next)),
            (None, _) => "",
        };
        // The line through a price passes under its raised cents.
        let follows_struck = !shift.is_empty() && on_line.is_some_and(|base| base.is_struck);
        signs.extend(run.iter().map(|letter| Signs {
            is_struck: letter.is_struck || follows_struck,
            shift,
        }));
        if shift.is_empty() && !on_line.is_some_and(|base| is_off_line(run, base)) {
            on_line = Some(last);
        }
    }
    signs
}

/// Whether letters are smaller than `base`, and above or below it.
fn is_off_line(run: &[&Letter], base: &Letter) -> bool {
    run[0].size() <= SMALLER * base.size()
        && !(-RAISED..LOWERED).contains(&step(base, run[0]))
        && run.len() <= LONGEST_SHIFTED
}

fn shift(run: &[&Letter], base: &Letter, is_apart: bool) -> &'static str {
    if !is_off_line(run, base) || (is_apart && run.len() > LONGEST_APART) {
        return "";
    }
    let text = String::from_iter(run.iter().map(|letter| &*letter.text));
    let follows_digit = !is_apart && base.text.ends_with(char::is_numeric);
    let needs_no_sign = text.chars().all(|c| ALWAYS_RAISED.contains(c))
        || (follows_digit && ORDINALS.contains(&&*text));
    match step(base, run[0]) < 0.0 {
        true if !needs_no_sign => "^",
        // `H2O` reads well as it is, but `101` with a lowered `2` is not `1012`.
        false if follows_digit => "_",
        _ => "",
    }
}

/// A link has no sign inside it. It is struck if its start is.
fn keep_link_whole(word: &mut [Character]) {
    let has_signs = word.iter().any(|one| one.signs != Signs::default());
    if has_signs && may_be_link(&String::from_iter(word.iter().map(|one| &*one.text))) {
        let is_struck = word[0].signs.is_struck;
        let shift = "";
        (word.iter_mut()).for_each(|one| one.signs = Signs { is_struck, shift });
    }
}
