//! What the screen holds, for an owner.

use orga_terminal::Style::{Faint, Literal, Strong, Warning};
use orga_terminal::{Line, Page, shell_word};
use serde_json::Value;

use super::{items, plain, text, time, words};

/// Writes the held `messages` and `events` of a reply, each with the command that releases it.
pub(super) fn list(page: &mut Page, reply: &Value) {
    let (messages, events) = (items(&reply["messages"]), items(&reply["events"]));
    for message in messages {
        heading(page, time::full(text(&message["date"])), message);
        let part = (message["part"].as_str()).map(|part| format!("only attachment {part}"));
        let fields = [
            ("From", plain(&message["from"])),
            ("Subject", plain(&message["subject"])),
            ("Held", part.unwrap_or_default().into()),
            ("Release", release(&shell_word(text(&message["ref"])))),
        ];
        page.fields(2, fields);
    }
    for event in events {
        let when = time::period(text(&event["start"]), text(&event["end"]));
        heading(page, when, event);
        let fields = [
            ("From", plain(&event["organizer"])),
            ("Event", plain(&event["summary"])),
            ("Place", plain(&event["location"])),
            ("Notes", plain(&event["description"]).clipped(300)),
            ("Release", release(&event_flags(event))),
        ];
        page.fields(2, fields);
    }

    page.gap();
    match (messages.len() + events.len(), reply["more"].as_u64()) {
        (0, _) => page.line("Nothing is held."),
        (count, None) => page.line(format!("{count} held.")),
        (count, Some(more)) => page.line(format!("{count} held, and {more} more.")),
    }
}

fn heading(page: &mut Page, when: String, item: &Value) {
    page.gap();
    let line = Strong
        .of(when)
        .join("  ", Warning.of(words(&item["reasons"])));
    page.line(line.join("  ", Faint.of(text(&item["account"]))));
}

fn event_flags(event: &Value) -> String {
    let word = |name| shell_word(text(&event[name]));
    let flags = format!("--collection {} --uid={}", word("collection"), word("uid"));
    match event["account"].is_string() {
        true => format!("{flags} --account {}", word("account")),
        false => flags,
    }
}

fn release(arguments: &str) -> Line {
    Literal.of(format!("orga release {arguments}"))
}
