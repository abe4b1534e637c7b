//! Which rows a mail is about.

use std::collections::HashSet;

use orga_api::outbox::neighbours::Arrival;
use orga_api::value::Address;

use super::words::{field, is_reply_to, mentions};
use crate::book::{At, Book, Row};

/// How many seconds the mail server's clock may be behind ours.
pub(super) const CLOCK_SLACK: i64 = 600;
/// A subject this long is not another mail's by chance.
const TELLING_SUBJECT: usize = 20;

/// The rows that had been written to when a mail arrived, and pass a test.
fn find(book: &Book, mail: &Arrival, test: impl Fn(&Row) -> bool) -> Vec<At> {
    let was_before = |row: &Row| {
        (row.sent.first()).is_some_and(|sent| sent.as_second() <= mail.arrived + CLOCK_SLACK)
    };
    let rows = book.rows().filter(|(_, row)| was_before(row) && test(row));
    rows.map(|(at, _)| at).collect()
}

pub(super) fn written_to<'a>(
    book: &Book,
    mail: &Arrival,
    addresses: impl IntoIterator<Item = &'a String>,
) -> Vec<At> {
    let addresses =
        HashSet::<_>::from_iter(addresses.into_iter().map(|one| one.to_ascii_lowercase()));
    find(book, mail, |row| {
        addresses.contains(&row.to.to_ascii_lowercase())
    })
}

/// The rows with a Message-ID that a text has. One is proof, whatever the clocks say.
fn identified(book: &Book, text: &str) -> Vec<At> {
    let ids = mentions(text);
    let is_there = |id: &String| ids.contains(id.trim_matches(['<', '>']));
    let rows = book
        .rows()
        .filter(|(_, row)| row.message_ids.iter().any(is_there));
    rows.map(|(at, _)| at).collect()
}

pub(super) fn answered(book: &Book, mail: &Arrival) -> Vec<At> {
    identified(book, &mail.answers.join(" "))
}

/// The rows whose message a report is about. If it returns another message, such as one that the
/// owner wrote in the same thread, ours being among its references says nothing.
pub(super) fn returned(book: &Book, mail: &Arrival) -> Vec<At> {
    match field(&mail.returned, "message-id") {
        Some(id) => identified(book, &id),
        None => identified(book, &format!("{} {}", mail.answers.join(" "), mail.text)),
    }
}

/// The last resort: rows whose address is somewhere in a text, or else in what it returns.
pub(super) fn mentioned(book: &Book, mail: &Arrival, text: &str, own: &[Address]) -> Vec<At> {
    let rows_in = |text: &str| {
        written_to(
            book,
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
pub(super) fn latest<'a>(book: &'a Book, rows: &'a [At]) -> impl Iterator<Item = &'a At> {
    let is_superseded = move |at: &At| {
        let row = book.row(*at);
        (rows.iter().map(|other| book.row(*other))).any(|other| {
            other.to.eq_ignore_ascii_case(&row.to) && other.sent.last() > row.sent.last()
        })
    };
    rows.iter().filter(move |at| !is_superseded(at))
}

/// The one row whose subject a mail has, from a colleague of theirs or with a telling subject.
pub(super) fn by_subject(book: &Book, mail: &Arrival) -> Option<At> {
    let domain = |address: &str| address.rsplit('@').next().map(str::to_ascii_lowercase);
    let has_subject = |row: &Row| mail.subject.contains(&row.subject);
    let is_colleague = |row: &Row| domain(&row.to) == domain(&mail.from);
    let colleagues = find(book, mail, |row| has_subject(row) && is_colleague(row));
    match (&colleagues[..], &find(book, mail, has_subject)[..]) {
        ([at], _) if book.row(*at).subject.len() >= TELLING_SUBJECT => Some(*at),
        ([at], _) if is_reply_to(&mail.subject, &book.row(*at).subject) => Some(*at),
        (_, [at]) if book.row(*at).subject.len() >= TELLING_SUBJECT => Some(*at),
        _ => None,
    }
}

pub(super) fn is_own(address: &str, own: &[Address]) -> bool {
    own.iter()
        .any(|one| one.email().eq_ignore_ascii_case(address))
}
