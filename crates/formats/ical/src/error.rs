//! What can go wrong in reading. No message holds any of the calendar's text.

use thiserror::Error;

/// Why nothing of an item could be read.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum ReadError {
    /// There is no `VCALENDAR` in it.
    #[error("the item is not iCalendar data")]
    NotCalendar,
    /// Its components nest deeper than any calendar program nests them.
    #[error("the item's components are nested too deeply")]
    TooDeep,
    /// Its rules would take too long to follow, or it holds too many calendars.
    #[error("the item is too complex to read in reasonable time")]
    TooComplex,
}

/// Why an item was left out of one window.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum ExpandError {
    /// More than [`MAX_OCCURRENCES`](crate::MAX_OCCURRENCES) fall in the window.
    #[error("the series has more than 20,000 occurrences in the window")]
    TooManyOccurrences,
    /// Its rules would take too long to follow through the window.
    #[error("the series' recurrence rules take too long to follow through the window")]
    TooComplex,
}

/// A part of an item that could not be read. The rest of the item still counts.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq, PartialOrd, Ord)]
pub enum Warning {
    /// A component is never closed.
    #[error("the item is cut short or badly nested, so parts of it may be missing")]
    Unclosed,
    /// An event's start, end or recurrence id is missing or is no time.
    #[error("an event has no readable start or end and is left out")]
    UnreadableEvent,
    /// An `RRULE` is malformed or in another calendar scale, or there is an `EXRULE`.
    #[error("a recurrence rule cannot be read and is not followed")]
    UnreadableRule,
    /// An `EXDATE` or `RDATE` value is no time.
    #[error("an added or excluded date cannot be read and is ignored")]
    UnreadableDate,
    /// A `TZID` is neither a known name nor defined in the item.
    #[error("a time zone is unknown, so its times are read as local times")]
    UnknownZone,
}
