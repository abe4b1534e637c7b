//! Works out an event's new times, and writes times under the zone names that its item uses.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Changes, Context, EditError, End};
use crate::document::Component;
use crate::line::Line;
use crate::time::{DAY, Frame, Length, Moment, Time};
use crate::timing::Timing;
use crate::zone::{Zones, definition, offset_text};

const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// Writes times, and remembers their zones, which then need a definition.
pub(super) struct TimeWriter<'a> {
    pub(super) context: &'a Context,
    /// The item's `TZID`s. An unknown one is paired with the floating frame.
    names: Vec<(Frame, String)>,
    /// The zones written, by `TZID`.
    used: BTreeMap<String, TimeZone>,
    /// The earliest time that a `VTIMEZONE` must cover.
    earliest: Timestamp,
}

impl<'a> TimeWriter<'a> {
    pub(super) fn new(
        context: &'a Context,
        names: Vec<(Frame, String)>,
        earliest: Timestamp,
    ) -> Self {
        Self {
            context,
            names,
            used: BTreeMap::new(),
            earliest,
        }
    }

    pub(super) fn own_frame(&self) -> Frame {
        frame_of(&self.context.zone)
    }

    fn name_of(&self, frame: &Frame) -> Option<&str> {
        self.names
            .iter()
            .find(|(named, _)| named == frame)
            .map(|(_, name)| name.as_str())
    }

    fn new_name(&self, zone: &TimeZone) -> String {
        zone.iana_name().map_or_else(
            || format!("Local{}", offset_text(zone.to_offset(self.context.now))),
            str::to_owned,
        )
    }

    /// The frame for a new time of day on an event that is now in `current`.
    pub(super) fn frame_for(&self, current: &Time, rezone: bool) -> Frame {
        let unknown = current.frame == Frame::Floating && self.name_of(&current.frame).is_some();
        let stays_in_utc = current.is_utc() && self.context.zone == TimeZone::UTC;
        if (rezone && !stays_in_utc) || unknown || current.is_date() {
            self.own_frame()
        } else {
            current.frame.clone()
        }
    }

    /// The times of a new event.
    pub(super) fn first_timing(
        &self,
        start: Moment,
        end: Option<End>,
    ) -> Result<Timing, EditError> {
        let start = self.own_frame().time(start, &self.context.zone);
        let length = if start.is_date() {
            Length::on_wall(DAY)
        } else {
            Length::elapsing(HOUR)
        };
        self.ending(Timing { start, length }, end)
    }

    /// The times of a single event or one occurrence after the changes.
    pub(super) fn changed_timing(
        &self,
        current: &Timing,
        changes: &Changes,
    ) -> Result<Timing, EditError> {
        let mut timing = current.clone();
        if let Some(start) = changes.start {
            let zone = &self.context.zone;
            let frame = self.frame_for(&current.start, changes.rezone || current.start.is_utc());
            // An event under a day keeps its duration. A longer one keeps its wall-clock end.
            let (from, to) = current.moments(zone);
            if !current.start.is_date() && current.length.total() < DAY {
                timing.length =
                    Length::elapsing(to.timestamp(zone).duration_since(from.timestamp(zone)));
            }
            timing = with_start(&timing, frame.time(start, zone));
        }
        self.ending(timing, changes.end)
    }

    /// With the given end, if there is one, and checked.
    pub(super) fn ending(&self, mut timing: Timing, end: Option<End>) -> Result<Timing, EditError> {
        if let Some(end) = end {
            if self.context.end_zone.is_some() && !timing.start.frame.is_zoned() {
                return Err(EditError::EndZoneAlone);
            }
            timing.length = self.length(&timing.start, end)?;
        }
        let last = timing.start.wall.saturating_add(timing.length.total());
        if timing.start.wall.year() < 1 || last.year() > 9998 {
            return Err(EditError::OutOfRange);
        }
        Ok(timing)
    }

    fn length(&self, start: &Time, end: End) -> Result<Length, EditError> {
        let zone = &self.context.zone;
        let length = match end {
            End::After(after) if start.is_date() => Length::on_wall(after),
            End::After(after) => Length::elapsing(SignedDuration::from_secs(after.as_secs())),
            End::At(end) if matches!(end, Moment::Date(_)) != start.is_date() => {
                return Err(EditError::MixedKinds);
            }
            End::At(end) => {
                let from = start.frame.moment(start.wall, zone).timestamp(zone);
                let elapsed = end.timestamp(zone).duration_since(from);
                let end = start.frame.time(end, zone);
                let on_wall = end.frame == start.frame && elapsed.is_positive();
                if on_wall {
                    Length::between(start, &end)
                } else {
                    Length::elapsing(elapsed)
                }
            }
        };
        if !length.total().is_positive() {
            return Err(EditError::EndNotAfterStart);
        }
        if start.is_date() && !length.is_whole_days() {
            return Err(EditError::PartialDay);
        }
        Ok(length)
    }

    /// Refuses a start in the second pass of a repeated hour. It can only be written in UTC, where
    /// the series would drift at each clock change.
    pub(super) fn check_series_start(&self, start: &Time, frame: &Frame) -> Result<(), EditError> {
        if start.is_date() || start.frame == *frame {
            Ok(())
        } else {
            Err(EditError::RepeatedHour)
        }
    }

    /// The name and parameters of a line that holds `time`.
    pub(super) fn head(&mut self, name: &str, time: &Time) -> String {
        if time.is_date() {
            return format!("{name};VALUE=DATE");
        }
        let id = match self.name_of(&time.frame) {
            _ if time.is_utc() => return name.to_owned(),
            Some(id) => id.replace('"', ""),
            None if time.frame.is_zoned() => self.new_name(time.frame.clock()),
            None => return name.to_owned(),
        };
        if let Frame::Zoned(zone) = &time.frame {
            self.used.insert(id.clone(), zone.clone());
            self.earliest = self.earliest.min(time.key());
        }
        let quote = if id.contains([':', ';', ',']) {
            "\""
        } else {
            ""
        };
        format!("{name};TZID={quote}{id}{quote}")
    }

    pub(super) fn line(&mut self, name: &str, time: &Time) -> Line<'static> {
        Line::new(&self.head(name, time), &time.text())
    }

    /// Gives an event these times. `written` is its start and end as its lines have them now.
    pub(super) fn write_times(
        &mut self,
        event: &mut Component,
        timing: &Timing,
        written: &StoredTimes,
    ) {
        let zone = &self.context.zone;
        let start = &timing.start;
        if written.start.as_ref() != Some(start) {
            event.set("DTSTART", self.line("DTSTART", start));
        }
        let old_end = written.end.as_ref();
        let asked = self
            .context
            .end_zone
            .as_ref()
            .filter(|_| start.frame.is_zoned());
        let asked = asked.map(frame_of);
        let implied = written.implied_length(start).filter(|_| asked.is_none());
        if implied.is_some_and(|length| length.total() == timing.length.total()) {
            return;
        }
        // An end in another zone than the start, as for a flight, keeps that zone.
        let same_zone = (written.start.as_ref()).is_some_and(|old| old.frame == start.frame);
        let landing =
            old_end.filter(|end| same_zone && start.frame.is_zoned() && end.frame.is_zoned());
        let frame = (asked.as_ref()).unwrap_or(landing.map_or(&start.frame, |end| &end.frame));
        let end = if *frame == start.frame && timing.length.exact.is_zero() {
            frame.at(start.wall.saturating_add(timing.length.wall))
        } else {
            frame.time(timing.moments(zone).1, zone)
        };
        if old_end != Some(&end) {
            event.remove("DURATION");
            event.set("DTEND", self.line("DTEND", &end));
        }
    }

    /// Defines each zone that was written and that the calendar lacks. Radicale refuses an
    /// `EXDATE` in an undefined Windows zone, though it takes a `DTSTART` in one.
    pub(super) fn define_zones(&self, calendar: &mut Component) {
        for (id, zone) in &self.used {
            if !Zones::of(calendar).defines(id) {
                let first = calendar.first_inner();
                let definition = definition(id, zone, self.earliest);
                calendar.children.insert(first, definition.into());
            }
        }
    }
}

/// UTC becomes `Etc/UTC`, so that it has a `TZID` like any other zone.
fn frame_of(zone: &TimeZone) -> Frame {
    let named = (*zone == TimeZone::UTC).then(|| TimeZone::get("Etc/UTC").ok());
    Frame::Zoned(named.flatten().unwrap_or_else(|| zone.clone()))
}

/// What an event's `DTSTART`, `DTEND` and `DURATION` lines say.
#[derive(Default)]
pub(super) struct StoredTimes {
    pub(super) start: Option<Time>,
    pub(super) end: Option<Time>,
    pub(super) duration: Option<Length>,
}

impl StoredTimes {
    /// The length that the event would have from `start` with no change to how it ends.
    fn implied_length(&self, start: &Time) -> Option<Length> {
        let old = self
            .start
            .as_ref()
            .filter(|old| old.is_date() == start.is_date() && self.end.is_none())?;
        Some(self.duration.unwrap_or(Length::on_wall(if old.is_date() {
            DAY
        } else {
            SignedDuration::ZERO
        })))
    }
}

/// With another start. The length stays, unless it changes between all-day and timed.
pub(super) fn with_start(timing: &Timing, start: Time) -> Timing {
    let days = (timing.length.total() - SignedDuration::from_secs(1)).as_secs() / DAY.as_secs() + 1;
    let length = match (timing.start.is_date(), start.is_date()) {
        (true, false) => Length::elapsing(HOUR),
        (false, true) => Length::on_wall(SignedDuration::from_secs(days * DAY.as_secs())),
        _ => timing.length,
    };
    Timing { start, length }
}
