//! What a mail that arrived means for the sequences. No I/O, and no model: rules alone read it.
//!
//! Anyone can forge any of this, so news only ever stops mail.

mod complaint;
mod diagnosis;
mod opt_out;
mod report;
mod rows;
mod words;

use std::collections::BTreeSet;

use orga_api::outbox::RowState;
use orga_api::outbox::neighbours::Arrival;
use orga_api::value::{Address, hex};
use orga_config::Pace;
use sha2::{Digest, Sha256};

use crate::book::{At, Book};
use complaint::AbuseReport;
use opt_out::{Request, request_in};
use report::{Fate, Report};
use rows::{CLOCK_SLACK, answered, by_subject, is_own, latest, mentioned, returned, written_to};
use words::has_any;

pub(crate) use diagnosis::Diagnosis;

const AWAY: &str = "out of office|out of the office|automatic reply|automated reply|auto reply\
    |autoreply|auto response|automatic response|automated response|on vacation|on leave\
    |automatische antwort|abwesend|abwesenheit|abwesenheitsnotiz|nicht im buero|ausser haus\
    |réponse automatique|respuesta automática|risposta automatica|automatisch antwoord";
const BY_A_PROGRAM: &str = "this is an automatic|this is an automated|dies ist eine automatische\
    |dies ist eine automatisch";

/// Taking the same mail in twice changes nothing: it is seen again when the owner moves it.
pub(crate) fn take_in(book: &mut Book, mail: &Arrival, own: &[Address], pace: &Pace) {
    let is_ours = |id: &String| book.rows().any(|(_, row)| row.message_ids.contains(id));
    if mail.message_id.as_ref().is_some_and(is_ours) {
        return;
    }
    let before = book.states();
    let is_from_recipient = !written_to(book, mail, [&mail.from]).is_empty();
    if let Some(complaint) = AbuseReport::read(mail) {
        take_complaint(book, mail, &complaint, own);
    } else if let Some(report) = Report::read(mail, is_from_recipient) {
        take_report(book, mail, &report, own, pace);
    } else if !is_newsletter(book, mail) {
        take_answer(book, mail, own);
    }
    book.attribute(&before, &mail.reference);
}

/// Heeds an opt-out in mail that is older than what the sequences watch.
pub(crate) fn take_in_earlier(book: &mut Book, mail: &Arrival) {
    if !is_newsletter(book, mail) && is_opt_out(book, mail) {
        let before = book.states();
        book.opt_out(&mail.from);
        book.attribute(&before, &mail.reference);
    }
}

/// Groups and customer databases put a list's fields on a person's answer too.
fn is_newsletter(book: &Book, mail: &Arrival) -> bool {
    let has_our_subject = |at: &At| mail.subject.contains(&book.row(*at).subject);
    mail.is_list
        && answered(book, mail).is_empty()
        && !written_to(book, mail, [&mail.from])
            .iter()
            .any(has_our_subject)
}

/// Whether its sender asks for no more mail, in words that are not ours.
fn is_opt_out(book: &Book, mail: &Arrival) -> bool {
    let subject = own_subject(book, mail);
    // What a program writes has footers, and a mail app's unsubscribe button fills in the subject.
    let least = match is_automatic(mail, &subject) {
        true => Request::Personal,
        false => Request::General,
    };
    request_in(&subject) != Request::None || request_in(&words::unquoted(&mail.text)) >= least
}

fn take_answer(book: &mut Book, mail: &Arrival, own: &[Address]) {
    let mut rows = [answered(book, mail), written_to(book, mail, [&mail.from])].concat();
    let mut is_from_program = is_automatic(mail, &own_subject(book, mail));
    if rows.is_empty()
        && let Some(at) = by_subject(book, mail)
    {
        // A person's reply has our subject behind `Re:`. A ticket system puts it in its own.
        is_from_program |= !words::is_reply_to(&mail.subject, &book.row(at).subject);
        rows.push(at);
    }

    let mut addresses = Vec::from_iter(rows.iter().map(|at| book.row(*at).to.clone()));
    let is_known = book.has_address(&mail.from);
    if addresses.is_empty() && !is_known {
        // They may write from another address, and name the one that we have.
        let named = mentioned(book, mail, &words::unquoted(&mail.text), own);
        addresses.extend(named.iter().map(|at| book.row(*at).to.clone()));
    }
    // The owner's note in a thread is not the recipient's word.
    let may_ask = is_known || !addresses.is_empty() && !is_own(&mail.from, own);
    if may_ask && is_opt_out(book, mail) {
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
    let in_notice = mentioned(book, mail, &report.notice, own);
    let digest = digest(mail);
    let is_new = !book.shared.heeded.contains(&digest);
    for finding in report
        .findings
        .iter()
        .filter(|one| one.fate != Fate::UnderWay)
    {
        let mut by_address = written_to(book, mail, &finding.recipients);
        if finding.recipients.is_empty() {
            by_address.clone_from(&in_notice);
        } else if by_address.is_empty() && finding.recipients.iter().all(|one| is_own(one, own)) {
            // It is about the copy for `bcc_self`.
            continue;
        }
        let suspects = Vec::from_iter(by_id.iter().chain(latest(book, &by_address)).copied());
        let people = suspects
            .iter()
            .map(|at| book.row(*at).to.to_ascii_lowercase());
        let is_clear = finding.fate == Fate::Failed && BTreeSet::from_iter(people).len() == 1;
        let (rows, state) = match is_clear {
            true => (&suspects[..1], RowState::Bounce),
            false => (&suspects[..], RowState::BounceHeld),
        };
        for &at in rows {
            if finding.fate == Fate::Failed && finding.blames_sender && is_new {
                book.shared.heeded.insert(digest.clone());
                book.block(at);
            }
            book.fail(at, state, pace);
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
    if rows.is_empty() && complaint.is_sure && is_recent && book.shared.heeded.insert(digest(mail))
    {
        for sequence in &mut book.sequences {
            if sequence.expires.as_second() > mail.arrived {
                sequence.halt(format!("complaint:unmatched-{}", mail.reference));
            }
        }
    }
    rows.into_iter().for_each(|at| book.complain(at));
}

/// The same for each copy of a mail.
fn digest(mail: &Arrival) -> String {
    let id = mail.message_id.as_deref().unwrap_or_default();
    let status = mail.delivery_status.as_deref().unwrap_or_default();
    hex(&Sha256::digest([id, &mail.text, status, &mail.returned].concat())[..16])
}

/// A mail's subject, less any that we wrote to its sender or in its thread.
fn own_subject(book: &Book, mail: &Arrival) -> String {
    let rows = [answered(book, mail), written_to(book, mail, [&mail.from])].concat();
    (rows.into_iter().chain(by_subject(book, mail))).fold(mail.subject.clone(), |left, at| {
        left.replacen(&book.row(at).subject, " ", 1)
    })
}

fn is_automatic(mail: &Arrival, own_subject: &str) -> bool {
    mail.is_automatic
        || has_any(own_subject, AWAY)
        || has_any(&words::unquoted(&mail.text), BY_A_PROGRAM)
}

#[cfg(test)]
mod tests;
