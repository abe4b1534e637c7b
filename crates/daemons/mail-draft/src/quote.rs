//! What stands below a draft's body: a quoted or forwarded original, or the caller's own text.
//! No I/O.

use orga_api::mail_read::Original;
use orga_html::from_plain;
use orga_mime::uuencode;
use orga_screen::{Policy, shown_text};

/// The look that mail programs give a quote.
pub(crate) const QUOTE_STYLE: &str =
    "margin:0 0 0 .8ex;border-left:1px solid #ccc;padding-left:1ex";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Quote {
    /// With `\n` between lines and none at the end.
    pub(crate) text: String,
    pub(crate) html: Option<String>,
    /// Whether it came from an original, so that it must be screened before it is shown.
    pub(crate) is_original: bool,
}

impl Quote {
    pub(crate) fn own(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            html: None,
            is_original: false,
        }
    }

    pub(crate) fn for_reply(original: &Original) -> Self {
        let attribution = format!("On {}, {} wrote:", original.written, original.from);
        let html = original.html.as_ref().map(|html| {
            format!(
                r#"<br>{}<blockquote type="cite" style="{QUOTE_STYLE}">{html}</blockquote>"#,
                from_plain(&attribution)
            )
        });
        // A quote has no attachments, and behind its marks the screen would not know one.
        let (text, _) = uuencode::without_files(&original.text);
        Self::of_original(&format!("{attribution}\n{}", indent(&text)), html)
    }

    pub(crate) fn for_forward(original: &Original) -> Self {
        let fields = [
            ("From", &original.from),
            ("Date", &original.written),
            ("Subject", &original.subject),
            ("To", &original.to.join(", ")),
            ("Cc", &original.cc.join(", ")),
        ];
        let fields: String = (fields.iter().filter(|(_, value)| !value.is_empty()))
            .map(|(name, value)| format!("{name}: {value}\n"))
            .collect();
        let header = format!("-------- Forwarded message --------\n{fields}\n");
        let html =
            (original.html.as_ref()).map(|html| format!("<br>{}{html}", from_plain(&header)));
        Self::of_original(&(header + &original.text), html)
    }

    fn of_original(text: &str, html: Option<String>) -> Self {
        Self {
            text: text.trim_end_matches('\n').to_owned(),
            html,
            is_original: true,
        }
    }

    /// One that has no HTML of its own as a fragment on one line, for below a body that has.
    pub(crate) fn text_as_html(&self) -> String {
        // The screen would not know a uuencoded file in HTML.
        let text = match self.is_original {
            true => &uuencode::without_files(&self.text).0,
            false => &self.text,
        };
        format!("<br>{}", from_plain(text))
    }

    /// What the caller may see of it: no more than mail-read shows of the original.
    pub(crate) fn shown(self, policy: &Policy) -> String {
        match (self.is_original, self.html) {
            (false, _) => self.text,
            (true, Some(html)) => shown_text(&html, true, policy),
            (true, None) => shown_text(&self.text, false, policy),
        }
    }
}

fn indent(text: &str) -> String {
    let mark = |line: &str| {
        if line.is_empty() || line.starts_with('>') {
            ">"
        } else {
            "> "
        }
    };
    Vec::from_iter(text.lines().map(|line| [mark(line), line].concat())).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn original(text: &str) -> Original {
        Original {
            from: "dana@example.org".into(),
            written: "2026-09-01 09:00".into(),
            text: text.into(),
            ..Original::default()
        }
    }

    #[test]
    fn a_quote_names_its_author_and_nests() {
        let quote = Quote::for_reply(&original("Yes.\n\n> Lunch?"));
        let expected = "On 2026-09-01 09:00, dana@example.org wrote:\n> Yes.\n>\n>> Lunch?";
        assert_eq!(quote.text, expected);
        assert_eq!(quote.shown(&Policy::default()), expected);
    }

    #[test]
    fn what_mail_read_keeps_back_of_a_plain_text_is_not_shown() {
        let text = "See https://example.org/SECRET\n\nbegin 644 a.txt\n&4T5#4D54\n`\nend\n\nBye";
        for quote in [Quote::for_reply, Quote::for_forward].map(|make| make(&original(text))) {
            assert!(quote.text.contains("SECRET"));
            let shown = quote.shown(&Policy::default());
            assert!(
                shown.contains("[link: example.org]") && shown.ends_with("Bye"),
                "{shown}"
            );
            assert!(
                !shown.contains("SECRET") && !shown.contains("4T5#4D54"),
                "{shown}"
            );
        }
    }
}
