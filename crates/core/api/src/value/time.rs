//! Times, durations and zones as callers write them.

use std::str::FromStr;

use jiff::civil::{self, Date, Weekday};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Span, SpanRelativeTo, Timestamp, ZonedDateTime};

use super::{check_line, invalid};
use crate::{Error, Result, parsed_from_string};

/// A time as it was given. It means a moment only together with the present and a zone.
#[derive(Clone, Copy, Debug)]
pub struct Time(Form);

#[derive(Clone, Copy, Debug)]
enum Form {
    Instant(Timestamp),
    Local(Day, Option<civil::Time>),
    FromNow(Span),
}

#[derive(Clone, Copy, Debug)]
enum Day {
    Date(Date),
    FromToday(i8),
    /// The nearest such day from today on, or with -1, up to today.
    Nearest(Weekday, i32),
}

/// What a [`Time`] turned out to mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum When {
    /// A plain date.
    Date(Date),
    /// A moment, in the zone that it was resolved in.
    Instant(ZonedDateTime),
}

impl Time {
    /// What it means at `now`, in the zone of `now`.
    pub fn resolve(&self, now: &ZonedDateTime) -> Result<When> {
        let zone = now.time_zone().clone();
        let (day, time) = match self.0 {
            Form::Instant(instant) => return Ok(When::Instant(instant.to_zoned_datetime(zone))),
            Form::FromNow(span) => {
                return now
                    .checked_add(span)
                    .map(When::Instant)
                    .map_err(out_of_range);
            }
            Form::Local(day, time) => (day, time),
        };
        let date = match day {
            Day::Date(date) => date,
            Day::Nearest(weekday, _) if now.weekday() == weekday => now.date(),
            Day::Nearest(weekday, way) => {
                now.date().nth_weekday(way, weekday).map_err(out_of_range)?
            }
            Day::FromToday(days) => now.date().saturating_add(Span::new().days(days)),
        };
        let Some(time) = time else {
            return Ok(When::Date(date));
        };
        let local = zone.into_ambiguous_zoned_datetime(date.to_datetime(time));
        let (happens, offset) = match local.offset() {
            AmbiguousOffset::Unambiguous { .. } => {
                return local.unambiguous().map(When::Instant).map_err(out_of_range);
            }
            AmbiguousOffset::Gap { after, .. } => ("skips", after),
            AmbiguousOffset::Fold { after, .. } => ("repeats", after),
        };
        let example = offset
            .to_timestamp(local.datetime())
            .map_err(out_of_range)?;
        Err(invalid(format!(
            "{date} {time} is ambiguous: the clock {happens} it that day"
        ))
        .hint(format!(
            "Give an offset, as in {}.",
            example.display_with_offset(offset)
        )))
    }

    /// The moment that it means. A plain date means the start of that day.
    pub fn instant(&self, now: &ZonedDateTime) -> Result<ZonedDateTime> {
        match self.resolve(now)? {
            When::Instant(instant) => Ok(instant),
            When::Date(date) => date
                .to_zoned_datetime(now.time_zone().clone())
                .map_err(out_of_range),
        }
    }
}

fn out_of_range(_: jiff::Error) -> Error {
    invalid("that time is out of range")
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = check_line(text, 64)?;
        let text = text.trim();
        if let Some(form) = parse_form(text) {
            return Ok(Self(form));
        }
        if text.matches('/').count() == 2 {
            return Err(invalid(format!(
                "{text} is ambiguous; write a date as YYYY-MM-DD"
            )));
        }
        Err(invalid(format!(
            "`{text}` is not a time; write 2026-09-01, 2026-09-01 14:00, RFC 3339, 1.9.2026, \
             today, tomorrow, yesterday, tuesday or +7d"
        )))
    }
}

fn parse_form(text: &str) -> Option<Form> {
    if text.starts_with(['+', '-']) {
        return text.parse().ok().map(Form::FromNow);
    }
    if text.eq_ignore_ascii_case("now") {
        return Some(Form::FromNow(Span::new()));
    }
    if let Ok(instant) = text.parse() {
        return Some(Form::Instant(instant));
    }
    if let Some(day) = parse_day(text) {
        return Some(Form::Local(day, None));
    }
    let (day, time) = text
        .split_once(' ')
        .or_else(|| text.rsplit_once(['T', 't']))?;
    let time = (["%H:%M", "%H:%M:%S%.f"].iter())
        .find_map(|format| civil::Time::strptime(format, time.trim()).ok())?;
    Some(Form::Local(parse_day(day)?, Some(time)))
}

fn parse_day(text: &str) -> Option<Day> {
    let mut weekdays = Weekday::Monday.cycle_forward().take(7);
    if let Some(day) = weekdays.find(|day| format!("{day:?}").eq_ignore_ascii_case(text)) {
        return Some(Day::Nearest(day, 1));
    }
    match text.to_ascii_lowercase().as_str() {
        "yesterday" => Some(Day::FromToday(-1)),
        "today" => Some(Day::FromToday(0)),
        "tomorrow" => Some(Day::FromToday(1)),
        // A short year would be read as one of the first century.
        _ => (["%Y-%m-%d", "%d.%m.%Y"].iter())
            .find_map(|format| Date::strptime(format, text).ok())
            .filter(|date| date.year() >= 1000)
            .map(Day::Date),
    }
}

parsed_from_string!(Time, "TIME");

/// A [`Time`] where only the past makes sense, so that a bare `7d` means seven days ago.
#[derive(Clone, Copy, Debug)]
pub struct PastTime(pub Time);

impl FromStr for PastTime {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse::<Span>() {
            Ok(span) if text.ends_with(char::is_alphabetic) && !text.starts_with('+') => {
                Ok(Self(Time(Form::FromNow(span.abs().negate()))))
            }
            _ => Ok(Self(match text.parse()? {
                Time(Form::Local(Day::Nearest(day, _), time)) => {
                    Time(Form::Local(Day::Nearest(day, -1), time))
                }
                time => time,
            })),
        }
    }
}

parsed_from_string!(PastTime, "TIME");

/// A length of time in whole seconds, from zero up: `90m`, `1h30m`, `2d`, `PT90M`.
#[derive(Clone, Copy, Debug)]
pub struct Duration {
    span: Span,
    seconds: i64,
}

impl Duration {
    /// As it was given, so that days are calendar days.
    pub fn span(self) -> Span {
        self.span
    }

    /// In seconds, with days of 24 hours.
    pub fn seconds(self) -> i64 {
        self.seconds
    }
}

impl FromStr for Duration {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = text.trim().parse::<Span>().ok().and_then(|span| {
            let length = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
            let seconds = length.as_secs();
            (seconds >= 0 && length.subsec_nanos() == 0).then_some(Self { span, seconds })
        });
        parsed.ok_or_else(|| invalid("expected a duration such as 90m, 1h30m, 2d or PT90M"))
    }
}

parsed_from_string!(Duration, "DURATION");

/// A time zone, given by its IANA name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone(pub TimeZone);

impl FromStr for Zone {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = check_line(text, 64)?;
        match TimeZone::get(&name) {
            Ok(zone) if !zone.is_unknown() => Ok(Self(zone)),
            _ => Err(invalid(format!(
                "`{name}` is not a time zone; use an IANA name such as Europe/Berlin"
            ))),
        }
    }
}

parsed_from_string!(Zone, "ZONE");

/// A moment as replies give it: RFC 3339 in whole seconds, with the offset that `zone` has then.
pub fn format_time(instant: Timestamp, zone: &TimeZone) -> String {
    format!(
        "{:.0}",
        instant.display_with_offset(zone.to_offset(instant))
    )
}

#[cfg(test)]
mod tests;
