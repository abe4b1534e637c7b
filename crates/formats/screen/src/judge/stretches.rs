//! Cuts a long text into stretches that are judged one at a time, since what the judge makes of a
//! text can be many times its size. Nearly all mail is a single stretch.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::language::Reading;
use orga_mime::transfer::is_base64_digit;

/// In bytes of letters and digits, like [`MARGIN`]: the rules read through any other padding.
pub(super) const LENGTH: usize = 128 << 10;
/// Far more than the longest passage that a rule weighs. Neighbouring stretches share three such
/// pieces: both judge the middle one, and each has the piece at its own edge only as context.
const MARGIN: usize = 4 << 10;
/// A cut moves this far at most to fall between two lines.
const LONGEST_LINE: usize = 1 << 10;

pub(super) struct Stretch<'a> {
    pub text: &'a str,
    /// The start and the end of `text` that are only context.
    margins: [&'a str; 2],
}

impl Stretch<'_> {
    pub fn read(&self) -> Reading {
        Reading::with_margins(self.text, self.margins)
    }
}

/// At least one, in order.
pub(super) fn stretches(mut text: &str) -> Vec<Stretch<'_>> {
    let (mut stretches, mut lead) = (Vec::new(), "");
    loop {
        let cut = |from: usize, length| from + cut_after(&text[from..], length);
        let next = cut(0, LENGTH);
        let middle = cut(next, MARGIN);
        let tail = cut(middle, MARGIN);
        let end = cut(tail, MARGIN);
        let is_last = end == text.len();
        stretches.push(Stretch {
            text: &text[..end],
            margins: [lead, if is_last { "" } else { &text[tail..end] }],
        });
        if is_last {
            return stretches;
        }
        (lead, text) = (&text[next..middle], &text[next..]);
    }
}

/// Where to cut once `length` bytes of letters and digits have passed.
fn cut_after(text: &str, length: usize) -> usize {
    if text.len() <= length {
        return text.len();
    }
    let mut passed = 0;
    let earliest = text.find(|c: char| {
        passed += if spells(c) { c.len_utf8() } else { 0 };
        passed > length
    });
    let bytes = text.as_bytes();
    // Base64 decodes only from its start, so a run of it stays whole.
    let is_outside_run = |at: &usize| match bytes[*at..] {
        [b'\n', b'\n', ..] => true,
        [byte, ..] => byte != b'\n' && !is_base64_digit(byte),
        [] => true,
    };
    let cut = earliest.and_then(|earliest| (earliest..).find(is_outside_run));
    let cut = cut.unwrap_or(bytes.len());
    let near = &bytes[cut..bytes.len().min(cut + LONGEST_LINE)];
    let first = |blank| near.iter().position(|byte| *byte == blank);
    cut + first(b'\n').or(first(b' ')).map_or(0, |at| at + 1)
}

/// Whether the rules read a character as part of a word.
fn spells(c: char) -> bool {
    let mut spells = false;
    decompose_compatible(c, |part| {
        spells |= part.is_alphanumeric() && (part.is_ascii() || !is_combining_mark(part));
    });
    spells
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(text: &str) -> Vec<&str> {
        let inner = stretches(text)
            .into_iter()
            .map(|Stretch { text, margins }| {
                &text[margins[0].len()..text.len() - margins[1].len()]
            });
        inner.collect()
    }

    #[test]
    fn a_usual_text_is_one_stretch() {
        for text in [String::new(), "word ".repeat(LENGTH / 4)] {
            assert_eq!(judged(&text), [&text]);
        }
    }

    #[test]
    fn every_passage_is_whole_in_some_stretch() {
        let lines: Vec<_> = (0..30_000).map(|n| format!("Zeile {n} für\n")).collect();
        let text = lines.concat();
        let judged = judged(&text);
        assert_eq!(judged.len(), 4);
        assert!(judged.iter().all(|one| one.starts_with("Zeile")));
        for passage in lines.windows(200).step_by(50).map(<[_]>::concat) {
            assert!(judged.iter().any(|one| one.contains(&passage)));
        }
    }

    #[test]
    fn text_without_blanks_is_cut_unless_it_may_be_base64() {
        for (piece, count) in [
            ("語", 3),
            ("㎞", 3),
            ("ab,", 2),
            ("ab\n\n", 2),
            ("QUJD\n", 1),
        ] {
            assert_eq!(stretches(&piece.repeat(LENGTH)).len(), count, "{piece}");
        }
    }
}
