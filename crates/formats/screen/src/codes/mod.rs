//! Finds what may be a one-time code, by its shape and its setting, and masks it.
//!
//! A text is split into `tokens`, and `pieces` are joined. Each is weighed (`find`) by its `shape`,
//! its `setting` and the `keywords` in its `context`. A code is then masked in all its `spellings`.

mod context;
mod find;
mod keywords;
mod pieces;
mod setting;
mod shape;
mod spellings;
mod ties;
mod tokens;

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use find::Source;
use shape::Shape;
use tokens::Token;

const MASK: &str = "[code]";
/// With more codes than this, all that could be one is masked.
const MAX_CODES: usize = 32;

/// The one-time codes of one message, each in lower-case ASCII and without separators.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Codes(BTreeSet<String>);

impl Codes {
    /// Adds those of a subject and one version of its body, both as they are shown.
    pub(crate) fn find_in_mail(&mut self, subject: &str, body: &str) {
        let source = Source::Mail {
            subject_end: subject.len(),
        };
        self.find(&format!("{subject}\n\n{body}"), source);
    }

    /// Adds those of an attachment's text.
    pub(crate) fn find_in_file(&mut self, text: &str) {
        self.find(text, Source::File);
    }

    fn find(&mut self, text: &str, source: Source) {
        find::codes(text, source, |code| {
            if self.0.len() <= MAX_CODES {
                self.0.insert(code);
            }
        });
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts `[code]` wherever one of them stands in `text`, and says whether any did.
    pub fn mask(&self, text: &mut String) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut is_masked = mask_ranges(text, spellings::find(&text.clone(), &self.0));
        if self.0.len() > MAX_CODES {
            is_masked |= mask_ranges(
                text,
                find::candidates(&text.clone()).map(|one| one.token.range),
            );
        }
        is_masked
    }
}

/// Masks all that has a code's shape, in a text whose setting is not known.
pub fn mask_every_shape(text: &mut String) -> bool {
    let has_shape = |token: &Token| match Shape::of(token) {
        Some(Shape::Digits(_) | Shape::Random | Shape::Long) => true,
        Some(Shape::Name) => token.ascii.len() >= 6 && !token.ascii.contains(char::is_lowercase),
        Some(Shape::Round | Shape::Phone | Shape::Word) | None => false,
    };
    mask_ranges(
        text,
        tokens::split(&text.clone())
            .filter(has_shape)
            .map(|token| token.range),
    )
}

/// Says whether there was any range. They come in the order of their ends, and may overlap.
fn mask_ranges(text: &mut String, ranges: impl Iterator<Item = Range<usize>>) -> bool {
    let mut masked = String::new();
    let mut copied = 0;
    for range in ranges {
        if range.start >= copied {
            masked.extend([&text[copied..range.start], MASK]);
        }
        copied = range.end;
    }
    *text = masked + &text[copied..];
    copied > 0
}
