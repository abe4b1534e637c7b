//! The links of a message that a draft can take.

use orga_mime::Message;
use orga_text::plain_line;
use url::Url;

use super::target::{MAX_HOST, is_web};
use super::{Found, Links, find_link};
use crate::body::Body;
use crate::reader::Reader;
use crate::screen;
use crate::verdict::Policy;

const MAX_LISTED: usize = 1000;
/// Servers commonly refuse a longer one.
const MAX_URL: usize = 8000;

/// A web link that the reader of a message sees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedLink {
    /// It must never be shown to an agent.
    pub url: String,
    /// As in its placeholder.
    pub host: String,
    /// The words that it is on, as they are shown before any code is masked.
    pub text: String,
}

/// Each distinct link of the shown body and then of the subject, up to 1,000. Those in hidden
/// text, in another version of the body and in attachments are left out. Nothing is judged.
pub fn listed_links(message: &Message, policy: &Policy) -> Vec<ListedLink> {
    let mut reader = Reader::new(policy, Links::AsInMail);
    reader.evidence.found.listed = Some(Vec::new());
    let in_body = Body::read(&message.root, 0, &mut reader).links;
    reader.line(&screen::subject(message));

    let mut distinct = Vec::new();
    for link in in_body
        .into_iter()
        .chain(reader.evidence.found.take_listed())
    {
        add(&mut distinct, link);
    }
    distinct
}

impl Found {
    pub(super) fn list(&mut self, target: &Url, text: &str) {
        let has_room = |listed: &&mut Vec<_>| listed.len() < MAX_LISTED;
        if let Some(listed) = self.listed.as_mut().filter(has_room)
            && let Some(link) = ListedLink::new(target, text)
        {
            add(listed, link);
        }
    }

    pub fn take_listed(&mut self) -> Vec<ListedLink> {
        self.listed.as_mut().map(std::mem::take).unwrap_or_default()
    }
}

impl ListedLink {
    fn new(target: &Url, text: &str) -> Option<Self> {
        if !is_web(target) || target.as_str().len() > MAX_URL {
            return None;
        }
        let host = target.host_str();
        Some(Self {
            url: as_one_link(target.as_str())?,
            host: host.filter(|host| host.len() <= MAX_HOST)?.to_owned(),
            text: plain_line(text),
        })
    }
}

/// A logo and its caption often lead to the same place, and only the second has words.
fn add(listed: &mut Vec<ListedLink>, link: ListedLink) {
    match listed.iter().position(|known| known.url == link.url) {
        Some(at) if listed[at].text.is_empty() => listed[at].text = link.text,
        None if listed.len() < MAX_LISTED => listed.push(link),
        _ => {}
    }
}

/// `url` in a form that is read as one link in plain text. If its end could pass for words, the
/// screen would show that end in the draft or the sent mail.
fn as_one_link(url: &str) -> Option<String> {
    let is_one_link = |url: &String| {
        let is_punctuation = |c: char| c.is_ascii_punctuation();
        [format!(" {url}"), format!("<{url}")]
            .iter()
            .all(|text| find_link(text).is_some_and(|link| link.after.chars().all(is_punctuation)))
    };
    let escape = |c: char| match "|`\\()[]{}^~,;".contains(c) {
        true => format!("%{:02X}", u32::from(c)),
        false => c.to_string(),
    };
    let escaped = || Some(url.chars().map(escape).collect()).filter(is_one_link);
    Some(url.to_owned()).filter(is_one_link).or_else(escaped)
}
