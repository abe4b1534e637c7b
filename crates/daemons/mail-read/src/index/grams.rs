//! The tokens by which FTS5 finds candidates for a search. Each is then checked against its text.
//!
//! Terms are substrings, so a word has a token for each of its characters: the run of up to four
//! that begins there. Two neighbouring words have one more, for phrases. Each token begins with a
//! letter for its field.
//!
//! FTS5's own trigrams find no term of two characters, know fields only by storing positions, and
//! on real mail give over ten times as many false candidates.

use std::collections::BTreeMap;

use foldhash::{HashSet, HashSetExt};
use orga_screen::Mail;

use crate::text::fold;

const RUN_CHARS: usize = 4;
/// So a run has two Chinese characters, which say as much as four letters.
const RUN_BYTES: usize = 8;
/// The characters that each of two neighbours gives to their token.
const JOINT_CHARS: usize = 2;
/// A message with more tokens in a field is a candidate for every term there.
const MAX_TOKENS: usize = 100_000;
/// Of a term's tokens, about so many are looked up.
const MAX_LOOKUPS: usize = 16;

/// Where a term may stand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Field {
    Sender = b'f',
    Recipients = b'r',
    Subject = b's',
    /// The text, and the names of attachments.
    Body = b'b',
    /// The text of attachments.
    Documents = b'd',
}

impl Field {
    fn letter(self) -> char {
        char::from(self as u8)
    }

    /// The token that stands for all of its tokens, if it has too many.
    fn wildcard(self) -> String {
        format!("x{}", self.letter())
    }

    /// What a message itself has there.
    pub(crate) fn texts(self, mail: &Mail) -> Vec<&String> {
        let names = mail.attachments.iter().filter_map(|one| one.name.as_ref());
        match self {
            Self::Sender => vec![&mail.from],
            Self::Recipients => mail.to.iter().chain(&mail.cc).collect(),
            Self::Subject => vec![&mail.subject],
            Self::Body => names.chain([&mail.text]).collect(),
            Self::Documents => Vec::new(),
        }
    }
}

/// What a message is, as a token of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mark {
    Held,
    HasAttachment,
    Bulk,
    NoBulk,
    /// Someone wrote it to the owner, and to no list.
    ToOwner,
    /// The owner wrote it to someone else.
    ByOwner,
}

impl Mark {
    fn token(self) -> String {
        format!("x{self:?}")
    }
}

/// The tokens of one message.
#[derive(Default)]
pub(crate) struct Grams {
    /// Its tokens, each followed by a blank, and their number.
    fields: BTreeMap<Field, (String, usize)>,
    marks: Vec<Mark>,
}

impl Grams {
    pub(crate) fn add(&mut self, field: Field, text: &str) {
        let text = fold(text);
        let (tokens, count) = self.fields.entry(field).or_default();
        let mut seen = HashSet::with_capacity(MAX_TOKENS.min(text.len() / 2));
        let mut last = None;
        for word in text.split(is_separator).filter(|word| !word.is_empty()) {
            let joint = last.replace(word).map(|last| joint(last, word));
            let runs = word
                .char_indices()
                .map(|(at, _)| [run(&word[at..]), "", ""]);
            for pieces in runs.chain(joint) {
                if *count > MAX_TOKENS {
                    return;
                }
                if seen.insert(pieces) {
                    *count += 1;
                    tokens.push(field.letter());
                    tokens.extend(pieces);
                    tokens.push(' ');
                }
            }
        }
    }

    /// Makes the message a candidate for every term in this field.
    pub(crate) fn add_wildcard(&mut self, field: Field) {
        self.fields.insert(field, (String::new(), MAX_TOKENS + 1));
    }

    pub(crate) fn mark_if(&mut self, is_so: bool, mark: Mark) {
        self.marks.extend(is_so.then_some(mark));
    }

    /// Separated by blanks.
    pub(crate) fn into_tokens(self) -> String {
        let fields = self.fields.into_iter().map(|(field, (tokens, count))| {
            if count > MAX_TOKENS {
                field.wildcard() + " "
            } else {
                tokens
            }
        });
        let marks = self.marks.iter().map(|mark| mark.token() + " ");
        fields.chain(marks).collect()
    }
}

/// Blanks and ASCII signs are in no token, so no term is syntax to FTS5.
fn is_separator(character: char) -> bool {
    character.is_ascii() && !character.is_ascii_alphanumeric()
}

/// The run with which the rest of a word begins.
fn run(rest: &str) -> &str {
    first(&rest[..rest.floor_char_boundary(RUN_BYTES)], RUN_CHARS)
}

fn joint<'a>(one: &'a str, next: &'a str) -> [&'a str; 3] {
    let start = one
        .char_indices()
        .nth_back(JOINT_CHARS - 1)
        .map_or(0, |(at, _)| at);
    [&one[start..], "_", first(next, JOINT_CHARS)]
}

fn first(text: &str, chars: usize) -> &str {
    text.char_indices()
        .nth(chars)
        .map_or(text, |(at, _)| &text[..at])
}

/// Tokens that every text with this folded term has. Its first word may be the end of a longer
/// one, and its last the start of one.
fn tokens_of(term: &str) -> Vec<String> {
    let pieces = Vec::from_iter(term.split(is_separator));
    let words = Vec::from_iter(
        pieces
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, word)| !word.is_empty()),
    );
    let is_last = |at: usize| at + 1 == pieces.len();
    let is_long = |word: &str| word.chars().count() >= JOINT_CHARS;
    let joints = words.windows(2).filter_map(|pair| {
        let [(at, one), (next_at, next)] = [pair[0], pair[1]];
        let is_known = (at > 0 || is_long(one)) && (!is_last(next_at) || is_long(next));
        is_known.then(|| joint(one, next).concat())
    });
    let runs = words.iter().flat_map(|&(at, word)| {
        word.char_indices().filter_map(move |(start, _)| {
            let (rest, run) = (&word[start..], run(&word[start..]));
            let is_full = run.len() < rest.len() || run.chars().count() == RUN_CHARS;
            (is_full || start == 0 && !is_last(at)).then(|| run.to_owned())
        })
    });
    let (joints, runs) = (Vec::from_iter(joints), Vec::from_iter(runs));
    let some = |all: Vec<String>| {
        let step = all.len().div_ceil(MAX_LOOKUPS / 2).max(1);
        all.into_iter().step_by(step)
    };
    some(joints).chain(some(runs)).collect()
}

/// Conditions that a message must all meet.
#[derive(Clone, Default)]
pub(crate) struct Query(Vec<String>);

impl Query {
    /// One of these fields may have the term.
    pub(crate) fn require(&mut self, fields: &[Field], term: &str) {
        let term = fold(term);
        let mut tokens = Vec::from_iter(tokens_of(&term).into_iter().map(|token| (token, "")));
        // A term that is too short for any is the start of a run.
        let end = term
            .rsplit(is_separator)
            .next()
            .filter(|end| tokens.is_empty() && !end.is_empty());
        tokens.extend(end.map(|end| (end.to_owned(), "*")));
        if tokens.is_empty() {
            return;
        }
        let in_field = |field: &Field| {
            let all = tokens
                .iter()
                .map(|(token, star)| format!("\"{}{token}\"{star}", field.letter()));
            let all = Vec::from_iter(all).join(" AND ");
            format!("({all}) OR {}", field.wildcard())
        };
        let options = fields.iter().map(in_field);
        self.0
            .push(format!("({})", Vec::from_iter(options).join(" OR ")));
    }

    pub(crate) fn require_if(&mut self, is_asked: bool, mark: Mark) {
        self.0.extend(is_asked.then(|| mark.token()));
    }

    /// For MATCH. `None` if every message meets it.
    pub(super) fn expression(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.0.join(" AND "))
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use super::*;

    fn is_candidate(text: &str, field: Field, term: &str) -> bool {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(include_str!("version-1.sql")).unwrap();
        let (mut grams, mut query) = (Grams::default(), Query::default());
        grams.add(Field::Body, text);
        query.require(&[field], term);
        db.execute(
            "INSERT INTO grams (rowid, tokens) VALUES (1, ?)",
            [grams.into_tokens()],
        )
        .unwrap();
        let mut search = db
            .prepare("SELECT 1 FROM grams WHERE grams MATCH ?")
            .unwrap();
        query
            .expression()
            .is_none_or(|expression| search.exists([expression]).unwrap())
    }

    #[test]
    fn a_term_that_is_elsewhere_or_absent_gives_no_candidate() {
        assert!(is_candidate(
            "Die Jahresabrechnung",
            Field::Body,
            "ABRECHNUNG"
        ));
        assert!(!is_candidate(
            "Die Jahresabrechnung",
            Field::Subject,
            "abrechnung"
        ));
        assert!(!is_candidate("请查收发票", Field::Body, "合同"));
        assert!(!is_candidate("the end of it", Field::Body, "end it of the"));
    }

    #[test]
    fn a_text_with_too_many_runs_is_a_candidate_for_any_term_in_its_field() {
        let characters = (0..MAX_TOKENS as u32 + 9).filter_map(|at| char::from_u32(0x2_0000 + at));
        let text = String::from_iter(characters);
        assert!(is_candidate(&text, Field::Body, "absent"));
        assert!(!is_candidate(&text, Field::Sender, "absent"));
    }

    proptest::proptest! {
        #![proptest_config(orga_garble::seeded())]

        #[test]
        fn every_part_of_a_text_finds_it(
            parts in proptest::array::uniform3("[a-cNEARİΣς发票\"*^(:_ \n\u{0}\u{a0}-]{0,9}"),
        ) {
            assert!(is_candidate(&parts.concat(), Field::Body, &parts[1]));
        }
    }
}
