//! Replies for people.
//!
//! An operation without a view of its own is shown field by field, so a new one needs no work here.

mod agenda;
mod changes;
mod diff;
mod drafts;
mod dry_run;
mod general;
mod held;
pub mod mail;
mod mailbox;
mod outbox;
mod time;

use orga_api::{Error, wire};
use orga_terminal::Style::{Bad, Faint, Literal, Plain, Warning};
use orga_terminal::{Line, Page, shell_word};
use serde_json::Value;

use crate::Arguments;

/// The call that a reply answers.
#[derive(Clone, Copy, Debug)]
pub struct Asked<'a> {
    pub capability: &'a str,
    pub operation: &'a str,
    pub arguments: &'a Arguments,
}

/// Writes a successful reply. For a dry run of a calendar change this asks `orga-calendar`, with
/// the caller's rights, what the event says now.
pub fn reply(page: &mut Page, asked: Asked<'_>, reply: &Value) {
    if reply["trust"] == wire::UNTRUSTED {
        untrusted(page);
    }
    let view = match (asked.capability, asked.operation) {
        (_, "capabilities") => general::capabilities,
        (_, "status") => general::status,
        ("mail-read", "folders") => mail::folders,
        ("mail-read", "search" | "inbox") => mail::summaries,
        ("mail-read", "show" | "thread") => mail::messages,
        ("mail-read", "attachment") => mail::attachment,
        ("mail-read", "held") | ("calendar", "held") => held::list,
        ("mail-draft", "create" | "update") => drafts::saved,
        ("mail-draft", "show") => drafts::shown,
        ("mail-draft", "list") => drafts::list,
        ("mail-draft", "delete") => drafts::deleted,
        ("mailbox", "send") => mailbox::sent,
        ("mailbox", "check" | "query") => mailbox::messages,
        ("mailbox", "agents") => mailbox::agents,
        ("mailbox", "watch") => mailbox::events,
        ("outbox", "review") => outbox::review,
        ("outbox", "send") => outbox::sent,
        ("outbox", "sequence approve") => outbox::approved,
        ("outbox", "sequence status" | "sequence stop" | "sequence resume") => outbox::sequences,
        ("calendar", "events") => agenda::events,
        ("calendar", "free") => agenda::slots,
        ("calendar-write", "changes") => changes::list,
        ("calendar-write", "create" | "update" | "delete" | "undo") => {
            return match reply["executed"].as_bool() {
                Some(false) => dry_run::show(page, asked, reply),
                _ => changes::made(page, asked.operation, reply),
            };
        }
        _ => return general::any(page, reply),
    };
    view(page, reply);
    remarks(page, reply);
}

/// Writes a failure, with what to do next.
pub fn failure(page: &mut Page, error: &Error) {
    let cause = Line::from(&error.message).and(Faint, format!(" ({})", error.code));
    page.hanging(Bad.of("error: "), cause);
    if let Some(hint) = &error.hint {
        page.hanging(Faint.of("hint:  "), hint);
    }
    let leads = error.leads.iter();
    page.fields(7, leads.map(|(name, value)| (&**name, Literal.of(value))));
}

fn untrusted(page: &mut Page) {
    page.line(Faint.of(format!("{}: others wrote this", wire::UNTRUSTED)));
}

/// What a reply lacks, and how to get the rest.
fn remarks(page: &mut Page, reply: &Value) {
    for warning in items(&reply["warnings"]).iter().chain(reply.get("warning")) {
        let parts = match warning {
            Value::Object(fields) => fields.values().map(words).collect(),
            other => vec![words(other)],
        };
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        if !parts.is_empty() {
            page.hanging(Warning.of("warning: "), parts.join(": "));
        }
    }
    if let Some(cursor) = reply["next_cursor"].as_str() {
        more(page, &format!("--cursor {}", shell_word(cursor)));
    } else if reply["more"] == true {
        page.line(Faint.of("There are more."));
    }
}

fn more(page: &mut Page, flag: &str) {
    page.line(Faint.of("For more, add ").and(Literal, flag));
}

/// A string, or nothing: replies leave out what is empty.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Any value on one line.
fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(true) => "yes".to_owned(),
        Value::Bool(false) => "no".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// A field as a line.
fn plain(value: &Value) -> Line {
    Plain.of(words(value))
}

/// Why the screen held something, or what it noticed in what it let through.
fn verdict(item: &Value) -> Line {
    let mark = if is_held(item) { "HELD" } else { "" };
    Bad.of(mark).join(" ", Warning.of(words(&item["reasons"])))
}

fn is_held(item: &Value) -> bool {
    (item["disposition"].as_str()).is_some_and(|disposition| disposition != "clean")
}

/// A title, or a word on its lack.
fn title(value: &Value, style: orga_terminal::Style) -> Line {
    match text(value) {
        "" => Faint.of("(untitled)"),
        title => style.of(title),
    }
}

/// The pieces that have text, with dots between them.
fn dotted(pieces: impl IntoIterator<Item = Line>) -> Line {
    (pieces.into_iter()).fold(Line::default(), |line, piece| line.join(" · ", piece))
}

/// `word` if a flag is set, and else nothing.
fn if_set(flag: &Value, word: &'static str) -> &'static str {
    if flag == true { word } else { "" }
}

#[cfg(test)]
mod tests;
