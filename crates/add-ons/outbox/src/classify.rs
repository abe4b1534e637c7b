//! Reply classification: what an arrived mail means for the sequences. No I/O, and no model.
//!
//! Anyone can forge any of this, so a classified mail can only stop messages.

mod complaint;
mod opt_out;
mod report;
mod rows;

use std::collections::BTreeSet;

use orga_api::outbox::RowState;
use orga_api::outbox::neighbours::Arrival;
use orga_api::value::{Address, hex};
use orga_config::Pace;
use sha2::{Digest, Sha256};

use crate::state::{RowIndex, SequenceState};
use crate::text::{has_any, is_reply_to, unquoted};
use complaint::AbuseReport;
use opt_out::{Request, request_in};
use report::{Action, Report};
use rows::{CLOCK_SLACK, answered, by_subject, is_own, latest, mentioned, returned, written_to};

const AWAY: &str = "out of office|out of the office|automatic reply|automated reply|auto reply\
    |autoreply|auto response|automatic response|automated response|on vacation|on leave\
    |automatische antwort|abwesend|abwesenheit|abwesenheitsnotiz|nicht im buero|ausser haus\
    |réponse automatique|respuesta automática|risposta automatica|automatisch antwoord";
const BY_A_PROGRAM: &str = "this is an automatic|this is an automated|dies ist eine automatische\
    |dies ist eine automatisch";

/// Applying the same mail twice changes nothing, since it arrives again when the owner moves it.
pub(crate) fn apply(state: &mut SequenceState, mail: &Arrival, own: &[Address], pace: &Pace) {
    let is_ours = |id: &String| state.rows().any(|(_, row)| row.message_ids.contains(id));
    if mail.message_id.as_ref().is_some_and(is_ours) {
        return;
    }
    let before = state.states();
    let is_from_recipient = !written_to(state, mail, [&mail.from]).is_empty();
    if let Some(complaint) = AbuseReport::read(mail) {
        apply_complaint(state, mail, &complaint, own);
    } else if let Some(report) = Report::read(mail, is_from_recipient) {
        apply_report(state, mail, &report, own, pace);
    } else if !is_newsletter(state, mail) {
        apply_reply(state, mail, own);
    }
    state.attribute(&before, &mail.reference);
}

/// Applies an opt-out in a mail that is older than the inbound position.
pub(crate) fn apply_earlier_opt_out(state: &mut SequenceState, mail: &Arrival) {
    let counts = !state.was_lifted_since(&mail.from, mail.arrived) && !is_newsletter(state, mail);
    if counts && is_opt_out(state, mail) {
        let before = state.states();
        state.opt_out(&mail.from);
        state.attribute(&before, &mail.reference);
    }
}

/// Group addresses and CRM systems put List-* fields on a person's reply too.
fn is_newsletter(state: &SequenceState, mail: &Arrival) -> bool {
    let has_our_subject = |at: &RowIndex| mail.subject.contains(&state.row(*at).subject);
    mail.is_list
        && answered(state, mail).is_empty()
        && !written_to(state, mail, [&mail.from])
            .iter()
            .any(has_our_subject)
}

/// Whether its sender asks for no more mail, outside of what they quote from ours.
fn is_opt_out(state: &SequenceState, mail: &Arrival) -> bool {
    let subject = own_subject(state, mail);
    // Automatic mail has unsubscribe footers, so its text must be plainer to count. Its subject
    // always counts, since a mail app's unsubscribe button writes there.
    let least = match is_automatic(mail, &subject) {
        true => Request::Personal,
        false => Request::General,
    };
    request_in(&subject) != Request::None || request_in(&unquoted(&mail.text)) >= least
}

fn apply_reply(state: &mut SequenceState, mail: &Arrival, own: &[Address]) {
    let mut rows = [answered(state, mail), written_to(state, mail, [&mail.from])].concat();
    let mut is_from_program = is_automatic(mail, &own_subject(state, mail));
    if rows.is_empty()
        && let Some(at) = by_subject(state, mail)
    {
        // A person's reply has our subject behind `Re:`. A ticket system puts it in its own.
        is_from_program |= !is_reply_to(&mail.subject, &state.row(at).subject);
        rows.push(at);
    }

    let mut addresses = Vec::from_iter(rows.iter().map(|at| state.row(*at).to.clone()));
    let is_known = state.has_address(&mail.from);
    if addresses.is_empty() && !is_known {
        // They may write from another address, and name the one that we have.
        let named = mentioned(state, mail, &unquoted(&mail.text), own);
        addresses.extend(named.iter().map(|at| state.row(*at).to.clone()));
    }
    // The owner's own mail in a thread cannot opt its recipient out.
    let may_ask = is_known || !addresses.is_empty() && !is_own(&mail.from, own);
    if may_ask && is_opt_out(state, mail) {
        (addresses.iter().chain([&mail.from])).for_each(|address| state.opt_out(address));
    }
    let row_state = if is_from_program {
        RowState::AutoReplied
    } else {
        RowState::Replied
    };
    for at in rows {
        state.mark(at, row_state);
    }
}

fn apply_report(
    state: &mut SequenceState,
    mail: &Arrival,
    report: &Report,
    own: &[Address],
    pace: &Pace,
) {
    let by_id = returned(state, mail);
    let in_notice = mentioned(state, mail, &report.notice, own);
    let digest = digest(mail);
    let is_new = !state.shared.halting_reports.contains(&digest);
    for entry in report
        .entries
        .iter()
        .filter(|one| one.action != Action::NotFailed)
    {
        let mut by_address = written_to(state, mail, &entry.recipients);
        if entry.recipients.is_empty() {
            by_address.clone_from(&in_notice);
        } else if by_address.is_empty() && entry.recipients.iter().all(|one| is_own(one, own)) {
            // It is about the copy for `bcc_self`.
            continue;
        }
        let suspects = Vec::from_iter(by_id.iter().chain(latest(state, &by_address)).copied());
        let people = suspects
            .iter()
            .map(|at| state.row(*at).to.to_ascii_lowercase());
        let is_clear = entry.action == Action::Failed && BTreeSet::from_iter(people).len() == 1;
        let (rows, row_state) = match is_clear {
            true => (&suspects[..1], RowState::Bounce),
            false => (&suspects[..], RowState::BounceHeld),
        };
        for &at in rows {
            if entry.action == Action::Failed && entry.blames_sender && is_new {
                state.shared.halting_reports.insert(digest.clone());
                state.block(at);
            }
            state.fail(at, row_state, pace);
        }
    }
}

fn apply_complaint(
    state: &mut SequenceState,
    mail: &Arrival,
    complaint: &AbuseReport,
    own: &[Address],
) {
    let mut rows = returned(state, mail);
    for others in [
        written_to(state, mail, &complaint.recipients),
        mentioned(state, mail, &mail.text, own),
        written_to(state, mail, [&mail.from]),
    ] {
        if rows.is_empty() {
            rows.extend(latest(state, &others));
        }
    }
    let is_recent = mail.arrived + CLOCK_SLACK >= state.shared.inbound.since.as_second();
    if rows.is_empty()
        && complaint.is_sure
        && is_recent
        && state.shared.halting_reports.insert(digest(mail))
    {
        for sequence in &mut state.sequences {
            if sequence.expires.as_second() > mail.arrived {
                sequence.halt(format!("complaint:unmatched-{}", mail.reference));
            }
        }
    }
    rows.into_iter().for_each(|at| state.complain(at));
}

/// The same for each copy of a mail.
fn digest(mail: &Arrival) -> String {
    let id = mail.message_id.as_deref().unwrap_or_default();
    let status = mail.delivery_status.as_deref().unwrap_or_default();
    hex(&Sha256::digest([id, &mail.text, status, &mail.returned].concat())[..16])
}

/// A mail's subject, less any that we wrote to its sender or in its thread.
fn own_subject(state: &SequenceState, mail: &Arrival) -> String {
    let rows = [answered(state, mail), written_to(state, mail, [&mail.from])].concat();
    (rows.into_iter().chain(by_subject(state, mail))).fold(mail.subject.clone(), |left, at| {
        left.replacen(&state.row(at).subject, " ", 1)
    })
}

fn is_automatic(mail: &Arrival, own_subject: &str) -> bool {
    mail.is_automatic || has_any(own_subject, AWAY) || has_any(&unquoted(&mail.text), BY_A_PROGRAM)
}

#[cfg(test)]
mod tests;
