//! A message's real content, for a draft that quotes or forwards it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use orga_html::{LINK_END, LINK_START, LINK_UNSEEN, Locations, Page};
use orga_mime::{Entity, Message, uuencode};
use orga_text::{clean, plain_line, tidy};

use crate::body::{self, Body};
use crate::links::{Links, find_link, parse_href};
use crate::reader::Reader;
use crate::screen;
use crate::verdict::Policy;

const MAX_HTML: usize = 24 << 20;
/// A longer Content-Location is ignored, since it is copied for each picture.
const MAX_LOCATION: usize = 500;

/// What a draft takes from the message that it quotes or forwards. It is not screened, so the
/// agent may see it only through [`shown_text`](crate::shown_text).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Original {
    /// The body as clean plain text with its real links: the sender's own, or else the HTML's.
    pub text: String,
    /// If the body has HTML or pictures, what a reader sees of it, as a fragment that affects
    /// nothing outside itself.
    pub html: Option<String>,
    /// The parts that `html` shows: by IMAP part number, the Content-ID that it has for each.
    pub pictures: BTreeMap<String, String>,
}

/// `None` if the body is cut, is past a limit of nesting or work, or has over 24 MiB of HTML.
pub fn original(message: &Message, policy: &Policy) -> Option<Original> {
    let leaves = message.root.leaves();
    let body = whole_body(message, &leaves, policy)?;
    let texts = body.plain_parts.iter().map(|part| text(part));
    let text = Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n\n");
    if !body.has_html && body.parts.iter().all(|part| body::is_text(part)) {
        return Some(Original {
            text,
            ..Original::default()
        });
    }
    let (html, content_ids) = html(&body.parts, &leaves)?;
    let pictures = (leaves.iter().filter(|(_, part)| !body::is_text(part))).filter_map(|leaf| {
        Some((
            leaf.0.clone(),
            content_ids.spelling(&content_id(leaf))?.clone(),
        ))
    });
    Some(Original {
        text,
        html: Some(html),
        pictures: pictures.collect(),
    })
}

/// The subject as one clean line, with its real links. Like an [`Original`], it is not screened.
pub fn original_subject(message: &Message) -> String {
    plain_line(&screen::subject(message))
}

/// A part that has no children, with its IMAP part number.
type Leaf<'a> = (String, &'a Entity);

/// The body as the screen reads it, unless some of its text was never judged.
fn whole_body<'a>(message: &'a Message, leaves: &[Leaf], policy: &Policy) -> Option<Body<'a>> {
    let mut reader = Reader::new(policy, Links::AsInMail);
    let body = Body::read(&message.root, 0, &mut reader);
    let is_cut = (leaves.iter()).any(|(_, part)| body::is_text(part) && part.is_cut());
    let is_unreadable = message.header.overflowed || reader.evidence.is_unreadable;
    (!is_cut && !reader.has_cut && !is_unreadable).then_some(body)
}

fn text(part: &Entity) -> String {
    let source = part.text();
    if body::is_html(part, &source) {
        with_urls(&orga_html::render(&source))
    } else {
        cleaned(part, source)
    }
}

fn cleaned(part: &Entity, plain: String) -> String {
    let text = clean(&body::unwrapped(part, plain));
    text.trim_start_matches('\n').trim_end().to_owned()
}

/// The parts as one fragment, and the Content-IDs that it names.
fn html(parts: &[&Entity], leaves: &[Leaf]) -> Option<(String, ContentIds)> {
    let located: Rc<BTreeMap<_, _>> = Rc::new(
        (leaves.iter().filter(|(_, part)| !body::is_text(part)))
            .filter_map(|leaf| Some((location(leaf.1)?, content_id(leaf))))
            .collect(),
    );
    let mut pieces = vec![String::new(); parts.len()];
    let (mut content_ids, mut room) = (ContentIds::default(), MAX_HTML);
    for (piece, part) in (pieces.iter_mut().zip(parts)).filter(|(_, part)| body::is_text(part)) {
        let source = part.text();
        if body::is_html(part, &source) {
            let locations = Locations {
                parts: located.clone(),
                own: location(part).unwrap_or_default().into(),
            };
            let fragment = orga_html::sanitize(&source, room, locations)?;
            fragment
                .content_ids
                .into_iter()
                .for_each(|id| content_ids.insert(id));
            *piece = fragment.html;
        } else {
            // A uuencoded file is of use only in plain text.
            let prose = cleaned(part, uuencode::without_files(&source).0);
            if !prose.is_empty() {
                *piece = orga_html::from_plain(&prose);
            }
        }
        room = room.checked_sub(piece.len())?;
    }
    // Pictures come second, since one that the HTML shows is not shown again.
    for (piece, part) in (pieces.iter_mut().zip(parts)).filter(|(_, part)| !body::is_text(part)) {
        let id = content_id(leaves.iter().find(|leaf| std::ptr::eq(leaf.1, *part))?);
        if content_ids.spelling(&id).is_none() {
            *piece = format!(r#"<div><img src="cid:{id}" style="max-width:100%"></div>"#);
            content_ids.insert(id);
        }
    }
    Some((pieces.concat(), content_ids))
}

/// A part's own Content-ID, or else one that is made of its number.
fn content_id((number, part): &Leaf) -> String {
    match &part.content_id {
        Some(id) => orga_html::content_id(id),
        None => format!("part-{number}@orga.invalid"),
    }
}

/// A part's Content-Location, without the blanks at which it was folded.
fn location(part: &Entity) -> Option<String> {
    let given = (part.content_location.as_ref()).filter(|given| given.len() <= MAX_LOCATION)?;
    Some(given.split_whitespace().collect())
}

/// The Content-IDs that HTML names, by their lower case. Mail programs ignore case here.
#[derive(Default)]
struct ContentIds(BTreeMap<String, BTreeSet<String>>);

impl ContentIds {
    fn insert(&mut self, id: String) {
        self.0
            .entry(id.to_ascii_lowercase())
            .or_default()
            .insert(id);
    }

    /// A part's Content-ID as the HTML spells it, if that names it.
    fn spelling(&self, id: &str) -> Option<&String> {
        let spellings = self.0.get(&id.to_ascii_lowercase())?;
        spellings.get(id).or(spellings.first())
    }
}

/// A page's text, with each link that is seen as `text <URL>`.
fn with_urls(page: &Page) -> String {
    let mut pieces = page.text.split(LINK_START);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (piece, href) in pieces.zip(page.targets.split('\n')) {
        let (label, after) = piece.split_once(LINK_END).unwrap_or((piece, ""));
        text.push_str(label);
        if !href.ends_with(LINK_UNSEEN)
            && let Some(url) = written_url(href).filter(|url| !spells(label.trim(), href, url))
        {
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
        "http" | "https" if find_link(&format!("<{url}>"))?.after == ">" => Some(url.into()),
        "http" | "https" => Some(with_delimiters_escaped(url.as_str())),
        "mailto" if url.path().contains('@') => Some(format!("mailto:{}", url.path())),
        "tel" if url.path().chars().all(is_dialled) => Some(format!("tel:{}", url.path())),
        _ => None,
    }
}

/// Percent-encodes the characters at which a URL in plain text would seem to end.
fn with_delimiters_escaped(url: &str) -> String {
    let escape = |c: char| match c {
        '|' | '`' | '\\' | '(' | ')' | '[' | ']' | '{' | '}' => format!("%{:02X}", u32::from(c)),
        _ => c.to_string(),
    };
    url.chars().map(escape).collect()
}
