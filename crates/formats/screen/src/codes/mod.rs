//! Finds what may be a one-time code, by its shape and its setting, and masks it.

use std::collections::BTreeSet;

const MASK: &str = "[code]";

/// The one-time codes of one message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Codes(BTreeSet<String>);

impl Codes {
    /// Adds those of a subject and one version of its body, both as they are shown.
    pub(crate) fn find_in_mail(&mut self, subject: &str, body: &str) {
        self.find_in_file(subject);
        self.find_in_file(body);
    }

    /// Adds those of an attachment's text.
    pub(crate) fn find_in_file(&mut self, text: &str) {
        let alone = text.lines().map(str::trim).filter(|line| has_shape(line));
        self.0.extend(alone.map(str::to_owned));
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts `[code]` wherever one of them stands in `text`, and says whether any did.
    pub fn mask(&self, text: &mut String) -> bool {
        mask_where(text, |token| self.0.contains(token))
    }
}

/// Masks all that has a code's shape, in a text whose setting is not known.
pub fn mask_every_shape(text: &mut String) -> bool {
    mask_where(text, has_shape)
}

fn mask_where(text: &mut String, is_code: impl Fn(&str) -> bool) -> bool {
    let mut masked = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let token = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        masked.extend([
            if is_code(token) { MASK } else { token },
            &piece[token.len()..],
        ]);
    }
    std::mem::replace(text, masked) != *text
}

fn has_shape(token: &str) -> bool {
    (4..=8).contains(&token.chars().count()) && token.chars().all(char::is_numeric)
}
