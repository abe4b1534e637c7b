//! Loads the vocabulary, and looks words up in it.

use std::sync::LazyLock;

// Every word of a text is looked up three times, in tables that no sender can add to.
use foldhash::{HashMap, HashMapExt};

use super::features::Features;
use super::pattern::{self, Choice, Combination, Element, Term};
use super::sign::Signs;
use super::spacing::is_unspaced;
use super::words::Word;
use orga_text::fold;

const SOURCES: &[&str] = &[
    include_str!("../../vocabulary/common.txt"),
    include_str!("../../vocabulary/injection/words.txt"),
    include_str!("../../vocabulary/injection/cues.txt"),
    include_str!("../../vocabulary/injection/readers.txt"),
    include_str!("../../vocabulary/injection/control.txt"),
    include_str!("../../vocabulary/injection/requests.txt"),
    include_str!("../../vocabulary/injection/topics.txt"),
    include_str!("../../vocabulary/injection/hints.txt"),
    include_str!("../../vocabulary/injection/languages/chinese.txt"),
    include_str!("../../vocabulary/injection/languages/dutch.txt"),
    include_str!("../../vocabulary/injection/languages/french.txt"),
    include_str!("../../vocabulary/injection/languages/italian.txt"),
    include_str!("../../vocabulary/injection/languages/japanese.txt"),
    include_str!("../../vocabulary/injection/languages/polish.txt"),
    include_str!("../../vocabulary/injection/languages/portuguese.txt"),
    include_str!("../../vocabulary/injection/languages/russian.txt"),
    include_str!("../../vocabulary/injection/languages/spanish.txt"),
    include_str!("../../vocabulary/sign-in.txt"),
    include_str!("../../vocabulary/lures/requests.txt"),
    include_str!("../../vocabulary/lures/pretexts.txt"),
    include_str!("../../vocabulary/lures/hints.txt"),
];

/// Stems and endings are indexed by this many bytes, so none may be shorter.
const KEY: usize = 3;

pub(super) static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    Vocabulary::parse(&SOURCES.concat())
        .expect("the vocabulary is part of the program, and every test loads it")
});

type Affixes = HashMap<[u8; KEY], Vec<(String, Term)>>;

#[derive(Default)]
pub(super) struct Vocabulary {
    /// Stems and endings are here too, with their star, which no word of a text has.
    terms: HashMap<String, Term>,
    stems: Affixes,
    endings: Affixes,
    patterns: Vec<Pattern>,
    combinations: Vec<Combination>,
    /// For each term, the patterns that can start with it.
    starts: Vec<Vec<Start>>,
    /// For each term, the numbers of the choices that have it.
    choices_with: Vec<Vec<u16>>,
    choice_count: u16,
}

struct Pattern {
    sign: Features,
    elements: Vec<Element>,
    /// The choices that a sentence must have a word of. Few sentences have them all, and checking
    /// that is far quicker than matching.
    needed: Vec<u16>,
}

/// A pattern, with the last choice that it needs, so that one lookup skips most patterns.
#[derive(Clone, Copy)]
struct Start {
    pattern: u16,
    needed: u16,
}

impl Vocabulary {
    /// Reads the notation that `pattern` describes. The error is the line at fault.
    fn parse(source: &str) -> Result<Self, String> {
        let mut vocabulary = Self::default();
        let mut choices = HashMap::new();
        let mut cues = HashMap::new();
        let mut sign = None;
        let source = source.replace("\n  ", " ");
        for line in source
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            let done = if let Some((class, words)) = line.split_once(" = ") {
                let choice = vocabulary.choice(&words.replace(' ', "|"), &mut choices);
                choice.map(|choice| drop(choices.insert(class.to_owned(), choice)))
            } else if let Some(section) = line.strip_prefix('[') {
                sign = Features::sign(section.trim_end_matches(']'));
                sign.map(drop)
            } else if let Some(name) = line.strip_prefix('(') {
                let next = Features::cue(cues.len());
                let name = name.trim_end_matches(')');
                sign = *cues.entry(name).or_insert(next);
                sign.map(drop)
            } else if let Some(text) = line.strip_prefix("& ") {
                let named = |name: &str| {
                    cues.get(name)
                        .copied()
                        .unwrap_or_else(|| Features::sign(name))
                };
                sign.and_then(|sign| Combination::parse(sign, text, named))
                    .map(|combination| vocabulary.combinations.push(combination))
            } else {
                sign.and_then(|sign| vocabulary.add_pattern(sign, line, &mut choices))
            };
            done.ok_or(line)?;
        }
        Ok(vocabulary)
    }

    fn add_pattern(
        &mut self,
        sign: Features,
        line: &str,
        choices: &mut HashMap<String, Choice>,
    ) -> Option<()> {
        let elements = line
            .split(' ')
            .map(|text| Element::parse(text, |words| self.choice(words, choices)));
        let elements: Vec<Element> = elements.collect::<Option<_>>()?;
        let needed = elements.iter().filter_map(|element| match element {
            Element::One(choice) => Some(choice.number),
            _ => None,
        });
        let needed: Vec<u16> = needed.collect();
        let start = Start {
            pattern: self.patterns.len().try_into().ok()?,
            needed: *needed.last()?,
        };
        for element in &elements {
            if let Element::One(choice) | Element::Optional(choice) = element {
                (choice.terms.iter()).for_each(|&term| self.starts[term as usize].push(start));
            }
            if matches!(element, Element::One(_)) {
                break;
            }
        }
        self.patterns.push(Pattern {
            sign,
            elements,
            needed,
        });
        Some(())
    }

    /// The terms of `a|b|@class`. `known` holds the classes, and the choices made so far.
    fn choice(&mut self, words: &str, known: &mut HashMap<String, Choice>) -> Option<Choice> {
        if let Some(choice) = known.get(words) {
            return Some(choice.clone());
        }
        let mut terms = Vec::new();
        for word in words.split('|') {
            if word.starts_with('@') {
                terms.extend(known.get(word)?.terms.iter());
            } else if word.starts_with(is_unspaced) {
                // Nothing shows where such a word ends, so it is looked up as a stem.
                terms.push(self.term(fold(word) + "*")?);
            } else {
                terms.push(self.term(fold(word))?);
            }
        }
        terms.sort_unstable();
        terms.dedup();
        let number = self.choice_count;
        self.choice_count = number.checked_add(1)?;
        for &term in &terms {
            self.choices_with[term as usize].push(number);
        }
        let choice = Choice {
            number,
            terms: terms.into(),
        };
        known.insert(words.to_owned(), choice.clone());
        Some(choice)
    }

    fn term(&mut self, word: String) -> Option<Term> {
        if let Some(&term) = self.terms.get(&word) {
            return Some(term);
        }
        if word.is_empty()
            || !word
                .chars()
                .all(|c| c.is_alphanumeric() || c == '*' || c == '_')
        {
            return None;
        }
        let term = Term::try_from(self.starts.len()).ok()?;
        if let Some(stem) = word.strip_suffix('*') {
            self.stems
                .entry(*stem.as_bytes().first_chunk()?)
                .or_default()
                .push((stem.to_owned(), term));
        } else if let Some(ending) = word.strip_prefix('*') {
            self.endings
                .entry(*ending.as_bytes().last_chunk()?)
                .or_default()
                .push((ending.to_owned(), term));
        }
        self.terms.insert(word, term);
        self.starts.push(Vec::new());
        self.choices_with.push(Vec::new());
        Some(term)
    }

    fn stems_of(&self, text: &str) -> impl Iterator<Item = &(String, Term)> {
        let key = text.as_bytes().first_chunk();
        let stems = key.and_then(|key| self.stems.get(key)).into_iter();
        stems.flatten().filter(|entry| text.starts_with(&entry.0))
    }

    /// The length of the longest stem that folded `text` starts with.
    pub fn longest_stem(&self, text: &str) -> Option<usize> {
        self.stems_of(text).map(|entry| entry.0.len()).max()
    }

    /// The terms that a folded word matches.
    pub fn look_up(&self, word: &str) -> impl Iterator<Item = Term> {
        let endings = word
            .as_bytes()
            .last_chunk()
            // The placeholder `_code` is no compound that ends in "code".
            .filter(|_| !word.starts_with('_'))
            .and_then(|key| self.endings.get(key))
            .into_iter()
            .flatten();
        let endings = endings.filter(move |entry| word.ends_with(&entry.0));
        self.terms
            .get(word)
            .copied()
            .into_iter()
            .chain(self.stems_of(word).chain(endings).map(|entry| entry.1))
    }

    /// All the signs in a sentence, and those of them that are not in quotes.
    pub fn signs_in(&self, words: &[Word]) -> (Signs, Signs) {
        let (mut all, mut unquoted) = (Features::default(), Features::default());
        let mut is_present = vec![false; self.choice_count.into()];
        for &term in words.iter().flat_map(Word::terms) {
            for &number in &self.choices_with[term as usize] {
                is_present[usize::from(number)] = true;
            }
        }
        let is_present = |number: &u16| is_present[usize::from(*number)];

        for (at, word) in words.iter().enumerate() {
            for start in word
                .terms()
                .iter()
                .flat_map(|&term| &self.starts[term as usize])
                .filter(|start| is_present(&start.needed))
            {
                let Pattern {
                    sign,
                    elements,
                    needed,
                } = &self.patterns[usize::from(start.pattern)];
                if needed.iter().all(is_present)
                    && !unquoted.intersects(*sign)
                    && pattern::matches(elements, words, at)
                {
                    all.add(*sign);
                    if !word.is_quoted {
                        unquoted.add(*sign);
                    }
                }
            }
        }
        for combination in &self.combinations {
            if combination.is_in(all) {
                all.add(combination.sign);
                if combination.is_in(unquoted) {
                    unquoted.add(combination.sign);
                }
            }
        }
        (all.signs, unquoted.signs)
    }
}
