//! Puts Hebrew and Arabic in the order in which they are read. A PDF only says where letters stand.

use std::borrow::Cow;

use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

use crate::canvas::Letter;
use crate::line::axis;

/// No real line is longer, and pairing brackets takes more than linear time.
const LONGEST_LINE: usize = 1000;
/// A vowel mark may start so many font sizes before its letter.
const OVERHANG: f64 = 0.1;

fn is_right_to_left(c: char) -> bool {
    !c.is_ascii() && c.is_alphabetic() && matches!(bidi_class(c), BidiClass::R | BidiClass::AL)
}

pub(crate) fn is_mostly_right_to_left<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let letters = texts.flat_map(str::chars).filter(|c| c.is_alphabetic());
    let votes = letters.map(|c| if is_right_to_left(c) { 1 } else { -1 });
    votes.sum::<i64>() > 0
}

/// Fonts often name the form that a letter has in its word, and not the letter.
pub(crate) fn without_forms(text: String) -> String {
    match text.contains(|c| matches!(c, '\u{fb1d}'..='\u{fdfb}' | '\u{fe70}'..='\u{fefc}')) {
        true => text.nfkc().collect(),
        false => text,
    }
}

/// Whether it is a vowel mark of these scripts.
pub(crate) fn is_mark(letter: &Letter) -> bool {
    let is_mark = |c| ('\u{590}'..'\u{900}').contains(&c) && bidi_class(c) == BidiClass::NSM;
    letter.text.chars().all(is_mark)
}

/// Sorts a line that has such letters from left to right, with each mark after its letter.
/// Producers draw them from either side, or word by word.
pub(crate) fn sort_as_displayed(line: &mut [&Letter]) {
    if (line.iter()).any(|letter| letter.text.contains(is_right_to_left)) {
        let axis = axis(line[0]);
        let place = |letter: &Letter| {
            let overhang = if is_mark(letter) { OVERHANG } else { 0.0 };
            letter.origin.to_vec2().dot(axis) + overhang * letter.em_width
        };
        line.sort_by(|one, other| place(one).total_cmp(&place(other)));
    }
}

/// Reorders characters that are as displayed. The algorithm that displays text also undoes that.
pub(crate) fn reorder<'a, T: Clone>(
    line: &mut [T],
    is_on_such_page: bool,
    text_of: impl Fn(&mut T) -> &mut Cow<'a, str>,
) {
    for line in line.chunks_mut(LONGEST_LINE) {
        let stand_ins = String::from_iter(line.iter_mut().map(|one| stand_in(text_of(one))));
        if !stand_ins.contains(is_right_to_left) {
            continue;
        }
        let letters = stand_ins.trim_matches(|c: char| !c.is_alphabetic());
        let is_from_the_right = is_on_such_page
            || is_mostly_right_to_left([letters].into_iter())
            || (letters.starts_with(is_right_to_left) && letters.ends_with(is_right_to_left));
        let level = match is_from_the_right {
            true => Level::rtl(),
            false => Level::ltr(),
        };
        let levels = ParagraphBidiInfo::new(&stand_ins, Some(level))
            .reordered_levels_per_char(0..stand_ins.len());
        let order = ParagraphBidiInfo::reorder_visual(&levels);
        let displayed = line.to_vec();
        for (one, &from) in line.iter_mut().zip(&order) {
            *one = displayed[from].clone();
        }
        let turned = (line.iter_mut().zip(order)).filter(|(_, from)| levels[*from].is_rtl());
        mirror_brackets(turned.map(|(one, _)| text_of(one)).collect());
    }
}

/// One character with the direction of a glyph's text. Arabic counts as Hebrew, next to which a
/// date or a range stays in one piece.
fn stand_in(text: &str) -> char {
    match text.chars().next().unwrap_or_default() {
        c if is_right_to_left(c) => 'א',
        c if c.is_numeric() => '0',
        c if c.is_alphabetic() => 'a',
        '٫' | '٬' => ',',
        c @ (' '..='~' | '€' | '£' | '₪') => c,
        _ => '!',
    }
}

/// Some fonts name a bracket by its look and others by its meaning. The first one has to open.
fn mirror_brackets(mut texts: Vec<&mut Cow<str>>) {
    for [open, close] in [["(", ")"], ["[", "]"]] {
        let first = |bracket: &str| texts.iter().position(|text| **text == bracket);
        if (first(close).zip(first(open))).is_some_and(|(close, open)| close < open) {
            for text in &mut texts {
                if **text == open {
                    **text = close.into();
                } else if **text == close {
                    **text = open.into();
                }
            }
        }
    }
}
