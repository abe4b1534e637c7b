//! The calendar part of a mail.

use jiff::tz::TimeZone;

use crate::details::{Answer, Details, Person, Status};
use crate::document::Component;
use crate::time::Moment;
use crate::timing::Timing;
use crate::zone::Zones;

/// The event that a mail invites to, changes or cancels. All text is the sender's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invitation {
    /// In upper case: `REQUEST`, `CANCEL`, `REPLY` and so on. A method outside RFC 5546 is `None`.
    pub method: Option<String>,
    /// The event's UID.
    pub uid: Option<String>,
    /// Who invites.
    pub organizer: Option<Person>,
    /// The rule of the series, if it is about a whole one.
    pub rrule: Option<String>,
    /// The original start of the occurrence, if it is about one of a series.
    pub occurrence: Option<Moment>,
    /// It is also about all occurrences after that one.
    pub following: bool,
    /// The zone in which `rrule` counts its days, as the file names it.
    pub zone: Option<String>,
    /// How many dates the series adds to its rule or takes out of it.
    pub exceptions: usize,
    /// `None` if it has no status that RFC 5545 gives to events.
    pub status: Option<Status>,
    /// In a `REPLY`, the attendee's answer.
    pub answer: Option<Answer>,
    /// How many other events and changed occurrences the file has.
    pub more: usize,
    /// The title.
    pub summary: Option<String>,
    /// Where it takes place.
    pub location: Option<String>,
    /// For a series, the first start.
    pub start: Moment,
    /// Exclusive.
    pub end: Moment,
}

const METHODS: [&str; 8] = [
    "PUBLISH",
    "REQUEST",
    "REPLY",
    "ADD",
    "CANCEL",
    "REFRESH",
    "COUNTER",
    "DECLINECOUNTER",
];

/// Reads the source of a `text/calendar` part. `zone` places floating times.
///
/// `None` if it has no event with a readable time. That includes a time in an unknown zone,
/// since there is no way here to say that it is a guess.
pub fn invitation(source: &str, zone: &TimeZone) -> Option<Invitation> {
    let document = Component::parse(source.as_bytes()).ok()?;
    let (calendar, event) = main_event(&document)?;
    let mut zones = Zones::of(calendar);
    let (start, end) = Timing::read(event, &mut zones)?.moments(zone);
    let id = event.line("RECURRENCE-ID");
    let occurrence = match id {
        Some(line) => Some(zones.time(line)?),
        None => None,
    };
    if zones.met_unknown() {
        return None;
    }
    let exceptions = event.lines("RDATE").chain(event.lines("EXDATE"));
    // Some programs repeat the series' rule in one occurrence.
    let rrule = event.text("RRULE").filter(|_| id.is_none());
    let zone_name = event.line("DTSTART").and_then(|line| {
        let is_utc = line.value().trim_end().ends_with('Z');
        line.parameter("TZID").or(is_utc.then_some("UTC"))
    });
    let details = Details::read(event);
    let method = METHODS
        .into_iter()
        .find(|method| calendar.has_value("METHOD", method));
    Some(Invitation {
        method: method.map(str::to_owned),
        uid: event.text("UID"),
        organizer: details.organizer,
        zone: rrule.as_ref().and(zone_name).map(str::to_owned),
        rrule,
        exceptions: exceptions.flat_map(|line| line.values()).count(),
        status: details.status,
        answer: (details.attendees.first())
            .filter(|_| method == Some("REPLY"))
            .and_then(|one| one.answer),
        occurrence: occurrence.map(|time| time.frame.moment(time.wall, zone)),
        following: id.is_some_and(|line| line.has_parameter("RANGE", "THISANDFUTURE")),
        more: events(&document).count() - 1,
        summary: details.summary,
        location: details.location,
        start,
        end,
    })
}

/// Each event of a file, with its calendar.
pub(crate) fn events<'d, 'a>(
    document: &'d Component<'a>,
) -> impl Iterator<Item = (&'d Component<'a>, &'d Component<'a>)> {
    (document.components("VCALENDAR"))
        .flat_map(|calendar| (calendar.components("VEVENT")).map(move |event| (calendar, event)))
}

/// The first that is no changed occurrence, if there is one.
pub(crate) fn main_event<'d, 'a>(
    document: &'d Component<'a>,
) -> Option<(&'d Component<'a>, &'d Component<'a>)> {
    events(document).min_by_key(|(_, event)| event.line("RECURRENCE-ID").is_some())
}
