//! What every client answers, and replies that have no view of their own.

use orga_terminal::Style::{Faint, Good, Literal, Strong, Warning};
use orga_terminal::{Line, Page, size};
use serde_json::Value;

use super::{dotted, if_set, items, plain, text, words};

/// Any reply, field by field.
pub fn any(page: &mut Page, reply: &Value) {
    let mut reply = reply.clone();
    if let Some(fields) = reply.as_object_mut() {
        fields.retain(|name, _| name != "ok" && name != "trust");
        if fields.is_empty() {
            return page.line(Good.of("Done."));
        }
    }
    nested(page, &reply, 0);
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
                for line in words(value).split('\n') {
                    let below = Line::default().padded(label.width());
                    page.hanging(std::mem::replace(&mut label, below), line);
                }
            }
        }
    }
}

fn heading(page: &mut Page, reply: &Value) {
    let program = Strong.of(format!("orga-{}", text(&reply["capability"])));
    page.line(program.join(" ", Faint.of(text(&reply["version"]))));
}

pub fn status(page: &mut Page, reply: &Value) {
    heading(page, reply);
    let caller = [
        plain(&reply["caller"]),
        if_set(&reply["owner"], "owner").into(),
    ];
    let stopped = if_set(&reply["stopped"], "STOPPED until `orga resume`");
    let confinements = ["landlock", "seccomp"].map(|name| match reply["sandbox"][name] == true {
        true => Good.of(format!("{name} on")),
        false => Warning.of(format!("{name} off")),
    });
    let limits = &reply["limits"];
    let limits = format!(
        "{} requests a minute, {} writes an hour, {} s and {} for a request",
        limits["requests_per_minute"],
        limits["writes_per_hour"],
        limits["timeout_seconds"],
        size(limits["request_bytes"].as_u64().unwrap_or(0)),
    );
    let fields = [
        ("you are", dotted(caller)),
        ("writes", Warning.of(stopped)),
        ("time zone", plain(&reply["timezone"])),
        ("sandbox", dotted(confinements)),
        ("limits", limits.into()),
    ];
    page.fields(2, fields);

    for account in items(&reply["accounts"]) {
        let mut allowed = account.clone();
        let name = allowed["name"].take();
        page.gap();
        page.line(Strong.of(format!("Account {}", text(&name))));
        nested(page, &allowed, 2);
    }
}

pub fn capabilities(page: &mut Page, reply: &Value) {
    heading(page, reply);
    page.gap();
    let operations = items(&reply["operations"]);
    let widest = operations.iter().map(|one| text(&one["name"]).len()).max();
    for operation in operations {
        let name = Line::from("  ").and(Literal, text(&operation["name"]));
        let notes = dotted([
            Warning.of(if_set(&operation["writes"], "writes")),
            Warning.of(if_set(&operation["owners_only"], "owners only")),
        ]);
        let about = plain(&operation["summary"]).join(" ", notes);
        page.hanging(name.padded(widest.unwrap_or(0) + 4), about);
    }
    page.gap();
    page.line(Strong.of("It will never"));
    for promise in items(&reply["never"]) {
        page.hanging("  - ", text(promise));
    }
}
