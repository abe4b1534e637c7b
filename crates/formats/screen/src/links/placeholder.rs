//! `[link: HOST]`, which is shown in place of a link.

use url::Url;

use super::target::{MAX_HOST, is_web};
use crate::domain::has_known_suffix;

pub(super) const START: &str = "[link:";
pub(super) const INVALID: &str = "[link: invalid]";
const MAX_SCHEME: usize = 24;

/// Names the host of a web or FTP link. Of any other it names the scheme, and a server if there is
/// one. The name never has a blank.
pub(super) fn of(target: &Url) -> String {
    let scheme = target.scheme();
    match target.host_str().filter(|host| host.len() <= MAX_HOST) {
        Some(host) if is_web(target) || scheme == "ftp" => format!("{START} {host}]"),
        // A scheme with dots could pass for a host.
        _ if is_web(target) || scheme.len() > MAX_SCHEME || scheme.contains('.') => INVALID.into(),
        Some(host) if target.is_special() || (host.contains('.') && has_known_suffix(host)) => {
            format!("{START} {scheme}://{host}]")
        }
        _ => format!("{START} {scheme}:]"),
    }
}

/// Appends a sender's text, in which nothing may pass for a placeholder.
pub(super) fn push_escaped(shown: &mut String, text: &str) {
    let mut pieces = text.split(START);
    shown.extend(pieces.next());
    for piece in pieces {
        shown.extend(["(link:", &piece.replacen(']', ")", 1)]);
    }
}

/// The `words` of a shown text, less its placeholders and the punctuation that touches them.
/// A quote of a shown text has them escaped, so that form is left out too.
pub(crate) fn without_placeholders<'a>(
    words: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'a str> {
    let mut is_host_next = false;
    words.filter_map(move |word| {
        let before = (word.strip_suffix(START)).or_else(|| word.strip_suffix("(link:"));
        let is_host = std::mem::replace(&mut is_host_next, before.is_some());
        let rest = match before.unwrap_or(word) {
            rest if is_host => rest.split_once([']', ')']).unwrap_or_default().1,
            rest if is_host_next => rest,
            rest => return Some(rest),
        };
        Some(rest.trim_matches(|c: char| c.is_ascii_punctuation())).filter(|rest| !rest.is_empty())
    })
}
