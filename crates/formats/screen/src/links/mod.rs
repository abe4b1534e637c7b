//! Replaces each link by the host that it leads to.

mod end;
mod found;
mod line_breaks;
mod listed;
mod placeholder;
mod start;
mod syntax;
mod target;
mod wrappers;

use std::borrow::Cow;

use url::{Position, Url};

use crate::domain::is_within;
use crate::verdict::Policy;
pub(crate) use found::{Found, Link};
pub use listed::{ListedLink, listed_links};
use orga_html::{LINK_END, LINK_START, LINK_UNSEEN};
use orga_text::{NON_JOINER, as_read, plain_line};
use placeholder::push_escaped;
pub(crate) use placeholder::without_placeholders;
pub(crate) use start::find_link;
pub(crate) use syntax::Syntax;
pub(crate) use target::parse_href;
use target::{is_web, named_site, parse_written};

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

/// What happens to the links in an event's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// They stay: the owner wrote them.
    Keep,
    /// Each becomes `[link: HOST]`, unless the policy keeps its host.
    AsInMail,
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

    /// Rewrites the links that are written out in clean `text`.
    pub fn text(&self, text: &str, syntax: Syntax, found: &mut Found) -> String {
        let mut shown = String::with_capacity(text.len());
        syntax.split(text, |value| self.value(value, syntax, &mut shown, found));
        shown
    }

    /// Rewrites the links in a page's `text`: those written out, and those between [`LINK_START`]
    /// and [`LINK_END`], which lead to the lines of `targets` in turn.
    pub fn page(&self, text: &str, targets: &str, found: &mut Found) -> String {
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
        self.value(text, Syntax::Prose, shown, found);
    }

    fn value(&self, text: &str, syntax: Syntax, shown: &mut String, found: &mut Found) {
        if self.mode == Links::Keep {
            return shown.push_str(text);
        }
        let text = without_non_joiners_in_links(text);
        let text = line_breaks::removed_from_links(&text);
        let mut rest = &*text;
        while let Some(link) = find_link(rest) {
            let bracketed = link
                .before
                .strip_suffix('<')
                .zip(link.after.strip_prefix('>'));
            let (before, after) = bracketed.unwrap_or((link.before, link.after));
            push_escaped(shown, before);
            if bracketed.is_some() {
                push_blank(shown);
            }
            match parse_written(&link) {
                Some(target) if is_contact(&target) && !self.keeps(&target) => {
                    // Only the prepared message is left out.
                    if !target.has_host() && !has_full_link(target.path()) {
                        push_escaped(shown, &target[..Position::AfterPath]);
                    }
                    push_blank(shown);
                    shown.push_str(&placeholder::of(&target));
                }
                Some(target) => {
                    found.list(&target, "");
                    let text = self.replacement(
                        Link {
                            target,
                            claim: None,
                        },
                        found,
                    );
                    // A link that was unwrapped can have a separator that its wrapper had not.
                    match syntax {
                        Syntax::Table(',') => push_once(shown, &text.replace(',', "%2C")),
                        Syntax::Table(';') => push_once(shown, &text.replace(';', "%3B")),
                        _ => push_once(shown, &text),
                    }
                }
                None => shown.push_str(placeholder::INVALID),
            }
            rest = after;
        }
        push_escaped(shown, rest);
    }

    fn anchor(&self, label: &str, target: &str, shown: &mut String, found: &mut Found) {
        let is_seen = !target.ends_with(LINK_UNSEEN);
        let target = parse_href(target.trim_end_matches(LINK_UNSEEN));
        let Some(target) = target.map(wrappers::unwrapped) else {
            return self.prose(label, shown, found);
        };
        if is_contact(&target) || target.scheme() == "cid" {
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
        let start = shown.len();
        match (&claim, find_link(label)) {
            // A URL in a web link's text need not be its target, so it gets no placeholder.
            (Some(claim), Some(written)) if is_web(&target) => {
                let is_other = claim.host() != target.host();
                push_escaped(shown, written.before);
                shown.extend(claim.host_str().filter(|_| is_other));
                self.prose(written.after, shown, found);
            }
            _ => self.prose(label, shown, found),
        }
        // One that nobody sees is still judged, but no draft may take it.
        if is_seen {
            found.list(&target, shown.get(start..).unwrap_or_default());
        }
        push_blank(shown);
        push_once(shown, &self.replacement(Link { target, claim }, found));
    }

    /// What is shown for `link`, which is also remembered for the judge.
    fn replacement(&self, mut link: Link, found: &mut Found) -> String {
        let text = match self.keeps(&link.target) {
            true => link.target.to_string(),
            false => placeholder::of(&link.target),
        };
        link.target = wrappers::stated_site(&link.target).unwrap_or(link.target);
        link.claim = (link.claim).map(|claim| wrappers::stated_site(&claim).unwrap_or(claim));
        found.add(link);
        text
    }

    fn keeps(&self, target: &Url) -> bool {
        let host = target.host_str().unwrap_or_default();
        let matches = |kept: &str| {
            kept == "*" || (is_web(target) && is_within(host, kept.trim_start_matches("*.")))
        };
        let is_listed = match self.keep_links {
            Some(hosts) => hosts.iter().any(|kept| matches(kept)),
            None => MEETING_HOSTS.iter().any(|kept| matches(kept)),
        };
        !matches!(target.scheme(), "data" | "javascript" | "vbscript")
            && (self.mode == Links::Keep || (is_listed && target.username().is_empty()))
    }
}

/// Whether `text` has a link that says more than its placeholder would: more than a web host.
pub(crate) fn has_full_link(text: &str) -> bool {
    let text = as_read(text);
    let mut links = std::iter::successors(find_link(&text), |link| find_link(link.after));
    links.any(|link| link.text.contains(['/', '\\', '?', '#', ':']))
}

/// Whether `target` names someone to write to or call.
fn is_contact(target: &Url) -> bool {
    matches!(target.scheme(), "mailto" | "sms" | "tel")
}

/// Parts a link from the word before it.
fn push_blank(shown: &mut String) {
    if shown.ends_with(|c: char| !c.is_whitespace() && !"([<\"'=".contains(c)) {
        shown.push(' ');
    }
}

/// Mail programs write `URL <URL>`, and link a logo and its caption separately: this shows one.
fn push_once(shown: &mut String, link: &str) {
    if !shown.strip_suffix(' ').unwrap_or(shown).ends_with(link) {
        shown.push_str(link);
    } else if shown.ends_with(' ') {
        shown.pop();
    }
}

/// `text` with no non-joiner left in a link, or in what imitates a placeholder.
fn without_non_joiners_in_links(text: &str) -> Cow<'_, str> {
    fn undisguised(word: &str) -> Option<String> {
        let Cow::Owned(read) = as_read(word) else {
            return None;
        };
        let is_link =
            find_link(&read).is_some() || read.to_lowercase().contains(placeholder::START);
        is_link.then_some(read).filter(|read| read != word)
    }
    let words = || text.split_inclusive(char::is_whitespace);
    if !text.contains(NON_JOINER) || words().all(|word| undisguised(word).is_none()) {
        return text.into();
    }
    let words = words().map(|word| undisguised(word).map_or(Cow::Borrowed(word), Cow::Owned));
    Cow::Owned(words.collect())
}
