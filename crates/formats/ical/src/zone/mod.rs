//! Turns a `TZID` into a zone.

mod custom;
mod definition;
mod display_name;

use std::collections::{HashMap, HashSet};

use jiff::SignedDuration;
use jiff::tz::TimeZone;

pub(crate) use definition::{definition, offset_text};

use crate::budget::Budget;
use crate::document::Component;
use crate::line::Line;
use crate::time::{Frame, Time};

/// The least offset from UTC that any zone has.
pub const WESTERNMOST: SignedDuration = SignedDuration::from_hours(-12);
/// The greatest offset from UTC that any zone has.
pub const EASTERNMOST: SignedDuration = SignedDuration::from_hours(14);

const WINDOWS_NAMES: &str = include_str!("windows.txt");

/// The zones of one calendar, each resolved at most once.
pub(crate) struct Zones<'a> {
    definitions: HashMap<String, &'a Component<'a>>,
    resolved: HashMap<String, Frame>,
    budget: Budget,
}

impl<'a> Zones<'a> {
    pub(crate) fn of(calendar: &'a Component<'a>) -> Self {
        let definitions = calendar
            .components("VTIMEZONE")
            .filter_map(|definition| Some((plain(&definition.text("TZID")?), definition)));
        Self {
            definitions: definitions.collect(),
            resolved: HashMap::new(),
            budget: Budget::new(),
        }
    }

    /// The frame of a line's local times. With an unknown zone they float.
    pub(crate) fn frame(&mut self, line: &Line) -> Frame {
        let Some(id) = line.parameter("TZID").filter(|id| !id.is_empty()) else {
            return Frame::Floating;
        };
        if let Some(frame) = self.resolved.get(id) {
            return frame.clone();
        }
        let mut defined = || custom::zone(self.definitions.get(&plain(id))?, &mut self.budget);
        // The database comes first, because a definition is often abridged or out of date. But
        // where a file says GMT or EST, it often means a zone that has summer time.
        let zone = if is_abbreviation(id) {
            defined().or_else(|| by_name(id))
        } else {
            by_name(id)
                .or_else(defined)
                .or_else(|| display_name::zone(id))
        };
        let frame = zone.map_or(Frame::Floating, Frame::Zoned);
        self.resolved.insert(id.to_owned(), frame.clone());
        frame
    }

    /// The time on a line with a single value.
    pub(crate) fn time(&mut self, line: &Line) -> Option<Time> {
        let time = Time::parse(line.value(), &Frame::Floating)?;
        Some(self.localise(time, line))
    }

    /// Puts a floating time into its line's zone. Other times need no zone, known or not.
    pub(crate) fn localise(&mut self, time: Time, line: &Line) -> Time {
        match time.frame {
            Frame::Floating => self.frame(line).at(time.wall),
            _ => zone_like_utc(&time, line).map_or(time.clone(), |zone| zone.at(time.wall)),
        }
    }

    pub(crate) fn defines(&self, id: &str) -> bool {
        self.definitions.contains_key(&plain(id))
    }

    pub(crate) fn met_unknown(&self) -> bool {
        self.resolved.values().any(|frame| !frame.is_zoned())
    }
}

/// The item with `\,` and `\;` unescaped in the name of each zone that an `EXDATE` or `RDATE` uses.
///
/// Outlook has names such as `(UTC+01:00) Amsterdam\, Berlin`. Radicale does not find the
/// definition of one, and refuses the item as soon as it has such a date.
pub fn unescape_zone_names(source: impl AsRef<[u8]>) -> Vec<u8> {
    let lines: Vec<Line> = Line::split(source.as_ref()).collect();
    let dates = (lines.iter()).filter(|line| line.is("EXDATE") || line.is("RDATE"));
    let used: HashSet<&str> = dates.filter_map(|line| line.parameter("TZID")).collect();
    let print = |line: &Line| {
        let name = line.is("TZID").then(|| line.text_value());
        match name.filter(|name| name != line.value() && used.contains(name.as_str())) {
            Some(name) => format!("TZID:{name}\r\n").into_bytes(),
            None => line.raw().to_vec(),
        }
    };
    lines.iter().flat_map(print).collect()
}

/// The line's zone, if it is the same as UTC from this time on. Radicale adds a `Z` to each time in
/// such a zone, and the event must not lose the zone by that.
fn zone_like_utc(time: &Time, line: &Line) -> Option<Frame> {
    let zone = iana(line.parameter("TZID").filter(|_| time.is_utc())?)?;
    let at = time.key();
    let is_alike = zone.to_offset(at).is_zero() && zone.following(at).next().is_none();
    is_alike.then_some(Frame::Zoned(zone))
}

/// An id without the characters in which a definition and its use often differ.
pub(crate) fn plain(id: &str) -> String {
    id.trim().replace(['"', '\\'], "").to_lowercase()
}

fn is_abbreviation(id: &str) -> bool {
    id.len() == 3 && !id.eq_ignore_ascii_case("UTC")
}

fn by_name(id: &str) -> Option<TimeZone> {
    iana(id).or_else(|| windows(id)).or_else(|| prefixed(id))
}

fn iana(name: &str) -> Option<TimeZone> {
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown())
}

fn windows(name: &str) -> Option<TimeZone> {
    let mut pairs = WINDOWS_NAMES
        .lines()
        .filter_map(|line| line.split_once('='));
    let (_, zone) = pairs.find(|(windows, _)| windows.eq_ignore_ascii_case(name))?;
    iana(zone)
}

/// A name such as `/mozilla.org/20050126_1/Europe/Berlin`. An IANA name has up to three parts.
fn prefixed(id: &str) -> Option<TimeZone> {
    let id = id.trim_end_matches('/');
    let tails = id
        .rmatch_indices('/')
        .take(3)
        .map(|(slash, _)| &id[slash + 1..]);
    // A lone last word counts only in a path: in `Canberra/Sydney/Japan` it is just a place.
    let names = tails.filter(|tail| tail.contains('/') || id.starts_with('/'));
    names.filter_map(iana).last()
}
