//! The time range that a request is about.

use std::ops::Range;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use orga_api::value::{Time, Zone, format_time, invalid};
use orga_api::{Code, Result};
use orga_ical::Moment;

const MAX_YEARS: i16 = 25;

/// A time range in whole seconds, and the viewer's zone.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub(crate) range: Range<Timestamp>,
    pub(crate) zone: TimeZone,
}

impl Window {
    /// By default, it starts today and lasts seven days.
    pub(crate) fn new(
        now: &ZonedDateTime,
        start: Option<&Time>,
        end: Option<&Time>,
        zone: Option<&Zone>,
    ) -> Result<Self> {
        let zone = zone.map_or(now.time_zone(), |zone| &zone.0).clone();
        let now = now.with_time_zone(zone.clone());
        let start = match start {
            Some(start) => start.instant(&now).map_err(|error| error.within("start"))?,
            None => now.start_of_day().map_err(out_of_range)?,
        };
        let end = match end {
            Some(end) => end.instant(&now).map_err(|error| error.within("end"))?,
            None => start.saturating_add(7.days()),
        };
        let range = whole_second(&start)?..whole_second(&end)?;
        if range.is_empty() {
            let [start, end] = [range.start, range.end].map(|edge| format_time(edge, &zone));
            return Err(
                invalid(format!("the end, {end}, is not after the start, {start}"))
                    .hint("The end is exclusive, and `+7d` counts from now."),
            );
        }
        if end > start.saturating_add(MAX_YEARS.years()) {
            return Err(Code::TooLarge.because(format!("a window has at most {MAX_YEARS} years")));
        }
        Ok(Self { range, zone })
    }

    /// The longest window that is allowed, from `start` on.
    pub(crate) fn longest(start: &ZonedDateTime) -> Self {
        let end = start.saturating_add(Span::new().years(MAX_YEARS));
        Self {
            range: start.timestamp()..end.timestamp(),
            zone: start.time_zone().clone(),
        }
    }

    /// A start or an end as replies give it.
    pub(crate) fn format(&self, moment: Moment) -> String {
        match moment {
            Moment::Date(date) => date.to_string(),
            Moment::Instant(instant) => format_time(instant, &self.zone),
        }
    }
}

fn whole_second(time: &ZonedDateTime) -> Result<Timestamp> {
    Timestamp::from_second(time.timestamp().as_second()).map_err(out_of_range)
}

fn out_of_range(_: jiff::Error) -> orga_api::Error {
    invalid("that time is out of range")
}
