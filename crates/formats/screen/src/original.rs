//! A message's real content, for a draft that quotes or forwards it.

use std::collections::BTreeSet;

use orga_html::{LINK_END, LINK_START, Page};
use orga_mime::{Entity, MAX_DEPTH, MAX_PARTS, Message, uuencode};
use orga_text::{clean, plain_line, tidy};

use crate::links::{find_link, parse_href};
use crate::preview::preview;
use crate::reader::MAX_BODY;
use crate::{body, screen};

const MAX_HTML: usize = 24 << 20;

/// What a draft takes from the message that it quotes or forwards. It is not screened, so the
/// agent may see it only through [`shown_text`](crate::shown_text).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Original {
    /// The body as clean plain text with its real links: the sender's own, or else the HTML's.
    pub text: String,
    /// If the body has HTML, what a reader sees of it, as a fragment that affects nothing
    /// outside itself.
    pub html: Option<String>,
    /// The Content-IDs that `html` refers to, sorted and without angle brackets.
    pub content_ids: Vec<String>,
}

/// `None` if the body is cut, is past a limit of nesting or work, or has over 24 MiB of HTML.
pub fn original(message: &Message) -> Option<Original> {
    if message.header.overflowed {
        return None;
    }
    let mut limits = Limits {
        parts: MAX_PARTS,
        source_bytes: MAX_BODY,
        html_bytes: MAX_HTML,
    };
    let content = Content::read(&message.root, 0, &mut limits)?;
    let html = content.has_html().then(|| content.html());
    if html.as_ref().is_some_and(|html| html.len() > MAX_HTML) {
        return None;
    }
    Some(Original {
        text: content.text,
        html,
        content_ids: content.content_ids.into_iter().collect(),
    })
}

/// The subject as one clean line, with its real links. Like an [`Original`], it is not screened.
pub fn original_subject(message: &Message) -> String {
    plain_line(&screen::subject(message))
}

/// What is left for the rest of a message.
struct Limits {
    parts: usize,
    /// Text past this was never judged.
    source_bytes: usize,
    html_bytes: usize,
}

/// One text part, as it goes into [`Original::html`].
enum Part {
    Plain(String),
    Html(String),
}

/// The text parts of one branch of a message.
#[derive(Default)]
struct Content {
    text: String,
    parts: Vec<Part>,
    content_ids: BTreeSet<String>,
}

impl Content {
    fn read(entity: &Entity, depth: usize, limits: &mut Limits) -> Option<Self> {
        limits.parts = limits.parts.checked_sub(1)?;
        if depth > MAX_DEPTH {
            return None;
        }
        if entity.children.is_empty() && body::is_text(entity) {
            return Self::leaf(entity, limits);
        }
        let children = entity.children.iter();
        let children = children.map(|child| Self::read(child, depth + 1, limits));
        let children = children.collect::<Option<Vec<_>>>()?;
        Some(if entity.media_type == "multipart/alternative" {
            Self::choose(children)
        } else {
            Self::join(children)
        })
    }

    fn leaf(entity: &Entity, limits: &mut Limits) -> Option<Self> {
        if entity.is_cut() {
            return None;
        }
        let source = entity.text();
        limits.source_bytes = limits.source_bytes.checked_sub(source.len())?;
        if body::is_html(entity, &source) {
            let (page, fragment) = orga_html::sanitize(&source, limits.html_bytes)?;
            limits.html_bytes -= fragment.html.len();
            return Some(Self {
                text: with_urls(&page),
                parts: vec![Part::Html(fragment.html)],
                content_ids: fragment.content_ids,
            });
        }
        let cleaned = |text| {
            let text = clean(&body::unwrapped(entity, text));
            text.trim_start_matches('\n').trim_end().to_owned()
        };
        // A uuencoded file is of use only in plain text.
        let prose = cleaned(uuencode::without_files(&source).0);
        Some(Self {
            text: cleaned(source),
            parts: vec![Part::Plain(prose)],
            ..Self::default()
        })
    }

    fn join(branches: Vec<Self>) -> Self {
        let mut joined = Self::default();
        for branch in branches {
            if !joined.text.is_empty() && !branch.text.is_empty() {
                joined.text.push_str("\n\n");
            }
            joined.text.push_str(&branch.text);
            joined.parts.extend(branch.parts);
            joined.content_ids.extend(branch.content_ids);
        }
        joined
    }

    /// Takes the alternative that is shown to the agent, or a later one that has only pictures.
    /// The text is that of the sender's plain alternative, if it says anything.
    fn choose(alternatives: Vec<Self>) -> Self {
        let mut chosen = Self::default();
        let mut plain = None;
        for other in alternatives {
            let says_nothing = preview(&other.text).is_empty();
            if !says_nothing && !other.has_html() {
                plain = Some(other.text.clone());
            }
            let is_poorer = says_nothing && other.text.len() < chosen.text.len();
            let has_only_pictures = other.has_html() && other.text.is_empty();
            if !other.parts.is_empty() && (!is_poorer || has_only_pictures) {
                chosen = other;
            }
        }
        Self {
            text: plain.unwrap_or(chosen.text),
            ..chosen
        }
    }

    fn has_html(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Html(_)))
    }

    fn html(&self) -> String {
        let mut html = String::new();
        for part in &self.parts {
            match part {
                Part::Plain(text) if text.is_empty() => {}
                Part::Plain(text) => html.push_str(&orga_html::from_plain(text)),
                Part::Html(markup) => html.push_str(markup),
            }
        }
        html
    }
}

/// A page's text, with each link as `text <URL>`.
fn with_urls(page: &Page) -> String {
    let mut pieces = page.text.split(LINK_START);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (piece, href) in pieces.zip(page.targets.split('\n')) {
        let (label, after) = piece.split_once(LINK_END).unwrap_or((piece, ""));
        text.push_str(label);
        if let Some(url) = written_url(href).filter(|url| !spells(label.trim(), href, url)) {
            if text.ends_with(|c: char| !c.is_whitespace()) {
                text.push(' ');
            }
            text.extend(["<", &url, ">"]);
        }
        text.push_str(after);
    }
    tidy(&text)
}

/// Whether a link's text is its URL, or the address or number in it.
fn spells(label: &str, href: &str, url: &str) -> bool {
    let bare = url.strip_prefix("mailto:").or(url.strip_prefix("tel:"));
    [href.trim(), url, url.trim_end_matches('/')].contains(&label) || bare == Some(label)
}

/// A link's URL as it is written in plain text, where no part of it may read as the sender's words.
fn written_url(href: &str) -> Option<String> {
    let url = parse_href(href)?;
    let is_dialled = |c: char| c.is_ascii_digit() || "+-.() ".contains(c);
    match url.scheme() {
        "http" | "https" if find_link(url.as_str())?.2.is_empty() => Some(url.into()),
        "http" | "https" => Some(with_delimiters_escaped(url.as_str())),
        "mailto" if url.path().contains('@') => Some(format!("mailto:{}", url.path())),
        "tel" if url.path().chars().all(is_dialled) => Some(format!("tel:{}", url.path())),
        _ => None,
    }
}

/// Percent-encodes the characters at which a URL in plain text would seem to end.
fn with_delimiters_escaped(url: &str) -> String {
    let escape = |c: char| match c {
        '|' | '`' | '(' | ')' | '[' | ']' => format!("%{:02X}", u32::from(c)),
        _ => c.to_string(),
    };
    url.chars().map(escape).collect()
}
