//! What the header says about a draft's content that its MIME structure cannot.

use crate::content::Content;

/// How many lines at the end of the plain text are the quote. Absent if there is none.
pub(super) const QUOTE_LINES: &str = "X-Orga-Quote-Lines";
/// Which of `subject` and `quote` came from an original. Absent if neither did.
pub(super) const FROM_ORIGINAL: &str = "X-Orga-From-Original";

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) quote_lines: usize,
    pub(super) has_original_subject: bool,
    pub(super) has_original_quote: bool,
}

impl Layout {
    pub(super) fn of(content: &Content) -> Self {
        let quote = content.quote.as_ref();
        Self {
            quote_lines: quote.map_or(0, |quote| quote.text.split('\n').count()),
            has_original_subject: content.has_original_subject,
            has_original_quote: quote.is_some_and(|quote| quote.is_original),
        }
    }

    /// From the values of the two fields, each empty if it is absent.
    pub(super) fn parse([quote_lines, from_original]: [&str; 2]) -> Self {
        let has = |name| from_original.split_whitespace().any(|word| word == name);
        Self {
            quote_lines: quote_lines.parse().unwrap_or(0),
            has_original_subject: has("subject"),
            has_original_quote: has("quote"),
        }
    }

    /// The reverse of [`Self::parse`].
    pub(super) fn values(self) -> [String; 2] {
        let quote_lines = (self.quote_lines > 0).then(|| self.quote_lines.to_string());
        let from_original = [
            self.has_original_subject.then_some("subject"),
            self.has_original_quote.then_some("quote"),
        ];
        let from_original = Vec::from_iter(from_original.into_iter().flatten()).join(" ");
        [quote_lines.unwrap_or_default(), from_original]
    }
}
