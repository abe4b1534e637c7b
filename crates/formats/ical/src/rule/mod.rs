//! Recurrence rules: reading an `RRULE` value, and following it on the wall clock.
//!
//! The `rrule` crate is not used for this, because it can neither begin in the middle of a series
//! nor be stopped while a rule finds nothing. The tests compare against it.

mod days;
mod recurrence;
mod writing;

use std::ops::RangeInclusive;

use jiff::civil::Weekday;
use thiserror::Error;

pub(crate) use recurrence::{HORIZON, Recurrence};
pub(crate) use writing::weekday_name;

use crate::time::{Frame, Time};

/// Monday first.
const WEEKDAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

/// What is wrong with a recurrence rule.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum RuleError {
    /// There is no `FREQ`.
    #[error("it needs a FREQ, as in FREQ=WEEKLY;BYDAY=MO")]
    NoFrequency,
    /// A part is not `NAME=VALUE` with a name from RFC 5545.
    #[error("it has a part that RFC 5545 does not define")]
    UnknownPart,
    /// The named part has a value that it cannot have.
    #[error("its {0} has an invalid value")]
    BadValue(&'static str),
    /// The named part is there twice.
    #[error("it has {0} twice")]
    Repeated(&'static str),
    /// The first thing named rules out the second.
    #[error("{0} cannot go with {1}")]
    Conflict(&'static str, &'static str),
    /// `UNTIL` is before the event's start.
    #[error("its UNTIL is before the start")]
    EndsBeforeStart,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub(crate) enum Frequency {
    Secondly,
    Minutely,
    Hourly,
    #[default]
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

/// A `BYDAY` item such as `MO` or `-1FR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ByDay {
    pub(crate) nth: Option<i16>,
    pub(crate) weekday: Weekday,
}

/// An `RRULE` value. Its lists of numbers are sorted and have no repeats.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rule {
    /// The parts that were understood, in upper case and in the order written.
    pub(crate) text: String,
    pub(crate) frequency: Frequency,
    pub(crate) interval: u32,
    pub(crate) count: Option<u64>,
    pub(crate) until: Option<Time>,
    pub(crate) week_start: Option<Weekday>,
    pub(crate) months: Vec<i16>,
    pub(crate) weeks: Vec<i16>,
    pub(crate) year_days: Vec<i16>,
    pub(crate) month_days: Vec<i16>,
    pub(crate) weekdays: Vec<ByDay>,
    pub(crate) hours: Vec<i16>,
    pub(crate) minutes: Vec<i16>,
    pub(crate) seconds: Vec<i16>,
    pub(crate) positions: Vec<i16>,
}

const PARTS: [&str; 14] = [
    "FREQ",
    "INTERVAL",
    "COUNT",
    "UNTIL",
    "WKST",
    "BYMONTH",
    "BYWEEKNO",
    "BYYEARDAY",
    "BYMONTHDAY",
    "BYDAY",
    "BYHOUR",
    "BYMINUTE",
    "BYSECOND",
    "BYSETPOS",
];

impl Rule {
    pub(crate) fn parse(text: &str) -> Result<Self, RuleError> {
        let mut text = text.to_ascii_uppercase();
        text.retain(|character| !matches!(character, ' ' | '\t' | '\\'));
        let mut rule = Self {
            interval: 1,
            ..Self::default()
        };
        let mut seen = Vec::new();
        let parts: Vec<&str> = text.split(';').filter(|part| !says_nothing(part)).collect();
        for part in &parts {
            let (name, value) = part.split_once('=').ok_or(RuleError::UnknownPart)?;
            let name = PARTS.into_iter().find(|known| *known == name);
            let name = name.ok_or(RuleError::UnknownPart)?;
            if seen.contains(&name) {
                return Err(RuleError::Repeated(name));
            }
            seen.push(name);
            rule.set(name, value).ok_or(RuleError::BadValue(name))?;
        }
        if !seen.contains(&"FREQ") {
            return Err(RuleError::NoFrequency);
        }
        rule.text = parts.join(";");
        Ok(rule)
    }

    fn set(&mut self, name: &str, value: &str) -> Option<()> {
        match name {
            "FREQ" => self.frequency = value.parse().ok()?,
            "INTERVAL" => self.interval = value.parse().ok().filter(|interval| *interval > 0)?,
            "COUNT" => self.count = Some(value.parse().ok()?),
            "UNTIL" => self.until = Some(Time::parse(value, &Frame::Floating)?),
            "WKST" => self.week_start = Some(parse_weekday(value)?),
            "BYMONTH" => self.months = parse_numbers(value, 1..=12)?,
            "BYWEEKNO" => self.weeks = parse_numbers(value, -53..=53)?,
            "BYYEARDAY" => self.year_days = parse_numbers(value, -366..=366)?,
            "BYMONTHDAY" => self.month_days = parse_numbers(value, -31..=31)?,
            "BYDAY" => self.weekdays = parse_by_days(value)?,
            "BYHOUR" => self.hours = parse_numbers(value, 0..=23)?,
            "BYMINUTE" => self.minutes = parse_numbers(value, 0..=59)?,
            "BYSECOND" => self.seconds = parse_numbers(value, 0..=59)?,
            _ => self.positions = parse_numbers(value, -366..=366)?,
        }
        Some(())
    }

    /// Whether a part picks the days. Otherwise they follow from the start.
    pub(crate) fn names_days(&self) -> bool {
        let numbered = [&self.weeks, &self.year_days, &self.month_days];
        !self.weekdays.is_empty() || numbered.iter().any(|list| !list.is_empty())
    }
}

/// Parts that real writers add and that change nothing. `COUNT=-1` stands for no count.
fn says_nothing(part: &str) -> bool {
    matches!(part, "" | "RSCALE=GREGORIAN" | "SKIP=OMIT")
        || part.starts_with("X-")
        || part.starts_with("COUNT=-")
        || part.ends_with('=')
}

fn parse_weekday(text: &str) -> Option<Weekday> {
    let index = WEEKDAYS.iter().position(|name| *name == text)?;
    Weekday::from_monday_zero_offset(index as i8).ok()
}

/// A range that reaches below zero counts from both ends, and so has no zero.
fn parse_number(text: &str, range: &RangeInclusive<i16>) -> Option<i16> {
    let number = text.parse().ok()?;
    (range.contains(&number) && (number != 0 || *range.start() == 0)).then_some(number)
}

fn parse_numbers(text: &str, range: RangeInclusive<i16>) -> Option<Vec<i16>> {
    let numbers = text.split(',').map(|number| parse_number(number, &range));
    let mut numbers: Vec<i16> = numbers.collect::<Option<_>>()?;
    numbers.sort_unstable();
    numbers.dedup();
    Some(numbers)
}

fn parse_by_days(text: &str) -> Option<Vec<ByDay>> {
    let mut days = Vec::new();
    for item in text.split(',') {
        let (nth, weekday) = item.split_at_checked(item.len().checked_sub(2)?)?;
        let nth = match nth {
            "" => None,
            _ => Some(parse_number(nth, &(-53..=53))?),
        };
        let day = ByDay {
            nth,
            weekday: parse_weekday(weekday)?,
        };
        if !days.contains(&day) {
            days.push(day);
        }
    }
    Some(days)
}
