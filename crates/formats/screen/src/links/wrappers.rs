//! Takes off the redirects that mail filters and calendars put around a link.
//!
//! A wrapper is known by its host and path, never by its shape alone: on a host of their own,
//! senders could name any target and lead to another.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::target::{is_web, parse_href, parse_site};
use crate::domain::is_within;

/// Each filter on a mail's way adds one. Past this many, the next wrapper's host is shown.
const MAX_NESTING: usize = 10;

/// Where a wrapper has its target.
#[derive(Clone, Copy)]
enum Encoding {
    /// In one of these query parameters.
    Query(&'static [&'static str]),
    /// In the parameter `u`, with `-` for `%` and `_` for `/`.
    ProofpointV2,
    /// `__URL__;CHARACTERS!…`, with stars in the URL for the characters, which are in base64.
    ProofpointV3,
    /// In the parameter `u`, in base64.
    Sophos,
    /// Percent-encoded, in the path after a signature.
    Cisco,
    /// `___URL___.SIGNATURE`
    CheckPoint,
}

const PROOFPOINT: &[&str] = &[
    "urldefense.com",
    "urldefense.proofpoint.com",
    "urldefense.us",
];
const SAFE_LINKS: &[&str] = &[
    "safelinks.protection.apps.mil",
    "safelinks.protection.office365.us",
    "safelinks.protection.outlook.cn",
    "safelinks.protection.outlook.com",
    "safelinks.protection.outlook.de",
    "safelinks.protection.partner.outlook.cn",
];
const MIMECAST: &[&str] = &["mimecast.com", "mimecastprotect.com"];

/// The domains of each wrapper, how its path starts, and its encoding.
#[rustfmt::skip]
const WRAPPERS: &[(&[&str], &str, Encoding)] = &[
    (PROOFPOINT, "/v1/url", Encoding::Query(&["u"])),
    (PROOFPOINT, "/v2/url", Encoding::ProofpointV2),
    (PROOFPOINT, "/v3/__", Encoding::ProofpointV3),
    (SAFE_LINKS, "/", Encoding::Query(&["url"])),
    (&["linkprotect.cudasvc.com"], "/url", Encoding::Query(&["a"])),
    (&["secure-web.cisco.com"], "/", Encoding::Cisco),
    (&["trendmicro.com"], "/wis/clicktime", Encoding::Query(&["url"])),
    (&["protection.sophos.com"], "/", Encoding::Sophos),
    (&["clicktime.symantec.com"], "/", Encoding::Query(&["u"])),
    (&["protect2.fireeye.com"], "/", Encoding::Query(&["u"])),
    (&["protect.checkpoint.com", "url.avanan.click"], "/v2/", Encoding::CheckPoint),
];

/// The link inside all known wrappers around `link`.
pub(super) fn unwrapped(mut link: Url) -> Url {
    for _ in 0..MAX_NESTING {
        let Some(inner) = inner(&link) else { break };
        link = inner;
    }
    link
}

/// The site that a Mimecast link names. Only Mimecast knows its target, and a sender can name any
/// site, so this is judged but never shown as the link's host.
pub(super) fn stated_site(link: &Url) -> Option<Url> {
    if !is_at(link, MIMECAST, "/s/") {
        return None;
    }
    parse_site(&parameter(link, &["domain"])?)
}

fn is_at(link: &Url, domains: &[&str], path: &str) -> bool {
    let host = link.host_str().unwrap_or_default();
    is_web(link)
        && link.username().is_empty()
        && link.path().starts_with(path)
        && domains.iter().any(|domain| is_within(host, domain))
}

fn encoding(link: &Url) -> Option<Encoding> {
    // Other hosts of Google's serve what their users wrote.
    if matches!(link.host_str()?, "google.com" | "www.google.com") && link.path() == "/url" {
        return Some(Encoding::Query(&["q", "url"]));
    }
    let known = WRAPPERS
        .iter()
        .find(|(domains, path, _)| is_at(link, domains, path));
    known.map(|wrapper| wrapper.2)
}

fn inner(wrapper: &Url) -> Option<Url> {
    let rest = &wrapper[Position::BeforePath..];
    let written = match encoding(wrapper)? {
        Encoding::Query(names) => parameter(wrapper, names)?,
        Encoding::ProofpointV2 => percent_decoded(
            &parameter(wrapper, &["u"])?
                .replace('-', "%")
                .replace('_', "/"),
        ),
        Encoding::ProofpointV3 => {
            let (url, tail) = rest.split_once("__")?.1.rsplit_once("__;")?;
            with_stars_replaced(url, &base64_decoded(tail.split('!').next()?)?)?
        }
        Encoding::Sophos => base64_decoded(&parameter(wrapper, &["u"])?)?,
        Encoding::Cisco => percent_decoded(rest.splitn(3, '/').nth(2)?),
        Encoding::CheckPoint => {
            let (url, _) = rest.split_once("___")?.1.rsplit_once("___")?;
            url.replacen("%3A//", "://", 1)
        }
    };
    // With an end mark in its host, the filter might take the link to end elsewhere than we do.
    parse_href(&written).filter(|url| url.has_host() && !url[..Position::BeforePath].contains("__"))
}

/// The value under one of `names`. Of several, we could not tell which the server follows.
fn parameter(link: &Url, names: &[&str]) -> Option<String> {
    let mut values = link.query_pairs().filter(|(name, value)| {
        !value.is_empty() && names.iter().any(|one| one.eq_ignore_ascii_case(name))
    });
    let (_, value) = values.next()?;
    values.next().is_none().then(|| value.into_owned())
}

fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn base64_decoded(text: &str) -> Option<String> {
    // A query's parser has turned each `+` into a blank.
    let url_safe = text
        .trim_end_matches('=')
        .replace(' ', "-")
        .replace('/', "_");
    String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(url_safe).ok()?).ok()
}

/// `*` stands for the next of `characters`, `**A` for the next two bytes, `**B` for three, and so on.
fn with_stars_replaced(mut url: &str, mut characters: &str) -> Option<String> {
    const RUN_LENGTHS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let mut whole = String::new();
    while let Some((before, after)) = url.split_once('*') {
        let (length, rest) = match after.strip_prefix('*') {
            Some(run) => (RUN_LENGTHS.find(run.chars().next()?)? + 2, &run[1..]),
            None => (1, after),
        };
        let (taken, left) = characters.split_at(characters.ceil_char_boundary(length));
        whole.extend([before, taken]);
        (url, characters) = (rest, left);
    }
    Some(whole + url)
}
