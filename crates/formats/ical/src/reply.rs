//! An attendee's answer to an invitation (RFC 5546, 3.2.3).

use std::collections::BTreeSet;

use jiff::Timestamp;
use thiserror::Error;

use crate::details::{Answer, Details, Person, Status};
use crate::document::{Component, Node};
use crate::invitation::{events, main_event};
use crate::line::Line;
use crate::time::Time;
use crate::zone::plain;

/// What a reply repeats of an event: enough for the organizer's program to find it, and for a
/// person to know it.
const OF_EVENT: [&str; 8] = [
    "UID",
    "SEQUENCE",
    "RECURRENCE-ID",
    "ORGANIZER",
    "DTSTART",
    "DTEND",
    "DURATION",
    "SUMMARY",
];
/// What it repeats of a zone and of its observances.
const OF_ZONE: [&str; 7] = [
    "TZID",
    "TZNAME",
    "TZOFFSETFROM",
    "TZOFFSETTO",
    "DTSTART",
    "RRULE",
    "RDATE",
];

/// An answer to the event that [`invitation`](crate::invitation) gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// A calendar with `METHOD:REPLY`.
    pub calendar: String,
    /// Whom it is for. It is the sender's own text.
    pub organizer: String,
    /// Which of the candidates answers. `None` if none was invited, so that the first does.
    pub invited: Option<usize>,
    /// Whether the file has events that it does not answer.
    pub has_unanswered: bool,
}

/// Why there is nothing to answer.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum ReplyError {
    /// It has no event, no UID, no end, or a control character.
    #[error("the invitation is damaged")]
    Damaged,
    /// By its method or by its status.
    #[error("the event is cancelled")]
    Cancelled,
    /// Its method is not `REQUEST`.
    #[error("the calendar file asks for no answer")]
    NoRequest,
    /// It has no `ORGANIZER`.
    #[error("the invitation names no organizer")]
    NoOrganizer,
    /// Its organizer is one of the candidates.
    #[error("the owner is the organizer of this event")]
    OwnEvent,
}

/// Answers the source of a `text/calendar` part as the first of `candidates` whom it invites.
///
/// An answer to a series is also one to the changed occurrences that came with it.
pub fn reply(
    source: &str,
    candidates: &[Person],
    answer: Answer,
    now: Timestamp,
) -> Result<Reply, ReplyError> {
    let document = Component::parse(source.as_bytes()).map_err(|_| ReplyError::Damaged)?;
    let (calendar, main) = main_event(&document).ok_or(ReplyError::Damaged)?;
    let details = Details::read(main);
    if calendar.has_value("METHOD", "CANCEL") || details.status == Some(Status::Cancelled) {
        return Err(ReplyError::Cancelled);
    }
    if calendar.line("METHOD").is_some() && !calendar.has_value("METHOD", "REQUEST") {
        return Err(ReplyError::NoRequest);
    }
    let organizer = details.organizer.as_ref().ok_or(ReplyError::NoOrganizer)?;
    if find(candidates, organizer).is_some() {
        return Err(ReplyError::OwnEvent);
    }
    let uid = main.text("UID").filter(|_| calendar.is_closed());
    let uid = uid.ok_or(ReplyError::Damaged)?;

    let invited = (candidates.iter()).position(|one| find(&details.attendees, one).is_some());
    let own = (candidates.get(invited.unwrap_or(0))).ok_or(ReplyError::NoRequest)?;
    let attendee = attendee(own, find(&details.attendees, own).unwrap_or(own), answer);
    let is_changed_occurrence = |event: &&Component| {
        let changed = Details::read(event);
        main.line("RECURRENCE-ID").is_none()
            && event.line("RECURRENCE-ID").is_some()
            && event.text("UID").as_ref() == Some(&uid)
            && changed.status != Some(Status::Cancelled)
            && find(changed.organizer.as_slice(), organizer).is_some()
            && (invited.is_none() || find(&changed.attendees, own).is_some())
    };
    let changed = calendar.components("VEVENT").filter(is_changed_occurrence);
    let answers = Vec::from_iter([main].into_iter().chain(changed).map(|event| {
        let repeated = OF_EVENT.iter().filter_map(|name| event.line(name).cloned());
        let stamp = Line::new("DTSTAMP", &Time::utc(now).text());
        Component::new("VEVENT", repeated.chain([stamp, attendee.clone()]))
    }));
    Ok(Reply {
        has_unanswered: answers.len() < events(&document).count(),
        calendar: print(calendar, answers)?,
        organizer: organizer.address.clone(),
        invited,
    })
}

fn find<'p>(people: &'p [Person], wanted: &Person) -> Option<&'p Person> {
    (people.iter()).find(|one| one.address.eq_ignore_ascii_case(&wanted.address))
}

/// With the address as the organizer spelled it, since some programs compare exactly.
fn attendee<'a>(own: &Person, listed: &Person, answer: Answer) -> Line<'a> {
    let mut head = format!("ATTENDEE;PARTSTAT={}", answer.to_string().to_uppercase());
    if let Some(name) = &own.name {
        head += &format!(";CN=\"{}\"", name.replace('^', "^^").replace('"', "^'"));
    }
    Line::new(&head, &format!("mailto:{}", listed.address))
}

/// The calendar of these answers, with the zones of `request` that they use.
fn print<'a>(request: &Component<'a>, answers: Vec<Component<'a>>) -> Result<String, ReplyError> {
    let mut used = BTreeSet::new();
    for answer in &answers {
        answer.visit_lines(&mut |line| used.extend(line.parameter("TZID").map(plain)));
    }
    let zones = (request.components("VTIMEZONE"))
        .filter(|zone| zone.text("TZID").is_some_and(|id| used.remove(&plain(&id))));

    let head = [
        Line::new("VERSION", "2.0"),
        Line::new("PRODID", "-//Orga//Orga//EN"),
        Line::new("METHOD", "REPLY"),
    ];
    let mut calendar = Component::new("VCALENDAR", head);
    (calendar.children).extend(zones.map(only_rules).chain(answers).map(Node::from));

    // The repeated lines have the sender's line ends. A lone CR could begin a property of its own.
    let printed = String::from_utf8_lossy(&calendar.to_bytes()).into_owned();
    let lines = Vec::from_iter(printed.lines().filter(|line| !line.is_empty()));
    if (lines.iter()).any(|line| line.contains(|c: char| c.is_ascii_control() && c != '\t')) {
        return Err(ReplyError::Damaged);
    }
    Ok(lines.join("\r\n") + "\r\n")
}

/// A zone or an observance, without what else its sender put in it.
fn only_rules<'a>(zone: &Component<'a>) -> Component<'a> {
    let kept = zone.children.iter().filter_map(|child| match child {
        Node::Line(line) => (OF_ZONE.iter().any(|name| line.is(name))).then(|| child.clone()),
        Node::Component(inner) => {
            (inner.is("STANDARD") || inner.is("DAYLIGHT")).then(|| only_rules(inner).into())
        }
    });
    Component {
        begin: zone.begin.clone(),
        children: kept.collect(),
        end: zone.end.clone(),
    }
}
