//! All the events with one UID, read into one series.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use crate::budget::{Budget, Exhausted};
use crate::details::Details;
use crate::document::Component;
use crate::error::Warning;
use crate::line::Line;
use crate::rule::{Recurrence, Rule};
use crate::time::{Frame, Length, Moment, Time};
use crate::timing::Timing;
use crate::zone::{EASTERNMOST, Zones};

/// One `VEVENT`.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    /// Its index among the calendar's children.
    pub(crate) position: usize,
    pub(crate) timing: Timing,
    pub(crate) details: Details,
}

/// The place of one occurrence in its series, before any override moves it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slot {
    /// See [`Frame::key`].
    pub(crate) key: Timestamp,
    /// On the series' clock. In a gap this is the time that the rule gave, which the key cannot tell.
    pub(crate) wall: DateTime,
}

/// A slot that needs no rule: the start, or an `RDATE`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Listed {
    pub(crate) slot: Slot,
    /// Its own length, if it is a period.
    pub(crate) period: Option<Length>,
}

/// An event that replaces one occurrence.
#[derive(Clone, Debug)]
pub(crate) struct Override {
    pub(crate) slot: Slot,
    /// `RANGE=THISANDFUTURE`: later occurrences move by as much, and take its length and details.
    pub(crate) this_and_future: bool,
    pub(crate) event: Event,
}

/// A single event is a series with only a master.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    pub(crate) uid: String,
    /// The master's start, or without a master the first recurrence id. It sets the series' clock.
    pub(crate) anchor: Time,
    pub(crate) master: Option<Event>,
    pub(crate) rules: Vec<Recurrence>,
    /// Sorted by key, one for each.
    pub(crate) listed: Vec<Listed>,
    pub(crate) excluded: BTreeSet<Timestamp>,
    pub(crate) excluded_days: BTreeSet<Date>,
    /// Sorted by key, one for each.
    pub(crate) overrides: Vec<Override>,
    pub(crate) recurring: bool,
    /// See [`Recurrence::day_after_until`].
    day_after_until: Option<(Date, Timestamp)>,
}

/// Reads the series of one calendar, and gathers what it could not read.
pub(crate) struct Reader<'a> {
    calendar: &'a Component<'a>,
    zones: Zones<'a>,
    budget: &'a mut Budget,
    warnings: BTreeSet<Warning>,
}

/// A `VEVENT` with its index among the calendar's children.
pub(crate) type Source<'a> = (usize, &'a Component<'a>);

/// A calendar's events by UID. Events without one have nothing to do with each other.
pub(crate) fn group<'a>(calendar: &'a Component<'a>) -> BTreeMap<(String, usize), Vec<Source<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (position, child) in calendar.children.iter().enumerate() {
        if let Some(event) = child.component().filter(|child| child.is("VEVENT")) {
            let name = event
                .text("UID")
                .map_or((String::new(), position), |uid| (uid, 0));
            groups.entry(name).or_default().push((position, event));
        }
    }
    groups
}

pub(crate) fn sequence(event: &Component) -> Option<i64> {
    event.line("SEQUENCE")?.value().trim().parse().ok()
}

impl<'a> Reader<'a> {
    pub(crate) fn new(calendar: &'a Component<'a>, budget: &'a mut Budget) -> Self {
        Self {
            calendar,
            zones: Zones::of(calendar),
            budget,
            warnings: BTreeSet::new(),
        }
    }

    pub(crate) fn into_warnings(mut self) -> BTreeSet<Warning> {
        self.warnings
            .extend(self.zones.met_unknown().then_some(Warning::UnknownZone));
        self.warnings
            .extend((!self.calendar.is_closed()).then_some(Warning::Unclosed));
        self.warnings
    }

    /// `None` if no event of the group can be read.
    pub(crate) fn read(
        &mut self,
        uid: String,
        mut sources: Vec<Source>,
    ) -> Result<Option<Series>, Exhausted> {
        // Of several versions of one event, the highest SEQUENCE counts, and then the first.
        sources.sort_by_cached_key(|(_, source)| std::cmp::Reverse(sequence(source)));
        let mut master = None;
        let mut changed = Vec::new();
        for (position, source) in sources {
            let id = source
                .line("RECURRENCE-ID")
                .map(|line| self.zones.time(line));
            let event = Timing::read(source, &mut self.zones).map(|timing| Event {
                position,
                timing,
                details: Details::read(source),
            });
            match (event, id) {
                (Some(event), None) => master = master.or(Some((event, source))),
                (Some(event), Some(Some(id))) => changed.push((id, event, source)),
                _ => self.warn(Warning::UnreadableEvent),
            }
        }
        let start = master.as_ref().map(|(event, _)| &event.timing.start);
        let Some(anchor) = start.or(changed.first().map(|(id, ..)| id)).cloned() else {
            return Ok(None);
        };
        let mut series = Series::empty(uid, anchor, !changed.is_empty());
        let master_sequence = master.as_ref().and_then(|(_, source)| sequence(source));
        if let Some((event, source)) = master {
            series.master = Some(event);
            self.read_rules(&mut series, source)?;
            self.read_dates(&mut series, source)?;
        }
        for (id, event, source) in changed {
            let slot = series.locate(&id, self.budget)?;
            // Some programs leave an old copy of the master behind when its rule changes.
            let is_old_copy = sequence(source) < master_sequence
                && ["RRULE", "RDATE", "EXDATE"]
                    .into_iter()
                    .any(|name| source.line(name).is_some());
            if !is_old_copy || series.generates(slot, self.budget)? {
                let this_and_future = source
                    .lines("RECURRENCE-ID")
                    .any(|id| id.has_parameter("RANGE", "THISANDFUTURE"));
                series.overrides.push(Override {
                    slot,
                    this_and_future,
                    event,
                });
            }
        }
        series.overrides.sort_by_key(|changed| changed.slot.key);
        series.overrides.dedup_by_key(|changed| changed.slot.key);
        if (series.events().next()).is_some_and(|first| first.details.is_private) {
            for changed in &mut series.overrides {
                changed.event.details.is_private = true;
            }
        }
        Ok(Some(series))
    }

    fn warn(&mut self, warning: Warning) {
        self.warnings.insert(warning);
    }

    fn read_rules(&mut self, series: &mut Series, master: &Component) -> Result<(), Exhausted> {
        let has_unknown_zone = matches!(series.anchor.frame, Frame::Floating)
            && (master.line("DTSTART")).is_some_and(|line| line.parameter("TZID").is_some());
        for line in master.lines("RRULE").filter(|line| !line.has_value("")) {
            series.recurring = true;
            let Ok(rule) = Rule::parse(line.value()) else {
                self.warn(Warning::UnreadableRule);
                continue;
            };
            let ends_in_utc = rule.until.as_ref().is_some_and(Time::is_utc);
            let mut recurrence = Recurrence::new(rule, &series.anchor, self.budget)?;
            if ends_in_utc && has_unknown_zone {
                // That zone's clock may be ahead of UTC, and its last occurrence must not be lost.
                recurrence.last = recurrence.last.saturating_add(EASTERNMOST);
            }
            if ends_in_utc && series.anchor.is_date() {
                series.day_after_until = recurrence.day_after_until(self.budget)?;
            }
            series.rules.push(recurrence);
        }
        if master.line("EXRULE").is_some() {
            self.warn(Warning::UnreadableRule);
        }
        // The start is an occurrence even if the rule does not give it, unless the series ends earlier.
        let start = &series.anchor;
        if series.rules.is_empty() || series.rules.iter().any(|rule| rule.last >= start.wall) {
            series.listed = vec![Listed {
                slot: series.slot_at(start.wall),
                period: None,
            }];
        }
        Ok(())
    }

    fn read_dates(&mut self, series: &mut Series, master: &Component) -> Result<(), Exhausted> {
        for (time, length) in self.dates(master, "RDATE") {
            let slot = series.slot(&time);
            let fits = |length: &Length| !series.anchor.is_date() || length.is_whole_days();
            series.listed.push(Listed {
                slot,
                period: length.filter(fits),
            });
            series.recurring = true;
        }
        series
            .listed
            .sort_by_key(|listed| (listed.slot.key, listed.period.is_none()));
        series.listed.dedup_by_key(|listed| listed.slot.key);
        for (time, _) in self.dates(master, "EXDATE") {
            if time.is_date() {
                series.excluded_days.insert(time.wall.date());
            } else {
                let slot = series.locate(&time, self.budget)?;
                series.excluded.insert(slot.key);
            }
        }
        Ok(())
    }

    fn dates(&mut self, master: &Component, name: &'static str) -> Vec<(Time, Option<Length>)> {
        let mut dates = Vec::new();
        for line in master.lines(name) {
            for value in line.values() {
                match read_date(value, line, &mut self.zones) {
                    Some(date) => dates.push(date),
                    None => self.warn(Warning::UnreadableDate),
                }
            }
        }
        dates
    }
}

/// One value of an `RDATE` or `EXDATE` line, with its length if it is a period.
pub(crate) fn read_date(
    value: &str,
    line: &Line,
    zones: &mut Zones,
) -> Option<(Time, Option<Length>)> {
    let mut time = |text| Some(zones.localise(Time::parse(text, &Frame::Floating)?, line));
    let Some((start, end)) = value.split_once('/') else {
        return Some((time(value)?, None));
    };
    let start = time(start)?;
    let length = Length::parse(end).or_else(|| Some(Length::between(&start, &time(end)?)))?;
    Some((start, Some(length.abs())))
}

impl Series {
    fn empty(uid: String, anchor: Time, recurring: bool) -> Self {
        Self {
            uid,
            anchor,
            master: None,
            rules: Vec::new(),
            listed: Vec::new(),
            excluded: BTreeSet::new(),
            excluded_days: BTreeSet::new(),
            overrides: Vec::new(),
            recurring,
            day_after_until: None,
        }
    }

    /// The last day, if it begins after the series' `UNTIL` for this viewer. It does not in the zone
    /// that Outlook wrote it for.
    pub(crate) fn disputed_day(&self, viewer: &TimeZone) -> Option<DateTime> {
        let (day, until) = self.day_after_until?;
        (Moment::Date(day).timestamp(viewer) > until).then(|| day.into())
    }

    pub(crate) fn slot_at(&self, wall: DateTime) -> Slot {
        Slot {
            key: self.anchor.frame.key(wall),
            wall,
        }
    }

    /// The slot that a time of any type and zone names.
    pub(crate) fn slot(&self, time: &Time) -> Slot {
        match (&self.anchor.frame, &time.frame) {
            (Frame::Date, _) => self.slot_at(time.as_day()),
            (_, Frame::Date) => self.slot_at(time.wall.date().to_datetime(self.anchor.wall.time())),
            (frame @ Frame::Zoned(_), Frame::Zoned(_)) => Slot {
                key: time.key(),
                wall: time.wall_in(frame),
            },
            _ => self.slot_at(time.wall),
        }
    }

    /// The slot that an exception or override means. Writers put the wrong zone on these, so if
    /// the time names no occurrence and another reading of it does, that reading counts.
    pub(crate) fn locate(&self, time: &Time, budget: &mut Budget) -> Result<Slot, Exhausted> {
        let slot = self.slot(time);
        let frame = &self.anchor.frame;
        if time.frame == *frame || time.is_date() || *frame == Frame::Date {
            return Ok(slot);
        }
        for reading in [
            slot,
            self.slot_at(time.wall),
            self.slot_at(frame.wall(time.key())),
        ] {
            if self.generates(reading, budget)? {
                return Ok(reading);
            }
        }
        Ok(slot)
    }

    /// Whether the start, a rule or an `RDATE` gives this slot.
    pub(crate) fn generates(&self, slot: Slot, budget: &mut Budget) -> Result<bool, Exhausted> {
        for rule in &self.rules {
            if rule.gives(slot.wall, budget)? {
                return Ok(true);
            }
        }
        Ok(self.listed_at(slot.key).is_some())
    }

    pub(crate) fn listed_at(&self, key: Timestamp) -> Option<&Listed> {
        let index = self
            .listed
            .binary_search_by_key(&key, |listed| listed.slot.key);
        self.listed.get(index.ok()?)
    }

    pub(crate) fn listed_in(&self, keys: &Range<Timestamp>) -> &[Listed] {
        let index = |key| self.listed.partition_point(|listed| listed.slot.key < key);
        self.listed
            .get(index(keys.start)..index(keys.end))
            .unwrap_or_default()
    }

    pub(crate) fn is_excluded(&self, slot: Slot) -> bool {
        self.excluded.contains(&slot.key) || self.excluded_days.contains(&slot.wall.date())
    }

    pub(crate) fn override_at(&self, key: Timestamp) -> Option<&Override> {
        let index = self
            .overrides
            .binary_search_by_key(&key, |changed| changed.slot.key);
        self.overrides.get(index.ok()?)
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = &Event> {
        self.master
            .iter()
            .chain(self.overrides.iter().map(|changed| &changed.event))
    }
}
