//! One ticket: its task, its mandate, and its steps as they come.

use maud::{Markup, html};
use orga_api::dispatch::{self, State, Step, StepCall, Ticket, TicketShown, WriteBack};
use serde_json::json;

use super::tickets;
use crate::actions::Action;
use crate::daemons::{Missing, Reader};
use crate::html::{Weight, button, failure, line, part, passage, warning};
use crate::{Site, words};

pub(super) async fn page(
    site: &Site,
    daemons: &Reader<'_>,
    id: &str,
    after: Option<u64>,
) -> Markup {
    let news = tickets::await_news(daemons, Some(id), after).await;
    let shown = daemons
        .read::<TicketShown>(&dispatch::CAPABILITY, "show", json!({"id": id}))
        .await;
    let may_change = shown.as_ref().is_some_and(|shown| match shown {
        Ok(TicketShown { ticket }) => {
            !ticket.summary.state.is_final()
                || ticket.write_back.iter().any(|one| !one.state.is_final())
        }
        Err(Missing::Late) => true,
        Err(Missing::Failed(error)) => error.code == orga_api::Code::Unavailable,
    });
    html! {
        p data-news=[may_change.then_some(news)] { a #back href="/tickets" { "← All tickets" } }
        (part("This ticket", &shown, |shown| ticket(&shown.ticket, site.stop_file.is_set())))
    }
}

fn ticket(ticket: &Ticket, is_stopped: bool) -> Markup {
    let summary = &ticket.summary;
    html! {
        hgroup {
            h1 { "Ticket " (tickets::state(summary.state)) }
            (tickets::origin(summary))
        }
        (trouble(ticket))
        div.columns {
            div {
                (card("Task", &task(ticket, is_stopped)))
                @if let Some(text) = &ticket.result { (card("Result", &result(text, ticket))) }
                @if !ticket.steps.is_empty() || summary.state == State::Dispatched {
                    section { h2 { "Steps" } (steps(ticket)) }
                }
            }
            (card("Mandate", &mandate(ticket)))
        }
    }
}

fn card(name: &str, content: &Markup) -> Markup {
    html! { section { h2 { (name) } div.card { (content) } } }
}

/// Why it failed, or why it waits.
fn trouble(ticket: &Ticket) -> Markup {
    match (ticket.summary.reason, ticket.cause.as_deref()) {
        (Some(reason), cause) => {
            let (heading, advice) = words::ticket_failure(reason);
            failure(
                heading,
                &reason.because(cause.unwrap_or(heading)).hint(advice),
            )
        }
        (None, Some(cause)) => warning(cause),
        (None, None) => html! {},
    }
}

fn task(ticket: &Ticket, is_stopped: bool) -> Markup {
    let (state, id) = (ticket.summary.state, || ticket.summary.id.to_string());
    // Only resuming helps a ticket that the stop file holds up.
    let is_held_up = state == State::Pending && ticket.cause.is_some() && !is_stopped;
    html! {
        (passage(&ticket.text))
        @if let Some(context) = &ticket.context {
            details #context { summary { "What others wrote" } (passage(context)) }
        }
        @if !state.is_final() {
            div.buttons {
                @if state == State::Observed || is_held_up {
                    (button("Run", Weight::Main, &Action::Run { ticket: id() }))
                }
                (button("Cancel", Weight::Plain, &Action::Cancel { ticket: id() }))
            }
        }
    }
}

fn result(text: &str, ticket: &Ticket) -> Markup {
    html! {
        (passage(text))
        @for one in &ticket.write_back { (write_back(one)) }
    }
}

fn steps(ticket: &Ticket) -> Markup {
    html! {
        ol.card.rows {
            @for (number, one) in ticket.steps.iter().enumerate() { li { (step(number, one)) } }
            @if ticket.summary.state == State::Dispatched {
                li { div {
                    @if let Some(text) = &ticket.live_text { (passage(text)) }
                    p.loading { "Working…" }
                } }
            }
        }
    }
}

fn step(number: usize, step: &Step) -> Markup {
    html! {
        div {
            @if !step.text.is_empty() { (passage(&step.text)) }
            @for (index, one) in step.calls.iter().enumerate() {
                details id={ "call-" (number) "-" (index) } { (call(one)) }
            }
        }
    }
}

fn call(call: &StepCall) -> Markup {
    html! {
        summary {
            code { (line(&call.tool)) }
            @if call.failed { " " span.tag.bad { "failed" } }
        }
        div.code { (passage(&call.arguments)) (passage(&call.result)) }
    }
}

fn write_back(one: &WriteBack) -> Markup {
    let place = words::target(one.target);
    let error = one
        .error
        .as_deref()
        .map(words::sentence)
        .unwrap_or_default();
    match one.state {
        State::Done => html! { p.faint { "It was written to " (place) "." } },
        State::Failed => warning(&format!("Writing it to {place} failed. {error}")),
        _ => warning(&format!("It is yet to be written to {place}. {error}")),
    }
}

fn mandate(ticket: &Ticket) -> Markup {
    let mandate = &ticket.mandate;
    let targets = Vec::from_iter(mandate.targets().into_iter().map(words::target));
    let places = [
        ("accounts", &mandate.accounts),
        ("folders", &mandate.folders),
        ("calendars", &mandate.collections),
    ];
    let steps = ticket.steps.len() + usize::from(ticket.result.is_some());
    html! {
        dl.fields {
            dt { "may use" }
            dd {
                @if mandate.allow.is_empty() { "no tool" }
                @for right in &mandate.allow { code { (right) } " " }
            }
            @for (name, list) in places {
                @if list[..] != ["*"] { dt { (name) } dd { (line(&list.join(", "))) } }
            }
            @if let Some(thread) = mandate.scope.place() { dt { "came by" } dd { (line(&thread)) } }
            dt { "answers in" }
            dd { @if targets.is_empty() { "this page only" } (targets.join(" and ")) }
            dt { "writes" } dd { (ticket.writes) " of " (mandate.writes) }
            dt { "steps" } dd { (steps) " of " (mandate.steps) }
            dt { "tokens" } dd { (ticket.summary.tokens) " of " (mandate.tokens) }
            dt { "time" } dd { "up to " (mandate.seconds) " seconds" }
        }
    }
}
