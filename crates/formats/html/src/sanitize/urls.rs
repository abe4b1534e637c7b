//! The URLs that links and pictures may have.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use percent_encoding::percent_decode_str;

/// Schemes that open another program, and run nothing in the mail's own page.
const LINK_SCHEMES: [&str; 13] = [
    "http:", "https:", "mailto:", "tel:", "sms:", "callto:", "sip:", "geo:", "ftp:", "file:",
    "webcal:", "msteams:", "zoommtg:",
];
const MAX_CONTENT_ID: usize = 250;

/// The parts that a document can name by their Content-Location (RFC 2557).
#[derive(Clone, Default)]
pub struct Locations {
    /// By its Content-Location, each part's Content-ID as [`content_id`] spells it.
    pub parts: Rc<BTreeMap<String, String>>,
    /// The document's own Content-Location, or nothing.
    pub own: Rc<str>,
}

impl Locations {
    fn content_id(&self, src: &str) -> Option<String> {
        let beside_own = || Some(format!("{}/{src}", self.own.rsplit_once('/')?.0));
        let found = (self.parts.get(src)).or_else(|| self.parts.get(&beside_own()?));
        found.cloned()
    }
}

/// The parts that a document's pictures can name, and those that they have named.
pub(super) struct Pictures {
    pub locations: Locations,
    pub content_ids: BTreeSet<String>,
}

impl Pictures {
    pub fn new(locations: Locations) -> Self {
        Self {
            locations,
            content_ids: BTreeSet::new(),
        }
    }
}

/// The target of a link, if its scheme is a known one.
pub(super) fn link(href: &str) -> Option<String> {
    Some(absolute(href)).filter(|url| starts_with_any(url, &LINK_SCHEMES))
}

/// A Content-ID, from a part or from a `cid:` URL, in one spelling that is valid in both.
pub fn content_id(given: &str) -> String {
    let decoded = percent_decode_str(given).decode_utf8_lossy();
    let bytes = decoded
        .trim_matches(['<', '>'])
        .bytes()
        .take(MAX_CONTENT_ID);
    let spelled =
        bytes.map(
            |byte| match byte.is_ascii_alphanumeric() || b"@._-+=$".contains(&byte) {
                true => char::from(byte).to_string(),
                false => format!("_{byte:02X}"),
            },
        );
    spelled.collect()
}

/// The source of a picture, if it is remote, embedded or a part. A part's Content-ID is noted.
pub(super) fn picture(src: &str, pictures: &mut Pictures) -> Option<String> {
    let url = absolute(src);
    let part = match starts_with_any(&url, &["cid:"]) {
        true => Some(content_id(&url["cid:".len()..])),
        false => pictures.locations.content_id(src.trim()),
    };
    if let Some(id) = part {
        let url = format!("cid:{id}");
        pictures.content_ids.insert(id);
        return Some(url);
    }
    // SVG is a document, which can have scripts of its own.
    let is_allowed = starts_with_any(&url, &["http:", "https:", "data:image/"])
        && !starts_with_any(&url, &["data:image/svg"]);
    is_allowed.then_some(url)
}

/// `url` without control characters, and with the scheme that a mail program would assume.
fn absolute(url: &str) -> String {
    let url = url.trim().replace(char::is_control, "");
    if url.starts_with("//") {
        format!("https:{url}")
    } else if url.starts_with("www.") {
        format!("https://{url}")
    } else {
        url
    }
}

fn starts_with_any(url: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| {
        url.get(..prefix.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    })
}
