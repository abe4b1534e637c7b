//! The occurrences of a series in a window.

use std::collections::HashSet;
use std::ops::{ControlFlow, Range, RangeInclusive};

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::budget::Budget;
use crate::details::{Details, Reminder};
use crate::error::ExpandError;
use crate::series::{Event, Override, Series, Slot};
use crate::time::{DAY, Frame, Length, Moment, later};
use crate::timing::Timing;

/// The most occurrences that one item may have in one window.
pub const MAX_OCCURRENCES: usize = 20_000;

/// One occurrence of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence<'a> {
    /// Empty if the event has none. Like the details, a stranger may have written it.
    pub uid: &'a str,
    /// Where the series put this occurrence before any move, which is how an edit names it.
    /// `None` for a single event.
    pub original_start: Option<Moment>,
    /// A date for an all-day event.
    pub start: Moment,
    /// Exclusive, of the same kind as the start, and never before it.
    pub end: Moment,
    /// The series' rule, or the first of several. It holds nothing but valid rule parts.
    pub rrule: Option<&'a str>,
    /// The series' details, or this occurrence's own if it was changed.
    pub details: &'a Details,
}

impl Occurrence<'_> {
    /// Whether the start and end are dates.
    pub fn is_all_day(&self) -> bool {
        matches!(self.start, Moment::Date(_))
    }

    /// How long before the start each alarm goes off for a viewer in `zone`. Negative means after.
    pub fn reminders(&self, zone: &TimeZone) -> Vec<SignedDuration> {
        let start = self.start.timestamp(zone);
        let before_start = |reminder: &Reminder| match *reminder {
            Reminder::BeforeStart(before) => before,
            Reminder::BeforeEnd(before) => before - self.end.timestamp(zone).duration_since(start),
            Reminder::At(time) => start.duration_since(time),
        };
        self.details.reminders.iter().map(before_start).collect()
    }

    fn overlaps(&self, window: &Range<Timestamp>, viewer: &TimeZone) -> bool {
        let start = self.start.timestamp(viewer);
        let end = match self.end {
            // Holiday feeds give an all-day event a `DTEND` equal to its start.
            Moment::Date(date) if self.end == self.start => Moment::Date(date.saturating_add(DAY)),
            end => end,
        };
        window.contains(&start) || (start < window.start && end.timestamp(viewer) > window.start)
    }
}

/// A run of slots that take their times and details from one event: the master, or a
/// `THISANDFUTURE` override.
pub(crate) struct Segment<'a> {
    pub(crate) keys: Range<Timestamp>,
    pub(crate) event: &'a Event,
    frame: &'a Frame,
    /// From a slot's wall-clock time to its occurrence's, which is in `frame`.
    shift: SignedDuration,
}

impl Segment<'_> {
    pub(crate) fn timing(&self, slot: Slot, length: Option<Length>) -> Timing {
        let wall = slot.wall.saturating_add(self.shift);
        let wall = if *self.frame == Frame::Date {
            wall.start_of_day()
        } else {
            wall
        };
        Timing {
            start: self.frame.at(wall),
            length: length.unwrap_or(self.event.timing.length),
        }
    }

    /// Wall-clock times that include every slot whose occurrence can touch the window.
    fn wall_range(
        &self,
        series: &Series,
        window: &Range<Timestamp>,
        viewer: &TimeZone,
    ) -> RangeInclusive<DateTime> {
        let zone = self.frame.zone(viewer);
        let length = self.event.timing.length;
        let spare = if *self.frame == Frame::Date {
            DAY
        } else {
            SignedDuration::ZERO
        };
        let (first, _) = wall_bounds(later(window.start, -length.exact), zone);
        let (_, last) = wall_bounds(window.end, zone);
        let clock = series.anchor.frame.clock();
        let first = first.saturating_sub(self.shift + length.wall + spare);
        let last = last.saturating_sub(self.shift - spare);
        first.max(wall_bounds(self.keys.start, clock).0)
            ..=last.min(wall_bounds(self.keys.end, clock).1)
    }
}

/// The earliest and latest time that a clock can show at an instant, by the offsets around it.
pub(crate) fn wall_bounds(instant: Timestamp, zone: &TimeZone) -> (DateTime, DateTime) {
    let [before, after] =
        [-DAY, DAY].map(|by| zone.to_offset(later(instant, by)).to_datetime(instant));
    (before.min(after), before.max(after))
}

impl Series {
    pub(crate) fn segments(&self) -> Vec<Segment<'_>> {
        let Some(master) = &self.master else {
            return Vec::new();
        };
        let own = &self.anchor.frame;
        let keys = Timestamp::MIN..Timestamp::MAX;
        let mut segments = vec![Segment {
            keys,
            event: master,
            frame: own,
            shift: SignedDuration::ZERO,
        }];
        for Override { slot, event, .. } in self
            .overrides
            .iter()
            .filter(|changed| changed.this_and_future)
        {
            if let Some(previous) = segments.last_mut() {
                previous.keys.end = slot.key;
            }
            // Later occurrences follow the series' zone, whichever zone the override is written in.
            let start = &event.timing.start;
            let frame = if own.is_zoned() && start.frame.is_zoned() {
                own
            } else {
                &start.frame
            };
            let shift = start.wall_in(frame).duration_since(slot.wall);
            segments.push(Segment {
                keys: slot.key..Timestamp::MAX,
                event,
                frame,
                shift,
            });
        }
        segments
    }

    /// Instants between which every occurrence lies, for every viewer.
    pub(crate) fn bounds(&self) -> impl Iterator<Item = (Timestamp, Timestamp)> {
        let walls = || self.listed.iter().map(|listed| listed.slot.wall);
        let first = walls().fold(self.anchor.wall, DateTime::min);
        let last = walls()
            .chain(self.rules.iter().map(|rule| rule.last))
            .fold(first, DateTime::max);
        let periods = self.listed.iter().filter_map(|listed| listed.period);
        let longest = periods.max_by_key(|length| length.total());
        let edges = self.segments().into_iter().flat_map(move |segment| {
            [(first, None), (last, None), (last, longest)]
                .map(|(wall, length)| segment.timing(self.slot_at(wall), length).bounds())
        });
        edges.chain(self.events().map(|event| event.timing.bounds()))
    }

    /// Adds the occurrences that overlap `window` to `found`, in no order.
    pub(crate) fn expand<'a>(
        &'a self,
        window: &Range<Timestamp>,
        viewer: &TimeZone,
        budget: &mut Budget,
        found: &mut Vec<Occurrence<'a>>,
    ) -> Result<(), ExpandError> {
        let (mut seen, disputed) = (HashSet::new(), self.disputed_day(viewer));
        let mut offer = |slot: Slot, timing: &Timing, event: &'a Event| {
            let occurrence = self.occurrence(slot, timing, event, viewer);
            if !self.is_excluded(slot)
                && occurrence.overlaps(window, viewer)
                && seen.insert(slot.key)
            {
                found.push(occurrence);
            }
            if found.len() > MAX_OCCURRENCES {
                return ControlFlow::Break(ExpandError::TooManyOccurrences);
            }
            ControlFlow::Continue(())
        };
        for Override { slot, event, .. } in &self.overrides {
            stop_on(offer(*slot, &event.timing, event))?;
        }
        for segment in self.segments() {
            let mut offer = |slot: Slot, length| {
                if !segment.keys.contains(&slot.key) || self.override_at(slot.key).is_some() {
                    return ControlFlow::Continue(());
                }
                offer(slot, &segment.timing(slot, length), segment.event)
            };
            for listed in self.listed_in(&segment.keys) {
                stop_on(offer(listed.slot, listed.period))?;
            }
            for rule in &self.rules {
                budget.spend(10)?;
                let walls = segment.wall_range(self, window, viewer);
                stop_on(
                    rule.visit(walls, budget, |wall| match self.slot_from_rule(wall) {
                        Some(slot) if Some(wall) != disputed => offer(slot, None),
                        _ => ControlFlow::Continue(()),
                    })?,
                )?;
            }
        }
        Ok(())
    }

    /// The slot of a rule's time, unless it is listed anyway or is no day of an all-day series.
    pub(crate) fn slot_from_rule(&self, wall: DateTime) -> Option<Slot> {
        let slot = self.slot_at(wall);
        let fits = !self.anchor.is_date() || wall == wall.start_of_day();
        (fits && self.listed_at(slot.key).is_none()).then_some(slot)
    }

    pub(crate) fn occurrence<'a>(
        &'a self,
        slot: Slot,
        timing: &Timing,
        event: &'a Event,
        viewer: &TimeZone,
    ) -> Occurrence<'a> {
        let frame = &self.anchor.frame;
        let original = match frame {
            Frame::Zoned(_) => Moment::Instant(slot.key),
            _ => frame.moment(slot.wall, viewer),
        };
        // In a repeated hour the wall-clock time is ambiguous, and the key is not.
        let (start, end) = if timing.start.wall == slot.wall && timing.start.frame == *frame {
            (original, timing.end_from(slot.wall, original, viewer))
        } else {
            timing.moments(viewer)
        };
        Occurrence {
            uid: &self.uid,
            original_start: self.recurring.then_some(original),
            start,
            end,
            rrule: self.rules.first().map(|first| first.rule.text.as_str()),
            details: &event.details,
        }
    }
}

fn stop_on(flow: ControlFlow<ExpandError>) -> Result<(), ExpandError> {
    flow.break_value().map_or(Ok(()), Err)
}
