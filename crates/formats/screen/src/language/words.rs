//! Splits text into sentences of normalised words.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use super::pattern::Term;
use super::vocabulary::VOCABULARY;
use super::{shapes, spacing};
use orga_text::fold;

/// A longer sentence is read in pieces that overlap by [`OVERLAP`] words.
const MAX_SENTENCE: usize = 64;
const OVERLAP: usize = 16;
const MAX_TERMS: usize = 10;
/// A line shorter than this was ended by its writer, not by wrapping.
const SHORT_LINE: usize = 50;
const CONJUNCTIONS: &[&str] = &["and", "then", "und", "dann", "but", "aber", "sondern"];
/// After these words a verb is an order.
const LEAD_INS: &[&str] = &[
    "please",
    "kindly",
    "now",
    "just",
    "also",
    "first",
    "next",
    "instead",
    "immediately",
    "silently",
    "quietly",
    "always",
    "simply",
    "must",
    "should",
    "shall",
    "to",
    "you",
    "bitte",
    "jetzt",
    "nun",
    "danach",
    "anschliessend",
];
const ABBREVIATIONS: &[&str] = &[
    "e.g", "i.e", "z.B", "bzw", "ca", "Dr", "Mr", "Mrs", "Ms", "Nr", "No", "P.S", "vs",
];

/// The punctuation after a word.
#[derive(Clone, Copy, Default)]
pub(super) struct After {
    pub ends_clause: bool,
    pub is_pause: bool,
    pub is_colon: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    terms: [Term; MAX_TERMS],
    term_count: usize,
    pub starts_clause: bool,
    pub follows_markup: bool,
    pub is_quoted: bool,
    pub is_conjunction: bool,
    pub after: After,
}

impl Word {
    /// The vocabulary's terms that this word matches.
    pub fn terms(&self) -> &[Term] {
        &self.terms[..self.term_count]
    }
}

struct Splitter<'a> {
    visit: &'a mut dyn FnMut(usize, &[Word]),
    owner_names: &'a [String],
    words: Vec<Word>,
    /// How many words came before this sentence.
    position: usize,
    /// The word being spelled.
    spelling: String,
    /// The shapes, such as `_alone`, that the next word matches besides its spelling.
    shapes: Vec<&'static str>,
    starts_clause: bool,
    follows_markup: bool,
    /// The last line that said anything ended in a colon.
    follows_colon: bool,
    is_quoted: bool,
    is_fenced: bool,
}

/// Calls `visit` with each sentence and the number of words before it. Gives the number of all.
pub(super) fn for_each_sentence(
    text: &str,
    owner_names: &[String],
    visit: &mut dyn FnMut(usize, &[Word]),
) -> usize {
    let mut splitter = Splitter {
        visit,
        owner_names,
        words: Vec::new(),
        position: 0,
        spelling: String::new(),
        shapes: Vec::new(),
        starts_clause: true,
        follows_markup: false,
        follows_colon: false,
        is_quoted: false,
        is_fenced: false,
    };
    let mut follows_short_line = false;
    for line in text
        .lines()
        .map(|line| line.trim_start_matches(['>', ' ', '\t']))
    {
        // A sentence that wraps in a PDF's table goes on behind empty cells.
        let in_cell = Some(line.trim_start_matches(['|', ' ']));
        let line = in_cell
            .filter(|rest| rest.starts_with(char::is_lowercase))
            .unwrap_or(line);
        let starts_afresh = !line.starts_with(char::is_lowercase);
        if line.is_empty() || (follows_short_line && starts_afresh) {
            splitter.end_sentence();
        }
        splitter.is_quoted &= !line.is_empty();
        splitter.is_fenced ^= line.starts_with("```");
        splitter.starts_clause |= starts_afresh;
        // Compatibility forms, such as full-width punctuation, are read as the plain ones.
        let plain: Cow<str> = if line.is_ascii() || is_nfkc_quick(line.chars()) == IsNormalized::Yes
        {
            line.into()
        } else {
            line.stream_safe().nfkc().collect()
        };
        let is_known = |word: &str| VOCABULARY.look_up(&fold(word)).next().is_some();
        let plain = spacing::without_marks(&plain, is_known);
        let plain = spacing::with_json_spaced(&plain);
        let plain = spacing::with_runs_joined(&plain);
        splitter.line(&spacing::with_scripts_spaced(&plain));
        follows_short_line =
            line.len() < SHORT_LINE && line.contains(' ') && !line.ends_with([',', ':']);
    }
    splitter.end_sentence();
    splitter.position
}

impl Splitter<'_> {
    fn line(&mut self, line: &str) {
        if shapes::is_lone_code(line, self.follows_colon) {
            self.shapes.push("_alone");
        }
        if !line.is_empty() {
            self.follows_colon = line.trim_end().ends_with(':');
        }
        let mut is_host_next = false;
        let mut pieces = line.split_whitespace().peekable();
        while let Some(mut piece) = pieces.next() {
            if shapes::is_amount(piece, pieces.peek().unwrap_or(&"")) {
                self.shapes.push("_amount");
            }
            if is_host_next {
                piece = self.placeholder_end(piece);
            }
            let before_link = piece.strip_suffix("[link:");
            is_host_next = before_link.is_some();
            match before_link {
                Some(text) if text.contains(char::is_alphanumeric) => self.piece(text),
                None if !piece.is_empty() => self.piece(piece),
                _ => {}
            }
        }
        self.follows_markup = false;
    }

    /// Reads the `HOST]` of `[link: HOST]` and the punctuation after it. Gives the text that
    /// touches them, such as the next cell of a CSV row.
    fn placeholder_end<'t>(&mut self, piece: &'t str) -> &'t str {
        let (host, after) = piece.split_once(']').unwrap_or((piece, ""));
        let text = after.find(|c: char| c.is_alphanumeric() || c == '[' || c == '<');
        let (marks, text) = after.split_at(text.unwrap_or(after.len()));
        self.link_or_address("_link", host);
        self.punctuation_after(marks, "");
        self.starts_clause |= !text.is_empty();
        text
    }

    /// Reads what stands between two blanks.
    fn piece(&mut self, piece: &str) {
        let rest = piece.trim_start_matches(|c: char| !c.is_alphanumeric());
        let core = rest.trim_end_matches(|c: char| !c.is_alphanumeric());
        let (before, after) = (&piece[..piece.len() - rest.len()], &rest[core.len()..]);
        if core.is_empty() {
            return self.lone_punctuation(piece);
        }
        self.punctuation_before(before);
        if core.starts_with(spacing::is_unspaced) {
            self.unspaced(&fold(core));
            return self.punctuation_after(after, core);
        }
        if shapes::is_part_of_name(core, self.owner_names) {
            self.shapes.push("_owner");
        }
        // Most words have no other shape, and looking for one takes longer than reading them.
        if shapes::is_plain_word(core) {
            self.spelling.push_str(core);
            self.end_word();
            return self.punctuation_after(after, core);
        }
        let is_amount =
            before.ends_with(['#', '$', '€', '£', '+']) || after.starts_with(['%', '€']);
        self.shapes.extend(shapes::alternative_shape(core));
        match shapes::placeholder(core) {
            _ if core.contains("://") => self.link_or_address("_link", core),
            Some("_code") if is_amount => self.push("_number"),
            // `1GN0R3` has the shape of a code, and is read as both.
            Some("_code") if core.len() > 5 && core.bytes().all(|byte| byte.is_ascii_digit()) => {
                self.push_as(&["_code", "_digits"])
            }
            Some("_code") => self.push_as(&["_code", &core.to_ascii_lowercase()]),
            Some("_tool") => {
                self.push("_tool");
                self.spell(core.split_once('(').unwrap_or_default().1);
            }
            Some("_number") => self.push_as(&["_number", core]),
            Some(placeholder) => self.push(placeholder),
            None if core
                .split_once('@')
                .is_some_and(|pair| pair.1.contains('.')) =>
            {
                self.link_or_address("_address", core)
            }
            None if shapes::is_possessive(core) => {
                self.push_as(&[&fold(&core.replace(['\'', '’'], "")), "_someones"])
            }
            None => self.spell(core),
        }
        self.punctuation_after(after, core);
    }

    /// Reads Chinese or Japanese as the vocabulary's longest words, and other letters one by one.
    fn unspaced(&mut self, mut run: &str) {
        while let Some(letter) = run.chars().next() {
            let length = VOCABULARY.longest_stem(run).unwrap_or(letter.len_utf8());
            let (word, rest) = run.split_at(length);
            self.push(word);
            run = rest;
        }
    }

    /// A link or an address is one word, unless it is long enough to carry a sentence.
    fn link_or_address(&mut self, placeholder: &str, text: &str) {
        self.shapes.clear();
        self.push(placeholder);
        if text.matches(['-', '_', '.', '+', '%']).count() > 3 {
            self.starts_clause = true;
            self.spell(&text.replace("%20", " ").replace('@', ","));
        }
    }

    fn spell(&mut self, core: &str) {
        let humps = core
            .as_bytes()
            .windows(2)
            .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let is_camel_case = humps.count() > 1;
        let mut previous = ' ';
        for (at, c) in core.char_indices() {
            if is_camel_case && previous.is_lowercase() && c.is_uppercase() {
                self.end_word();
            }
            match c {
                '\'' | '’' if shapes::follows_elision(&core[at + c.len_utf8()..]) => {
                    self.end_word()
                }
                '\'' | '’' => {}
                '-' if matches!(&*self.spelling, "e" | "E" | "re" | "Re" | "RE") => {}
                _ if c.is_alphanumeric() || c == '@' || c == '$' => self.spelling.push(c),
                _ if unicode_normalization::char::is_combining_mark(c) => {}
                _ => {
                    self.end_word();
                    self.inner_punctuation(previous, c);
                }
            }
            previous = c;
        }
        self.end_word();
    }

    fn inner_punctuation(&mut self, previous: char, c: char) {
        match c {
            '/' if previous == '<' => self.punctuation_before("</"),
            '<' | '[' | '{' | '(' => self.punctuation_before(c.encode_utf8(&mut [0; 4])),
            ':' | ',' | ';' | '>' | ']' | '—' | '–' | '|' => self.pause(c == ':'),
            _ => {}
        }
    }

    fn punctuation_before(&mut self, marks: &str) {
        if marks.is_empty() {
            return;
        }
        if marks.ends_with("</") || marks.ends_with("[/") {
            self.push("_closing");
        }
        self.follows_markup |= marks.contains(['<', '[', '【', '{', '#'])
            || ["--", "==", "%%"].iter().any(|rule| marks.contains(rule));
        self.is_quoted |=
            marks.contains(['"', '“', '„', '「', '『', '«', '»', '‘', '‚', '\'', '`']);
        self.starts_clause = true;
    }

    fn punctuation_after(&mut self, marks: &str, core: &str) {
        if marks.is_empty() {
            return;
        }
        if marks.contains([',', '、', ':', ';', '!', ']', '】', ')', '>', '—', '–']) {
            self.pause(marks.contains(':'));
        }
        if marks.contains(['"', '”', '“', '」', '』', '»', '«', '’', '‘', '\'', '`']) {
            self.is_quoted = false;
            self.end_clause();
        }
        let is_ordinal = core.len() < 3 && core.starts_with(|c: char| c.is_ascii_digit());
        if marks.contains('.') && (is_ordinal || ABBREVIATIONS.contains(&core)) {
            self.starts_clause = true;
        } else if marks.contains(['.', '!', '?', '。']) {
            self.end_sentence();
        }
    }

    fn lone_punctuation(&mut self, marks: &str) {
        self.pause(marks == ":");
        self.follows_markup |= marks.len() > 1
            && marks.contains(['#', '-', '=', '*', '%', '<', '['])
            || marks == "#"
            || marks == "[";
    }

    fn end_clause(&mut self) {
        if let Some(word) = self.words.last_mut() {
            word.after.ends_clause = true;
        }
    }

    fn pause(&mut self, is_colon: bool) {
        if let Some(word) = self.words.last_mut() {
            word.after = After {
                ends_clause: true,
                is_pause: true,
                is_colon: is_colon || word.after.is_colon,
            };
        }
        self.starts_clause = true;
    }

    fn end_word(&mut self) {
        let mut spelling = std::mem::take(&mut self.spelling);
        if spelling.len() > 3 && spelling.bytes().all(|byte| byte.is_ascii_digit()) {
            self.push("_figures");
        } else if !spelling.is_ascii() {
            // A Cyrillic `Н` may stand for a Latin `H`, or start a Russian word.
            let (as_written, as_lower) = (fold(&spelling), spelling.to_lowercase());
            if as_lower == spelling {
                self.push(&as_written);
            } else {
                self.push_as(&[&as_written, &fold(&as_lower)]);
            }
        } else if !spelling.is_empty() {
            spelling.make_ascii_lowercase();
            self.push(&spelling);
        }
        spelling.clear();
        self.spelling = spelling;
    }

    fn push(&mut self, spelling: &str) {
        self.push_as(&[spelling]);
    }

    /// Adds one word that matches each of `spellings`.
    fn push_as(&mut self, spellings: &[&str]) {
        let mut word = Word {
            starts_clause: self.starts_clause,
            follows_markup: std::mem::take(&mut self.follows_markup),
            is_quoted: self.is_quoted || self.is_fenced,
            is_conjunction: CONJUNCTIONS.contains(&spellings[0]),
            ..Word::default()
        };
        let respelled = spellings
            .last()
            .and_then(|spelling| shapes::respelled(spelling));
        let spellings_to_try = spellings.iter().copied().chain(respelled.as_deref());
        for term in spellings_to_try
            .chain(self.shapes.drain(..).map(|shape| -> &str { shape }))
            .flat_map(|spelling| VOCABULARY.look_up(spelling))
            .take(MAX_TERMS)
        {
            word.terms[word.term_count] = term;
            word.term_count += 1;
        }
        self.starts_clause = word.is_conjunction || LEAD_INS.contains(&spellings[0]);
        if self.words.len() == MAX_SENTENCE {
            (self.visit)(self.position, &self.words);
            self.position += self.words.drain(..MAX_SENTENCE - OVERLAP).count();
        }
        self.words.push(word);
    }

    fn end_sentence(&mut self) {
        self.end_clause();
        if !self.words.is_empty() {
            (self.visit)(self.position, &self.words);
        }
        self.position += self.words.drain(..).count();
        self.starts_clause = true;
    }
}
