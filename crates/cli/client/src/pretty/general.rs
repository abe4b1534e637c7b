//! What every client answers, and replies that have no view of their own.

use orga_api::mail_read::IndexStatus;
use orga_api::status::StatusReply;
use orga_terminal::Style::{Faint, Good, Literal, Strong, Warning};
use orga_terminal::{Line, Page, size};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{dotted, if_set, remarks};
use crate::capabilities::Capabilities;

/// Any reply, field by field.
pub fn any(page: &mut Page, reply: &Map<String, Value>) {
    let mut fields = reply.clone();
    fields.retain(|name, _| name != "ok" && !remarks::FIELDS.contains(&&**name));
    if fields.is_empty() {
        return page.line(Good.of("Done."));
    }
    nested(page, &fields.into(), 0);
}

fn nested(page: &mut Page, object: &Value, indent: usize) {
    let fields = || (object.as_object().into_iter().flatten()).filter(|(_, one)| !one.is_null());
    let widest = fields().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, value) in fields() {
        let mut label = Faint.of(format!(
            "{:indent$}{:widest$}  ",
            "",
            name.replace('_', " ")
        ));
        match value {
            Value::Object(_) => {
                page.unbroken(label);
                nested(page, value, indent + 2);
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                page.unbroken(label);
                for item in items {
                    nested(page, item, indent + 2);
                    page.gap();
                }
            }
            Value::Array(items) if items.is_empty() => page.hanging(label, "none"),
            _ => {
                for line in one_line(value).split('\n') {
                    let below = Line::default().padded(label.width());
                    page.hanging(std::mem::replace(&mut label, below), line);
                }
            }
        }
    }
}

pub fn one_line(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(true) => "yes".to_owned(),
        Value::Bool(false) => "no".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(one_line)).join(", "),
        other => other.to_string(),
    }
}

fn heading(page: &mut Page, capability: &str, version: &str) {
    let program = Strong.of(format!("orga-{capability}"));
    page.line(program.join(" ", Faint.of(version)));
}

pub fn status(page: &mut Page, status: &StatusReply) {
    heading(page, &status.capability, &status.version);
    let caller = [&status.caller, if_set(status.owner, "owner")].map(Line::from);
    let stopped = if_set(status.stopped, "STOPPED until `orga resume`");
    let confinements = [
        ("landlock", status.sandbox.landlock),
        ("seccomp", status.sandbox.seccomp),
    ];
    let confinements = confinements.map(|(name, is_on)| match is_on {
        true => Good.of(format!("{name} on")),
        false => Warning.of(format!("{name} off")),
    });
    let limits = format!(
        "{} requests a minute, {} writes an hour, {} s and {} for a request",
        status.limits.requests_per_minute,
        status.limits.writes_per_hour,
        status.limits.timeout_seconds,
        size(status.limits.request_bytes as u64),
    );
    let fields = [
        ("you are", dotted(caller)),
        ("writes", Warning.of(stopped)),
        ("time zone", Line::from(&status.timezone)),
        ("sandbox", dotted(confinements)),
        ("limits", limits.into()),
    ];
    page.fields(2, fields);

    // Each daemon has its own fields for an account.
    for account in &status.accounts {
        page.gap();
        page.line(Strong.of("Account"));
        let mut account = account.clone();
        if let Ok(index) = IndexStatus::deserialize(&account["index"]) {
            account["index"] = index.to_string().into();
        }
        nested(page, &account, 2);
    }
}

pub fn capabilities(page: &mut Page, reply: &Capabilities) {
    heading(page, &reply.capability, &reply.version);
    page.gap();
    let widest = reply.operations.iter().map(|one| one.name.len()).max();
    for operation in &reply.operations {
        let name = Line::from("  ").and(Literal, &operation.name);
        let notes = dotted([
            Warning.of(if_set(operation.writes, "writes")),
            Warning.of(if_set(operation.owners_only, "owners only")),
        ]);
        let about = Line::from(&operation.summary).join(" ", notes);
        page.hanging(name.padded(widest.unwrap_or(0) + 4), about);
    }
    page.gap();
    page.line(Strong.of("It will never"));
    for promise in &reply.never {
        page.hanging("  - ", promise);
    }
}
