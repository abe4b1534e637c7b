//! Changes that would mail someone, and wait for the owner.

use maud::{Markup, html};
use orga_api::calendar_write::{self, ProposalEntry, ProposalList};
use orga_client::pretty::comparison::Unchanged;
use serde_json::json;

use super::{Asked, event};
use crate::actions::Action;
use crate::daemons::Reader;
use crate::html::{Weight, button, empty, heading, line, older, part, passage, warning, when};
use crate::words;

pub(super) async fn page(daemons: &Reader<'_>, asked: &Asked) -> Markup {
    let list = daemons
        .read::<ProposalList>(
            &calendar_write::CAPABILITY,
            "proposals",
            json!({"cursor": asked.cursor}),
        )
        .await;
    html! {
        (heading("Proposals", "These would mail someone, so nothing happens until you approve."))
        @if list.is_none() {
            (empty("There is no calendar", "An operator can add one with `sudo orga init`."))
        }
        (part("Proposals", &list, proposals))
    }
}

fn proposals(list: &ProposalList) -> Markup {
    html! {
        @if list.proposals.is_empty() {
            (empty(
                "No proposal is waiting",
                "When an agent wants to invite someone or answer an invitation, you decide here.",
            ))
        }
        @for one in &list.proposals { (proposal(one)) }
        (older("proposals", "cursor", list.next_cursor.as_deref()))
    }
}

/// Who is mailed stands beside the buttons, so that no length of text comes between them.
fn proposal(entry: &ProposalEntry) -> Markup {
    let (status, id) = (&entry.status, || entry.status.proposal.clone());
    html! {
        article.card {
            h3 { (summary(entry)) }
            p.faint {
                (when(&entry.time)) " · " (line(&status.collection)) " · " (entry.account)
                @if let Some(expires) = &status.expires { " · expires " (when(expires)) }
            }
            (events(entry))
            (audience(entry))
            @for caution in &entry.cautions { (warning(&words::for_owner(caution))) }
            div.buttons {
                (button("Approve", Weight::Main, &Action::Approve { proposal: id() }))
                (button("Reject", Weight::Plain, &Action::Reject { proposal: id() }))
            }
        }
    }
}

fn summary(entry: &ProposalEntry) -> Markup {
    let first = entry.events.first();
    let before = first.and_then(|one| one.before.as_ref());
    let after = first.and_then(|one| one.after.as_ref());
    let verb = match &*entry.operation {
        "create" => "add",
        "update" => "change",
        "delete" if after.is_some() => "delete part of",
        "respond" => "answer",
        "undo" => "take back a change to",
        other => other,
    };
    html! {
        (words::caller(&entry.caller)) " would like to " (verb) " " (event::name(before, after))
    }
}

fn events(entry: &ProposalEntry) -> Markup {
    html! {
        @for one in &entry.events {
            @let (before, after) = (one.before.as_ref(), one.after.as_ref());
            @if entry.events.len() > 1 { (event::part_of_split(before, after)) }
            (event::compared(before, after, Unchanged::All))
            @if !one.other_lines.is_empty() {
                h4 { "These lines go out too" }
                (passage(&one.other_lines.join("\n")))
            }
        }
    }
}

fn audience(entry: &ProposalEntry) -> Markup {
    let perhaps = entry.perhaps_mailed.join(", ");
    let is_nobody = entry.mailed.is_empty() && perhaps.is_empty();
    html! {
        div.mailed {
            h4 { @if is_nobody { "Nobody will be mailed" } @else { "Who will be mailed" } }
            @for mail in &entry.mailed {
                p { strong { (line(&mail.address)) } " gets " (notice(&mail.notice)) }
            }
            @if !perhaps.is_empty() {
                p { "Perhaps " (line(&perhaps)) ", if your server chooses to." }
            }
        }
    }
}

fn notice(kind: &str) -> &str {
    match kind {
        "invitation" => "an invitation",
        "update" => "an update",
        "cancellation" => "a cancellation",
        "reply" => "your answer",
        other => other,
    }
}
