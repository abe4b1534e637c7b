//! What the header says about a draft's content that its MIME structure cannot.
//!
//! A mail app may send these fields with the draft, so they have no text of the caller's.

use crate::body::Spans;
use crate::content::Content;

/// How many lines at the end of the plain text are the quote. Absent if there is none.
pub(super) const QUOTE_LINES: &str = "X-Orga-Quote-Lines";
/// Which of `subject` and `quote` came from an original. Absent if neither did.
pub(super) const FROM_ORIGINAL: &str = "X-Orga-From-Original";
/// `markdown`, `signature=LINES`, and a `link=ID,START,END` for each link. Absent if none applies.
pub(super) const BODY: &str = "X-Orga-Body";

/// The words of these three fields, with one blank between them.
pub(super) type Values = [String; 3];

pub(super) struct Layout {
    pub(super) quote_lines: usize,
    pub(super) has_original_subject: bool,
    pub(super) has_original_quote: bool,
    pub(super) is_markdown: bool,
    /// How many lines above the quote are the signature.
    pub(super) signature_lines: usize,
    pub(super) links: Spans,
}

impl Layout {
    pub(super) fn of(content: &Content) -> Self {
        let (quote, writing) = (content.quote.as_ref(), &content.writing);
        let lines = |text: &str| text.split('\n').count();
        Self {
            quote_lines: quote.map_or(0, |quote| lines(&quote.text)),
            has_original_subject: content.has_original_subject,
            has_original_quote: quote.is_some_and(|quote| quote.is_original),
            is_markdown: writing.is_markdown,
            signature_lines: writing.signature.as_deref().map_or(0, lines),
            links: writing.plain().1,
        }
    }

    pub(super) fn parse([quote_lines, from_original, body]: &Values) -> Option<Self> {
        let has = |value: &str, name| value.split(' ').any(|word| word == name);
        let all = |start: &'static str| {
            body.split(' ')
                .filter_map(move |word| word.strip_prefix(start))
        };
        let link = |value: &str| {
            let (id, span) = value.split_once(',')?;
            let (start, end) = span.split_once(',')?;
            Some((id.parse().ok()?, start.parse().ok()?..end.parse().ok()?))
        };
        Some(Self {
            quote_lines: quote_lines.parse().unwrap_or(0),
            has_original_subject: has(from_original, "subject"),
            has_original_quote: has(from_original, "quote"),
            is_markdown: has(body, "markdown"),
            signature_lines: all("signature=").next().unwrap_or("0").parse().ok()?,
            links: all("link=").map(link).collect::<Option<_>>()?,
        })
    }

    /// The reverse of [`Self::parse`].
    pub(super) fn values(&self) -> Values {
        let quote_lines = (self.quote_lines > 0).then(|| self.quote_lines.to_string());
        let from_original = [
            self.has_original_subject.then_some("subject"),
            self.has_original_quote.then_some("quote"),
        ];
        let from_original = Vec::from_iter(from_original.into_iter().flatten()).join(" ");

        let mut body = Vec::from_iter(self.is_markdown.then(|| "markdown".to_owned()));
        body.extend(
            (self.signature_lines > 0).then(|| format!("signature={}", self.signature_lines)),
        );
        body.extend(
            (self.links.iter()).map(|(id, span)| format!("link={id},{},{}", span.start, span.end)),
        );
        [
            quote_lines.unwrap_or_default(),
            from_original,
            body.join(" "),
        ]
    }
}
