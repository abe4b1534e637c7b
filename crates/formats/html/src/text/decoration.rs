//! Writes struck text `~~so~~`, raised text `^so^`, and text that is lowered after a digit `_so_`.
//!
//! Signs close at the end of each line and cell, and never enclose only blanks.

use crate::{LINK_END, LINK_START};

/// The first of the marks that give the decoration of the text after them. It stands for none.
const PLAIN: u8 = 0x10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Shift {
    #[default]
    None,
    Raised,
    Lowered,
    /// Small, and aligned with the top of its line.
    Top,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Decoration {
    pub is_struck: bool,
    pub shift: Shift,
}

impl Decoration {
    pub fn mark(self) -> char {
        char::from(PLAIN + 2 * self.shift as u8 + u8::from(self.is_struck))
    }

    fn from_mark(mark: char) -> Option<Self> {
        let number = (mark as usize).checked_sub(PLAIN.into())?;
        Some(Self {
            is_struck: number % 2 == 1,
            shift: *[Shift::None, Shift::Raised, Shift::Lowered, Shift::Top].get(number / 2)?,
        })
    }
}

impl Shift {
    fn sign(self) -> &'static str {
        ["", "^", "_", "^"][self as usize]
    }
}

pub(super) fn is_mark(c: char) -> bool {
    Decoration::from_mark(c).is_some()
}

pub(super) fn is_opening_mark(c: char) -> bool {
    is_mark(c) && c != char::from(PLAIN)
}

#[derive(Default)]
struct Signs {
    text: String,
    /// What the marks ask for, and what the signs so far say.
    wanted: Decoration,
    written: Decoration,
    /// Blanks and link marks, which wait until it is known on which side of a sign they belong.
    blanks: String,
    previous: char,
    /// The last word may be a link, which would take a sign after it for its own.
    follows_link: bool,
    /// A sign stands between two letters in this line.
    has_split_word: bool,
}

/// Turns marks into signs. Rules would miss a word with a sign in it, so each line that has one is
/// added to `hidden` without signs, to be judged.
pub(super) fn finish(marked: String, hidden: &mut String) -> String {
    if !marked.contains(is_mark) {
        return marked;
    }
    let mut signs = Signs::default();
    for line in marked.split_inclusive('\n') {
        words(line).for_each(|word| signs.word(word));
        signs.change_to(Decoration::default());
        if std::mem::take(&mut signs.has_split_word) {
            hidden.push('\n');
            hidden.extend(line.split(is_mark));
        }
    }
    signs.text
}

/// Splits a line wherever a link can start or end. Chinese and Japanese have no spaces there.
fn words(mut line: &str) -> impl Iterator<Item = &str> {
    let stands_alone = |c: char| c.is_whitespace() || ('\u{3000}'..='\u{9fff}').contains(&c);
    std::iter::from_fn(move || {
        let end = line.char_indices().find_map(|(at, c)| match c {
            _ if at > 0 && (stands_alone(c) || c == LINK_START) => Some(at),
            _ if stands_alone(c) || c == LINK_END => Some(at + c.len_utf8()),
            _ => None,
        });
        let word;
        (word, line) = line.split_at(end.unwrap_or(line.len()));
        Some(word).filter(|word| !word.is_empty())
    })
}

/// A host alone counts too if it ends a link's text, where it names a site.
pub(super) fn may_be_link(word: &str) -> bool {
    orga_text::may_be_link(&word.replace(is_mark, "").replace(LINK_END, "/"))
}

impl Signs {
    fn word(&mut self, word: &str) {
        let is_plain = self.wanted == Decoration::default() && !word.contains(is_mark);
        if !is_plain && may_be_link(word) {
            return self.link(word);
        }
        for c in word.chars() {
            if let Some(decoration) = Decoration::from_mark(c) {
                self.wanted = decoration;
            } else if c.is_whitespace() || c == LINK_START || c == LINK_END {
                self.blanks.push(c);
            } else {
                self.character(c);
            }
        }
    }

    fn character(&mut self, c: char) {
        let is_in_word = self
            .blanks
            .chars()
            .all(|c| c == LINK_START || c == LINK_END);
        let mut wanted = self.wanted;
        // `H2O` and small print read well as they are, but `101` with a lowered `2` is not `1012`.
        let is_slight = matches!(wanted.shift, Shift::Lowered | Shift::Top);
        let follows_digit = self.previous.is_numeric() || self.written.shift == wanted.shift;
        if is_slight && !(is_in_word && follows_digit) {
            wanted.shift = Shift::None;
        }
        self.has_split_word |= wanted != self.written
            && is_in_word
            && self.previous.is_alphabetic()
            && c.is_alphabetic();
        self.change_to(wanted);
        self.text.push(c);
        // A digit counts only if it is on the line itself.
        self.previous = if is_slight && c.is_numeric() { ' ' } else { c };
    }

    /// Writes a link in one piece, so that it is found. It is struck if its start is.
    fn link(&mut self, word: &str) {
        let last_decoration = |text: &str| text.chars().rev().find_map(Decoration::from_mark);
        let start = word.split(char::is_alphanumeric).next().unwrap_or_default();
        let is_struck = last_decoration(start).unwrap_or(self.wanted).is_struck;
        self.change_to(Decoration {
            is_struck,
            shift: Shift::None,
        });
        self.text.extend(word.split(is_mark));
        self.wanted = last_decoration(word).unwrap_or(self.wanted);
        (self.follows_link, self.previous) = (!word.ends_with(LINK_END), ' ');
    }

    fn change_to(&mut self, wanted: Decoration) {
        let written = std::mem::replace(&mut self.written, wanted);
        let follows_link = std::mem::take(&mut self.follows_link);
        if written != wanted {
            self.text.push_str(written.shift.sign());
        }
        if written.is_struck && !wanted.is_struck {
            self.text.push_str(if follows_link { " ~~" } else { "~~" });
        }
        self.text.push_str(&self.blanks);
        self.blanks.clear();
        if wanted.is_struck && !written.is_struck {
            self.text.push_str("~~");
        }
        if written != wanted {
            self.text.push_str(wanted.shift.sign());
        }
    }
}
