//! Whether two texts of an item say the same. Servers reorder, refold and requote what they store.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use orga_api::value::Duration;
use orga_ical::{Item, Occurrence};

/// They say when and how often an event was saved. Some servers set them on each write or read.
const STAMPS: [&str; 4] = ["DTSTAMP", "CREATED", "LAST-MODIFIED", "SEQUENCE"];
/// Lines that say the same as their absence.
const DEFAULTS: [&str; 5] = [
    "CLASS:PUBLIC",
    "PRIORITY:0",
    "SEQUENCE:0",
    "STATUS:CONFIRMED",
    "TRANSP:OPAQUE",
];
/// What a person sets in a calendar app, apart from times and alarms.
const EDITABLE: [&str; 15] = [
    "ATTACH",
    "ATTENDEE",
    "CATEGORIES",
    "CLASS",
    "COLOR",
    "COMMENT",
    "CONFERENCE",
    "DESCRIPTION",
    "GEO",
    "LOCATION",
    "PRIORITY",
    "STATUS",
    "SUMMARY",
    "TRANSP",
    "URL",
];

/// Whether every line of the events is the same, those that Orga does not understand included.
pub(crate) fn same_lines(one: &[u8], other: &[u8]) -> bool {
    same_where(one, other, |_| true)
}

/// As [`same_lines`], without the stamps.
pub(crate) fn same_content(one: &[u8], other: &[u8]) -> bool {
    same_where(one, other, |line| !STAMPS.contains(&name(line)))
}

/// As [`same_content`], with `SEQUENCE`, by which guests' calendars tell versions apart.
pub(crate) fn same_revision(one: &[u8], other: &[u8]) -> bool {
    same_where(one, other, |line| {
        name(line) == "SEQUENCE" || !STAMPS.contains(&name(line))
    })
}

/// As [`same_content`], without the UID, which differs each time that one request is made.
pub(crate) fn same_request(one: &[u8], other: &[u8]) -> bool {
    same_where(one, other, |line| {
        name(line) != "UID" && !STAMPS.contains(&name(line))
    })
}

/// Whether `found` is `sent` with nothing added but an organizer and extensions. The stamps must be
/// the same: an app that saves an event sets them anew.
pub(crate) fn is_annotated(sent: &[u8], found: &[u8]) -> bool {
    let own = BTreeSet::from_iter(events(sent, |_| true).into_iter().flatten());
    let is_annotation = |line: &str| line.starts_with("X-") || name(line) == "ORGANIZER";
    same_where(sent, found, |line| {
        own.contains(line) || !is_annotation(line)
    })
}

/// Whether `found` could be what a server made of `sent`: a person sees no difference, except
/// perhaps more reminders, since servers add their default ones.
pub(crate) fn looks_alike(sent: &[u8], found: &[u8]) -> bool {
    editable_lines(sent) == editable_lines(found)
        && recurrence(sent) == recurrence(found)
        && keeps_times(sent, found).unwrap_or(false)
}

fn keeps_times(sent: &[u8], found: &[u8]) -> Option<bool> {
    let zone = &TimeZone::UTC;
    let (sent, found) = (Item::parse(sent).ok()?, Item::parse(found).ok()?);
    let (sent, found) = (sent.overview(zone)?, found.overview(zone)?);
    let is_kept = |(sent, found): (&Occurrence, &Occurrence)| {
        let times = |one: &Occurrence| (one.original_start, one.start, one.end);
        let reminders = BTreeSet::from_iter(found.reminders(zone));
        times(sent) == times(found)
            && reminders.is_superset(&BTreeSet::from_iter(sent.reminders(zone)))
    };
    Some(
        (sent.changed.len(), &sent.deleted) == (found.changed.len(), &found.deleted)
            && is_kept((&sent.main, &found.main))
            && sent.changed.iter().zip(&found.changed).all(is_kept),
    )
}

/// Without their parameters and the blanks around their values, which servers change.
fn editable_lines(item: &[u8]) -> Vec<Vec<String>> {
    let mut is_in_alarm = false;
    let mut events = events(item, |line| {
        if matches!(name(line), "BEGIN" | "END") {
            is_in_alarm = line.eq_ignore_ascii_case("BEGIN:VALARM");
        }
        !is_in_alarm && EDITABLE.contains(&name(line))
    });
    for line in events.iter_mut().flatten() {
        let (_, value) = line.split_once(':').unwrap_or_default();
        *line = format!("{}:{}", name(line), value.trim());
    }
    events.iter_mut().for_each(|lines| lines.sort());
    events.sort();
    events
}

/// The lines that say on which days a series takes place.
pub(crate) fn recurrence(item: &[u8]) -> BTreeSet<String> {
    let events = events(item, |line| matches!(name(line), "RRULE" | "RDATE"));
    events.into_iter().flatten().collect()
}

fn same_where(one: &[u8], other: &[u8], counts: impl Fn(&str) -> bool) -> bool {
    one == other || {
        let own = events(one, &counts);
        !own.is_empty() && own == events(other, &counts)
    }
}

/// The lines of each event that count, in a form and an order that do not depend on who printed them.
fn events(item: &[u8], mut counts: impl FnMut(&str) -> bool) -> Vec<Vec<String>> {
    let text = String::from_utf8_lossy(item).replace('\r', "");
    let unfolded = text.replace("\n ", "").replace("\n\t", "");
    let is_default =
        |line: &str| DEFAULTS.contains(&line) || line.strip_suffix(':') == Some(name(line));
    let (mut events, mut open, mut alarm_start) = (Vec::new(), None::<Vec<String>>, 0);
    for line in unfolded.lines().map(normalised) {
        let upper = line.to_ascii_uppercase();
        match (upper.as_str(), &mut open) {
            ("BEGIN:VEVENT", _) => open = Some(Vec::new()),
            ("END:VEVENT", _) => events.extend(open.take()),
            (_, Some(lines)) if !is_default(&line) && counts(&line) => {
                if upper == "BEGIN:VALARM" {
                    alarm_start = lines.len();
                } else if upper == "END:VALARM" {
                    // Sorting would lose which line belongs to which alarm.
                    let alarm = BTreeSet::from_iter(lines.iter().skip(alarm_start).cloned());
                    lines.push(Vec::from_iter(alarm).join("\n"));
                }
                lines.push(line);
            }
            _ => {}
        }
    }
    events.iter_mut().for_each(|lines| lines.sort());
    events.sort();
    events
}

fn name(line: &str) -> &str {
    line.split([';', ':']).next().unwrap_or_default()
}

fn normalised(line: &str) -> String {
    let mut is_quoted = false;
    let ends_head = |character: char| {
        is_quoted ^= character == '"';
        character == ':' && !is_quoted
    };
    let (head, value) = line.split_once(ends_head).unwrap_or((line, ""));
    let head = head.replace(['\\', '"'], "").to_ascii_uppercase();
    let value = &*unescaped(value);
    let (name, parameters) = head.split_once(';').unwrap_or((&head, ""));
    let value = match name {
        "RRULE" => in_order(value),
        "DURATION" | "TRIGGER" => in_seconds(value).unwrap_or_else(|| value.to_owned()),
        // Radicale adds a `Z` in a zone that is the same as UTC.
        _ if parameters.contains("TZID=") => value.replace('Z', ""),
        _ => value.to_owned(),
    };
    format!("{name}{}:{value}", in_order(parameters))
}

/// Servers differ in what they escape. A line break stays apart from the letter n.
fn unescaped(value: &str) -> String {
    let plain = |piece: &str| (piece.replace("\\n", "\n").replace("\\N", "\n")).replace('\\', "");
    value.split("\\\\").map(plain).collect()
}

fn in_order(parts: &str) -> String {
    const IMPLIED: [&str; 5] = [
        "",
        "INTERVAL=1",
        "VALUE=DATE-TIME",
        "VALUE=DURATION",
        "WKST=MO",
    ];
    // In SCHEDULE-STATUS a server notes, at any time, whether an invitation was delivered.
    let is_significant =
        |part: &&str| !IMPLIED.contains(part) && !part.starts_with("SCHEDULE-STATUS=");
    let parts: BTreeSet<&str> = parts.split(';').filter(is_significant).collect();
    parts.into_iter().flat_map(|part| [";", part]).collect()
}

fn in_seconds(duration: &str) -> Option<String> {
    let seconds = duration
        .trim_start_matches('-')
        .parse::<Duration>()
        .ok()?
        .seconds();
    let sign = if duration.starts_with('-') { -1 } else { 1 };
    Some((seconds * sign).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SENT: &str = "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:a\r\nSUMMARY:Tea\\, cake\r\n\
        DTSTART;TZID=Europe/Berlin:20261012T090000\r\nRRULE:FREQ=DAILY;COUNT=2\r\n\
        BEGIN:VALARM\r\nTRIGGER:-PT90M\r\nEND:VALARM\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n";

    #[test]
    fn the_way_a_server_prints_an_item_is_no_change() {
        let stored = "BEGIN:VCALENDAR\nPRODID:server\nBEGIN:VEVENT\nRRULE:COUNT=2;FREQ=DAILY\n\
            dtstart;VALUE=DATE-TIME;TZID=\"Europe/Berlin\":20261012T090000\nSUMMARY:Tea, c\n ake\n\
            UID:a\nBEGIN:VALARM\nTRIGGER:-PT1H30M\nEND:VALARM\nEND:VEVENT\nEND:VCALENDAR\n";
        assert!(same_lines(SENT.as_bytes(), stored.as_bytes()));
    }

    #[test]
    fn what_a_server_adds_is_told_apart_by_how_surely_it_is_the_servers() {
        let alarm = "BEGIN:VALARM\nACTION:EMAIL\nSUMMARY:Soon\nTRIGGER:-PT5M\nEND:VALARM";
        for (added, expected) in [
            ("CLASS:PUBLIC\nLOCATION:", [true, true, true]),
            ("DTSTAMP:20260101T000000Z", [true, false, true]),
            ("X-ID:7\nORGANIZER:mailto:a@b.example", [false, true, true]),
            ("X-ID:7\nSEQUENCE:1", [false, false, true]),
            (alarm, [false, false, true]),
            ("CLASS:PRIVATE", [false; 3]),
            ("EXDATE;TZID=Europe/Berlin:20261013T090000", [false; 3]),
        ] {
            let found = SENT.replace("UID:a", &format!("UID:a\n{added}"));
            let answers = [same_content, is_annotated, looks_alike]
                .map(|same| same(SENT.as_bytes(), found.as_bytes()));
            assert_eq!(answers, expected, "{added}");
        }
    }

    #[test]
    fn alarms_that_swap_their_times_are_a_change() {
        let alarm =
            |action, time| format!("BEGIN:VALARM\nACTION:{action}\nTRIGGER:{time}\nEND:VALARM\n");
        let with = |one: String, other: String| {
            SENT.replace("UID:a", &format!("{one}{other}UID:a"))
                .into_bytes()
        };
        let sent = with(alarm("AUDIO", "-PT5M"), alarm("DISPLAY", "-PT9M"));
        assert!(same_content(
            &sent,
            &with(alarm("DISPLAY", "-PT9M"), alarm("AUDIO", "-PT5M"))
        ));
        assert!(!same_content(
            &sent,
            &with(alarm("AUDIO", "-PT9M"), alarm("DISPLAY", "-PT5M"))
        ));
    }

    #[test]
    fn any_edit_is_a_change() {
        for (from, to) in [
            ("Tea", "tea"),
            ("Tea", "\"Tea\""),
            ("-PT90M", "PT90M"),
            ("Berlin", "London"),
            ("COUNT=2", "COUNT=3"),
            ("UID:a", "UID:a\r\nCOLOR:red"),
        ] {
            let edited = SENT.replace(from, to);
            for same in [same_lines, same_content, is_annotated, looks_alike] {
                assert!(!same(SENT.as_bytes(), edited.as_bytes()), "{to}");
            }
        }
        let [one, other] = ["a\\nb", "anb"].map(|text| SENT.replace("Tea", text));
        assert!(!same_lines(one.as_bytes(), other.as_bytes()));
        assert!(!same_lines(b"one", b"other"));
    }
}
