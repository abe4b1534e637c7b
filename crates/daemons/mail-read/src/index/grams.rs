//! The tokens by which FTS5 finds candidates for a search. Each is then checked against its text.
//!
//! Terms are substrings, so a text's tokens are its runs of three characters, each behind a letter
//! for its field. FTS5's own trigram tokenizer knows no fields without storing positions, finds no
//! term of two characters, and would go over a long text while it holds the database.

use foldhash::HashSet;
use orga_screen::Mail;

use crate::text::folded;

const LENGTH: usize = 3;
/// Stands for every blank and ASCII sign, so that no term is syntax to FTS5. It also follows the
/// end of a text, so that a run begins at each character.
const BLANK: char = '_';
/// A message with more different runs is a candidate for every term.
const MAX_GRAMS: usize = 60_000;
/// Of a long term, about so many runs are looked up.
const MAX_LOOKUPS: usize = 16;

/// Where a term may stand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
    NoBulk,
    /// Someone wrote it to the owner, and to no list.
    ToOwner,
    /// The owner wrote it to someone else.
    ByOwner,
    TooVaried,
}

impl Mark {
    fn token(self) -> String {
        format!("x{self:?}")
    }
}

/// The tokens of one message.
#[derive(Default)]
pub(crate) struct Grams {
    grams: HashSet<(Field, [char; LENGTH])>,
    marks: Vec<Mark>,
}

impl Grams {
    pub(crate) fn add(&mut self, field: Field, text: &str) {
        let mut run = [BLANK; LENGTH];
        let characters = folded(text).map(plain).chain([BLANK; LENGTH - 1]);
        for (at, character) in characters.enumerate() {
            if self.grams.len() > MAX_GRAMS {
                return;
            }
            run.copy_within(1.., 0);
            run[LENGTH - 1] = character;
            if at + 1 >= LENGTH {
                self.grams.insert((field, run));
            }
        }
    }

    pub(crate) fn mark_if(&mut self, is_so: bool, mark: Mark) {
        self.marks.extend(is_so.then_some(mark));
    }

    /// Separated by blanks.
    pub(crate) fn into_tokens(mut self) -> String {
        if self.grams.len() > MAX_GRAMS {
            self.grams.clear();
            self.marks.push(Mark::TooVaried);
        }
        let mut tokens = String::from_iter(self.marks.iter().map(|mark| mark.token() + " "));
        for (field, run) in self.grams {
            tokens.push(char::from(field as u8));
            tokens.extend(run);
            tokens.push(' ');
        }
        tokens
    }
}

fn plain(character: char) -> char {
    match character.is_ascii() && !character.is_ascii_alphanumeric() {
        true => BLANK,
        false => character,
    }
}

/// Conditions that a message must all meet.
#[derive(Clone, Default)]
pub(crate) struct Query(Vec<String>);

impl Query {
    /// One of these fields may have the term.
    pub(crate) fn require(&mut self, fields: &[Field], term: &str) {
        let term = Vec::from_iter(folded(term).map(plain));
        if term.is_empty() {
            return;
        }
        let in_field = |field: &Field| {
            let token = |run: &[char]| {
                format!("\"{}{}\"", char::from(*field as u8), String::from_iter(run))
            };
            if term.len() < LENGTH {
                return token(&term) + "*";
            }
            let runs = term
                .windows(LENGTH)
                .step_by(term.len().div_ceil(MAX_LOOKUPS));
            format!("({})", Vec::from_iter(runs.map(token)).join(" AND "))
        };
        let options = fields.iter().map(in_field).chain([Mark::TooVaried.token()]);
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
    }

    #[test]
    fn a_text_with_too_many_runs_is_a_candidate_for_any_term() {
        let characters = (0..MAX_GRAMS as u32 + 9).filter_map(|at| char::from_u32(0x2_0000 + at));
        assert!(is_candidate(
            &String::from_iter(characters),
            Field::Body,
            "absent"
        ));
    }

    proptest::proptest! {
        #![proptest_config(orga_garble::seeded())]

        #[test]
        fn every_part_of_a_text_finds_it(
            parts in proptest::array::uniform3("[a-cNEARİΣς发票\"*^(:_ \n\u{0}\u{a0}-]{0,24}"),
        ) {
            assert!(is_candidate(&parts.concat(), Field::Body, &parts[1]));
        }
    }
}
