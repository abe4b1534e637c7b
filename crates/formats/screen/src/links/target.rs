//! Parses a link into the URL that it leads to.

use url::Url;

use super::start::{Written, find_link};
use super::wrappers::unwrapped;
use orga_mime::address::dns_name;

pub(super) const MAX_HOST: usize = 253;
/// How JSON, iCalendar and vCard escape a URL, and how security reports defang one.
const ESCAPES: &[(&str, &str)] = &[
    ("\\/", "/"),
    ("\\:", ":"),
    ("\\,", ","),
    ("\\;", ";"),
    ("\\u0026", "&"),
    ("[.]", "."),
    ("[:]", ":"),
];

pub(super) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Where a link in plain text leads in the end.
pub(super) fn parse_written(link: &Written) -> Option<Url> {
    let mut text = link.text.to_owned();
    if text.contains(['\\', '[']) {
        for (escaped, plain) in ESCAPES {
            text = text.replace(escaped, plain);
        }
    }
    if !link.has_scheme {
        let scheme = if text.starts_with('\\') {
            "file:"
        } else {
            "https://"
        };
        text.insert_str(0, scheme);
    } else if (text.get(..4)).is_some_and(|start| start.eq_ignore_ascii_case("hxxp")) {
        text.replace_range(..4, "http");
    }
    parse_href(&text).map(unwrapped)
}

/// Where a link leads first, which may be a mail filter's redirect.
pub(crate) fn parse_href(written: &str) -> Option<Url> {
    // Converting a host to punycode takes time quadratic in its length.
    let authority = written
        .split(['/', '\\', '?', '#'])
        .filter(|piece| !piece.is_empty())
        .take(2);
    if authority.map(str::len).sum::<usize>() > 4 * MAX_HOST && !written.is_ascii() {
        return None;
    }
    let target = match written.trim() {
        relative if relative.starts_with("//") => Url::parse(&format!("https:{relative}")),
        bare if bare.starts_with("www.") => Url::parse(&format!("https://{bare}")),
        absolute => Url::parse(absolute),
    };
    target.ok()
}

/// The home page of `host`, if that is a DNS name.
pub(super) fn parse_site(host: &str) -> Option<Url> {
    Url::parse(&format!("https://{}", dns_name(host)?)).ok()
}

/// The site that a link's text names: by an address in it, or by being a domain.
pub(super) fn named_site(label: &str) -> Option<Url> {
    // Many other suffixes are also file extensions, as in `main.rs` and `README.md`.
    const SUFFIXES: &[&str] = &[
        "com", "org", "net", "gov", "edu", "info", "eu", "de", "at", "ch", "uk", "fr", "nl",
        "example",
    ];
    match find_link(label) {
        Some(link) => parse_written(&link).filter(|site| is_web(site) || site.scheme() == "ftp"),
        None if SUFFIXES.contains(&label.rsplit_once('.')?.1) => parse_site(label),
        None => None,
    }
}
