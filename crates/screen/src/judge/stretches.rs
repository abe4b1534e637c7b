//! Cuts a long text into stretches that are judged one at a time, since what the judge makes of a
//! text can be many times its size. Nearly all mail is a single stretch.

use crate::mime::transfer::is_base64_digit;

/// In bytes that are not blank, like [`OVERLAP`], so that no padding parts two words.
pub(super) const LENGTH: usize = 128 << 10;
/// Far more than the longest passage that a rule weighs.
const OVERLAP: usize = 8 << 10;
/// A cut moves this far at most to fall between two lines.
const LONGEST_LINE: usize = 1 << 10;

/// At least one, in order. Each repeats the end of the one before.
pub(super) fn stretches(mut text: &str) -> Vec<&str> {
    let mut stretches = Vec::new();
    loop {
        let next = cut_after(text, LENGTH);
        let end = next + cut_after(&text[next..], OVERLAP);
        stretches.push(&text[..end]);
        if end == text.len() {
            return stretches;
        }
        text = &text[next..];
    }
}

/// Where to cut once `length` bytes that are not blank have passed.
fn cut_after(text: &str, length: usize) -> usize {
    if text.len() <= length {
        return text.len();
    }
    let bytes = text.as_bytes();
    // Base64 decodes only from its start, so a run of it stays whole.
    let is_outside_run = |at: &usize| match bytes[*at..] {
        [b'\n', b'\n', ..] => true,
        [byte, ..] => byte != b'\n' && !is_base64_digit(byte) && text.is_char_boundary(*at),
        [] => true,
    };
    let mut filled = (0..bytes.len()).filter(|at| !bytes[*at].is_ascii_whitespace());
    let earliest = filled.nth(length).unwrap_or(bytes.len());
    let cut = (earliest..).find(is_outside_run).unwrap_or(bytes.len());
    let near = &bytes[cut..bytes.len().min(cut + LONGEST_LINE)];
    let first = |blank| near.iter().position(|byte| *byte == blank);
    cut + first(b'\n').or(first(b' ')).map_or(0, |at| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_usual_text_is_one_stretch() {
        for text in [String::new(), "word ".repeat(LENGTH / 4)] {
            assert_eq!(stretches(&text), [&text]);
        }
    }

    #[test]
    fn every_passage_is_whole_in_some_stretch() {
        let lines: Vec<_> = (0..40_000).map(|n| format!("Zeile {n} für\n")).collect();
        let text = lines.concat();
        let stretches = stretches(&text);
        assert_eq!(stretches.len(), 5);
        assert!(stretches.iter().all(|one| one.starts_with("Zeile")));
        for passage in lines.windows(300).step_by(100).map(<[_]>::concat) {
            assert!(stretches.iter().any(|one| one.contains(&passage)));
        }
    }

    #[test]
    fn text_without_blanks_is_cut_unless_it_may_be_base64() {
        for (piece, count) in [("語", 3), ("a,", 2), ("ab\n\n", 2), ("QUJD\n", 1)] {
            assert_eq!(stretches(&piece.repeat(LENGTH)).len(), count, "{piece}");
        }
    }
}
