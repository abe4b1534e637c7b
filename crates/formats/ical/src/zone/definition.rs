//! Writes the `VTIMEZONE` of a zone.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, date};
use jiff::tz::{Offset, TimeZone};

use crate::document::Component;
use crate::line::Line;
use crate::rule::weekday_name;
use crate::time::{DAY, Frame, SECOND, instant, later};

/// The database lists single changes up to the 2080s. A change that still repeats in this
/// year is taken as endless.
const LAST_YEAR: i16 = 2130;
/// Enough years for a change to have fallen on each of the seven days that its rule allows.
const MIN_YEARS: usize = 13;

/// One change of the clocks.
#[derive(Clone)]
struct Onset {
    at: Timestamp,
    /// On the clock before the change.
    wall: DateTime,
    kind: Kind,
}

#[derive(Clone, PartialEq)]
struct Kind {
    before: Offset,
    after: Offset,
    summer: bool,
    name: String,
}

/// A definition that is right from a year before `start` on, without end.
pub(crate) fn definition(id: &str, zone: &TimeZone, start: Timestamp) -> Component<'static> {
    let needed = later(start, DAY * -366);
    let earliest = needed.min(Timestamp::UNIX_EPOCH);
    let changes = zone
        .following(earliest)
        .map(|change| onset(zone, change.timestamp()));
    let mut single: Vec<Onset> = changes
        .take_while(|onset| onset.wall.year() <= LAST_YEAR)
        .collect();
    let mut yearly = Vec::new();
    while let Some(run) = take_yearly(&mut single) {
        yearly.push(run);
    }
    // Going back to when today's rules began costs nothing, and lets the event move earlier.
    let from = yearly
        .iter()
        .map(|(run, _)| run[0].at)
        .max()
        .map_or(needed, |began| began.min(needed));
    let singles = single
        .into_iter()
        .filter(|onset| onset.at >= from)
        .map(|onset| (onset, None));
    let repeats = yearly.into_iter().filter_map(|(run, rule)| {
        Some((run.into_iter().find(|onset| onset.at >= from)?, Some(rule)))
    });
    let mut observances: Vec<_> = singles.chain(repeats).collect();
    observances.sort_by_key(|(onset, _)| onset.at);
    if observances
        .first()
        .is_none_or(|(first, _)| first.at > start)
    {
        observances.insert(0, (unchanged(zone, needed), None));
    }
    let mut definition = Component::new("VTIMEZONE", [Line::new("TZID", id)]);
    let components = observances
        .iter()
        .map(|(onset, rule)| observance(onset, rule.as_deref()).into());
    definition.children.extend(components);
    definition
}

fn onset(zone: &TimeZone, at: Timestamp) -> Onset {
    let before = zone.to_offset(later(at, -SECOND));
    let info = zone.to_offset_info(at);
    let after = info.offset();
    // Ireland has negative daylight saving time in winter, which calendar programs do not expect.
    let summer = after > before
        && (info.dst().is_dst() || zone.to_offset_info(later(at, -SECOND)).dst().is_dst());
    let kind = Kind {
        before,
        after,
        summer,
        name: info.abbreviation().to_owned(),
    };
    Onset {
        at,
        wall: before.to_datetime(at),
        kind,
    }
}

/// An onset that states the offset at `at`, dated to the customary 1970 where that is earlier.
fn unchanged(zone: &TimeZone, at: Timestamp) -> Onset {
    let mut onset = onset(zone, at);
    onset.kind.before = onset.kind.after;
    onset.wall = onset
        .wall
        .clamp(date(1, 1, 1).into(), date(1970, 1, 1).into());
    onset.at = instant(onset.wall, zone);
    onset
}

/// Takes out the onsets that repeat yearly up to the last one, with their rule.
fn take_yearly(onsets: &mut Vec<Onset>) -> Option<(Vec<Onset>, String)> {
    let last = onsets
        .last()
        .filter(|last| last.wall.year() == LAST_YEAR)?
        .clone();
    let alike = |onset: &&Onset| {
        onset.kind == last.kind
            && onset.wall.time() == last.wall.time()
            && onset.wall.weekday() == last.wall.weekday()
    };
    let (mut low, mut high) = (i16::MAX, i16::MIN);
    let mut run = Vec::new();
    for (onset, year) in onsets.iter().rev().filter(alike).zip((0..=LAST_YEAR).rev()) {
        let day = day_from_end(onset.wall.date());
        if onset.wall.year() != year || high.max(day) - low.min(day) > 6 {
            break;
        }
        (low, high) = (low.min(day), high.max(day));
        run.push(onset.clone());
    }
    if run.len() < MIN_YEARS {
        return None;
    }
    run.reverse();
    onsets.retain(|onset| run.iter().all(|taken| taken.at != onset.at));
    Some((run, yearly_rule(last.wall.date(), low)))
}

/// -1 for 31 December. From March on, leap years do not change it.
fn day_from_end(date: Date) -> i16 {
    date.day_of_year() - date.days_in_year() - 1
}

/// The rule for the weekday of `sample` among the seven days from `low` on.
fn yearly_rule(sample: Date, low: i16) -> String {
    let first = sample.saturating_add(DAY * i32::from(low - day_from_end(sample)));
    let (weekday, month, day) = (weekday_name(sample.weekday()), first.month(), first.day());
    let week = |first: i16| {
        (first..first + 7)
            .map(|day| day.to_string())
            .collect::<Vec<_>>()
            .join(",")
    };
    let days = match first.days_in_month() - day {
        ..6 => format!("BYYEARDAY={};BYDAY={weekday}", week(low)),
        6 => format!("BYMONTH={month};BYDAY=-1{weekday}"),
        _ if day % 7 == 1 => format!("BYMONTH={month};BYDAY={}{weekday}", day / 7 + 1),
        _ => format!(
            "BYMONTH={month};BYMONTHDAY={};BYDAY={weekday}",
            week(day.into())
        ),
    };
    format!("FREQ=YEARLY;{days}")
}

fn observance(onset: &Onset, rule: Option<&str>) -> Component<'static> {
    let Kind {
        before,
        after,
        summer,
        name,
    } = &onset.kind;
    let lines = [
        Line::new("DTSTART", &Frame::Floating.at(onset.wall).text()),
        Line::new("TZOFFSETFROM", &offset_text(*before)),
        Line::new("TZOFFSETTO", &offset_text(*after)),
        Line::new("TZNAME", name),
    ];
    let rule = rule.map(|rule| Line::new("RRULE", rule));
    Component::new(
        if *summer { "DAYLIGHT" } else { "STANDARD" },
        lines.into_iter().chain(rule),
    )
}

pub(crate) fn offset_text(offset: Offset) -> String {
    let sign = if offset.is_negative() { '-' } else { '+' };
    let seconds = offset.seconds().abs();
    let text = format!("{sign}{:02}{:02}", seconds / 3600, seconds / 60 % 60);
    if seconds % 60 == 0 {
        text
    } else {
        format!("{text}{:02}", seconds % 60)
    }
}
