//! Whether two texts of an item say the same. Servers reorder, refold and requote what they store.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use orga_api::value::Duration;
use orga_ical::Item;

/// Whether every line of the events is the same, those that Orga does not understand included.
pub(crate) fn same_lines(one: &[u8], other: &[u8]) -> bool {
    one == other || {
        let events = events(one);
        !events.is_empty() && events == self::events(other)
    }
}

/// As [`same_lines`], without the lines that differ each time that one request is made.
pub(crate) fn same_request(one: &[u8], other: &[u8]) -> bool {
    const GENERATED: [&str; 4] = ["UID:", "DTSTAMP:", "CREATED:", "LAST-MODIFIED:"];
    let is_requested = |line: &String| !GENERATED.iter().any(|name| line.starts_with(name));
    let request = |item| -> BTreeSet<Vec<String>> {
        let events = events(item).into_iter();
        events
            .map(|lines| lines.into_iter().filter(is_requested).collect())
            .collect()
    };
    request(one) == request(other)
}

/// Whether both would be shown alike. It ignores properties that a server adds, and so also an edit
/// of such a property.
pub(crate) fn same_fields(one: &[u8], other: &[u8]) -> bool {
    let (Ok(one), Ok(other)) = (Item::parse(one), Item::parse(other)) else {
        return false;
    };
    one.overview(&TimeZone::UTC) == other.overview(&TimeZone::UTC)
}

/// The lines that say on which days a series takes place.
pub(crate) fn recurrence(item: &[u8]) -> BTreeSet<String> {
    let lines = events(item).into_iter().flatten();
    lines
        .filter(|line| line.starts_with("RRULE") || line.starts_with("RDATE"))
        .collect()
}

/// The lines of each event, in a form and an order that do not depend on who printed them.
fn events(item: &[u8]) -> Vec<Vec<String>> {
    let text = String::from_utf8_lossy(item).replace('\r', "");
    let unfolded = text.replace("\n ", "").replace("\n\t", "");
    let (mut events, mut open) = (Vec::new(), None);
    for line in unfolded
        .lines()
        .filter(|line| !line.is_empty())
        .map(normalised)
    {
        match (line.to_ascii_uppercase().as_str(), &mut open) {
            ("BEGIN:VEVENT", _) => open = Some(Vec::new()),
            ("END:VEVENT", _) => events.extend(open.take()),
            (_, Some(lines)) => lines.push(line),
            (_, None) => {}
        }
    }
    events.iter_mut().for_each(|lines| lines.sort());
    events.sort();
    events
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
    let is_significant = |part: &&str| !["", "VALUE=DATE-TIME", "VALUE=DURATION"].contains(part);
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
            assert!(!same_lines(SENT.as_bytes(), edited.as_bytes()), "{to}");
        }
        let [one, other] = ["a\\nb", "anb"].map(|text| SENT.replace("Tea", text));
        assert!(!same_lines(one.as_bytes(), other.as_bytes()));
        assert!(!same_lines(b"one", b"other"));
    }
}
