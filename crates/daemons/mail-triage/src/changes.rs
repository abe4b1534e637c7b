//! `changes`: the journal, for owners.

use orga_api::Result;
use orga_api::mail_triage::{ChangeEntry, ChangeList, ChangedMail, ListChanges};
use orga_daemon::Call;
use orga_journal::Listing;

use crate::change::{Action, Change, Flag, State, Step};
use crate::daemon::MailTriage;

/// An allowance for parsing a page's steps, and for the reply.
const MEMORY_FACTOR: usize = 8;

pub(crate) async fn changes(
    daemon: &MailTriage,
    call: &Call,
    asked: ListChanges,
) -> Result<ChangeList> {
    if asked.account.is_some() {
        daemon.accounts.for_read(call, asked.account.as_ref())?;
    }
    let listing = Listing {
        since: asked.since,
        account: asked.account.as_ref(),
        cursor: asked.cursor.as_ref(),
        limit: asked.limit.get(),
    };
    let page = daemon.journal.page(call, listing)?;
    call.reserve(MEMORY_FACTOR * page.bytes).await;
    let mut changes = Vec::new();
    for number in page.numbers {
        changes.extend((daemon.journal.numbered(number)?).map(|change| entry(call, change)));
    }
    Ok(ChangeList {
        changes,
        next_cursor: page.next_cursor,
    })
}

fn entry(call: &Call, change: Change) -> ChangeEntry {
    ChangeEntry {
        change: change.id,
        time: call.format(change.time),
        caller: change.caller_name,
        operation: change.operation,
        account: change.account.to_string(),
        state: change.progress.shown().to_owned(),
        undoes: change.undoes,
        mails: change.steps.into_iter().map(mail).collect(),
    }
}

fn mail(step: Step) -> ChangedMail {
    let is_made = step.state == State::Made;
    let marked = match step.action {
        Action::Mark(Flag::Seen, true) => Some("read"),
        Action::Mark(Flag::Seen, false) => Some("unread"),
        Action::Mark(Flag::Flagged, true) => Some("flagged"),
        Action::Mark(Flag::Flagged, false) => Some("unflagged"),
        Action::Move(_) => None,
    };
    let transfer = step.transfer();
    ChangedMail {
        reference: step.source.to_string(),
        marked: marked.map(str::to_owned),
        moved_to: transfer.map(|to| to.target_name.clone()),
        new_ref: (is_made && transfer.is_some()).then(|| step.result().to_string()),
        state: (!is_made).then(|| <&str>::from(step.state).to_owned()),
        from: step.mail.from,
        subject: step.mail.subject,
        folder: step.source_name,
    }
}
