//! The part of a long text that `offset` and `max_chars` ask for.

/// Some characters of a text.
#[derive(Debug, PartialEq, Eq)]
pub struct Page {
    /// The characters.
    pub text: String,
    /// Where the next page begins, if there is one.
    pub next_offset: Option<usize>,
}

impl Page {
    /// At most `max_chars` characters, after the first `offset`.
    pub fn of(text: &str, offset: usize, max_chars: usize) -> Self {
        let mut rest = text.chars().skip(offset);
        Self {
            text: rest.by_ref().take(max_chars).collect(),
            next_offset: rest.next().map(|_| offset + max_chars),
        }
    }
}
