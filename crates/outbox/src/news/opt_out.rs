//! Whether someone asks for no more mail, in English or German.

use super::words::words;

const PATTERNS: &str = include_str!("opt_out.txt");
/// The most words that `…` stands for.
const GAP: usize = 4;
/// An opt-out only where it is all that a line says.
const ALONE: [&str; 4] = ["stop", "stopp", "remove", "entfernen"];
const PADDING: [&str; 7] = ["please", "bitte", "re", "aw", "thanks", "danke", "now"];

pub(super) fn is_asked_in(text: &str) -> bool {
    let first_line = text.lines().find(|line| !line.trim().is_empty());
    let mut said = words(first_line.unwrap_or_default());
    said.retain(|word| !PADDING.contains(&word.as_str()));
    matches!(&said[..], [only] if ALONE.contains(&only.as_str()))
        || sentences(text).iter().any(|one| asks(one))
}

/// Lines are joined within a paragraph, since mail apps break them anywhere.
fn sentences(text: &str) -> Vec<String> {
    let text = text
        .replace("\n\n", ". ")
        .replace('\n', " ")
        .replace(['!', '?', ';'], ". ");
    text.split(". ").map(str::to_owned).collect()
}

fn asks(sentence: &str) -> bool {
    let words = words(sentence);
    let is_there = |pattern: &str| {
        let pattern = Vec::from_iter(pattern.split(' '));
        (0..words.len()).any(|start| begins_with(&words[start..], &pattern))
    };
    let patterns = || {
        PATTERNS
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
    };
    patterns()
        .filter(|line| !line.starts_with('!'))
        .any(is_there)
        && !patterns()
            .filter_map(|line| line.strip_prefix("! "))
            .any(is_there)
}

fn begins_with(words: &[String], pattern: &[&str]) -> bool {
    match pattern {
        [] => true,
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
