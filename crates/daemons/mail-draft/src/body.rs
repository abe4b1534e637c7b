//! What the owner says in a draft: the caller's text and the signature. No I/O.

use std::ops::Range;

use orga_api::Result;
use orga_api::mail_draft::Body;
use orga_api::mail_read::LinkId;
use orga_html::from_plain;

use crate::links::{self, Urls};
use crate::markdown;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Writing {
    /// As the caller gave it, with `[link: ID]` for each of `urls`.
    pub(crate) body: Option<Body>,
    pub(crate) urls: Urls,
    pub(crate) is_markdown: bool,
    pub(crate) signature: Option<Body>,
}

/// Markdown repeats a link for each use of its definition, which could make a huge page.
const MAX_USES: usize = 10;

/// The line that may part a signature from the text (RFC 3676).
const DASHES: &str = "-- \n";

/// Where the URL of each link stands in the plain text, in bytes.
pub(crate) type Spans = Vec<(LinkId, Range<usize>)>;

impl Writing {
    pub(crate) fn body(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    /// Takes the signature off the end of a body that repeats it.
    pub(crate) fn sign_once(&mut self) -> Result<()> {
        if let Some(signature) = &self.signature
            && let Some(rest) = self
                .body()
                .trim_end()
                .strip_suffix(without_dashes(signature))
            && (rest.is_empty() || rest.ends_with('\n'))
        {
            self.body = Some(rest.strip_suffix(DASHES).unwrap_or(rest).parse()?);
        }
        Ok(())
    }

    /// With the real URLs.
    pub(crate) fn plain(&self) -> (String, Spans) {
        let mut spans = Vec::new();
        let mut text = links::replace(self.body(), &self.urls, |id, url, start| {
            spans.push((id.clone(), start..start + url.len()));
            url.to_owned()
        });
        if let Some(signature) = &self.signature {
            text.extend(["\n\n", &**signature]);
        }
        (text, spans)
    }

    /// The reverse of [`Self::plain`], for the text above the signature.
    pub(crate) fn from_plain(text: &str, spans: Spans) -> Option<Self> {
        let (mut body, mut urls, mut copied) = (String::new(), Urls::new(), 0);
        for (id, span) in spans {
            let url = text
                .get(span.clone())
                .filter(|url| url.starts_with("http"))?;
            body.extend([text.get(copied..span.start)?, &links::mark(&id)]);
            urls.insert(id, url.to_owned());
            copied = span.end;
        }
        let body: Body = (body + &text[copied..]).parse().ok()?;
        Some(Self {
            body: Some(body).filter(|body| !body.is_empty()),
            urls,
            ..Self::default()
        })
    }

    /// A fragment on one line.
    pub(crate) fn html(&self) -> Result<String> {
        // A word that nobody can guess holds each link's place, so that no URL is read as markup.
        let reserved = format!("0{}", uuid::Uuid::new_v4().simple());
        let mut anchors = Vec::new();
        let source = links::replace(self.body(), &self.urls, |_, url, start| {
            let word = format!("{reserved}{start}x");
            anchors.push((word.clone(), markdown::anchor(url)));
            word
        });
        let mut html = match self.is_markdown {
            true => markdown::to_html(&source, &reserved)?,
            false => from_plain(&source),
        };
        for (word, anchor) in anchors {
            html = html.replacen(&word, &anchor, MAX_USES).replace(&word, "…");
        }
        if let Some(signature) = &self.signature {
            html += &format!(
                r#"<div style="margin-top:1em">{}</div>"#,
                from_plain(signature)
            );
        }
        Ok(html)
    }
}

fn without_dashes(signature: &str) -> &str {
    signature.strip_prefix(DASHES).unwrap_or(signature).trim()
}
