//! The times of replies, as people read them. Each stays in the zone that the daemon gave it in.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};

const DAY: i64 = 24 * 60 * 60;

pub fn date(time: &str) -> Option<Date> {
    time.get(..10)?.parse().ok()
}

/// `09:30`, unless it is a plain date.
pub fn clock(time: &str) -> Option<&str> {
    time.get(11..16)
}

/// `Mon 28 Dec 2026`
pub fn day(date: Date) -> String {
    date.strftime("%a %-d %b %Y").to_string()
}

/// `Mon 28 Dec 2026 09:30`. Text that is not a time is returned unchanged.
pub fn full(time: &str) -> String {
    match (date(time), clock(time)) {
        (Some(date), Some(clock)) => format!("{} {clock}", day(date)),
        (Some(date), None) => day(date),
        (None, _) => time.to_owned(),
    }
}

/// For a list: the hour if it is today, and the year only if it is not this one.
pub fn short(time: &str) -> String {
    let (Some(date), Some(clock), Some(today)) = (date(time), clock(time), today(time)) else {
        return time.to_owned();
    };
    match date {
        _ if date == today => clock.to_owned(),
        _ if date.year() == today.year() => date.strftime("%-d %b").to_string(),
        _ => date.to_string(),
    }
}

/// The present date, at the offset of `time`.
fn today(time: &str) -> Option<Date> {
    let since = Timestamp::now().as_second() - seconds(time)?;
    date(&later(time, since)?)
}

/// The last day that a time range touches. Its end is exclusive.
pub fn last_day(start: &str, end: &str) -> Option<Date> {
    let last = match clock(end) {
        None | Some("00:00") => date(end)?.yesterday().ok()?,
        Some(_) => date(end)?,
    };
    Some(last.max(date(start)?))
}

/// The clock time of an end. Midnight is `24:00`, as it belongs to the day before.
pub fn end_clock<'a>(start: &str, end: &'a str) -> Option<&'a str> {
    clock(end).map(|hour| match hour {
        "00:00" if start != end => "24:00",
        _ => hour,
    })
}

/// `Mon 28 Dec 2026 09:30–10:00`, or the form for whole days or for several days.
pub fn period(start: &str, end: &str) -> String {
    let Some(last) = last_day(start, end) else {
        return match (start, end) {
            (_, "") => full(start),
            _ => format!("{} until {}", full(start), full(end)),
        };
    };
    match (end_clock(start, end), date(start) == Some(last)) {
        (None, true) => format!("{}, all day", full(start)),
        (None, false) => format!("{} – {}", full(start), day(last)),
        (Some(hour), true) => format!("{}–{hour}", full(start)),
        (Some(hour), false) => format!("{} – {} {hour}", full(start), day(last)),
    }
}

/// Since the epoch. A plain date counts as in UTC.
pub fn seconds(time: &str) -> Option<i64> {
    let instant = match clock(time) {
        Some(_) => time.parse::<Timestamp>().ok()?,
        None => (date(time)?.to_zoned_datetime(TimeZone::UTC).ok()?).timestamp(),
    };
    Some(instant.as_second())
}

pub fn between(start: &str, end: &str) -> Option<i64> {
    Some(seconds(end)? - seconds(start)?)
}

/// `time` moved by `seconds`, in the same form and at the same offset.
pub fn later(time: &str, seconds: i64) -> Option<String> {
    let step = SignedDuration::from_secs(seconds);
    let Some((local, offset)) = time.split_at_checked(19) else {
        return Some(date(time)?.checked_add(step).ok()?.to_string());
    };
    let moved = local.parse::<DateTime>().ok()?.checked_add(step).ok()?;
    Some(format!("{moved}{offset}"))
}

/// `1d 2h 30m`
pub fn length(seconds: i64) -> String {
    let span = Span::new().days(seconds / DAY).hours(seconds % DAY / 3600);
    format!("{:#}", span.minutes(seconds % 3600 / 60))
}
