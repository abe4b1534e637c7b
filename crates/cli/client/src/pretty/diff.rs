//! An event before and after: `-` for what was, and `+` for what is.

use std::collections::BTreeSet;

use orga_api::calendar_write::Snapshot;
use orga_terminal::Style::{Bad, Faint, Good, Plain};
use orga_terminal::{Page, Style};

use super::time;

/// The fields that say which event it is, and so are shown even if they stay.
const CONTEXT: [&str; 2] = ["title", "when"];

/// A side is absent where the event does not exist, or is not known.
pub fn write(page: &mut Page, before: Option<&Snapshot>, after: Option<&Snapshot>) {
    compare(page, before, after, |name| CONTEXT.contains(&name));
}

/// The same with every field that stays, too.
pub fn write_all(page: &mut Page, before: Option<&Snapshot>, after: Option<&Snapshot>) {
    compare(page, before, after, |_| true);
}

fn compare(
    page: &mut Page,
    before: Option<&Snapshot>,
    after: Option<&Snapshot>,
    is_context: fn(&str) -> bool,
) {
    let nothing = Snapshot::default();
    let [before, after] = [before, after].map(|side| side.unwrap_or(&nothing));
    for ((name, old), (_, new)) in fields(before).iter().zip(&fields(after)) {
        if old != new {
            row(page, Bad, '-', name, old);
            row(page, Good, '+', name, new);
        } else if is_context(name) {
            row(page, Plain, ' ', name, old);
        }
    }
    let [old, new] = [before, after].map(|side| BTreeSet::from_iter(&side.attendees));
    let kept = old.intersection(&new).filter(|_| is_context("attendee"));
    kept.for_each(|one| row(page, Plain, ' ', "attendee", one));
    (old.difference(&new)).for_each(|one| row(page, Bad, '-', "attendee", one));
    (new.difference(&old)).for_each(|one| row(page, Good, '+', "attendee", one));
}

/// Writes a field, with `sign` before each line of its value.
pub fn row(page: &mut Page, style: Style, sign: char, mut name: &str, value: &str) {
    for line in value.lines() {
        let lead = style.of(format!("  {sign} "));
        let lead = lead.and(Faint, format!("{:11}", std::mem::take(&mut name)));
        page.hanging(lead, style.of(line));
    }
}

fn fields(event: &Snapshot) -> [(&'static str, String); 8] {
    let busy = if event.transparent { "stays free" } else { "" };
    [
        ("title", event.summary.clone()),
        ("when", time::period(&event.start, &event.end)),
        ("repeats", event.rrule.clone().unwrap_or_default()),
        ("place", event.location.clone()),
        ("notes", event.description.clone()),
        ("reminders", event.reminders.join(", ")),
        ("its time", busy.to_owned()),
        ("organizer", event.organizer.clone()),
    ]
}

/// The same event at another time, and as long as before.
pub fn moved(event: &Snapshot, start: &str) -> Snapshot {
    let is_same_kind = time::clock(start).is_some() == time::clock(&event.start).is_some();
    let length = time::between(&event.start, &event.end).filter(|_| is_same_kind);
    Snapshot {
        start: start.to_owned(),
        end: (length.and_then(|length| time::later(start, length))).unwrap_or_default(),
        ..event.clone()
    }
}
