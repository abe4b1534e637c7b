//! Parts texts that a style sets apart, with no blank between them in the markup.

use super::decoration::{Shift, is_mark, may_be_link};
use crate::appearance::Appearance;
use crate::{LINK_END, LINK_START};

/// Stands for a space that the sender did not write.
pub(super) const GAP: char = '\u{18}';

/// In bytes. A longer text is no piece of a word.
const MAX_PIECE: usize = 32;
/// A box with less room left than this, in characters, shows no gap.
const LEAST_SPARE_ROOM: f32 = 0.25;

/// What has come since the last text. A box is an inline block with a width.
#[derive(Default)]
pub(super) struct Gaps {
    has_margin: bool,
    /// The room in a box that has opened.
    room: Option<f32>,
    /// A box has closed that its text does not fill.
    follows_box: bool,
}

impl Gaps {
    pub fn open(&mut self, appearance: &Appearance) {
        self.has_margin |= appearance.is_set_apart;
        self.room = appearance.room.or(self.room);
    }

    pub fn close(&mut self, is_set_apart: bool, room: Option<f32>, content: &str) {
        self.has_margin |= is_set_apart;
        if let Some(room) = room {
            self.room = None;
            self.follows_box |= !fills(room, content);
        }
    }

    /// Parts the next text from the last, as the end of a box does.
    pub fn force(&mut self) {
        self.follows_box = true;
    }

    /// Whether a gap stands between what is `marked` and `text`.
    pub fn parts(self, marked: &str, text: &str, shift: Shift) -> bool {
        let is_passed = |c| is_mark(c) || c == LINK_START || c == LINK_END;
        let last = marked.chars().rfind(|&c| !is_passed(c));
        let Some((last, next)) = last.zip(text.chars().next()) else {
            return false;
        };
        if [last, next]
            .iter()
            .any(|c| c.is_whitespace() || c.is_control())
        {
            return false;
        }
        let starts_box = self.room.is_some_and(|room| !fills(room, text));
        let is_punctuation = self.room.is_none() && ".,:;!?)]".contains(next);
        let is_apart = starts_box || (self.has_margin && would_run_together(last, next));
        (self.follows_box && !is_punctuation) || (is_apart && shift == Shift::None)
    }
}

/// Whether a piece of a word or a number fills its box, and so touches the pieces beside it.
fn fills(room: f32, content: &str) -> bool {
    if content.len() > MAX_PIECE {
        return false;
    }
    let piece = content.trim_matches(char::is_control);
    piece.chars().all(char::is_alphanumeric)
        && room - (piece.chars().count() as f32) < LEAST_SPARE_ROOM
}

/// Whether `next` would read as more of the last word or number, and is not. A small letter after
/// a letter is the rest of a word, as after a drop cap.
fn would_run_together(last: char, next: char) -> bool {
    last.is_alphanumeric()
        && next.is_alphanumeric()
        && (last.is_numeric() || next.is_numeric() || next.is_uppercase())
}

/// Turns gaps into spaces. Rules would miss a word with a space in it, so each line in which a gap
/// may split one is added to `hidden` without gaps, to be judged.
pub(super) fn finish(marked: String, hidden: &mut String) -> String {
    if !marked.contains(GAP) {
        return marked;
    }
    let mut text = String::with_capacity(marked.len());
    for line in marked.split_inclusive('\n') {
        if may_split_word(line) {
            hidden.push('\n');
            hidden.extend(line.split(|c| c == GAP || is_mark(c)));
        }
        for run in line.split_inclusive([' ', LINK_END]) {
            let (spaced, whole) = run.split_at(start_of_link(run));
            text.extend(spaced.chars().map(|c| if c == GAP { ' ' } else { c }));
            text.extend(whole.split(GAP));
        }
    }
    text
}

/// Whether a gap stands between two letters or two digits.
fn may_split_word(line: &str) -> bool {
    line.match_indices(GAP).any(|(at, gap)| {
        let before = line[..at].trim_end_matches(is_mark);
        let after = line[at + gap.len()..].trim_start_matches(is_mark);
        [char::is_alphabetic, char::is_numeric]
            .into_iter()
            .any(|is_kind| before.ends_with(is_kind) && after.starts_with(is_kind))
    })
}

/// From where on a run of pieces gets no spaces, so that a link in it is found.
fn start_of_link(run: &str) -> usize {
    let is_link = run.contains(GAP) && may_be_link(&run.replace(GAP, ""));
    (run.find(['.', ':']).filter(|_| is_link)).unwrap_or(run.len())
}
