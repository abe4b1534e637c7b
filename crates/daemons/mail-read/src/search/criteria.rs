//! What a search asks of the server. The criteria match at least what is wanted.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use orga_api::mail_read::Search;
use orga_imap::Criterion;
use unicode_normalization::UnicodeNormalization;

/// Of a longer phrase, only so many words are asked for.
const MAX_WORDS: usize = 8;
/// In the type of opaquely signed mail, whose text no server finds.
const SIGNED: &str = "pkcs7-mime";

pub(super) struct Criteria {
    /// Only those on flags.
    pub(super) flags: Vec<Criterion>,
    /// All of them.
    pub(super) all: Vec<Criterion>,
    /// Set if `all` has TEXT, which also matches header fields that nobody is shown.
    pub(super) narrower: Option<Narrower>,
    /// Set with `narrower`: for the signed mail that TEXT cannot look into.
    pub(super) signed: Option<Vec<Criterion>>,
}

/// Two searches that together find what is wanted of TEXT's hits.
pub(super) struct Narrower {
    pub(super) shown: Vec<Criterion>,
    /// Only TEXT finds an attachment's name, so these hits are checked by their BODYSTRUCTURE.
    pub(super) by_file_name: Vec<Criterion>,
}

impl Criteria {
    pub(super) fn new(asked: &Search, since: Option<Timestamp>, before: Option<Timestamp>) -> Self {
        let flags = [
            asked.unread.then_some(Criterion::Unread),
            (asked.unanswered || asked.needs_reply).then_some(Criterion::Unanswered),
            asked.flagged.then_some(Criterion::Flagged),
        ];
        let flags = Vec::from_iter(flags.into_iter().flatten());
        // A server compares days in its own zone, so ask for a day more at each end.
        let day = |time: Timestamp, shift: i8| {
            TimeZone::UTC
                .to_datetime(time)
                .date()
                .saturating_add(shift.days())
        };
        let others = [
            since.map(|time| Criterion::Since(day(time, -1))),
            before.map(|time| Criterion::Before(day(time, 2))),
            (asked.from.as_ref()).map(|term| in_any(&["FROM"], address_in(term))),
            (asked.to.as_ref()).map(|term| in_any(&["TO", "CC"], address_in(term))),
            (asked.subject.as_ref()).map(|term| in_any(&["SUBJECT"], term)),
        ];
        let common = Vec::from_iter(flags.iter().cloned().chain(others.into_iter().flatten()));

        // A server sees the line breaks and markup between words, which the caller does not.
        let words = asked
            .text
            .iter()
            .flat_map(|term| term.split_whitespace().take(MAX_WORDS));
        let spelled = |key, word| {
            spellings(word)
                .into_iter()
                .map(move |one| Criterion::Contains(key, one))
        };
        let anywhere = words
            .clone()
            .map(|word| Criterion::Any(spelled("TEXT", word).collect()));
        let all = Vec::from_iter(common.iter().cloned().chain(anywhere));
        let shown = words.map(|word| {
            let in_header = in_any(&["SUBJECT", "FROM", "TO", "CC"], word);
            Criterion::Any(
                [in_header]
                    .into_iter()
                    .chain(spelled("BODY", word))
                    .collect(),
            )
        });
        let narrower = asked.text.is_some().then(|| Narrower {
            shown: common.iter().cloned().chain(shown).collect(),
            by_file_name: all
                .iter()
                .cloned()
                .chain([in_any(&["TEXT"], "filename")])
                .collect(),
        });
        let signed = common
            .into_iter()
            .chain([in_any(&["HEADER Content-Type"], SIGNED)]);
        Self {
            signed: asked.text.is_some().then(|| signed.collect()),
            flags,
            all,
            narrower,
        }
    }
}

fn in_any(keys: &[&'static str], text: &str) -> Criterion {
    let options = keys
        .iter()
        .map(|key| Criterion::Contains(key, text.trim().to_owned()));
    Criterion::Any(options.collect())
}

/// A caller often passes an address as it was shown, which is not how a header has it.
fn address_in(term: &str) -> &str {
    let named = term
        .trim()
        .strip_suffix('>')
        .and_then(|rest| rest.rsplit_once('<'));
    named.map_or(term, |(_, address)| address)
}

/// A server searches the source of HTML, so a word is also looked for as entities would spell it.
fn spellings(word: &str) -> BTreeSet<String> {
    const NAMES: [(&str, &str); 6] = [
        ("äëïöü", "uml"),
        ("áéíóú", "acute"),
        ("àèìòù", "grave"),
        ("âêîôû", "circ"),
        ("ãñõ", "tilde"),
        ("ç", "cedil"),
    ];
    let numeric = |letter: char| format!("&#{};", u32::from(letter));
    let named = |letter: char| {
        let lower = letter.to_lowercase().next().unwrap_or(letter);
        let accent = NAMES.iter().find(|(letters, _)| letters.contains(lower));
        match (letter, accent.zip(lower.nfd().next())) {
            (_, Some(((_, name), base))) => format!("&{base}{name};"),
            ('ß', _) => "&szlig;".to_owned(),
            ('€', _) => "&euro;".to_owned(),
            ('&', _) => "&amp;".to_owned(),
            _ => numeric(letter),
        }
    };
    let spell = |entity: &dyn Fn(char) -> String| {
        let is_plain = |letter: char| letter.is_ascii() && !"&'".contains(letter);
        word.chars()
            .map(|letter| {
                if is_plain(letter) {
                    letter.into()
                } else {
                    entity(letter)
                }
            })
            .collect()
    };
    [word.to_owned(), spell(&named), spell(&numeric)].into()
}
