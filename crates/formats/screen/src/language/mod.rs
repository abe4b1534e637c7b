//! Finds signs in text, and says which stand near each other.
//!
//! The words and phrases are data, in the crate's `vocabulary` folder. What the signs add up
//! to is decided in `judge`.

mod features;
mod pattern;
mod shapes;
mod sign;
mod spacing;
mod vocabulary;
mod words;

use std::ops::Range;

pub(crate) use sign::{Sign, Signs};
use vocabulary::VOCABULARY;

use orga_text::as_read;

/// Adjoining sentences with the same signs are kept as one, up to this many words.
const MAX_RUN: usize = 16;
/// A text is short if all its signs are among so many words.
const SHORT: usize = 150;

/// A sentence in which there is at least one sign.
#[derive(Clone, Copy)]
pub(crate) struct Sentence {
    /// How many words come before it.
    pub start: usize,
    /// How many words come before the next one.
    pub end: usize,
    /// The signs outside quotation marks and code.
    pub unquoted: Signs,
    /// All of its signs.
    pub signs: Signs,
}

/// The signs in one text.
pub(crate) struct Analysis {
    pub sentences: Vec<Sentence>,
    /// The words that are judged: all but the margins.
    judged: Range<usize>,
}

impl Analysis {
    /// Reads clean text.
    pub fn of(text: &str) -> Self {
        Self::with_margins(text, ["", ""], &[])
    }

    /// Reads a piece of a longer text. What stands around its start and end is missing, so these
    /// `margins` serve only as the surroundings of the rest.
    pub fn with_margins(text: &str, margins: [&str; 2], owner_names: &[String]) -> Self {
        let mut sentences: Vec<Sentence> = Vec::new();
        let length = words::for_each_sentence(&as_read(text), owner_names, &mut |start, words| {
            let (signs, unquoted) = VOCABULARY.signs_in(words);
            if signs != Signs::default() {
                let end = start + words.len();
                match sentences.last_mut() {
                    // Merging bounds the memory for a text of very short, repeated sentences.
                    Some(last)
                        if (last.end, last.signs, last.unquoted) == (start, signs, unquoted)
                            && end - last.start <= MAX_RUN =>
                    {
                        last.end = end
                    }
                    _ => sentences.push(Sentence {
                        start,
                        end,
                        unquoted,
                        signs,
                    }),
                }
            }
        });
        let count = |margin| words::for_each_sentence(&as_read(margin), &[], &mut |_, _| {});
        let [lead, tail] = margins.map(count);
        let judged = lead..length.saturating_sub(tail);
        Self { sentences, judged }
    }

    /// Whether any of `signs` is anywhere.
    pub fn has(&self, signs: &[Sign]) -> bool {
        self.sentences
            .iter()
            .any(|sentence| sentence.signs.any(signs))
    }

    /// Whether it is short enough for single words to tell what it is about.
    pub fn is_short(&self) -> bool {
        self.sentences.last().is_none_or(|last| last.start < SHORT)
    }

    /// Each sentence, with the signs of all that come within `distance` words of it.
    pub fn surroundings(&self, distance: usize) -> impl Iterator<Item = (&Sentence, Signs)> {
        let sentences = self.sentences.iter().enumerate();
        sentences.map(move |(index, sentence)| (sentence, self.around(index, distance)))
    }

    fn around(&self, index: usize, distance: usize) -> Signs {
        let (before, after) = self.sentences.split_at(index);
        let sentence = &after[0];
        let before = before
            .iter()
            .rev()
            .take_while(|other| other.end + distance >= sentence.start);
        let after = after
            .iter()
            .take_while(|other| other.start <= sentence.end + distance);
        before.chain(after).map(|other| other.signs).collect()
    }

    /// Whether one of `signs` comes within `distance` words of one of `others`. The words
    /// are counted between sentences, so at 0 the same and the adjoining sentences count.
    pub fn near(&self, signs: &[Sign], others: &[Sign], distance: usize) -> bool {
        (0..self.sentences.len()).any(|index| {
            self.sentences[index].signs.any(signs) && self.around(index, distance).any(others)
        })
    }

    /// This analysis with the signs of each sentence replaced by what `keep` makes of it and of
    /// its surroundings, and without its margins.
    pub fn filtered(&self, distance: usize, keep: impl Fn(&Sentence, Signs) -> Signs) -> Self {
        let narrow = |(sentence, around): (&Sentence, Signs)| Sentence {
            signs: keep(sentence, around),
            ..*sentence
        };
        let judged = self.judged.clone();
        let inner = (self.surroundings(distance))
            .filter(|(sentence, _)| judged.start < sentence.end && sentence.start < judged.end);
        Self {
            sentences: inner.map(narrow).collect(),
            judged,
        }
    }
}
