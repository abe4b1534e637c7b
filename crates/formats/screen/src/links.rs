//! Finds links, and replaces each by the host that it leads to.

use std::borrow::Cow;

use url::Url;

use crate::domain::{has_known_suffix, is_within};
use crate::verdict::Policy;
use orga_html::{LINK_END, LINK_START};
use orga_mime::address::dns_name;
use orga_text::{NON_JOINER, as_read, plain_line};

/// The hosts whose links stay unless the policy names others.
pub const MEETING_HOSTS: &[&str] = &[
    "8x8.vc",
    "chime.aws",
    "facetime.apple.com",
    "gotomeeting.com",
    "meet.google.com",
    "meet.goto.com",
    "meet.jit.si",
    "meet.proton.me",
    "meeting.zoho.com",
    "meeting.zoho.eu",
    "teams.live.com",
    "teams.microsoft.com",
    "webex.com",
    "whereby.com",
    "zoom.com",
    "zoom.us",
];

/// More links than this are replaced all the same, but not remembered for the judge.
const MAX_LINKS: usize = 2000;
/// The same, for the bytes of their addresses.
const MAX_LINK_BYTES: usize = 1 << 20;
const MAX_HOST: usize = 253;
const PLACEHOLDER: &str = "[link:";

/// What happens to the links in an event's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// They stay: the owner wrote them.
    Keep,
    /// Each becomes `[link: HOST]`, unless the policy keeps its host.
    AsInMail,
}

/// A link that was found.
pub(crate) struct Link {
    pub target: Url,
    /// The site that the link's text names, if it names one.
    pub claim: Option<Url>,
}

/// The links that are remembered for the judge.
#[derive(Default)]
pub(crate) struct Found {
    pub links: Vec<Link>,
    bytes: usize,
}

impl Found {
    fn add(&mut self, link: Link) {
        if self.links.len() < MAX_LINKS && self.bytes < MAX_LINK_BYTES {
            let addresses = link.claim.iter().chain([&link.target]);
            self.bytes += addresses.map(|one| one.as_str().len()).sum::<usize>();
            self.links.push(link);
        }
    }
}

/// Rewrites links as a policy says.
pub(crate) struct Linker<'a> {
    keep_links: Option<&'a [String]>,
    mode: Links,
}

impl<'a> Linker<'a> {
    pub fn new(policy: &'a Policy, mode: Links) -> Self {
        Self {
            keep_links: policy.keep_links.as_deref(),
            mode,
        }
    }

    /// Rewrites the links in clean `text`: those written out, and those between [`LINK_START`]
    /// and [`LINK_END`], which lead to the lines of `targets` in turn.
    pub fn present(&self, text: &str, targets: &str, found: &mut Found) -> String {
        let mut shown = String::with_capacity(text.len());
        let mut pieces = text.split(LINK_START);
        self.prose(pieces.next().unwrap_or_default(), &mut shown, found);
        for (piece, target) in pieces.zip(targets.split('\n')) {
            let (label, after) = piece.split_once(LINK_END).unwrap_or((piece, ""));
            self.anchor(label, target, &mut shown, found);
            self.prose(after, &mut shown, found);
        }
        shown
    }

    fn prose(&self, text: &str, shown: &mut String, found: &mut Found) {
        if self.mode == Links::Keep {
            return shown.push_str(text);
        }
        let text = without_non_joiners_in_links(text);
        let mut rest = &*text;
        while let Some((before, written, after)) = find_link(rest) {
            let bracketed = before.strip_suffix('<').zip(after.strip_prefix('>'));
            let (before, after) = bracketed.unwrap_or((before, after));
            push_escaping_placeholders(shown, before);
            match parse(written) {
                Some(target) => self.write(
                    Link {
                        target,
                        claim: None,
                    },
                    shown,
                    found,
                ),
                None => shown.push_str("[link: invalid]"),
            }
            rest = after;
        }
        push_escaping_placeholders(shown, rest);
    }

    fn anchor(&self, label: &str, target: &str, shown: &mut String, found: &mut Found) {
        let Some(target) = parse_target(target) else {
            return self.prose(label, shown, found);
        };
        if matches!(target.scheme(), "mailto" | "tel" | "sms" | "cid") {
            self.prose(label, shown, found);
            if target.scheme() == "mailto"
                && target.path().contains('@')
                && !label.contains(target.path())
            {
                self.prose(&format!(" <{}>", plain_line(target.path())), shown, found);
            }
            return;
        }
        let label = &*without_non_joiners_in_links(label);
        let claim = named_site(as_read(label).trim());
        match (&claim, find_link(label)) {
            // A URL in a web link's text need not be its target, so it gets no placeholder.
            (Some(claim), Some((before, _, after)))
                if matches!(target.scheme(), "http" | "https") =>
            {
                let host = claim.host_str().filter(|_| claim.host() != target.host());
                push_escaping_placeholders(shown, before);
                shown.extend(host);
                self.prose(after, shown, found);
            }
            _ => self.prose(label, shown, found),
        }
        self.write(Link { target, claim }, shown, found);
    }

    fn write(&self, link: Link, shown: &mut String, found: &mut Found) {
        let text = match link.target.host_str() {
            Some(host) if self.keeps(&link.target, host) => link.target.to_string(),
            Some(host) if host.len() <= MAX_HOST && link.target.is_special() => {
                format!("{PLACEHOLDER} {host}]")
            }
            _ => format!("{PLACEHOLDER} invalid]"),
        };
        // Mail programs write `URL <URL>`, and link a logo and its caption separately: show one.
        if !shown.strip_suffix(' ').unwrap_or(shown).ends_with(&text) {
            if shown.ends_with(|c: char| !c.is_whitespace() && !"([<\"'=".contains(c)) {
                shown.push(' ');
            }
            shown.push_str(&text);
        } else if shown.ends_with(' ') {
            shown.pop();
        }
        found.add(link);
    }

    fn keeps(&self, target: &Url, host: &str) -> bool {
        let matches = |kept: &str| kept == "*" || is_within(host, kept.trim_start_matches("*."));
        let is_listed = match self.keep_links {
            Some(hosts) => hosts.iter().any(|kept| matches(kept)),
            None => MEETING_HOSTS.iter().any(|kept| matches(kept)),
        };
        self.mode == Links::Keep || (is_listed && target.username().is_empty())
    }
}

/// `text` with no non-joiner left in a link, or in what imitates a placeholder.
fn without_non_joiners_in_links(text: &str) -> Cow<'_, str> {
    fn undisguised(word: &str) -> Option<String> {
        let Cow::Owned(read) = as_read(word) else {
            return None;
        };
        let is_link = find_link(&read).is_some() || read.to_lowercase().contains(PLACEHOLDER);
        is_link.then_some(read).filter(|read| read != word)
    }
    let words = || text.split_inclusive(char::is_whitespace);
    if !text.contains(NON_JOINER) || words().all(|word| undisguised(word).is_none()) {
        return text.into();
    }
    let words = words().map(|word| undisguised(word).map_or(Cow::Borrowed(word), Cow::Owned));
    Cow::Owned(words.collect())
}

/// Appends a sender's text, in which nothing may pass for one of our placeholders.
fn push_escaping_placeholders(shown: &mut String, text: &str) {
    let mut pieces = text.split(PLACEHOLDER);
    shown.extend(pieces.next());
    for piece in pieces {
        shown.extend(["(link:", &piece.replacen(']', ")", 1)]);
    }
}

fn parse(written: &str) -> Option<Url> {
    let has_scheme = written
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphabetic()));
    if has_scheme {
        parse_target(written)
    } else {
        parse_target(&format!("https://{written}"))
    }
}

fn parse_target(written: &str) -> Option<Url> {
    parse_href(written).map(|target| unwrapped(&target).unwrap_or(target))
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

/// The link inside the wrapper that a mail filter or a calendar put around it.
fn unwrapped(wrapper: &Url) -> Option<Url> {
    let query = |name: &str| Some(wrapper.query_pairs().find(|pair| pair.0 == name)?.1);
    let inner = match wrapper.host_str()? {
        "www.google.com" if wrapper.path() == "/url" => query("q")?,
        "urldefense.com" => wrapper.as_str().split("__").nth(1)?.into(),
        host if is_within(host, "safelinks.protection.outlook.com") => query("url")?,
        _ => return None,
    };
    Url::parse(&inner).ok().filter(|_| inner.is_ascii())
}

/// The site that a link's text names: by an address in it, or by being a domain.
fn named_site(label: &str) -> Option<Url> {
    // Many other suffixes are also file extensions, as in `main.rs` and `README.md`.
    const SUFFIXES: &[&str] = &[
        "com", "org", "net", "gov", "edu", "info", "eu", "de", "at", "ch", "uk", "fr", "nl",
        "example",
    ];
    match find_link(label) {
        Some((_, written, _)) => parse(written),
        None if SUFFIXES.contains(&label.rsplit_once('.')?.1) => parse(&dns_name(label)?),
        None => None,
    }
}

/// Splits `text` around the first link that is written out in it.
pub(crate) fn find_link(text: &str) -> Option<(&str, &str, &str)> {
    let is_host_character = |c: char| c.is_alphanumeric() || c == '.' || c == '-';
    let mut start = 0;
    for (index, c) in text.char_indices().chain([(text.len(), ' ')]) {
        if is_host_character(c) {
            continue;
        }
        let (word, after) = (&text[start..index], &text[index..]);
        let link_start = if after.starts_with("://") {
            scheme_length(word).map(|length| index - length)
        } else {
            (word.contains('.')
                && c != '@'
                && !text[..start].ends_with(['@', '/'])
                && is_bare_link(word, after))
            .then_some(start)
        };
        if let Some(link_start) = link_start {
            let (written, after) = text[link_start..].split_at(link_length(&text[link_start..]));
            if written
                .split_once("://")
                .is_none_or(|(_, rest)| !rest.is_empty())
            {
                return Some((&text[..link_start], written, after));
            }
        }
        start = index + c.len_utf8();
    }
    None
}

fn scheme_length(word: &str) -> Option<usize> {
    let ends_with = |scheme: &&str| {
        let end = word
            .len()
            .checked_sub(scheme.len())
            .and_then(|start| word.get(start..));
        end.is_some_and(|end| end.eq_ignore_ascii_case(scheme))
    };
    ["https", "http", "ftp"]
        .into_iter()
        .find(ends_with)
        .map(str::len)
}

/// Whether `host`, written with no scheme and followed by `after`, is meant as a link.
fn is_bare_link(host: &str, after: &str) -> bool {
    let has_path = after
        .strip_prefix('/')
        .is_some_and(|path| path.starts_with(char::is_alphanumeric));
    let has_www = host
        .get(..4)
        .is_some_and(|start| start.eq_ignore_ascii_case("www."));
    let is_lower_case = !host.ends_with(char::is_uppercase);
    (has_www || (has_path && is_lower_case))
        && dns_name(host).is_some_and(|host| has_known_suffix(&host))
}

/// Where a written link ends: at a blank or a bracket it did not open, less final punctuation.
fn link_length(text: &str) -> usize {
    let mut open = 0;
    let end = text.find(|c: char| {
        open += i32::from(c == '(' || c == '[') - i32::from(c == ')' || c == ']');
        open < 0 || c.is_whitespace() || "<>\"“”„«»|`。，".contains(c)
    });
    text[..end.unwrap_or(text.len())]
        .trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*'])
        .len()
}
