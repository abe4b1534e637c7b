//! What an edit needs to know about a series' occurrences.

use std::ops::{ControlFlow, Range};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::budget::{Budget, Exhausted};
use crate::expand::{Segment, wall_bounds};
use crate::series::{Series, Slot};
use crate::time::{Frame, Length, Moment, SECOND, Time, later};
use crate::timing::Timing;

impl Series {
    /// The slot of the occurrence that a viewer sees with this original start.
    pub(super) fn find(
        &self,
        start: Moment,
        viewer: &TimeZone,
        budget: &mut Budget,
    ) -> Result<Option<Slot>, Exhausted> {
        let frame = &self.anchor.frame;
        if matches!(start, Moment::Date(_)) && *frame != Frame::Date {
            return Ok(None);
        }
        // Just after a gap, the rule may have given either of two wall-clock times.
        let instant = start.timestamp(viewer);
        let (early, late) = wall_bounds(instant, frame.zone(viewer));
        let walls = match start {
            Moment::Date(date) => [date.into(); 2],
            Moment::Instant(_) => [late, early],
        };
        let fitting = walls
            .into_iter()
            .filter(|wall| frame.moment(*wall, viewer).timestamp(viewer) == instant);
        let second_pass = frame.is_zoned().then(|| Slot {
            key: instant,
            wall: frame.wall(instant),
        });
        for slot in fitting.map(|wall| self.slot_at(wall)).chain(second_pass) {
            let known = self.override_at(slot.key).map(|changed| changed.slot);
            let known = known.or(self.listed_at(slot.key).map(|listed| listed.slot));
            if known.is_some()
                || (self.slot_from_rule(slot.wall) == Some(slot) && self.generates(slot, budget)?)
            {
                return Ok(Some(known.unwrap_or(slot)).filter(|slot| !self.is_excluded(*slot)));
            }
        }
        Ok(None)
    }

    /// The first slot among `keys` whose occurrence is neither deleted nor overridden.
    pub(super) fn first_unchanged(
        &self,
        keys: Range<Timestamp>,
        budget: &mut Budget,
    ) -> Result<Option<Slot>, Exhausted> {
        let plain = |slot: &Slot| {
            keys.contains(&slot.key)
                && !self.is_excluded(*slot)
                && self.override_at(slot.key).is_none()
        };
        let mut listed = self.listed_in(&keys).iter().map(|listed| listed.slot);
        let mut firsts = Vec::from_iter(listed.find(plain));
        let clock = self.anchor.frame.clock();
        let walls = wall_bounds(keys.start, clock).0..=wall_bounds(keys.end, clock).1;
        for rule in &self.rules {
            let flow = rule.visit(walls.clone(), budget, |wall| {
                self.slot_from_rule(wall)
                    .filter(plain)
                    .map_or(ControlFlow::Continue(()), ControlFlow::Break)
            })?;
            firsts.extend(flow.break_value());
        }
        Ok(firsts.into_iter().min_by_key(|slot| slot.key))
    }

    /// The slot of the second occurrence that is not deleted.
    pub(super) fn second_slot(&self, budget: &mut Budget) -> Result<Option<Slot>, Exhausted> {
        let changed = self.overrides.iter().map(|changed| changed.slot);
        let mut slots = Vec::from_iter(changed.filter(|slot| !self.is_excluded(*slot)).take(2));
        if let Some(first) = self.first_unchanged(Timestamp::MIN..Timestamp::MAX, budget)? {
            slots.push(first);
            slots.extend(self.first_unchanged(later(first.key, SECOND)..Timestamp::MAX, budget)?);
        }
        slots.sort_by_key(|slot| slot.key);
        Ok(slots.get(1).copied())
    }

    /// Whether any occurrence has an original start before `key`.
    pub(super) fn occurs_before(
        &self,
        key: Timestamp,
        budget: &mut Budget,
    ) -> Result<bool, Exhausted> {
        let mut changed = self.overrides.iter().map(|changed| changed.slot);
        Ok(
            changed.any(|slot| slot.key < key && !self.is_excluded(slot))
                || self.first_unchanged(Timestamp::MIN..key, budget)?.is_some(),
        )
    }

    pub(super) fn segment_at(&self, slot: Slot) -> Option<Segment<'_>> {
        self.segments()
            .into_iter()
            .find(|segment| segment.keys.contains(&slot.key))
    }

    /// The slot's own length, if it is an `RDATE` period.
    pub(super) fn period_at(&self, slot: Slot) -> Option<Length> {
        self.listed_at(slot.key)?.period
    }

    /// The slot as a `RECURRENCE-ID` or an `EXDATE` names it.
    pub(super) fn time_of(&self, slot: Slot) -> Time {
        let time = self.anchor.frame.at(slot.wall);
        if time.key() == slot.key {
            time
        } else {
            Time::utc(slot.key)
        }
    }

    /// The times that a segment gives to a slot.
    pub(super) fn timing_in(
        &self,
        segment: &Segment,
        slot: Slot,
        length: Option<Length>,
    ) -> Timing {
        let mut timing = segment.timing(slot, length);
        if timing.start == self.anchor.frame.at(slot.wall) {
            timing.start = self.time_of(slot);
        }
        timing
    }
}
