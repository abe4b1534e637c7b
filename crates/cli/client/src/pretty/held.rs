//! What the screen holds, for an owner.

use orga_api::calendar::{self, Event};
use orga_api::mail_read::{self, HeldForOwner};
use orga_terminal::Style::{Faint, Literal, Plain, Strong, Warning};
use orga_terminal::{Line, Page, shell_word};

use super::{commas, if_set, or_empty, time};

const TRUNCATED: &str = "A release lets more through: see `orga-calendar held --max-chars N`.";

pub(super) fn mail(page: &mut Page, reply: &mail_read::HeldList) {
    list(page, &reply.messages, &[], None);
}

pub(super) fn events(page: &mut Page, reply: &calendar::HeldList) {
    list(page, &[], &reply.events, reply.more);
}

/// Writes held messages and events, each with the command that releases it.
pub fn list(page: &mut Page, messages: &[HeldForOwner], events: &[Event], more: Option<usize>) {
    messages.iter().for_each(|one| message(page, one));
    events.iter().for_each(|one| event(page, one));
    page.gap();
    match (messages.len() + events.len(), more) {
        (0, _) => page.line("Nothing is held."),
        (count, None) => page.line(format!("{count} held.")),
        (count, Some(more)) => page.line(format!("{count} held, and {more} more.")),
    }
}

fn message(page: &mut Page, message: &HeldForOwner) {
    let held = &message.held;
    heading(
        page,
        &time::full(&held.date),
        &held.reasons,
        &message.account,
    );
    let part = (message.part.as_ref()).map(|part| format!("only attachment {part}"));
    let reference = shell_word(&held.reference);
    let show = format!("orga held --show {reference}");
    let fields = [
        ("From", Plain.of(&message.from)),
        ("Subject", Plain.of(&message.subject)),
        ("In", Plain.of(&message.folder)),
        ("Held", Plain.of(or_empty(&part))),
        ("Read", Literal.of(if_set(message.text.is_none(), &show))),
        ("Release", release(&reference)),
    ];
    page.fields(2, fields);
    page.quote(&or_empty(&message.text));
    if message.truncated {
        page.line(Warning.of("Your mail program has the rest."));
    }
}

fn event(page: &mut Page, event: &Event) {
    let when = time::period(&event.start, &event.end);
    heading(page, &when, &event.reasons, &event.account);
    let (collection, uid) = (shell_word(&event.collection), shell_word(&event.uid));
    let mut flags = format!("--collection {collection} --uid={uid}");
    if let Some(digest) = &event.digest {
        flags += &format!(" --digest {}", shell_word(digest));
    }
    if let Some(account) = &event.account {
        flags += &format!(" --account {}", shell_word(account));
    }
    let fields = [
        ("From", Plain.of(&event.content.organizer)),
        ("Event", Plain.of(&event.content.summary)),
        ("Place", Plain.of(&event.content.location)),
        ("With", Plain.of(commas(&event.content.attendees))),
        ("Link", Plain.of(&event.content.url)),
        ("Notes", Plain.of(&event.content.description)),
        ("Cut", Warning.of(if_set(event.truncated, TRUNCATED))),
        ("Release", release(&flags)),
    ];
    page.fields(2, fields);
}

fn heading(page: &mut Page, when: &str, reasons: &[String], account: &Option<String>) {
    page.gap();
    let line = Strong.of(when).join("  ", Warning.of(commas(reasons)));
    page.line(line.join("  ", Faint.of(or_empty(account))));
}

fn release(arguments: &str) -> Line {
    Literal.of(format!("orga release {arguments}"))
}
