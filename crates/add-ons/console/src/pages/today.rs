//! What waits for the owner, what agents did, and whether all is well.

use std::cmp::Reverse;

use maud::{Markup, html};
use orga_api::calendar_write::ProposalList;
use orga_api::dispatch::{State, TicketList};
use orga_api::mail_draft::{Draft, Drafts, Heading};
use orga_api::{calendar, calendar_write, dispatch, mail_draft, mail_read, mail_triage};
use orga_client::pretty::time;
use serde_json::json;

use super::{changes, health};
use crate::Site;
use crate::actions::Action;
use crate::daemons::{Missing, Part, Reader};
use crate::html::{Weight, address, button, empty, heading, line, part, title};
use crate::words::{self, count};

const MAX_COUNTED: usize = 50;
const MAX_DEEDS: usize = 8;
const RECENT: &str = "7d";

pub(super) async fn page(site: &Site, daemons: &Reader<'_>) -> Markup {
    let counted = || json!({"limit": MAX_COUNTED});
    let recent = || json!({"since": RECENT, "limit": MAX_DEEDS});
    let to_run = json!({"state": State::Observed, "limit": MAX_COUNTED});
    let (proposals, mail, events, drafts, observed, tickets, edits, tidying, statuses) = tokio::join!(
        daemons.read::<ProposalList>(&calendar_write::CAPABILITY, "proposals", counted()),
        daemons.read::<mail_read::HeldList>(&mail_read::CAPABILITY, "held", counted()),
        daemons.read::<calendar::HeldList>(&calendar::CAPABILITY, "held", counted()),
        daemons.read::<Drafts>(&mail_draft::CAPABILITY, "list", json!({})),
        daemons.read::<TicketList>(&dispatch::CAPABILITY, "tickets", to_run),
        daemons.read(&dispatch::CAPABILITY, "tickets", counted()),
        daemons.read(&calendar_write::CAPABILITY, "changes", recent()),
        daemons.read(&mail_triage::CAPABILITY, "changes", recent()),
        daemons.statuses(),
    );
    let waiting = [
        tile(
            "/proposals",
            ["proposal", "proposals"],
            &proposals,
            |list| (list.proposals.len(), list.next_cursor.is_some()),
        ),
        tile("/held", ["held mail", "held mails"], &mail, |list| {
            (
                list.messages.len(),
                list.next_cursor.is_some() || list.warning.is_some(),
            )
        }),
        tile(
            "/held#events",
            ["held event", "held events"],
            &events,
            |list| (list.events.len(), list.more.is_some()),
        ),
        tile(
            "#drafts",
            ["draft to send", "drafts to send"],
            &drafts,
            |list| (list.drafts.len(), false),
        ),
        tile(
            "/tickets",
            ["ticket to run", "tickets to run"],
            &observed,
            |list| (list.tickets.len(), list.next_cursor.is_some()),
        ),
    ];
    let servers = [
        ("mail-read", missing(&mail)),
        ("calendar", missing(&events)),
        ("mail-draft", missing(&drafts)),
    ];
    let today = site
        .zone
        .to_datetime(jiff::Timestamp::now())
        .strftime("%A, %-d %b")
        .to_string();
    html! {
        div.split {
            (heading("Today", &today))
            @if !site.stop_file.is_set() {
                (button("Stop all writes", Weight::Danger, &Action::Stop))
            }
        }
        section { h2 { "Waiting for you" } (tiles(&waiting)) }
        div.columns {
            div {
                (deeds(&edits, &tidying, &tickets))
                div #drafts { (part("Drafts", &drafts, draft_list)) }
            }
            (health::section(&statuses, &servers))
        }
    }
}

fn missing<T>(part: &Part<T>) -> Option<&Missing> {
    part.as_ref()?.as_ref().err()
}

fn tiles(waiting: &[Option<Markup>]) -> Markup {
    if waiting.iter().all(Option::is_none) {
        return empty(
            "Nothing waits for you",
            "Proposals, held mail, drafts and tickets appear here.",
        );
    }
    html! {
        ul.tiles {
            @for tile in waiting.iter().flatten() { li { (tile) } }
        }
    }
}

/// `None` if it is known that nothing waits. `counted` also says whether there may be more.
fn tile<T>(
    to: &str,
    [one, several]: [&str; 2],
    part: &Part<T>,
    counted: impl Fn(&T) -> (usize, bool),
) -> Option<Markup> {
    let (number, label) = match part.as_ref()?.as_ref().map(counted) {
        Ok((0, false)) => return None,
        Err(Missing::Late) => ("…".to_owned(), format!("{several} are being counted")),
        Ok((0, true)) | Err(Missing::Failed(_)) => {
            ("?".to_owned(), format!("{several} cannot be counted"))
        }
        Ok((1, false)) => ("1".to_owned(), one.to_owned()),
        Ok((number, false)) => (number.to_string(), several.to_owned()),
        Ok((number, true)) => (format!("{number}+"), several.to_owned()),
    };
    Some(html! {
        a.tile.unknown[number == "?"] href=(to) { b { (number) } " " span { (label) } }
    })
}

fn deeds(
    events: &Part<calendar_write::ChangeList>,
    mails: &Part<mail_triage::ChangeList>,
    tickets: &Part<TicketList>,
) -> Markup {
    let mut deeds: Vec<(&str, String, Markup)> = Vec::new();
    for change in events.iter().flatten().flat_map(|list| &list.changes) {
        deeds.push((
            &change.time,
            format!("/changes#{}", change.change),
            changes::event_summary(change),
        ));
    }
    for change in mails.iter().flatten().flat_map(|list| &list.changes) {
        deeds.push((
            &change.time,
            format!("/changes#{}", change.change),
            changes::mail_summary(change),
        ));
    }
    for ticket in tickets
        .iter()
        .flatten()
        .flat_map(|list| &list.tickets)
        .filter(|one| one.state != State::Observed)
    {
        let said =
            html! { "Ticket “" (line(&ticket.preview)) "”: " (words::ticket_state(ticket.state)) };
        deeds.push((
            &ticket.time,
            address("tickets", "id", &ticket.id.to_string()),
            said,
        ));
    }
    deeds.sort_by_key(|(when, ..)| Reverse(time::seconds(when)));
    let is_whole = missing(events)
        .or(missing(mails))
        .or(missing(tickets))
        .is_none();
    html! {
        section {
            h2 { "What agents did" }
            (part("Changes to calendars", events, |_| html! {}))
            (part("Changes to mail", mails, |_| html! {}))
            (part("Tickets", tickets, |_| html! {}))
            @if !deeds.is_empty() {
                ul.card.rows {
                    @for (when, to, said) in deeds.iter().take(MAX_DEEDS) {
                        li { a.split href=(to) { span { (said) } (briefly(when)) } }
                    }
                }
            } @else if is_whole {
                (empty(
                    "Nothing was changed in the last seven days",
                    "Reading leaves no trace here. `sudo orga audit` lists every request.",
                ))
            }
        }
    }
}

fn briefly(moment: &str) -> Markup {
    html! { time.faint datetime=(moment) { (time::short(moment)) } }
}

fn draft_list(list: &Drafts) -> Markup {
    html! {
        @if !list.drafts.is_empty() {
            section {
                h2 { "Drafts" }
                ul.card.rows {
                    @for one in list.drafts.iter().take(MAX_COUNTED) { li { div { (draft(one)) } } }
                }
                p.faint {
                    (count(list.drafts.len(), "draft is", "drafts are"))
                    " in your mail app, under Drafts. Nothing goes out until you send it."
                }
            }
        }
    }
}

fn draft(draft: &Draft<Heading>) -> Markup {
    let Draft::Ours {
        content, account, ..
    } = draft
    else {
        return html! { p.faint { "A draft that you have edited" } };
    };
    let to = Vec::from_iter(content.to.iter().map(ToString::to_string)).join(", ");
    html! {
        div.split { span { (title(&content.subject)) } (briefly(&content.date)) }
        p.faint {
            "To " @if to.is_empty() { "nobody yet" } (line(&to))
            @if let Some(account) = account { " · " (account) }
        }
    }
}
