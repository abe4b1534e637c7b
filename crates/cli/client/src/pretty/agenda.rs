//! Events and free time, by day.

use std::collections::BTreeSet;

use jiff::civil::Date;
use orga_terminal::Style::{Bad, Faint, Literal, Plain, Strong, Warning};
use orga_terminal::{Line, Page};
use serde_json::Value;

use super::{dotted, if_set, is_held, items, mail, text, time, title, verdict};

/// Where titles begin: after `  09:30–10:00  `.
const INDENT: usize = 15;

/// An event or a slot, with the days that it touches.
struct Stretch<'a> {
    item: &'a Value,
    start: &'a str,
    end: &'a str,
    first: Date,
    last: Date,
}

impl<'a> Stretch<'a> {
    fn of(item: &'a Value) -> Option<Self> {
        let (start, end) = (text(&item["start"]), text(&item["end"]));
        let first = time::date(start)?;
        let last = time::last_day(start, end).unwrap_or(first);
        Some(Self {
            item,
            start,
            end,
            first,
            last,
        })
    }

    /// The part of `day` that it takes.
    fn hours(&self, day: Date) -> Line {
        let from = time::clock(self.start).filter(|_| day == self.first);
        let until = time::end_clock(self.start, self.end).filter(|_| day == self.last);
        let hours = match (from, until) {
            (None, None) => "all day".to_owned(),
            (Some(from), None) => format!("from {from}"),
            (None, Some(until)) => format!("until {until}"),
            (Some(from), Some(_)) if self.start == self.end => from.to_owned(),
            (Some(from), Some(until)) => format!("{from}–{until}"),
        };
        Line::from(format!("  {hours}")).padded(INDENT)
    }

    /// Its end, if that is on a later day.
    fn until(&self) -> String {
        match time::end_clock(self.start, self.end) {
            _ if self.first == self.last => String::new(),
            Some(hour) => format!("until {} {hour}", time::day(self.last)),
            None => format!("through {}", time::day(self.last)),
        }
    }
}

/// Has a heading for each day on which something begins, and lists there what is still going on.
fn by_day(page: &mut Page, list: &Value, write: fn(&mut Page, &Stretch<'_>, Date)) {
    let stretches: Vec<_> = items(list).iter().filter_map(Stretch::of).collect();
    let days: BTreeSet<_> = stretches.iter().map(|one| one.first).collect();
    for (index, day) in days.into_iter().enumerate() {
        if index > 0 {
            page.gap();
        }
        page.line(Strong.of(time::day(day)));
        for stretch in stretches
            .iter()
            .filter(|one| (one.first..=one.last).contains(&day))
        {
            write(page, stretch, day);
        }
    }
}

pub fn events(page: &mut Page, reply: &Value) {
    if items(&reply["events"]).is_empty() {
        page.line("No events.");
    }
    by_day(page, &reply["events"], event);
}

fn event(page: &mut Page, stretch: &Stretch<'_>, day: Date) {
    let event = stretch.item;
    if day != stretch.first {
        let line = dotted([headline(event), Faint.of("continued")]);
        return page.hanging(stretch.hours(day), line);
    }
    let line = dotted([
        headline(event),
        stretch.until().into(),
        Faint.of(text(&event["location"])),
        Faint.of(if event["occurrence"].is_string() {
            "repeats"
        } else {
            ""
        }),
        Faint.of(if_set(&event["transparent"], "leaves the time free")),
    ]);
    page.hanging(stretch.hours(day), line);

    let indent = || Line::default().padded(INDENT);
    for aside in [people(event), Faint.of(text(&event["description"]))] {
        if !aside.is_empty() {
            page.unbroken(indent().join("", aside).clipped(page.width()));
        }
    }
    let names = dotted([
        Faint.of(text(&event["account"])),
        Faint.of(text(&event["collection"])),
        Literal.of(text(&event["uid"])),
    ]);
    page.hanging(indent(), names);
}

fn headline(event: &Value) -> Line {
    let (status, style) = match text(&event["status"]) {
        "cancelled" => (Bad.of("CANCELLED"), Faint),
        "tentative" => (Warning.of("tentative:"), Plain),
        _ => (Line::default(), Plain),
    };
    let summary = match is_held(event) {
        true => Line::default(),
        false => title(&event["summary"], style),
    };
    status.join(" ", dotted([summary, verdict(event)]))
}

fn people(event: &Value) -> Line {
    let person = |one: &Value| match items(&event["declined"]).contains(one) {
        true => format!("{} (declined)", mail::name(text(one))),
        false => mail::name(text(one)).to_owned(),
    };
    let guests: Vec<_> = items(&event["attendees"]).iter().map(person).collect();
    let roles = [
        ("by", person(&event["organizer"])),
        ("with", guests.join(", ")),
    ];
    let known = roles.iter().filter(|(_, who)| !who.is_empty());
    dotted(known.map(|(role, who)| Faint.of(format!("{role} {who}"))))
}

pub fn slots(page: &mut Page, reply: &Value) {
    if items(&reply["slots"]).is_empty() {
        page.line("No gap is that long.");
    }
    by_day(page, &reply["slots"], |page, slot, day| {
        let about = match time::between(slot.start, slot.end) {
            Some(seconds) if day == slot.first => dotted([
                format!("{} free", time::length(seconds)).into(),
                slot.until().into(),
            ]),
            _ => Faint.of("still free"),
        };
        page.hanging(slot.hours(day), about);
    });
}
