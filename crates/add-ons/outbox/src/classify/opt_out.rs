//! Whether someone asks for no more mail, in English or German.

use orga_api::KIB;

use crate::text::words;

const PATTERNS: &str = include_str!("opt_out.txt");
/// The most words that `…` stands for.
const GAP: usize = 4;
/// An opt-out comes early in a mail, and the time to read a long text must be bounded.
const SCANNED_BYTES: usize = 8 * KIB;
/// An opt-out only where it is all that one of the first lines says.
const ALONE: [&str; 4] = ["stop", "stopp", "remove", "entfernen"];
const PADDING: [&str; 7] = ["please", "bitte", "re", "aw", "thanks", "danke", "now"];

/// How plainly a text asks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Request {
    None,
    /// In words that a footer could have too.
    General,
    /// For themselves, as in "remove me".
    Personal,
}

pub(super) fn request_in(text: &str) -> Request {
    let text = &text[..text.floor_char_boundary(SCANNED_BYTES)];
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let is_bare = lines.take(3).any(|line| {
        let mut said = words(line);
        said.retain(|word| !PADDING.contains(&word.as_str()));
        matches!(&said[..], [only] if ALONE.contains(&only.as_str()))
    });
    // Lines are joined within a paragraph, since mail apps break them anywhere.
    let text = text
        .replace("\n\n", ". ")
        .replace('\n', " ")
        .replace(['!', '?', ';'], ". ");
    let requests = text.split(". ").map(request_in_sentence);
    requests
        .chain(is_bare.then_some(Request::General))
        .max()
        .unwrap_or(Request::None)
}

fn request_in_sentence(sentence: &str) -> Request {
    let words = words(sentence);
    let has = |kind: &str| {
        let mut patterns = PATTERNS.lines().filter_map(|line| line.strip_prefix(kind));
        patterns.any(|pattern| {
            let pattern = Vec::from_iter(pattern.split(' '));
            (0..words.len()).any(|start| begins_with(&words[start..], &pattern))
        })
    };
    let request = if has("personal ") {
        Request::Personal
    } else if has("general ") && !has("footer ") {
        Request::General
    } else {
        return Request::None;
    };
    if has("unless ") {
        Request::None
    } else {
        request
    }
}

fn begins_with(words: &[String], pattern: &[&str]) -> bool {
    match pattern {
        [] => true,
        ["$"] => words.is_empty(),
        ["…", rest @ ..] => {
            (0..=GAP.min(words.len())).any(|skipped| begins_with(&words[skipped..], rest))
        }
        [options, rest @ ..] => words.split_first().is_some_and(|(word, later)| {
            let fits = |option: &str| match option.strip_suffix('*') {
                Some(stem) => word.starts_with(stem),
                None => word == option,
            };
            options.split('|').any(fits) && begins_with(later, rest)
        }),
    }
}
