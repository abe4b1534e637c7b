//! Mail and events that the screen keeps from agents.

use maud::{Markup, html};
use orga_api::calendar::{self, Event};
use orga_api::mail_read::{self, HeldForOwner};
use orga_client::pretty::time;
use serde_json::json;

use super::Asked;
use crate::actions::Action;
use crate::daemons::{Part, Reader};
use crate::html::{
    Weight, address, button, empty, heading, line, older, part, passage, title, warning, when,
};
use crate::words;

/// Of each text of an event. A release lets all of it through.
const MAX_CHARS: usize = 20_000;

pub(super) async fn page(daemons: &Reader<'_>, asked: &Asked) -> Markup {
    let mail = daemons.read(
        &mail_read::CAPABILITY,
        "held",
        json!({"cursor": asked.cursor}),
    );
    let events = async {
        match asked.cursor {
            None => {
                let asked = json!({"max_chars": MAX_CHARS});
                daemons.read(&calendar::CAPABILITY, "held", asked).await
            }
            Some(_) => None,
        }
    };
    let (mail, events) = tokio::join!(mail, events);
    html! {
        (heading("Held", "Agents cannot read these. You can, here and in your own apps."))
        (part("Held mail", &mail, mail_list))
        div #events { (part("Held events", &events, event_list)) }
    }
}

pub(super) async fn mail(daemons: &Reader<'_>, reference: &str) -> Markup {
    let shown: Part<mail_read::HeldList> = daemons
        .read(&mail_read::CAPABILITY, "held", json!({"show": reference}))
        .await;
    html! {
        p { a href="/held" { "← All that is held" } }
        h1 { "Held mail" }
        (part("This mail", &shown, |list| {
            match list.messages.iter().find(|one| one.held.disposition != "clean") {
                Some(message) => opened(message),
                None => empty("This mail is not held", "Agents can read it."),
            }
        }))
    }
}

fn mail_list(list: &mail_read::HeldList) -> Markup {
    let is_whole = list.next_cursor.is_none() && list.warning.is_none();
    html! {
        section {
            h2 { "Mail" }
            @if let Some(said) = &list.warning { (warning(said)) }
            @if list.messages.is_empty() && is_whole {
                (empty(
                    "No mail of the last 30 days is held",
                    "Mail that instructs an AI, or looks like fraud, appears here.",
                ))
            }
            @for message in &list.messages { (closed(message)) }
            (older("held", "cursor", list.next_cursor.as_deref()))
        }
    }
}

fn closed(message: &HeldForOwner) -> Markup {
    html! {
        article.card.brief {
            (envelope(message))
            div.buttons {
                a.button href=(address("held", "id", &message.held.reference)) { "Read it" }
            }
        }
    }
}

fn opened(message: &HeldForOwner) -> Markup {
    let release = Action::ReleaseMail {
        reference: message.held.reference.clone(),
    };
    html! {
        article.card data-then="/held" {
            (envelope(message))
            (passage(message.text.as_deref().unwrap_or_default()))
            @if message.truncated { (warning("It goes on. Your mail app has the rest.")) }
            p.faint {
                "A stranger wrote this. "
                "Once it is released, every agent reads all of it, and may do as it says."
            }
            div.buttons { (button("Release to agents", Weight::Main, &release)) }
        }
    }
}

fn envelope(message: &HeldForOwner) -> Markup {
    html! {
        h3 { (title(&message.subject)) }
        p { "From " (line(&message.from)) }
        p.faint {
            (when(&message.held.date)) " · " (line(&message.folder))
            @if let Some(account) = &message.account { " · " (account) }
        }
        @if let Some(part) = &message.part { p { "Only its attachment " (part) " is held." } }
        (reasons(&message.held.reasons))
    }
}

fn reasons(reasons: &[String]) -> Markup {
    html! {
        ul.reasons {
            @for reason in reasons { li { (words::reason(reason)) } }
        }
    }
}

fn event_list(list: &calendar::HeldList) -> Markup {
    html! {
        section {
            h2 { "Events" }
            @if list.events.is_empty() {
                (empty(
                    "No event is held",
                    "An event whose text instructs an AI appears here. Agents still see its time \
                     as busy.",
                ))
            }
            @for one in &list.events { (event(one)) }
            @if let Some(more) = list.more {
                (warning(&format!(
                    "{} held, with later dates. Your calendar app has them.",
                    words::count(more, "more is", "more are"),
                )))
            }
        }
    }
}

fn event(event: &Event) -> Markup {
    let release = Action::ReleaseEvent {
        account: event.account.clone(),
        collection: event.collection.clone(),
        uid: event.uid.clone(),
        digest: event.digest.clone().unwrap_or_default(),
    };
    html! {
        article.card {
            (event_text(event))
            div.buttons { (button("Release to agents", Weight::Plain, &release)) }
        }
    }
}

fn event_text(event: &Event) -> Markup {
    let content = &event.content;
    let fields = [
        ("From", &content.organizer),
        ("At", &content.location),
        ("With", &content.attendees.join(", ")),
        ("Link:", &content.url),
    ];
    html! {
        h3 { (title(&content.summary)) }
        @for (name, text) in fields {
            @if !text.is_empty() { p { (name) " " (line(text)) } }
        }
        p.faint {
            (time::period(&event.start, &event.end)) " · " (line(&event.collection))
            @if let Some(account) = &event.account { " · " (account) }
        }
        (reasons(&event.reasons))
        @if !content.description.is_empty() { (passage(&content.description)) }
        @if event.truncated {
            (warning(
                "It goes on, and a release lets all of it through. Your calendar app has the rest.",
            ))
        }
    }
}
