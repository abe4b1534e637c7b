//! Made-up text with the statistics of English, on which an index's size and speed depend.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;

/// The most common come first.
const COMMON_WORDS: &str = include_str!("common-words.txt");
const WORD_FORMS: usize = 50_000;
const ENDINGS: [&str; 8] = ["s", "s", "s", "ed", "ing", "er", "ly", "ation"];
/// No other word contains one of these, so whole words and substrings find the same mail.
pub const TWO_WORDS: [&str; 2] = ["thursday", "budget"];
const LINE_WIDTH: usize = 72;

pub struct Writer {
    pub rng: Rng,
    /// By rank.
    words: Vec<String>,
    /// Each letter that follows one or two others in a common word. A blank is a word's edge.
    followers: HashMap<String, Vec<char>>,
    taken: HashSet<String>,
}

impl Writer {
    pub fn new(seed: u64) -> Self {
        let mut writer = Self {
            rng: Rng::with_seed(seed),
            words: Vec::new(),
            followers: HashMap::new(),
            taken: HashSet::new(),
        };
        for word in COMMON_WORDS.split_whitespace() {
            writer.learn(word);
        }
        let mut stems = Vec::new();
        while writer.words.len() < WORD_FORMS {
            let stem = writer.new_word(4);
            writer.words.push(stem.clone());
            stems.push(stem);
            let earlier = &stems[writer.rng.usize(..stems.len())];
            let form = format!("{earlier}{}", ENDINGS[writer.rng.usize(..ENDINGS.len())]);
            if writer.chance(0.6) && writer.claim(&form) {
                writer.words.push(form);
            }
        }
        writer
    }

    fn learn(&mut self, word: &str) {
        self.words.push(word.to_owned());
        let word = word.to_lowercase().replace('\'', "");
        let padded = format!("  {word} ");
        for (at, letter) in padded.char_indices().skip(2) {
            for before in [&padded[at - 2..at], &padded[at - 1..at]] {
                let followers = self.followers.entry(before.to_owned()).or_default();
                followers.push(letter);
            }
        }
        self.taken.insert(word);
    }

    /// A word that was not given before, of this many letters or up to four more.
    pub fn new_word(&mut self, letters: usize) -> String {
        loop {
            let mut padded = "  ".to_owned();
            while padded.len() == 2 || !padded.ends_with(' ') {
                // So few words lack most of a language's trigrams. Going by one letter adds them.
                let two = self.followers.get(&padded[padded.len() - 2..]);
                let followers = (two.filter(|_| self.rng.f64() < 0.85))
                    .unwrap_or_else(|| &self.followers[&padded[padded.len() - 1..]]);
                padded.push(followers[self.rng.usize(..followers.len())]);
            }
            let word = padded.trim();
            if (letters..letters + 5).contains(&word.len()) && self.claim(word) {
                return word.to_owned();
            }
        }
    }

    fn claim(&mut self, word: &str) -> bool {
        !TWO_WORDS.iter().any(|other| word.contains(other)) && self.taken.insert(word.to_owned())
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    /// A number below `count`, by Zipf's law.
    pub fn rank(&mut self, count: usize) -> usize {
        (count as f64 + 1.0).powf(self.rng.f64()) as usize - 1
    }

    /// A length with this mean. Most are shorter, and a few are many times as long.
    pub fn length(&mut self, mean: usize) -> usize {
        let exponential = -(1.0 - self.rng.f64()).ln();
        (mean as f64 * (0.2 + 0.4 * exponential * exponential)) as usize
    }

    pub fn word(&mut self) -> &str {
        let rank = self.rank(self.words.len());
        &self.words[rank]
    }

    pub fn title(&mut self) -> String {
        let words = (0..self.rng.usize(3..8)).map(|_| self.word().to_owned());
        capitalised(&words.collect::<Vec<_>>().join(" "))
    }

    /// Paragraphs of wrapped lines, with about this many characters.
    pub fn prose(&mut self, characters: usize) -> String {
        let (mut text, mut line_start) = (String::new(), 0);
        while text.len() < characters {
            for word in self.sentence().split(' ') {
                if text.len() - line_start + word.len() >= LINE_WIDTH {
                    text.push('\n');
                    line_start = text.len();
                } else if text.len() > line_start {
                    text.push(' ');
                }
                text.push_str(word);
            }
            if self.chance(0.3) {
                text.push_str("\n\n");
                line_start = text.len();
            }
        }
        text.trim_end().to_owned()
    }

    fn sentence(&mut self) -> String {
        let mut sentence = capitalised(self.word());
        for _ in 0..self.rng.usize(4..24) {
            sentence += if self.chance(0.06) { ", " } else { " " };
            match self.rng.usize(..100) {
                0 | 1 => sentence += &self.rank(3000).to_string(),
                2..6 => sentence += &capitalised(self.word()),
                _ => sentence += self.word(),
            }
        }
        sentence + if self.chance(0.1) { "?" } else { "." }
    }

    /// Random letters and digits, as in an id or a signature.
    pub fn token(&mut self, length: usize) -> String {
        (0..length).map(|_| self.rng.alphanumeric()).collect()
    }
}

pub fn capitalised(text: &str) -> String {
    text[..1].to_uppercase() + &text[1..]
}
