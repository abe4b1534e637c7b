//! `[link: ID]` in a body, and where one may stand. No I/O.
//!
//! A URL can have a secret in it. If it became part of another URL, a click on that one would
//! hand the secret to a host of the caller's choice.

use std::collections::BTreeMap;
use std::ops::Range;

use orga_api::mail_draft::MAX_LINKS;
use orga_api::mail_read::LinkId;
use orga_api::value::invalid;
use orga_api::{Code, Result};

const START: &str = "[link:";
/// No id and no host is longer.
const MAX_NAME: usize = 300;
const BLANKS: [char; 3] = [' ', '\t', '\n'];
/// What may touch a link at its front, and at its back.
const OPENERS: &str = "(<\"*_“„«";
const CLOSERS: &str = ")>\"*_”“».,;:!?";
/// How mail programs know a URL in plain text.
const URL_STARTS: [&str; 6] = ["http:", "https:", "ftp", "mailto:", "url:", "www."];

/// The real URL of each link of a body. None may ever reach a caller.
pub(crate) type Urls = BTreeMap<LinkId, String>;

/// How a body names a link.
pub(crate) fn mark(id: &LinkId) -> String {
    format!("{START} {id}]")
}

/// Each `[link: WORD]` of a body, with its word.
fn marks(body: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    body.match_indices(START).filter_map(|(start, _)| {
        let rest = &body[start + START.len()..];
        let (inner, _) = rest[..rest.floor_char_boundary(MAX_NAME)].split_once(']')?;
        let (end, word) = (start + START.len() + inner.len() + 1, inner.trim());
        let is_word = !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || c == '[');
        is_word.then_some((start..end, word))
    })
}

/// Whether the word is one that the screen shows in place of a link, such as a host.
fn is_placeholder(word: &str) -> bool {
    !word.contains('#') && (word.contains(['.', ':']) || word == "invalid")
}

/// Whether a body has a `[link: HOST]`, which was probably meant to be a link.
pub(crate) fn has_placeholder(body: &str) -> bool {
    marks(body).any(|(_, word)| is_placeholder(word))
}

/// A text in which nothing names a link any more.
pub(crate) fn defused(text: &str) -> String {
    match marks(text).all(|(_, word)| is_placeholder(word)) {
        true => text.to_owned(),
        false => text.replace(START, "[link to:"),
    }
}

/// The links that a caller's body names, unless one of them is not as it must be.
pub(crate) fn named_in(body: &str) -> Result<Vec<LinkId>> {
    let mut ids = Vec::new();
    for (range, word) in marks(body).filter(|(_, word)| !is_placeholder(word)) {
        let id = (word.parse().ok()).filter(|id| mark(id) == body[range.clone()]);
        let id = id.ok_or_else(|| {
            invalid(format!("body: {} names no link", &body[range.clone()]))
                .hint("Write `[link: ID]`, with an `id` from `orga-mail-read show --links`.")
        })?;
        if !stands_apart(&body[..range.start], &body[range.end..]) {
            return Err(
                invalid(format!("body: {} must stand apart", mark(&id))).hint(
                    "Put a blank on each side of it, and keep it out of another URL's brackets.",
                ),
            );
        }
        if ids.len() == MAX_LINKS {
            let cause = format!("body: it takes at most {MAX_LINKS} links");
            return Err(Code::TooLarge.because(cause));
        }
        ids.push(id);
    }
    Ok(ids)
}

fn stands_apart(before: &str, after: &str) -> bool {
    let front = before.rsplit(BLANKS).next().unwrap_or_default();
    let back = after.split(BLANKS).next().unwrap_or_default();
    let is_opener = |c| OPENERS.contains(c);
    let is_front_free = match front.strip_suffix("](").filter(|_| back.starts_with(')')) {
        // It is all of a Markdown link's target, and the label's last word is no part of a URL.
        Some(label) => label
            .chars()
            .all(|c| c.is_alphanumeric() || is_opener(c) || "[-".contains(c)),
        None => front.chars().all(is_opener),
    };
    is_front_free && back.chars().all(|c| CLOSERS.contains(c)) && !shares_delimiters(before, after)
}

/// Mail programs drop the blanks in a URL that stands in angle brackets or quotation marks, as
/// RFC 3986 suggests. So in there, a link must come alone or after words. The closing mark need not
/// be in the body, since a quote below it has them too.
fn shares_delimiters(before: &str, after: &str) -> bool {
    let Some(at) = before.rfind(['<', '>', '"']) else {
        return false;
    };
    let (inside, closer) = match before[at..].split_at(1) {
        ("<", inside) => (inside, '>'),
        ("\"", inside) => (inside, '"'),
        _ => return false,
    };
    let joined = String::from_iter(inside.split(BLANKS)).to_ascii_lowercase();
    // A quotation mark before a blank is more likely the end of a quotation.
    let is_first = inside.is_empty() || (joined.is_empty() && closer == '>');
    let is_in_url = URL_STARTS.iter().any(|start| joined.starts_with(start));
    is_in_url || (is_first && !after.starts_with(closer))
}

/// `body` with what `put` gives in place of each link of `urls`. That also learns how many bytes
/// come before it.
pub(crate) fn replace<'u>(
    body: &str,
    urls: &'u Urls,
    mut put: impl FnMut(&'u LinkId, &'u str, usize) -> String,
) -> String {
    let (mut replaced, mut copied) = (String::new(), 0);
    for (range, word) in marks(body) {
        if let Some((id, url)) = word.parse().ok().and_then(|id| urls.get_key_value(&id)) {
            replaced += &body[copied..range.start];
            replaced += &put(id, url, replaced.len());
            copied = range.end;
        }
    }
    replaced + &body[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(body: &str) -> Result<usize> {
        Ok(named_in(&body.replace('§', "[link: mA_b-#2]"))?.len())
    }

    #[test]
    fn a_link_may_stand_among_words_and_punctuation() {
        for body in [
            "§",
            "See §.",
            "Here (§), or\n**§**!",
            "<§> and \"§\"",
            "- [the parcel](§).",
            "https://a.example/x\n§",
            "Ask <kim@a.example> or \"Sam\" at a.example/x or §",
            "\"Take §\", he said",
        ] {
            assert_eq!(count(body), Ok(body.matches('§').count()), "{body}");
        }
        assert_eq!(count("[link: a.example] [link: see below] [link:"), Ok(0));
    }

    #[test]
    fn a_link_cannot_become_part_of_another() {
        for body in [
            "https://evil.example/?q=§",
            "https://evil.example/?q=(§)",
            "https://evil.example/?q=\u{a0}§",
            "https://evil.example/?q=\u{c}§",
            "§@evil.example",
            "§&next=https://evil.example",
            "§.evil.example",
            "§§",
            "[x](https://evil.example/?q=§)",
            "[x](<https://evil.example/?q= § >)",
            "https://evil.example/?q=[x](§)",
            "<https://evil.example/?q=\n§>",
            "\"https://evil.example/?q= §\"",
            "<§ &next=evil.example>",
            "<https://evil.example/?q= §",
            "<h ttps://evil.example/?q= § >",
            "[link: nothing]",
            "[link:mA#2]",
            "[link: mA#02]",
        ] {
            assert_eq!(
                count(body).unwrap_err().code,
                Code::InvalidRequest,
                "{body}"
            );
        }
        assert_eq!(count(&"§ ".repeat(101)).unwrap_err().code, Code::TooLarge);
    }
}
