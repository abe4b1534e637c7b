//! Finds the links that are written out in plain text, by how they start.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::end::{is_unspaced, link_length};
use crate::domain::has_known_suffix;
use orga_mime::address::dns_name;

/// So many bytes after a host are looked at to tell whether it starts a link.
const LOOKAHEAD: usize = 100;
/// Schemes that need no `//`.
const OPAQUE_SCHEMES: &[&str] = &[
    "bitcoin",
    "ethereum",
    "facetime",
    "intent",
    "javascript",
    "magnet",
    "msteams",
    "otpauth",
    "vbscript",
];
/// Public suffixes that more often end the name of a file, or of a member in code.
const FILE_SUFFIXES: &[&str] = &[
    "ac", "am", "cc", "data", "id", "in", "java", "map", "md", "mk", "ml", "mov", "name", "pl",
    "pm", "ps", "py", "rs", "sh", "so", "tf", "zip",
];
/// Products, which prose joins to others with a slash.
const PRODUCTS: &[&str] = &["ado.net", "asp.net", "vb.net"];

/// A text, split around a link.
pub(crate) struct Written<'a> {
    pub before: &'a str,
    pub text: &'a str,
    pub after: &'a str,
    pub has_scheme: bool,
}

/// The first link in `text`.
pub(crate) fn find_link(text: &str) -> Option<Written<'_>> {
    let mut index = 0;
    while let Some(c) = text[index..].chars().next() {
        let (before, rest) = text.split_at(index);
        // The letter of an escape such as `\n` is no part of the word after it.
        let is_escape = before.ends_with('\\') && "nNrt".contains(c);
        let length = if is_escape { 0 } else { word_length(rest) };
        let (word, after) = rest.split_at(length);
        let scheme = scheme_length(word, after);
        if scheme.is_some() || is_bare_link(before, word, after) || is_share(before, rest) {
            let (before, rest) = text.split_at(index + scheme.map_or(0, |scheme| length - scheme));
            let (text, after) = rest.split_at(link_length(before, rest));
            // A scheme alone is only a word.
            if text.len() > scheme.map_or(0, |scheme| scheme + "://".len()) {
                let has_scheme = scheme.is_some();
                return Some(Written {
                    before,
                    text,
                    after,
                    has_scheme,
                });
            }
        }
        index += length.max(c.len_utf8());
    }
    None
}

/// The length of the host or scheme that `text` may start with.
fn word_length(text: &str) -> usize {
    if let Some(rest) = text.strip_prefix('[') {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_hexdigit() || ":.".contains(c));
        let address = &rest[..rest.len() - after.len()];
        let is_address = after.starts_with(']') && address.parse::<Ipv6Addr>().is_ok();
        return if is_address { address.len() + 2 } else { 0 };
    }
    let (mut length, mut previous) = (0, ' ');
    while let Some(c) = text[length..].chars().next() {
        let rest = &text[length..];
        let changes_script = (is_unspaced(previous) && c.is_ascii_alphanumeric())
            || (previous.is_ascii_alphanumeric() && is_unspaced(c));
        length += match c {
            '[' if rest.starts_with("[.]") => 3,
            '.' | '-' if length > 0 && !rest.starts_with("..") => 1,
            _ if c.is_alphanumeric() && !changes_script => c.len_utf8(),
            _ => break,
        };
        previous = c;
    }
    length
}

/// How much of the end of `word` is the scheme of a link that goes on with `after`.
fn scheme_length(word: &str, after: &str) -> Option<usize> {
    let rest = [":", "\\:", "[:]"]
        .iter()
        .find_map(|colon| after.strip_prefix(colon))?;
    let word = word.to_ascii_lowercase();
    let has_slashes = rest.starts_with("//") || rest.starts_with("\\/\\/");
    // A blank is often missing before a web link, and a browser needs none of its slashes.
    if let Some(web) = ["https", "http", "hxxps", "hxxp"]
        .iter()
        .find(|web| word.ends_with(*web))
    {
        let host = rest.trim_start_matches(['/', '\\']);
        let has_host = host[..word_length(host)]
            .trim_end_matches('.')
            .contains('.');
        return (has_slashes || has_host).then_some(web.len());
    }
    let last = word.rsplit(|c: char| c == '.' || !c.is_ascii()).next()?;
    let scheme = last.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let skip = |more: &str| {
        rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || more.contains(c))
    };
    let is_link = match scheme {
        "" | "tel" => false,
        _ if has_slashes => true,
        "data" => {
            let after_type = skip("/+.-");
            rest[..rest.len() - after_type.len()].contains('/')
                && after_type.starts_with([';', ','])
        }
        // An address alone is no link, but a prepared message is.
        "mailto" | "sms" => has_query(skip("@.+-_%=,")),
        _ if OPAQUE_SCHEMES.contains(&scheme) || scheme.starts_with("ms-") => {
            rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "/?".contains(c))
        }
        _ => scheme.len() > 1 && has_query(skip("/-_")),
    };
    is_link.then_some(scheme.len())
}

/// Whether `text` starts like `?name=`.
fn has_query(text: &str) -> bool {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    (text.strip_prefix('?')).is_some_and(|query| query.trim_start_matches(is_name).starts_with('='))
}

/// Whether `text` starts like `\\host\share`.
fn is_share(before: &str, text: &str) -> bool {
    text.strip_prefix("\\\\").is_some_and(|rest| {
        let (host, after) = rest.split_at(word_length(rest));
        host.len() > 1
            && !before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '\\')
            && (after.strip_prefix('\\'))
                .is_some_and(|share| share.starts_with(char::is_alphanumeric))
    })
}

/// Whether `word`, written with no scheme, is a host that is meant as a link.
fn is_bare_link(before: &str, word: &str, after: &str) -> bool {
    if !word.contains(['.', ':']) || after.starts_with('@') || is_in_path(before) {
        return false;
    }
    let tail = tail(after);
    let host = word.replace("[.]", ".");
    if host.starts_with('[') || host.parse::<Ipv4Addr>().is_ok() {
        return tail.is_some_and(|tail| !is_netmask(tail));
    }
    let has_www = (host.get(..4)).is_some_and(|start| start.eq_ignore_ascii_case("www."));
    let is_link = match tail {
        // A slash also stands between an address and another, or a phone number.
        _ if before.ends_with('@') => {
            tail.is_some_and(|tail| !tail.contains('@') && tail.contains(char::is_alphabetic))
        }
        Some(tail) => has_www || !is_other_name(&host, tail),
        None => has_www,
    };
    is_link && dns_name(&host).is_some_and(|host| has_known_suffix(&host))
}

/// Whether a word after `before` is a folder or a file. After a leading `//`, it is a host.
fn is_in_path(before: &str) -> bool {
    match before.strip_suffix("//") {
        Some(earlier) => earlier.ends_with(|c: char| c.is_alphanumeric() || "-/".contains(c)),
        None => before.ends_with('/'),
    }
}

/// The start of the path, query or fragment that `after` a host has, past any port.
fn tail(after: &str) -> Option<&str> {
    // With no port, a colon starts a path for scp.
    let rest = match after
        .strip_prefix(':')
        .filter(|port| !port.starts_with('/'))
    {
        Some(port) => port.trim_start_matches(|c: char| c.is_ascii_digit()),
        None => after
            .strip_prefix('\\')
            .filter(|rest| rest.starts_with('/'))
            .unwrap_or(after),
    };
    if !rest.starts_with(['/', '?', '#']) {
        return None;
    }
    let near = &rest[..rest.floor_char_boundary(LOOKAHEAD)];
    let tail = &near[..link_length("", near)];
    let name = tail.trim_start_matches(|c| "/\\?#!~_-.%@+$=&".contains(c));
    name.starts_with(char::is_alphanumeric).then_some(tail)
}

/// Whether the `tail` of four numbers is a prefix length, a netmask or a second version.
fn is_netmask(tail: &str) -> bool {
    tail.strip_prefix('/').is_some_and(|rest| {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number = &rest[..rest.len() - after.len()];
        (matches!(number.len(), 1..=3) || number.contains('.'))
            && !after.starts_with(|c: char| c.is_alphabetic() || "/?#-_".contains(c))
    })
}

/// Whether `host` and its `tail` more likely name files, code or products than a page.
fn is_other_name(host: &str, tail: &str) -> bool {
    let suffix = |name: &str| name.rsplit_once('.').unwrap_or_default().1.to_lowercase();
    let is_file = |name: &str| FILE_SUFFIXES.contains(&suffix(name).as_str());
    if has_query(tail) {
        return false;
    }
    match tail.strip_prefix('/') {
        Some(path) => {
            PRODUCTS.contains(&host.to_lowercase().as_str())
                || (is_file(host) && is_file(path) && !path.contains('/'))
        }
        None => is_file(host),
    }
}
