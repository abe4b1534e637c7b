//! The calendar part of a mail.

use jiff::tz::TimeZone;

use crate::document::Component;
use crate::time::Moment;
use crate::timing::Timing;
use crate::zone::Zones;

/// The event that a mail invites to, changes or cancels. All text is the sender's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invitation {
    /// In upper case: `REQUEST`, `CANCEL`, `REPLY` and so on. A method outside RFC 5546 is `None`.
    pub method: Option<String>,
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
    let calendar = document.components("VCALENDAR").next()?;
    let event = calendar
        .components("VEVENT")
        .min_by_key(|event| event.line("RECURRENCE-ID").is_some())?;
    let mut zones = Zones::of(calendar);
    let timing = Timing::read(event, &mut zones).filter(|_| !zones.met_unknown())?;
    let (start, end) = timing.moments(zone);
    let method = METHODS
        .into_iter()
        .find(|method| calendar.has_value("METHOD", method));
    Some(Invitation {
        method: method.map(str::to_owned),
        summary: event.text("SUMMARY"),
        location: event.text("LOCATION"),
        start,
        end,
    })
}
