//! The list of tickets. It follows them as they run.

use maud::{Markup, html};
use orga_api::dispatch::{self, State, TicketList, TicketSummary, Watched};
use serde_json::json;

use super::Asked;
use crate::daemons::Reader;
use crate::html::{address, empty, heading, line, older, part, title, when};
use crate::words;

const PAGE: usize = 50;
/// It leaves time to read the page within its last attempt.
const WAIT_SECONDS: u16 = 25;

/// Waits for news after that cursor, and gives the cursor for what is read next.
pub(super) async fn await_news(daemons: &Reader<'_>, id: Option<&str>, after: Option<u64>) -> u64 {
    let asked = after.map_or(
        json!({}),
        |cursor| json!({"id": id, "cursor": cursor, "wait": WAIT_SECONDS}),
    );
    let watched = daemons
        .read::<Watched>(&dispatch::CAPABILITY, "watch", asked)
        .await;
    watched
        .and_then(Result::ok)
        .map_or(0, |watched| watched.cursor)
}

pub(super) async fn page(daemons: &Reader<'_>, asked: &Asked) -> Markup {
    let news = await_news(daemons, None, asked.after).await;
    let list = |asked| daemons.read::<TicketList>(&dispatch::CAPABILITY, "tickets", asked);
    let (observed, all) = tokio::join!(
        list(json!({"state": State::Observed, "limit": PAGE})),
        list(json!({"limit": PAGE, "cursor": asked.cursor}))
    );
    let observed = observed
        .and_then(Result::ok)
        .filter(|_| asked.cursor.is_none())
        .map_or_else(Vec::new, |list| list.tickets);
    let purpose = "Work that starts by itself, with only the rights that your policy gives it.";
    html! {
        div data-news=[all.is_some().then_some(news)] { (heading("Tickets", purpose)) }
        @if all.is_none() {
            (empty(
                "Dispatch is off",
                "With that add-on, your mail, a schedule or a mention can start a task. An \
                 operator sets it up under `[dispatch]`.",
            ))
        }
        (section("Waiting for you", &Vec::from_iter(&observed)))
        (part("Tickets", &all, |list| others(list, &observed)))
    }
}

fn others(list: &TicketList, shown: &[TicketSummary]) -> Markup {
    let is_new = |ticket: &&TicketSummary| shown.iter().all(|one| one.id != ticket.id);
    html! {
        @if list.tickets.is_empty() {
            (empty(
                "There are no tickets",
                "A task that your mail, a schedule or a mention starts appears here. If one is \
                 missing, an operator can see why with `sudo orga-dispatch ignored`.",
            ))
        }
        (section("The last 30 days", &Vec::from_iter(list.tickets.iter().filter(is_new))))
        (older("tickets", "cursor", list.next_cursor.as_deref()))
    }
}

fn section(name: &str, tickets: &[&TicketSummary]) -> Markup {
    html! {
        @if !tickets.is_empty() {
            section {
                h2 { (name) }
                ul.card.rows {
                    @for ticket in tickets { li { (row(ticket)) } }
                }
            }
        }
    }
}

fn row(ticket: &TicketSummary) -> Markup {
    let id = ticket.id.to_string();
    html! {
        a id=(id) href=(address("tickets", "id", &id)) {
            div.split { span { (title(&ticket.preview)) } (state(ticket.state)) }
            (origin(ticket))
        }
    }
}

pub(super) fn state(state: State) -> Markup {
    let class = match state {
        State::Observed => "warn",
        State::Pending | State::Dispatched => "busy",
        State::Done => "good",
        State::Failed => "bad",
        State::Cancelled => "",
    };
    html! { span.tag.(class) { (words::ticket_state(state)) } }
}

pub(super) fn origin(ticket: &TicketSummary) -> Markup {
    html! {
        p.faint {
            (words::source(ticket.source)) " (" (line(&ticket.actor)) ") · " (when(&ticket.time))
            @if ticket.tokens > 0 { " · " (ticket.tokens) " tokens" }
        }
    }
}
