//! Messages between agents, and who is there.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use orga_api::value::format_time;
use orga_terminal::Style::{Faint, Good, Literal, Plain, Strong, Warning};
use orga_terminal::{Fit, Line, Page, Table};
use serde_json::Value;

use super::{dotted, if_set, items, plain, text, time, title, words};

pub(super) fn sent(page: &mut Page, reply: &Value) {
    let line = Good.of(format!("Sent to {}", recipient(reply)));
    page.line(line.join("  ", Literal.of(text(&reply["id"]))));
}

pub(super) fn messages(page: &mut Page, reply: &Value) {
    let messages = items(&reply["messages"]);
    for message in messages {
        page.gap();
        page.line(title(&message["subject"], Strong));
        let readers = message["readBy"].as_object().into_iter().flatten();
        let readers: Vec<_> = readers.map(|(name, _)| name.as_str()).collect();
        let completed = [plain(&message["completedBy"]), plain(&message["outcome"])];
        let fields = [
            ("From", sender(&message["from"], message)),
            ("To", recipient(message).into()),
            ("Sent", time::full(&local(&message["timestamp"])).into()),
            ("Type", kind(message)),
            ("Id", Literal.of(text(&message["id"]))),
            ("Answers", Literal.of(text(&message["replyTo"]))),
            ("Expires", time::full(&local(&message["expiresAt"])).into()),
            ("Read by", readers.join(", ").into()),
            ("Completed", dotted(completed)),
        ];
        page.fields(2, fields);
        if let Some(body) = message["body"].as_str() {
            page.quote(body);
        }
    }
    page.gap();
    if messages.is_empty() {
        page.line("No messages.");
    }
}

pub(super) fn agents(page: &mut Page, reply: &Value) {
    let columns = [
        ("Agent", Fit::Whole),
        ("Role", Fit::AtLeast(8)),
        ("Status", Fit::AtLeast(8)),
        ("Seen", Fit::Whole),
        ("Task", Fit::Spare(12)),
    ];
    let rows = items(&reply["agents"]).iter().map(|agent| {
        let status = match agent["online"] == true {
            true => Good.of(text(&agent["status"])),
            false => Faint.of("offline"),
        };
        [
            sender(&agent["agentId"], agent),
            plain(&agent["role"]),
            status,
            time::short(&local(&agent["lastSeenAt"])).into(),
            plain(&agent["currentTask"]),
        ]
    });
    match rows.len() {
        0 => page.line("No agents."),
        _ => Table::new(columns, rows).write(page),
    }
    page.gap();
    page.hanging(Faint.of("Local users: "), words(&reply["users"]));
}

pub(super) fn events(page: &mut Page, reply: &Value) {
    let events = items(&reply["events"]);
    for event in events {
        let what = text(&event["type"]).trim_start_matches("message.");
        let (from, to) = (text(&event["from"]), recipient(event));
        let line = Faint.of(time::short(&local(&event["timestamp"])));
        let line = line.and(Plain, format!("  {what:5}  {from} to {to}  "));
        page.line(line.and(Literal, text(&event["messageId"])));
    }
    if events.is_empty() {
        page.line("Nothing happened.");
    }
}

/// The mark comes first, so that no name can push it out of sight.
fn sender(name: &Value, item: &Value) -> Line {
    let is_http = (item["source"] == "http").into();
    Warning.of(if_set(&is_http, "HTTP")).join(" ", plain(name))
}

fn recipient(item: &Value) -> &str {
    match text(&item["to"]) {
        orga_api::mailbox::EVERYONE => "everyone",
        name => name,
    }
}

fn kind(message: &Value) -> Line {
    let priority = match text(&message["priority"]) {
        "high" => Warning.of("high priority"),
        "low" => Faint.of("low priority"),
        _ => Line::default(),
    };
    let audience = if_set(&message["audience"].is_string().into(), "for leaders");
    dotted([plain(&message["type"]), priority, audience.into()])
}

/// The mailbox's times are in UTC, and a client does not know the configured zone.
fn local(time: &Value) -> String {
    let instant = text(time).parse::<Timestamp>();
    instant.map_or_else(|_| String::new(), |at| format_time(at, &TimeZone::system()))
}
