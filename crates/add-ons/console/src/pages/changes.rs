//! The journals of calendars and mail, with undo.

use std::collections::BTreeSet;

use maud::{Markup, html};
use orga_api::{calendar_write, mail_triage};
use orga_client::pretty::comparison::Unchanged;
use serde_json::json;

use super::{Asked, event};
use crate::actions::Action;
use crate::daemons::Reader;
use crate::html::{Weight, button, empty, heading, line, older, part, title, when};
use crate::words::{caller, change_state, count};

pub(super) async fn page(daemons: &Reader<'_>, asked: &Asked) -> Markup {
    let (events, mails) = tokio::join!(
        daemons.read::<calendar_write::ChangeList>(
            &calendar_write::CAPABILITY,
            "changes",
            json!({"cursor": asked.cursor})
        ),
        daemons.read::<mail_triage::ChangeList>(
            &mail_triage::CAPABILITY,
            "changes",
            json!({"cursor": asked.mail_cursor})
        ),
    );
    let purpose = "What was changed through Orga. You can undo it for 30 days.";
    html! {
        (heading("Changes", purpose))
        @if events.is_none() && mails.is_none() {
            (empty(
                "No agent can change anything",
                "There is no calendar, and no agent may tidy mail.",
            ))
        }
        @if asked.mail_cursor.is_none() { (part("Changes to calendars", &events, event_list)) }
        @if asked.cursor.is_none() { (part("Changes to mail", &mails, mail_list)) }
    }
}

fn event_list(list: &calendar_write::ChangeList) -> Markup {
    html! {
        section {
            h2 { "Calendars" }
            @if list.changes.is_empty() {
                (empty(
                    "No event was changed",
                    "What an agent adds, moves or deletes appears here.",
                ))
            }
            @for change in &list.changes { (event_change(change)) }
            (older("changes", "cursor", list.next_cursor.as_deref()))
        }
    }
}

fn mail_list(list: &mail_triage::ChangeList) -> Markup {
    html! {
        section {
            h2 { "Mail" }
            @if list.changes.is_empty() {
                (empty(
                    "No mail was moved or marked",
                    "What an agent archives, moves or marks appears here.",
                ))
            }
            @for change in &list.changes { (mail_change(change)) }
            (older("changes", "mail_cursor", list.next_cursor.as_deref()))
        }
    }
}

fn tag(state: &str) -> Markup {
    html! {
        @if let Some(said) = change_state(state) {
            " " span.tag.warn[state != "undone"] { (said) }
        }
    }
}

pub(super) fn event_summary(change: &calendar_write::ChangeEntry) -> Markup {
    let first = change.events.first();
    let before = first.and_then(|one| one.before.as_ref());
    let after = first.and_then(|one| one.after.as_ref());
    let verb = match &*change.operation {
        "create" => "added",
        "delete" if after.is_some() => "deleted part of",
        "delete" => "deleted",
        "undo" => "undid a change to",
        "approve" if change.undoes.is_some() => "approved undoing a change to",
        "approve" if after.is_none() => "approved deleting",
        "approve" if before.is_none() && change.events.len() == 1 => "approved adding",
        "approve" => "approved a change to",
        _ => "changed",
    };
    html! {
        (caller(&change.caller)) " " (verb) " " (event::name(before, after))
        (tag(&change.state))
    }
}

pub(super) fn mail_summary(change: &mail_triage::ChangeEntry) -> Markup {
    let verb = match &*change.operation {
        "mark" => "marked",
        "archive" => "archived",
        "undo" => "put back",
        _ => "moved",
    };
    let mails = BTreeSet::from_iter(change.mails.iter().map(|mail| &mail.reference)).len();
    html! {
        (caller(&change.caller)) " " (verb) " "
        @if let (1, Some(mail)) = (mails, change.mails.first()) {
            "“" (title(&mail.subject)) "”"
        } @else {
            (count(mails, "mail", "mails"))
        }
        (tag(&change.state))
    }
}

fn undo(state: &str, action: &Action) -> Markup {
    html! {
        @if !["undone", "not_made"].contains(&state) {
            div.buttons { (button("Undo", Weight::Plain, action)) }
        }
    }
}

fn event_change(change: &calendar_write::ChangeEntry) -> Markup {
    html! {
        article.card id=(change.change) {
            h3 { (event_summary(change)) }
            p.faint { (when(&change.time)) " · " (line(&change.collection)) " · " (change.account) }
            @for one in &change.events {
                @let (before, after) = (one.before.as_ref(), one.after.as_ref());
                @if change.events.len() > 1 { (event::part_of_split(before, after)) }
                (event::compared(before, after, Unchanged::Context))
            }
            (undo(&change.state, &Action::UndoEvent { change: change.change.clone() }))
        }
    }
}

fn mail_change(change: &mail_triage::ChangeEntry) -> Markup {
    html! {
        article.card id=(change.change) {
            h3 { (mail_summary(change)) }
            p.faint { (when(&change.time)) " · " (change.account) }
            ul.items {
                @for mail in &change.mails { li { (changed_mail(mail)) } }
            }
            (undo(&change.state, &Action::UndoMail { change: change.change.clone() }))
        }
    }
}

fn changed_mail(mail: &mail_triage::ChangedMail) -> Markup {
    html! {
        p { (title(&mail.subject)) (tag(mail.state.as_deref().unwrap_or("done"))) }
        p.faint {
            (line(&mail.from)) " · " (line(&mail.folder))
            @if let Some(folder) = &mail.moved_to { " → " (line(folder)) }
            @if let Some(mark) = &mail.marked { " · now " (mark) }
        }
    }
}
