//! What an event says, apart from when it is.

use jiff::{SignedDuration, Timestamp};

use crate::document::Component;
use crate::line::Line;
use crate::time::{Frame, Length, Time};

/// The fields of an event, or of one changed occurrence. Empty text is `None`.
///
/// All text is as its writer left it, control characters included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    /// The title.
    pub summary: Option<String>,
    /// Where it takes place.
    pub location: Option<String>,
    /// The notes.
    pub description: Option<String>,
    /// Its CONFERENCE, or else its URL.
    pub url: Option<String>,
    /// Its CLASS, or that of its series, is not PUBLIC. RFC 5545 has an unknown one count as PRIVATE.
    pub is_private: bool,
    /// `None` if it has no status that RFC 5545 gives to events.
    pub status: Option<Status>,
    /// Whether it leaves its time free.
    pub transparent: bool,
    /// Who invited.
    pub organizer: Option<Person>,
    /// Who is invited.
    pub attendees: Vec<Person>,
    /// Its alarms of every kind. [`Occurrence::reminders`](crate::Occurrence::reminders) gives
    /// them all as times before the start.
    pub reminders: Vec<Reminder>,
}

/// Whether an event takes place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Status {
    /// It may.
    Tentative,
    /// It does.
    Confirmed,
    /// It does not.
    Cancelled,
}

/// An organizer or attendee.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Person {
    /// The display name.
    pub name: Option<String>,
    /// The address without `mailto:`. It is not checked, and may be any text.
    pub address: String,
    /// Their PARTSTAT, if it is one that RFC 5545 gives to events.
    pub answer: Option<Answer>,
}

/// An attendee's answer to an invitation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Answer {
    /// None yet.
    NeedsAction,
    /// Yes.
    Accepted,
    /// No.
    Declined,
    /// Perhaps.
    Tentative,
    /// Someone else goes.
    Delegated,
}

/// When an alarm goes off. A negative duration means after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reminder {
    /// This long before the start.
    BeforeStart(SignedDuration),
    /// This long before the end.
    BeforeEnd(SignedDuration),
    /// At a fixed time.
    At(Timestamp),
}

impl Details {
    pub(crate) fn read(event: &Component) -> Self {
        Self {
            summary: event.text("SUMMARY"),
            location: event.text("LOCATION"),
            description: event.text("DESCRIPTION"),
            url: event.text("CONFERENCE").or_else(|| event.text("URL")),
            is_private: (event.lines("CLASS"))
                .any(|line| !line.has_value("PUBLIC") && !line.has_value("")),
            status: event
                .line("STATUS")
                .and_then(|line| line.value().trim().parse().ok()),
            transparent: event.has_value("TRANSP", "TRANSPARENT"),
            organizer: event.line("ORGANIZER").map(Person::read),
            attendees: event.lines("ATTENDEE").map(Person::read).collect(),
            reminders: event
                .components("VALARM")
                .filter_map(Reminder::read)
                .collect(),
        }
    }
}

/// `Name <address>`, or the address alone.
impl std::fmt::Display for Person {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.name {
            Some(name) if *name != self.address => write!(out, "{name} <{}>", self.address),
            _ => out.write_str(&self.address),
        }
    }
}

impl Person {
    pub(crate) fn read(line: &Line) -> Self {
        let value = line.value().trim();
        let address = match value.split_once(':') {
            Some((scheme, address)) if scheme.eq_ignore_ascii_case("mailto") => address,
            // Cyrus mails such a value as it is, whatever stands beside it.
            _ if value.contains('@') => value,
            // Apple names a user by a path on the server, and gives the address beside it.
            _ => line.parameter("EMAIL").unwrap_or(value),
        };
        let name = line.parameter("CN").filter(|name| !name.is_empty());
        Self {
            name: name.map(undo_carets),
            address: address.to_owned(),
            answer: (line.parameter("PARTSTAT")).and_then(|word| word.trim().parse().ok()),
        }
    }
}

impl Reminder {
    pub(crate) fn read(alarm: &Component) -> Option<Self> {
        // Apple writes such an alarm to say that there is none.
        if alarm.has_value("ACTION", "NONE") {
            return None;
        }
        let trigger = alarm.line("TRIGGER")?;
        let Some(offset) = Length::parse(trigger.value()) else {
            return Some(Self::At(
                Time::parse(trigger.value(), &Frame::Floating)?.key(),
            ));
        };
        if trigger.has_parameter("RELATED", "END") {
            return Some(Self::BeforeEnd(-offset.total()));
        }
        Some(Self::BeforeStart(-offset.total()))
    }
}

/// The escapes of parameter values (RFC 6868).
fn undo_carets(text: &str) -> String {
    let pieces = text
        .split("^^")
        .map(|piece| piece.replace("^n", "\n").replace("^'", "\""));
    pieces.collect::<Vec<_>>().join("^")
}
