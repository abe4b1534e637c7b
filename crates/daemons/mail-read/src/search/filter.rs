//! What a search asks of the server, and which of its hits are kept.

use std::collections::{BTreeSet, HashSet};

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use orga_api::Result;
use orga_api::mail_read::Search;
use orga_api::value::{PastTime, Term, invalid};
use orga_daemon::Call;
use orga_imap::Criterion;
use orga_mime::Entity;
use orga_screen::Mail;
use orga_text::plain_line;
use unicode_normalization::UnicodeNormalization;

use crate::location::Location;
use crate::reading::Depth;
use crate::reference::Ref;
use crate::screened::Screened;

pub(crate) struct Filter {
    /// They match at least what is wanted.
    pub(super) criteria: Vec<Criterion>,
    since: Option<Timestamp>,
    before: Option<Timestamp>,
    /// Each field with its term, folded.
    terms: Vec<(Field, String)>,
    has_attachment: bool,
    /// Set to keep only held mail, and these messages, which have a held attachment.
    only_held: Option<HashSet<Ref>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    From,
    To,
    Subject,
    Text,
}

impl Filter {
    pub(crate) fn new(asked: &Search, now: &ZonedDateTime) -> Result<Self> {
        let instant =
            |time: Option<PastTime>| time.map(|time| Ok(time.0.instant(now)?.timestamp()));
        let since: Option<Timestamp> = instant(asked.since).transpose()?;
        let before: Option<Timestamp> = instant(asked.before).transpose()?;
        if since
            .zip(before)
            .is_some_and(|(since, before)| since >= before)
        {
            return Err(invalid("--since must be earlier than --before"));
        }
        let fields = [
            (Field::From, &asked.from),
            (Field::To, &asked.to),
            (Field::Subject, &asked.subject),
            (Field::Text, &asked.text),
        ];
        let terms: Vec<(Field, &Term)> = fields
            .into_iter()
            .filter_map(|(field, term)| Some((field, term.as_ref()?)))
            .collect();

        // A server compares days in its own zone, so ask for a day more at each end.
        let day = |time: Timestamp, shift: i8| {
            TimeZone::UTC
                .to_datetime(time)
                .date()
                .saturating_add(shift.days())
        };
        let criteria = [
            asked.unread.then_some(Criterion::Unread),
            asked.unanswered.then_some(Criterion::Unanswered),
            asked.flagged.then_some(Criterion::Flagged),
            since.map(|time| Criterion::Since(day(time, -1))),
            before.map(|time| Criterion::Before(day(time, 2))),
        ];
        let of_terms = terms.iter().map(|(field, term)| field.criterion(term));
        Ok(Self {
            criteria: criteria.into_iter().flatten().chain(of_terms).collect(),
            since,
            before,
            terms: terms
                .iter()
                .map(|(field, term)| (*field, fold(&plain_line(term))))
                .collect(),
            has_attachment: asked.has_attachment,
            only_held: None,
        })
    }

    /// Keeps only held mail, judged on all of its text, and the messages in `also`.
    pub(crate) fn only_held(self, also: HashSet<Ref>) -> Self {
        Self {
            only_held: Some(also),
            ..self
        }
    }

    /// Whether it asks for this very message, which no copy can then stand for.
    pub(super) fn names(&self, location: &Location<'_>) -> bool {
        (self.only_held.as_ref()).is_some_and(|also| also.contains(&location.reference()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.criteria.is_empty() && !self.has_attachment && self.only_held.is_none()
    }

    pub(super) fn depth(&self) -> Depth {
        let needs_text =
            self.only_held.is_some() || self.terms.iter().any(|(field, _)| *field == Field::Text);
        if needs_text {
            Depth::Whole
        } else {
            Depth::Summary
        }
    }

    /// Whether a server may have to read each message, or its header, to search.
    pub(super) fn is_costly(&self) -> bool {
        !self.terms.is_empty()
    }

    /// Whether many of the server's newest hits can be ruled out without their content.
    pub(super) fn can_prefilter(&self) -> bool {
        self.before.is_some() || self.has_attachment
    }

    pub(super) fn needs_structure(&self) -> bool {
        self.has_attachment
    }

    /// False only for what [`Self::keeps`] would drop.
    pub(super) fn may_keep(&self, arrived: Timestamp, structure: Option<&Entity>) -> bool {
        self.since.is_none_or(|since| since <= arrived)
            && self.before.is_none_or(|before| arrived < before)
            && (!self.has_attachment || structure.is_none_or(may_have_attachment))
    }

    /// A term counts only where the caller would see it. Otherwise a search would give hidden and
    /// held text away, word by word.
    pub(super) async fn keeps(&self, call: &Call, hit: &Screened<'_>) -> Result<bool> {
        if !self.may_keep(hit.stored.arrived, None) {
            return Ok(false);
        }
        let Some(mail) = hit.mail() else {
            let domain = orga_screen::sender_domain(&hit.stored.message).unwrap_or_default();
            let is_in_domain = |(field, term): &(Field, String)| {
                *field == Field::From && format!("@{domain}").contains(term)
            };
            return Ok(!self.has_attachment && self.terms.iter().all(is_in_domain));
        };
        let has_held_attachment = self.names(&hit.stored.location) && !hit.context.released;
        if self.only_held.is_some() && !has_held_attachment
            || self.has_attachment && mail.attachments.iter().all(|one| one.is_incidental)
        {
            return Ok(false);
        }
        if self.depth() == Depth::Summary {
            return Ok(has_terms(mail, &self.terms));
        }
        let terms = self.terms.clone();
        let found = hit.compute(call, move |mail| has_terms(mail, &terms));
        Ok(found.await? == Some(true))
    }
}

fn has_terms(mail: &Mail, terms: &[(Field, String)]) -> bool {
    terms
        .iter()
        .all(|(field, term)| (field.texts(mail).into_iter()).any(|text| fold(text).contains(term)))
}

impl Field {
    fn criterion(self, term: &str) -> Criterion {
        // A caller often passes an address as it was shown, which is not how a header has it.
        let bare = term
            .trim()
            .strip_suffix('>')
            .and_then(|rest| rest.rsplit_once('<'));
        let address = bare.map_or(term, |(_, address)| address);
        let contains = |key, text: &str| Criterion::Contains(key, text.trim().to_owned());
        match self {
            Self::From => contains("FROM", address),
            Self::To => Criterion::Any(vec![contains("TO", address), contains("CC", address)]),
            Self::Subject => contains("SUBJECT", term),
            // A server sees the line breaks and markup between words, which the caller does not.
            Self::Text => {
                let words = term.split_whitespace().map(|word| {
                    Criterion::Any(
                        spellings(word)
                            .iter()
                            .map(|one| contains("TEXT", one))
                            .collect(),
                    )
                });
                Criterion::All(words.take(8).collect())
            }
        }
    }

    fn texts(self, mail: &Mail) -> Vec<&String> {
        let recipients = mail.to.iter().chain(&mail.cc);
        match self {
            Self::From => vec![&mail.from],
            Self::To => recipients.collect(),
            Self::Subject => vec![&mail.subject],
            Self::Text => {
                let names = mail.attachments.iter().filter_map(|one| one.name.as_ref());
                [&mail.subject, &mail.from, &mail.text]
                    .into_iter()
                    .chain(recipients)
                    .chain(names)
                    .collect()
            }
        }
    }
}

/// Lower case depends on the place in a word for one letter: the Greek sigma.
fn fold(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    words.join(" ").to_lowercase().replace('ς', "σ")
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

fn may_have_attachment(part: &Entity) -> bool {
    if !part.children.is_empty() {
        return part.children.iter().any(may_have_attachment);
    }
    let mut parameters = part.parameters.iter().chain(&part.disposition_parameters);
    !matches!(&*part.media_type, "text/plain" | "text/html")
        || part.disposition.as_deref() == Some("attachment")
        || parameters.any(|(name, _)| name.contains("name"))
}
