//! From times as callers write them to the moments of an event.

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use orga_api::Result;
use orga_api::value::{Duration, Time, When, Zone, invalid};
use orga_ical::{Context, EditError, End, Moment};

use crate::explain;

/// The present, in the zone that the request names or else in the configured one.
pub(crate) fn context(
    now: &ZonedDateTime,
    zone: Option<&Zone>,
    end_zone: Option<&Zone>,
) -> Context {
    Context {
        zone: zone.map_or(now.time_zone(), |zone| &zone.0).clone(),
        now: now.timestamp(),
        end_zone: end_zone.map(|zone| zone.0.clone()),
        is_attendee: false,
        organizer: None,
    }
}

/// The argument `name`, in whole seconds, which is all that a calendar holds.
pub(crate) fn moment(name: &str, time: &Time, context: &Context) -> Result<Moment> {
    let now = context.now.to_zoned_datetime(context.zone.clone());
    match time.resolve(&now).map_err(|error| error.within(name))? {
        When::Date(date) => Ok(Moment::Date(date)),
        When::Instant(instant) => Timestamp::from_second(instant.timestamp().as_second())
            .map(Moment::Instant)
            .map_err(out_of_range),
    }
}

/// The end. A duration becomes a moment if the start is known, with its days on the wall clock.
pub(crate) fn end(
    start: Option<Moment>,
    end: Option<&Time>,
    duration: Option<Duration>,
    context: &Context,
) -> Result<Option<End>> {
    let duration = match (end, duration) {
        (Some(_), Some(_)) => return Err(invalid("give an end or a duration, not both")),
        (Some(end), None) => {
            let zone = context.end_zone.as_ref().unwrap_or(&context.zone).clone();
            let there = Context {
                zone,
                ..context.clone()
            };
            return Ok(Some(End::At(moment("end", end, &there)?)));
        }
        (None, None) if context.end_zone.is_some() => {
            return Err(invalid("`end_timezone` needs an end or a duration"));
        }
        (None, None) => return Ok(None),
        (None, Some(duration)) => duration,
    };
    let end = match start {
        _ if duration.seconds() == 0 => return Err(explain(EditError::EndNotAfterStart)),
        None => return Ok(Some(End::After(length(duration)))),
        Some(Moment::Date(_)) if duration.seconds() % 86_400 != 0 => {
            let hint = "Give the start a time of day, as in `2026-09-01 14:00`.";
            return Err(explain(EditError::PartialDay).hint(hint));
        }
        Some(Moment::Date(date)) => date.checked_add(length(duration)).map(Moment::Date),
        Some(Moment::Instant(start)) => (start.to_zoned_datetime(context.zone.clone()))
            .checked_add(duration.span())
            .map(|end| Moment::Instant(end.timestamp())),
    };
    Ok(Some(End::At(end.map_err(out_of_range)?)))
}

/// Each reminder once, the nearest to the start first.
pub(crate) fn reminders(given: &[Duration]) -> Vec<SignedDuration> {
    let mut reminders: Vec<_> = given.iter().copied().map(length).collect();
    reminders.sort();
    reminders.dedup();
    reminders
}

fn length(duration: Duration) -> SignedDuration {
    SignedDuration::from_secs(duration.seconds())
}

fn out_of_range(_: jiff::Error) -> orga_api::Error {
    explain(EditError::OutOfRange)
}
