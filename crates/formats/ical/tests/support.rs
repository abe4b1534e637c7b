//! Short ways to write calendars and to read off their occurrences.

use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use orga_ical::{Context, Item, Moment, NewEvent, Occurrence};
use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(5545),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn berlin() -> TimeZone {
    TimeZone::get("Europe/Berlin").unwrap()
}

/// A calendar of events with the UID `u`. In each, `|` ends a line and `@` is Berlin's `TZID`.
pub fn calendar(events: &[&str]) -> String {
    let events = events
        .iter()
        .map(|lines| format!("BEGIN:VEVENT|UID:u|{lines}|END:VEVENT|"));
    format!(
        "BEGIN:VCALENDAR|VERSION:2.0|{}END:VCALENDAR|",
        events.collect::<String>()
    )
    .replace("@:", ";TZID=Europe/Berlin:")
    .replace('|', "\r\n")
}

/// Reads `2026-03-02` or, on Berlin's clock, `2026-03-02T09:00`.
pub fn moment(text: &str) -> Moment {
    if text.contains('T') {
        return Moment::Instant(berlin().to_timestamp(text.parse().unwrap()).unwrap());
    }
    Moment::Date(text.parse().unwrap())
}

pub fn window(start: &str, end: &str) -> Range<Timestamp> {
    moment(start).timestamp(&berlin())..moment(end).timestamp(&berlin())
}

pub fn year() -> Range<Timestamp> {
    window("2026-01-01", "2027-01-01")
}

/// `03-02` or, on Berlin's clock, `03-02T09:00`.
pub fn short(moment: Moment) -> String {
    match moment {
        Moment::Date(date) => date.strftime("%m-%d").to_string(),
        Moment::Instant(instant) => berlin()
            .to_datetime(instant)
            .strftime("%m-%dT%H:%M")
            .to_string(),
    }
}

/// Describes each occurrence in a window, of an item that must have no warnings.
pub fn describe(
    source: impl AsRef<[u8]>,
    window: Range<Timestamp>,
    describe: impl Fn(&Occurrence) -> String,
) -> String {
    let item = Item::parse(source).unwrap();
    assert_eq!(item.warnings(), []);
    let occurrences = item.occurrences(window, &berlin()).unwrap();
    occurrences
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn starts_in(source: impl AsRef<[u8]>, window: Range<Timestamp>) -> String {
    describe(source, window, |occurrence| short(occurrence.start))
}

/// The starts in 2026.
pub fn starts(source: impl AsRef<[u8]>) -> String {
    starts_in(source, year())
}

/// Each `start/end` in 2026.
pub fn spans(source: impl AsRef<[u8]>) -> String {
    describe(source, year(), |found| {
        format!("{}/{}", short(found.start), short(found.end))
    })
}

pub fn context() -> Context {
    Context {
        zone: berlin(),
        now: "2026-02-01T12:00Z".parse().unwrap(),
        end_zone: None,
        is_attendee: false,
        organizer: None,
    }
}

pub fn context_in_utc() -> Context {
    Context {
        zone: TimeZone::UTC,
        ..context()
    }
}

pub fn new_event(start: Moment) -> NewEvent {
    NewEvent {
        uid: "u".into(),
        summary: "Standup".into(),
        start,
        end: None,
        location: None,
        description: None,
        rrule: None,
        reminders: Vec::new(),
        transparent: false,
        guests: Vec::new(),
    }
}

/// Unfolded, with `|` for each line end and `@` for Berlin's `TZID`.
pub fn text(source: &[u8]) -> String {
    let text = String::from_utf8(source.to_vec())
        .unwrap()
        .replace("\r\n ", "");
    text.replace("\r\n", "|")
        .replace(";TZID=Europe/Berlin:", "@:")
}
