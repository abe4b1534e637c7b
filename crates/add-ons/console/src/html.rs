//! The pieces that pages are made of. maud escapes every text, and no text becomes an address.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::{Markup, html};
use orga_api::Error;
use orga_client::pretty::time;
use serde_json::{Value, json};

use crate::actions::Action;
use crate::daemons::{Missing, Part};
use crate::words::explanation;

pub(crate) fn respond(status: StatusCode, markup: Markup) -> Response {
    (status, Html(markup.into_string())).into_response()
}

/// A line that someone else wrote. It cannot hide anything, or turn the words around it.
pub(crate) fn line(text: &str) -> Markup {
    html! { bdi { (orga_text::escape_invisible(text)) } }
}

/// The same, or a placeholder.
pub(crate) fn title(text: &str) -> Markup {
    match text.trim() {
        "" => html! { span.faint { "(untitled)" } },
        _ => line(text),
    }
}

/// Lines that someone else wrote.
pub(crate) fn passage(text: &str) -> Markup {
    html! { div.passage { (orga_text::escape_invisible_in_lines(text)) } }
}

/// One of our own sentences, with commands between backticks.
pub(crate) fn prose(text: &str) -> Markup {
    html! {
        @for (index, piece) in orga_text::escape_invisible(text).split('`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// The top of a page.
pub(crate) fn heading(name: &str, purpose: &str) -> Markup {
    html! { hgroup { h1 { (name) } p.faint { (prose(purpose)) } } }
}

pub(crate) fn when(moment: &str) -> Markup {
    html! { time datetime=(moment) { (time::full(moment)) } }
}

/// The address of one of our pages.
pub(crate) fn address(page: &str, field: &str, value: &str) -> String {
    let value = String::from_iter(url::form_urlencoded::byte_serialize(value.as_bytes()));
    format!("/{page}?{field}={value}")
}

pub(crate) fn older(page: &str, field: &str, cursor: Option<&str>) -> Markup {
    html! {
        @if let Some(cursor) = cursor {
            p { a.button href=(address(page, field, cursor)) { "Show more" } }
        }
    }
}

/// How much a button stands out.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Weight {
    Plain,
    Main,
    Danger,
}

pub(crate) fn button(label: &str, weight: Weight, action: &Action) -> Markup {
    let (fields, class): (_, &str) = (json!(action), weight.into());
    let fields = fields.as_object().into_iter().flatten();
    html! {
        form method="post" action="/act" {
            @for (name, value) in fields {
                @if let Value::String(value) = value {
                    input type="hidden" name=(name) value=(value);
                }
            }
            button.(class) { (label) }
        }
    }
}

pub(crate) fn success(said: &str) -> Markup {
    html! { div.note.good { p { (said) } } }
}

pub(crate) fn warning(said: &str) -> Markup {
    html! { div.note.warn { p { (prose(said)) } } }
}

pub(crate) fn failure(heading: &str, error: &Error) -> Markup {
    html! {
        div.note.bad {
            p { strong { (heading) } }
            p { (prose(&explanation(error))) }
        }
    }
}

pub(crate) fn empty(heading: &str, advice: &str) -> Markup {
    html! {
        div.empty {
            p { strong { (heading) } }
            p { (prose(advice)) }
        }
    }
}

/// What one daemon said. If it is slow or has failed, only this part of the page is missing.
pub(crate) fn part<T>(what: &str, part: &Part<T>, show: impl FnOnce(&T) -> Markup) -> Markup {
    match part {
        Some(Ok(reply)) => show(reply),
        Some(Err(Missing::Late)) => empty(
            &format!("{what} will follow"),
            "A server or a daemon is slow. Orga keeps asking.",
        ),
        Some(Err(Missing::Failed(error))) => failure(&format!("{what} cannot be shown"), error),
        None => html! {},
    }
}
