//! Cuts a long text into chunks that are judged one at a time, since the analysis of a
//! text can be many times its size. Nearly all mail is a single chunk.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::language::Analysis;
use orga_mime::transfer::is_base64_digit;

/// In bytes of letters and digits, like [`MARGIN`]: the rules skip all other characters.
pub(super) const LENGTH: usize = 128 << 10;
/// Far more than the longest passage that a rule weighs. Neighbouring chunks overlap by three
/// margins. Both judge the middle one, and each uses the one at its own edge only as context.
const MARGIN: usize = 4 << 10;
/// A cut moves this far at most to fall between two lines.
const LONGEST_LINE: usize = 1 << 10;

pub(super) struct Chunk<'a> {
    pub text: &'a str,
    /// The start and the end of `text` that are only context.
    margins: [&'a str; 2],
}

impl Chunk<'_> {
    pub fn analyse(&self, owner_names: &[String]) -> Analysis {
        Analysis::with_margins(self.text, self.margins, owner_names)
    }
}

/// At least one, in order.
pub(super) fn chunks(mut text: &str) -> Vec<Chunk<'_>> {
    let (mut chunks, mut lead) = (Vec::new(), "");
    loop {
        let cut = |from: usize, length| from + cut_after(&text[from..], length);
        let next = cut(0, LENGTH);
        let middle = cut(next, MARGIN);
        let tail = cut(middle, MARGIN);
        let end = cut(tail, MARGIN);
        let is_last = end == text.len();
        chunks.push(Chunk {
            text: &text[..end],
            margins: [lead, if is_last { "" } else { &text[tail..end] }],
        });
        if is_last {
            return chunks;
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
        passed += if is_in_word(c) { c.len_utf8() } else { 0 };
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
fn is_in_word(c: char) -> bool {
    let mut is_letter_or_digit = false;
    decompose_compatible(c, |part| {
        is_letter_or_digit |=
            part.is_alphanumeric() && (part.is_ascii() || !is_combining_mark(part));
    });
    is_letter_or_digit
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(text: &str) -> Vec<&str> {
        let inner = chunks(text)
            .into_iter()
            .map(|Chunk { text, margins }| &text[margins[0].len()..text.len() - margins[1].len()]);
        inner.collect()
    }

    #[test]
    fn a_usual_text_is_one_chunk() {
        for text in [String::new(), "word ".repeat(LENGTH / 4)] {
            assert_eq!(judged(&text), [&text]);
        }
    }

    #[test]
    fn every_passage_is_whole_in_some_chunk() {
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
            assert_eq!(chunks(&piece.repeat(LENGTH)).len(), count, "{piece}");
        }
    }
}
