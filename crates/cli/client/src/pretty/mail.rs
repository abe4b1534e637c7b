//! Folders, lists of mail, and messages.

use orga_terminal::Style::{Faint, Good, Literal, Plain, Strong, Warning};
use orga_terminal::{Fit, Line, Page, Table, size};
use serde_json::Value;

use super::{dotted, if_set, is_held, items, more, plain, text, time, title, verdict, words};

/// A summary's key, the mark that stands for it, and the word that explains the mark.
const MARKS: [(&str, &str, &str); 5] = [
    ("unread", "●", "unread"),
    ("flagged", "!", "flagged"),
    ("answered", "r", "answered"),
    ("attachments", "@", "attachment"),
    ("owner_verified", "✓", "verified owner"),
];

/// From this width on, a list has room for addresses beside names.
const WIDE: usize = 130;

pub(super) fn folders(page: &mut Page, reply: &Value) {
    let columns = [
        ("ACCOUNT", Fit::Whole),
        ("FOLDER", Fit::AtLeast(20)),
        ("ROLE", Fit::Whole),
        ("MESSAGES", Fit::Number),
        ("UNREAD", Fit::Number),
    ];
    let rows = items(&reply["folders"]).iter().map(|folder| {
        let has_unread = folder["unread"].as_u64().is_some_and(|count| count > 0);
        let style = if has_unread { Strong } else { Plain };
        [
            plain(&folder["account"]),
            style.of(text(&folder["name"])),
            Faint.of(text(&folder["role"])),
            plain(&folder["messages"]),
            style.of(words(&folder["unread"])),
        ]
    });
    match rows.len() {
        0 => page.line("No folders."),
        _ => Table::new(columns, rows).write(page),
    }
}

pub(super) fn summaries(page: &mut Page, reply: &Value) {
    let messages = items(&reply["messages"]);
    if messages.is_empty() {
        return page.line("No messages.");
    }
    let columns = [
        ("", Fit::Whole),
        ("REF", Fit::Whole),
        ("DATE", Fit::Number),
        ("IN", Fit::AtLeast(8)),
        ("FROM", Fit::AtLeast(14)),
        ("SUBJECT", Fit::AtLeast(28)),
        ("", Fit::Spare(16)),
    ];
    let is_wide = page.width() >= WIDE;
    Table::new(columns, messages.iter().map(|one| summary(one, is_wide))).write(page);

    let used = (MARKS.iter()).filter(|(key, ..)| messages.iter().any(|one| has(one, key)));
    let legend: Vec<_> = (used.map(|(_, mark, word)| format!("{mark} {word}"))).collect();
    if !legend.is_empty() {
        page.line(Faint.of(legend.join("  ")));
    }
}

fn has(message: &Value, key: &str) -> bool {
    message[key] == true || message[key].as_u64().is_some_and(|count| count > 0)
}

fn summary(message: &Value, is_wide: bool) -> [Line; 7] {
    let marks = MARKS.iter().filter(|(key, ..)| has(message, key));
    let style = if has(message, "unread") {
        Strong
    } else {
        Plain
    };
    let person = |address| {
        if is_wide {
            text(address)
        } else {
            name(text(address))
        }
    };
    let who = match items(&message["to"]).first() {
        _ if is_held(message) => Faint.of(text(&message["sender_domain"])),
        Some(recipient) => Faint.of("to ").and(style, person(recipient)),
        None => style.of(person(&message["from"])),
    };
    let subject = match is_held(message) {
        true => verdict(message),
        false => verdict(message).join(" · ", title(&message["subject"], style)),
    };
    [
        Strong.of(marks.map(|(_, mark, _)| *mark).collect::<String>()),
        Literal.of(text(&message["ref"])),
        time::short(text(&message["date"])).into(),
        place(message),
        who,
        subject,
        Faint.of(text(&message["preview"])),
    ]
}

/// The name of `Name <a@b>`, unless it could pass for another address.
pub(super) fn name(address: &str) -> &str {
    match address.rsplit_once(" <") {
        Some((name, rest)) if name.contains('@') => rest.trim_end_matches('>'),
        Some((name, _)) => name.trim_matches('"'),
        None => address,
    }
}

fn place(message: &Value) -> Line {
    Faint
        .of(text(&message["account"]))
        .join("/", Faint.of(text(&message["folder"])))
}

pub(super) fn messages(page: &mut Page, reply: &Value) {
    for (index, one) in items(&reply["messages"]).iter().enumerate() {
        if index > 0 {
            page.gap();
        }
        message(page, one);
    }
}

/// Writes a message with those of the fields of `show` that it has.
pub fn message(page: &mut Page, message: &Value) {
    let notes = dotted([
        verdict(message),
        Good.of(if_set(&message["owner_verified"], "verified owner")),
        Warning.of(if_set(
            &message["hidden_text_removed"],
            "hidden text was removed",
        )),
    ]);
    let reference = [Literal.of(text(&message["ref"])), place(message)];
    let mut fields = vec![
        ("Subject", Strong.of(text(&message["subject"]))),
        ("From", plain(&message["from"])),
        ("Domain", plain(&message["sender_domain"])),
        ("Reply to", plain(&message["reply_to"])),
        ("To", plain(&message["to"])),
        ("Cc", plain(&message["cc"])),
        ("Date", time::full(text(&message["date"])).into()),
        ("Sent", time::full(text(&message["sent"])).into()),
        ("Ref", dotted(reference)),
        ("Screen", notes),
        ("Event", invitation(&message["invitation"])),
    ];
    fields.extend(attached(message));
    page.fields(0, fields);
    body(page, message);
}

fn invitation(event: &Value) -> Line {
    dotted([
        plain(&event["summary"]),
        time::period(text(&event["start"]), text(&event["end"])).into(),
        plain(&event["location"]),
        Faint.of(text(&event["method"]).to_lowercase()),
    ])
}

/// A field for each attachment.
pub(super) fn attached(message: &Value) -> impl Iterator<Item = (&'static str, Line)> {
    let files = items(&message["attachments"]).iter();
    files.map(|one| ("Attached", file(one)))
}

fn file(file: &Value) -> Line {
    let part = file["part"].as_str().map(|part| format!("part {part}"));
    dotted([
        plain(&file["name"]),
        Literal.of(part.unwrap_or_default()),
        Faint.of(text(&file["type"])),
        Faint.of(file["size"].as_u64().map(size).unwrap_or_default()),
    ])
}

fn body(page: &mut Page, content: &Value) {
    page.quote(text(&content["text"]));
    if let Some(offset) = content["next_offset"].as_u64() {
        // Only `show` takes an offset, also for a message of a thread.
        match content["ref"].as_str() {
            Some(reference) => {
                let command = format!("orga-mail-read show {reference} --offset {offset}");
                page.line(Faint.of("For more: ").and(Literal, command));
            }
            None => more(page, &format!("--offset {offset}")),
        }
    } else if content["truncated"] == true {
        page.line(Warning.of("The rest is past what Orga reads of one text."));
    }
}

pub(super) fn attachment(page: &mut Page, reply: &Value) {
    let unscreened = if reply["screened"] == false {
        "not screened"
    } else {
        ""
    };
    let fields = [
        ("Saved", Literal.of(text(&reply["output"]))),
        ("File", file(reply)),
        ("Screen", dotted([verdict(reply), Warning.of(unscreened)])),
    ];
    page.fields(0, fields);
    body(page, reply);
}
