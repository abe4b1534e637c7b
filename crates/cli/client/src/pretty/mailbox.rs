//! Messages between agents, and who is there.

use jiff::tz::TimeZone;
use orga_api::mailbox::{
    Directory, EVERYONE, EventType, Happened, Message, Messages, Moment, Priority, Sent, Source,
};
use orga_api::value::format_time;
use orga_terminal::Style::{Faint, Good, Literal, Plain, Strong, Warning};
use orga_terminal::{Fit, Line, Page, Table};

use super::{commas, dotted, if_set, or_empty, remarks, time, title, wire_name};

pub fn sent(page: &mut Page, reply: &Sent) {
    let line = Good.of(format!("Sent to {}", recipient(&reply.to)));
    page.line(line.join("  ", Literal.of(&reply.id)));
}

pub fn messages(page: &mut Page, reply: &Messages) {
    reply.messages.iter().for_each(|one| message(page, one));
    page.gap();
    if reply.messages.is_empty() {
        page.line("No messages.");
    }
    remarks::more(page, reply.more);
}

fn message(page: &mut Page, message: &Message) {
    page.gap();
    page.line(title(&message.subject, Strong));
    let expires = or_empty(&message.expires_at.map(local));
    let readers = Vec::from_iter(message.read_by.keys());
    let completed = [&message.completed_by, &message.outcome].map(|one| or_empty(one).into());
    let fields = [
        ("From", sender(&message.from, message.source)),
        ("To", recipient(&message.to).into()),
        ("Sent", time::full(&local(message.timestamp)).into()),
        ("Type", kind(message)),
        ("Id", Literal.of(&message.id)),
        ("Answers", Literal.of(or_empty(&message.reply_to))),
        ("Expires", time::full(&expires).into()),
        ("Read by", commas(&readers).into()),
        ("Completed", dotted(completed)),
    ];
    page.fields(2, fields);
    page.quote(&message.body);
}

pub fn agents(page: &mut Page, reply: &Directory) {
    let columns = [
        ("Agent", Fit::Whole),
        ("Role", Fit::AtLeast(8)),
        ("Status", Fit::AtLeast(8)),
        ("Seen", Fit::Whole),
        ("Task", Fit::Spare(12)),
    ];
    let rows = reply.agents.iter().map(|agent| {
        let status = match agent.online {
            true => Good.of(&agent.status),
            false => Faint.of("offline"),
        };
        [
            sender(&agent.agent_id, Some(agent.source)),
            or_empty(&agent.role).into(),
            status,
            time::short(&local(agent.last_seen_at)).into(),
            or_empty(&agent.current_task).into(),
        ]
    });
    match rows.len() {
        0 => page.line("No agents."),
        _ => Table::new(columns, rows).write(page),
    }
    page.gap();
    page.hanging(Faint.of("Local users: "), commas(&reply.users));
}

pub fn events(page: &mut Page, reply: &Happened) {
    for event in &reply.events {
        let what = match event.r#type {
            EventType::Sent => "sent",
            EventType::Acked => "acked",
        };
        let (from, to) = (&event.from, recipient(&event.to));
        let line = Faint.of(time::short(&local(event.timestamp)));
        let line = line.and(Plain, format!("  {what:5}  {from} to {to}  "));
        page.line(line.and(Literal, &event.message_id));
    }
    if reply.events.is_empty() {
        page.line("Nothing happened.");
    }
}

/// The mark for an HTTP caller comes first, so that no long name can push it out of sight.
fn sender(name: &str, source: Option<Source>) -> Line {
    let mark = if_set(source == Some(Source::Http), "HTTP");
    Warning.of(mark).join(" ", name.into())
}

fn recipient(name: &str) -> &str {
    if name == EVERYONE { "everyone" } else { name }
}

fn kind(message: &Message) -> Line {
    let priority = match message.priority {
        Priority::High => Warning.of("high priority"),
        Priority::Normal => Line::default(),
        Priority::Low => Faint.of("low priority"),
    };
    let audience = if_set(message.audience.is_some(), "for leaders");
    dotted([wire_name(message.r#type).into(), priority, audience.into()])
}

/// In the system's zone: the mailbox gives UTC, and a client does not know the configured zone.
fn local(moment: Moment) -> String {
    format_time(moment.0, &TimeZone::system())
}
