//! Which rows a mail is about.

use std::collections::HashSet;

use orga_api::outbox::neighbours::Arrival;
use orga_api::value::Address;

use crate::state::{Row, RowIndex, SequenceState};
use crate::text::{field, is_reply_to, mentions};

/// How many seconds the mail server's clock may be behind ours.
pub(super) const CLOCK_SLACK: i64 = 600;
/// A subject this long is not another mail's by chance.
const DISTINCTIVE_SUBJECT: usize = 20;

/// The rows that had been written to when a mail arrived, and pass a test.
fn find(state: &SequenceState, mail: &Arrival, test: impl Fn(&Row) -> bool) -> Vec<RowIndex> {
    let was_before = |row: &Row| {
        (row.sent.first()).is_some_and(|sent| sent.as_second() <= mail.arrived + CLOCK_SLACK)
    };
    let rows = state.rows().filter(|(_, row)| was_before(row) && test(row));
    rows.map(|(at, _)| at).collect()
}

pub(super) fn written_to<'a>(
    state: &SequenceState,
    mail: &Arrival,
    addresses: impl IntoIterator<Item = &'a String>,
) -> Vec<RowIndex> {
    let addresses =
        HashSet::<_>::from_iter(addresses.into_iter().map(|one| one.to_ascii_lowercase()));
    find(state, mail, |row| {
        addresses.contains(&row.to.to_ascii_lowercase())
    })
}

/// The rows with a Message-ID that a text has. One is proof, whatever the clocks say.
fn identified(state: &SequenceState, text: &str) -> Vec<RowIndex> {
    let ids = mentions(text);
    let is_there = |id: &String| ids.contains(id.trim_matches(['<', '>']));
    let rows = state
        .rows()
        .filter(|(_, row)| row.message_ids.iter().any(is_there));
    rows.map(|(at, _)| at).collect()
}

pub(super) fn answered(state: &SequenceState, mail: &Arrival) -> Vec<RowIndex> {
    identified(state, &mail.answers.join(" "))
}

/// The rows whose message a report is about. If it returns another message, such as one that the
/// owner wrote in the same thread, ours being among its references says nothing.
pub(super) fn returned(state: &SequenceState, mail: &Arrival) -> Vec<RowIndex> {
    match field(&mail.returned, "message-id") {
        Some(id) => identified(state, &id),
        None => identified(state, &format!("{} {}", mail.answers.join(" "), mail.text)),
    }
}

/// The last resort: rows whose address is somewhere in a text, or else in what it returns.
pub(super) fn mentioned(
    state: &SequenceState,
    mail: &Arrival,
    text: &str,
    own: &[Address],
) -> Vec<RowIndex> {
    let rows_in = |text: &str| {
        written_to(
            state,
            mail,
            mentions(text).iter().filter(|one| !is_own(one, own)),
        )
    };
    match rows_in(text) {
        rows if rows.is_empty() => rows_in(&field(&mail.returned, "to").unwrap_or_default()),
        rows => rows,
    }
}

/// Of several rows to one address, the one that was written to last.
pub(super) fn latest<'a>(
    state: &'a SequenceState,
    rows: &'a [RowIndex],
) -> impl Iterator<Item = &'a RowIndex> {
    let is_superseded = move |at: &RowIndex| {
        let row = state.row(*at);
        (rows.iter().map(|other| state.row(*other))).any(|other| {
            other.to.eq_ignore_ascii_case(&row.to) && other.sent.last() > row.sent.last()
        })
    };
    rows.iter().filter(move |at| !is_superseded(at))
}

/// The one row whose subject a mail has, from a colleague of theirs or with a distinctive subject.
pub(super) fn by_subject(state: &SequenceState, mail: &Arrival) -> Option<RowIndex> {
    let domain = |address: &str| address.rsplit('@').next().map(str::to_ascii_lowercase);
    let has_subject = |row: &Row| mail.subject.contains(&row.subject);
    let is_colleague = |row: &Row| domain(&row.to) == domain(&mail.from);
    let colleagues = find(state, mail, |row| has_subject(row) && is_colleague(row));
    match (&colleagues[..], &find(state, mail, has_subject)[..]) {
        ([at], _) if state.row(*at).subject.len() >= DISTINCTIVE_SUBJECT => Some(*at),
        ([at], _) if is_reply_to(&mail.subject, &state.row(*at).subject) => Some(*at),
        (_, [at]) if state.row(*at).subject.len() >= DISTINCTIVE_SUBJECT => Some(*at),
        _ => None,
    }
}

pub(super) fn is_own(address: &str, own: &[Address]) -> bool {
    own.iter()
        .any(|one| one.email().eq_ignore_ascii_case(address))
}
