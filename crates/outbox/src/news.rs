//! What a mail that arrived means for the sequences. No I/O, and no model: rules alone read it.
//!
//! Anyone can forge any of this, so news only ever stops mail.

mod complaint;
mod diagnosis;
mod opt_out;
mod report;
mod words;

use std::collections::{BTreeSet, HashSet};

use orga_api::outbox::RowState;
use orga_api::outbox::neighbours::Arrival;
use orga_api::value::Address;
use orga_config::Pace;

use crate::book::{At, Book, Row};
use complaint::AbuseReport;
use report::{Fate, Report};
use words::{field, has_any, mentions};

pub(crate) use diagnosis::Diagnosis;

/// How many seconds the mail server's clock may be behind ours.
const CLOCK_SLACK: i64 = 600;
/// A subject this long is not another mail's by chance.
const TELLING_SUBJECT: usize = 20;

const AWAY: &str = "out of office|out of the office|automatic reply|automated reply|auto reply\
    |autoreply|auto response|automatic response|automated response|on vacation|on leave\
    |automatische antwort|abwesend|abwesenheit|abwesenheitsnotiz|nicht im buero|ausser haus";

/// Taking the same mail in twice changes nothing: it is seen again when the owner moves it.
pub(crate) fn take_in(book: &mut Book, mail: &Arrival, own: &[Address], pace: &Pace) {
    let is_ours = |id: &String| book.rows().any(|(_, row)| row.message_ids.contains(id));
    if mail.message_id.as_ref().is_some_and(is_ours) {
        return;
    }
    let is_from_recipient = !written_to(book, mail, [&mail.from]).is_empty();
    if let Some(complaint) = AbuseReport::read(mail) {
        take_complaint(book, mail, &complaint, own);
    } else if let Some(report) = Report::read(mail, is_from_recipient) {
        take_report(book, mail, &report, own, pace);
    } else {
        take_answer(book, mail);
    }
}

/// Whether its sender asks for no more mail, in words that are not ours.
pub(crate) fn is_opt_out(book: &Book, mail: &Arrival) -> bool {
    if mail.is_list && answered(book, mail).is_empty() {
        return false;
    }
    let subject = own_subject(book, mail);
    // What a program writes has footers, and a mail app's unsubscribe button fills in the subject.
    opt_out::is_asked_in(&subject)
        || !is_automatic(mail, &subject) && opt_out::is_asked_in(&words::unquoted(&mail.text))
}

fn take_answer(book: &mut Book, mail: &Arrival) {
    let mut rows = answered(book, mail);
    if !mail.is_list {
        rows.extend(written_to(book, mail, [&mail.from]));
    }
    let mut is_from_program = is_automatic(mail, &own_subject(book, mail));
    if rows.is_empty()
        && let Some(at) = by_subject(book, mail)
    {
        // A person's reply has our subject behind `Re:`. A ticket system puts it in its own.
        is_from_program |= !words::is_reply_to(&mail.subject, &book.row(at).subject);
        rows.push(at);
    }

    let is_known = book
        .rows()
        .any(|(_, row)| row.to.eq_ignore_ascii_case(&mail.from));
    if (is_known || !rows.is_empty()) && is_opt_out(book, mail) {
        let addresses = Vec::from_iter(rows.iter().map(|at| book.row(*at).to.clone()));
        (addresses.iter().chain([&mail.from])).for_each(|address| book.opt_out(address));
    }
    let state = if is_from_program {
        RowState::AutoReplied
    } else {
        RowState::Replied
    };
    for at in rows {
        book.mark(at, state);
    }
}

fn take_report(book: &mut Book, mail: &Arrival, report: &Report, own: &[Address], pace: &Pace) {
    let by_id = returned(book, mail);
    for finding in report
        .findings
        .iter()
        .filter(|one| one.fate != Fate::UnderWay)
    {
        let mut by_address = written_to(book, mail, &finding.recipients);
        if finding.recipients.is_empty() {
            by_address = mentioned(book, mail, &report.notice, own);
        } else if by_address.is_empty() && finding.recipients.iter().all(|one| is_own(one, own)) {
            // It is about the copy for `bcc_self`.
            continue;
        }
        let suspects = Vec::from_iter(by_id.iter().chain(latest(book, &by_address)).copied());
        let people = suspects
            .iter()
            .map(|at| book.row(*at).to.to_ascii_lowercase());
        if finding.fate == Fate::Failed && BTreeSet::from_iter(people).len() == 1 {
            book.fail(suspects[0], RowState::Bounce, finding.blames_sender, pace);
        } else {
            for at in suspects {
                book.mark(at, RowState::BounceHeld);
            }
        }
    }
}

fn take_complaint(book: &mut Book, mail: &Arrival, complaint: &AbuseReport, own: &[Address]) {
    let mut rows = returned(book, mail);
    for others in [
        written_to(book, mail, &complaint.recipients),
        mentioned(book, mail, &mail.text, own),
        written_to(book, mail, [&mail.from]),
    ] {
        if rows.is_empty() {
            rows.extend(latest(book, &others));
        }
    }
    let is_recent = mail.arrived + CLOCK_SLACK >= book.shared.watch.since.as_second();
    if rows.is_empty() && is_recent && book.shared.complaints.insert(complaint.digest.clone()) {
        for sequence in &mut book.sequences {
            if sequence.expires.as_second() > mail.arrived {
                sequence.halt(format!("complaint:unmatched-{}", complaint.digest));
            }
        }
    }
    rows.into_iter().for_each(|at| book.complain(at));
}

/// The rows that had been written to when a mail arrived, and pass a test.
fn find(book: &Book, mail: &Arrival, test: impl Fn(&Row) -> bool) -> Vec<At> {
    let was_before = |row: &Row| {
        (row.sent.first()).is_some_and(|sent| sent.as_second() <= mail.arrived + CLOCK_SLACK)
    };
    let rows = book.rows().filter(|(_, row)| was_before(row) && test(row));
    rows.map(|(at, _)| at).collect()
}

fn written_to<'a>(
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

fn answered(book: &Book, mail: &Arrival) -> Vec<At> {
    identified(book, &mail.answers.join(" "))
}

/// The rows whose message a report is about. If it returns another message, such as one that the
/// owner wrote in the same thread, ours being among its references says nothing.
fn returned(book: &Book, mail: &Arrival) -> Vec<At> {
    match field(&mail.returned, "message-id") {
        Some(id) => identified(book, &id),
        None => identified(book, &format!("{} {}", mail.answers.join(" "), mail.text)),
    }
}

/// The last resort: rows whose address is somewhere in a text, or else in what it returns.
fn mentioned(book: &Book, mail: &Arrival, text: &str, own: &[Address]) -> Vec<At> {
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
fn latest<'a>(book: &'a Book, rows: &'a [At]) -> impl Iterator<Item = &'a At> {
    let is_superseded = move |at: &At| {
        let row = book.row(*at);
        (rows.iter().map(|other| book.row(*other))).any(|other| {
            other.to.eq_ignore_ascii_case(&row.to) && other.sent.last() > row.sent.last()
        })
    };
    rows.iter().filter(move |at| !is_superseded(at))
}

/// The one row whose subject a mail has, from a colleague of theirs or with a telling subject.
fn by_subject(book: &Book, mail: &Arrival) -> Option<At> {
    let domain = |address: &str| address.rsplit('@').next().map(str::to_ascii_lowercase);
    let has_subject = |row: &Row| !mail.is_list && mail.subject.contains(&row.subject);
    let is_colleague = |row: &Row| domain(&row.to) == domain(&mail.from);
    let colleagues = find(book, mail, |row| has_subject(row) && is_colleague(row));
    match (&colleagues[..], &find(book, mail, has_subject)[..]) {
        ([at], _) if book.row(*at).subject.len() >= TELLING_SUBJECT => Some(*at),
        ([at], _) if words::is_reply_to(&mail.subject, &book.row(*at).subject) => Some(*at),
        (_, [at]) if book.row(*at).subject.len() >= TELLING_SUBJECT => Some(*at),
        _ => None,
    }
}

/// A mail's subject, less any that we wrote to its sender or in its thread.
fn own_subject(book: &Book, mail: &Arrival) -> String {
    let rows = [answered(book, mail), written_to(book, mail, [&mail.from])].concat();
    (rows.into_iter().chain(by_subject(book, mail))).fold(mail.subject.clone(), |left, at| {
        left.replacen(&book.row(at).subject, " ", 1)
    })
}

fn is_automatic(mail: &Arrival, own_subject: &str) -> bool {
    mail.is_automatic || has_any(own_subject, AWAY)
}

fn is_own(address: &str, own: &[Address]) -> bool {
    own.iter()
        .any(|one| one.email().eq_ignore_ascii_case(address))
}

#[cfg(test)]
mod tests;
