//! What an item holds besides the fields that Orga shows.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;

use crate::document::{Component, Node};
use crate::item::Item;
use crate::line::Line;

const TEXTS: &str = "SUMMARY LOCATION DESCRIPTION";
/// An overview has a field for these, or they only keep the books.
const ACCOUNTED_FOR: &str = "UID DTSTAMP CREATED LAST-MODIFIED SEQUENCE DTSTART DTEND DURATION \
                             RECURRENCE-ID RRULE EXDATE TRANSP ORGANIZER ATTENDEE";

/// The lines that [`Item::overview`] does not stand for, each once and without zone definitions.
/// Among them is the text of a second title, or of an outdated version of an occurrence.
pub fn other_lines(source: impl AsRef<[u8]>) -> Vec<String> {
    let item = Item::parse(&source).ok();
    let overview = item.as_ref().and_then(|item| item.overview(&TimeZone::UTC));
    let occurrences = (overview.iter()).flat_map(|one| one.changed.iter().chain([&one.main]));
    let shown = occurrences.flat_map(|one| {
        [
            &one.details.summary,
            &one.details.location,
            &one.details.description,
        ]
    });
    let shown = BTreeSet::from_iter(shown.flatten().map(String::as_str).chain([""]));

    let mut found = BTreeSet::new();
    let document = Component::parse(source.as_ref()).unwrap_or_default();
    collect(&document, &shown, &mut found);
    found.into_iter().collect()
}

fn collect(component: &Component, shown: &BTreeSet<&str>, found: &mut BTreeSet<String>) {
    for child in &component.children {
        match child {
            Node::Component(inner) if inner.is("VTIMEZONE") => {}
            Node::Component(inner) => collect(inner, shown, found),
            Node::Line(line) if is_in_overview(component, line, shown) => {}
            Node::Line(line) => {
                found.insert(line.text().to_owned());
            }
        }
    }
}

fn is_in_overview(component: &Component, line: &Line, shown: &BTreeSet<&str>) -> bool {
    let is_one_of = |names: &str| names.split(' ').any(|name| line.is(name));
    if component.is("VALARM") {
        line.is("TRIGGER") || ["ACTION:DISPLAY", "DESCRIPTION:Reminder"].contains(&line.text())
    } else if !component.is("VEVENT") {
        is_one_of("VERSION PRODID CALSCALE")
    } else if is_one_of(TEXTS) {
        shown.contains(&*line.text_value()) && !line.has_parameters_besides("LANGUAGE")
    } else {
        is_one_of(ACCOUNTED_FOR)
    }
}
