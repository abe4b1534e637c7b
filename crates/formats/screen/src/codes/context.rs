//! The keywords around a token, and how close to it they are.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::ops::Range;

use super::keywords::{self, Keyword, Meaning};
use super::setting::Setting;

/// Keywords count within so many bytes of a token.
const NEAR: usize = 500;
/// A keyword that is more characters away than this is not in the token's sentence.
const SENTENCE: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    Absent,
    /// In the subject, or within [`NEAR`].
    Near,
    Sentence,
    /// Before the token, with at most one word between, as in "code is 482913".
    Adjacent,
}

/// A window that moves through a text from token to token.
pub(super) struct Context<'a> {
    text: &'a str,
    subject_end: usize,
    in_subject: Vec<Meaning>,
    ahead: Peekable<Box<dyn Iterator<Item = Keyword> + 'a>>,
    near: VecDeque<Keyword>,
    token: Range<usize>,
    setting: Setting,
}

impl<'a> Context<'a> {
    /// `text` is in lower case.
    pub fn new(text: &'a str, subject_end: usize) -> Self {
        let ahead: Box<dyn Iterator<Item = _>> = Box::new(keywords::find(text));
        let mut in_subject: Vec<_> = keywords::find(&text[..subject_end])
            .map(|one| one.meaning)
            .collect();
        in_subject.sort_unstable();
        in_subject.dedup();
        Self {
            text,
            subject_end,
            in_subject,
            ahead: ahead.peekable(),
            near: VecDeque::new(),
            token: 0..0,
            setting: Setting::Inline,
        }
    }

    /// Moves on to a later token.
    pub fn move_to(&mut self, token: &Range<usize>, setting: Setting) {
        (self.token, self.setting) = (token.clone(), setting);
        let is_near = |keyword: &Keyword| token.start <= keyword.range.end + NEAR;
        self.near.retain(is_near);
        while let Some(keyword) = self
            .ahead
            .next_if(|next| next.range.end <= token.end + NEAR)
        {
            self.near.extend(Some(keyword).filter(is_near));
        }
    }

    pub fn has_in_subject(&self, meaning: Meaning) -> bool {
        self.in_subject.contains(&meaning)
    }

    pub fn mentions(&self, meaning: Meaning) -> bool {
        self.has_in_subject(meaning) || self.around(meaning).next().is_some()
    }

    /// Whether such a keyword leads up to the token, and is not just in the subject above it.
    pub fn follows(&self, meaning: Meaning) -> bool {
        let is_in_subject = |range: &Range<usize>| range.start < self.subject_end;
        self.around(meaning).any(|keyword| {
            keyword.start < self.token.start && is_in_subject(keyword) == is_in_subject(&self.token)
        })
    }

    pub fn is_keyword(&self) -> bool {
        self.near.iter().any(|keyword| keyword.range == self.token)
    }

    pub fn has_unit(&self) -> bool {
        (self.around(Meaning::Unit)).any(|unit| matches!(self.gap(unit), "" | " " | "\u{a0}"))
    }

    /// How close the closest keyword with this meaning is.
    pub fn closeness(&self, meaning: Meaning) -> Closeness {
        let is_before = |keyword: &&Range<usize>| keyword.start < self.token.start;
        let before = self.around(meaning).take_while(is_before).last();
        let after = self.around(meaning).find(|keyword| !is_before(keyword));
        let near = before
            .into_iter()
            .chain(after)
            .map(|keyword| self.closeness_of(keyword));
        let subject = self.has_in_subject(meaning).then_some(Closeness::Near);
        near.chain(subject).max().unwrap_or(Closeness::Absent)
    }

    fn closeness_of(&self, keyword: &Range<usize>) -> Closeness {
        let is_before = keyword.start < self.token.start;
        let mut gap = self.gap(keyword);
        // A value may stand on the line below its name.
        if is_before && self.setting == Setting::Alone {
            gap = gap.trim_end_matches(|c: char| !c.is_alphanumeric() && !".。".contains(c));
        }
        // A dot right after a keyword may only abbreviate it.
        let rest = gap
            .strip_prefix('.')
            .filter(|_| keyword.len() <= 4)
            .unwrap_or(gap);
        let words = gap
            .split_whitespace()
            .filter(|word| word.contains(char::is_alphanumeric));
        if gap.chars().nth(SENTENCE).is_some()
            || rest.contains(['。', '।', '!', '?', '\n'])
            || rest.contains(". ")
            || rest.ends_with('.')
        {
            Closeness::Near
        } else if is_before && gap.trim().chars().count() <= 12 && words.count() <= 1 {
            Closeness::Adjacent
        } else {
            Closeness::Sentence
        }
    }

    /// The near keywords with this meaning, except those in the token itself.
    fn around(&self, meaning: Meaning) -> impl Iterator<Item = &Range<usize>> {
        let with_meaning = self.near.iter().filter(move |one| one.meaning == meaning);
        let ranges = with_meaning.map(|keyword| &keyword.range);
        ranges.filter(|range| range.end <= self.token.start || self.token.end <= range.start)
    }

    fn gap(&self, keyword: &Range<usize>) -> &str {
        keywords::between(self.text, keyword, &self.token)
    }
}
