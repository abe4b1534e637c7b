//! When one event starts and how long it lasts.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::document::Component;
use crate::time::{DAY, Frame, Length, Moment, Time, instant, later};
use crate::zone::Zones;

/// A start and a length that is never negative. With a plain date, the length is whole days.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Timing {
    pub(crate) start: Time,
    pub(crate) length: Length,
}

impl Timing {
    pub(crate) fn read(event: &Component, zones: &mut Zones) -> Option<Self> {
        // Some writers leave the start out of an override that does not move.
        let start = event
            .line("DTSTART")
            .or_else(|| event.line("RECURRENCE-ID"))?;
        let start = zones.time(start)?;
        let filled = |name| event.line(name).filter(|line| !line.has_value(""));
        if let Some(end) = filled("DTEND") {
            return Some(Self::between(start, zones.time(end)?));
        }
        let length = match filled("DURATION") {
            Some(duration) => Length::parse(duration.value())?,
            None if start.is_date() => Length::on_wall(DAY),
            None => Length::default(),
        };
        Some(Self::lasting(start, length))
    }

    fn between(mut start: Time, end: Time) -> Self {
        if !start.frame.is_zoned() && !end.is_date() {
            start.frame = end.frame.clone();
        }
        let length = Length::between(&start, &end);
        Self::lasting(start, length)
    }

    /// An end before the start is swapped with it. An all-day event that ends on its own date lasts
    /// that day, as calendar programs show it.
    fn lasting(mut start: Time, mut length: Length) -> Self {
        if start.is_date() && length.total().is_zero() {
            length = Length::on_wall(DAY);
        }
        if start.is_date() && !length.is_whole_days() {
            start.frame = Frame::Floating;
        }
        if length.total().is_negative() {
            let key = start.frame.key(start.wall.saturating_add(length.wall));
            start.wall = start.frame.wall(later(key, length.exact));
        }
        Self {
            start,
            length: length.abs(),
        }
    }

    /// The start and the end, for a viewer in the given zone.
    pub(crate) fn moments(&self, viewer: &TimeZone) -> (Moment, Moment) {
        let Time { wall, frame } = &self.start;
        let start = frame.moment(*wall, viewer);
        (start, self.end_from(*wall, start, viewer))
    }

    /// The end of an event of this length that begins at `start`, when its clock shows `wall`.
    pub(crate) fn end_from(&self, wall: DateTime, start: Moment, viewer: &TimeZone) -> Moment {
        let Moment::Instant(start) = start else {
            return Moment::Date(wall.saturating_add(self.length.total()).date());
        };
        let on_wall = instant(
            wall.saturating_add(self.length.wall),
            self.start.frame.zone(viewer),
        );
        // A start in a gap is pushed forward, perhaps past its end.
        let plausible = self.length.wall.is_positive() && on_wall > start;
        let end = if plausible {
            on_wall
        } else {
            later(start, self.length.wall)
        };
        Moment::Instant(later(end, self.length.exact))
    }

    /// Instants between which the event lies for every viewer.
    pub(crate) fn bounds(&self) -> (Timestamp, Timestamp) {
        let start = self.start.key();
        (
            later(start, DAY * -2),
            later(start, self.length.total() + DAY * 3),
        )
    }
}
