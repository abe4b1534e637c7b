//! Changes to one occurrence.

use jiff::Timestamp;

use super::editor::Editor;
use super::{Change, Changes, EditError, fields};
use crate::document::Component;
use crate::expand::Segment;
use crate::series::Slot;
use crate::time::{Moment, SECOND, later};
use crate::timing::Timing;

/// Removes the properties that make an event a series or a part of one.
pub(super) fn make_single(event: &mut Component) {
    for name in ["RRULE", "RDATE", "EXRULE", "EXDATE", "RECURRENCE-ID"] {
        event.remove(name);
    }
}

impl Editor<'_> {
    pub(super) fn change_occurrence(
        &mut self,
        start: Moment,
        changes: &Changes,
    ) -> Result<(), EditError> {
        if changes.rrule != Change::Keep {
            return Err(EditError::RuleOnOccurrence);
        }
        let (position, timing) = self.single_out(start)?;
        self.change_event(position, &timing, changes)?;
        self.change_guests(&changes.guests, Some(position))
    }

    /// The position and times of a component that stands for this occurrence and no other.
    pub(super) fn single_out(&mut self, start: Moment) -> Result<(usize, Timing), EditError> {
        let slot = self.find(start)?;
        self.detach_range(slot)?;
        self.detach(slot)
    }

    /// Changes a component that stands for just one occurrence.
    pub(super) fn change_event(
        &mut self,
        position: usize,
        timing: &Timing,
        changes: &Changes,
    ) -> Result<(), EditError> {
        if changes.start.is_some() || changes.end.is_some() {
            let changed = self.time_writer.changed_timing(timing, changes)?;
            self.retime(position, timing, &changed);
        }
        fields::apply(self.event(position), changes, None);
        Ok(())
    }

    /// Takes a component from its `old` times to `new` ones.
    pub(super) fn retime(&mut self, position: usize, old: &Timing, new: &Timing) {
        self.set_times(position, new);
        let zone = &self.time_writer.context.zone;
        if old.moments(zone) != new.moments(zone) {
            self.ask_again(position);
        }
    }

    /// Deletes one occurrence.
    pub(super) fn exclude(&mut self, slot: Slot) -> Result<(), EditError> {
        self.detach_range(slot)?;
        self.remove_overrides(|changed| changed.key == slot.key);
        if let Some(master) = &self.series.master {
            let line = self.time_writer.line("EXDATE", &self.series.time_of(slot));
            self.event(master.position).add(line);
        }
        Ok(())
    }

    /// The position and times of the occurrence's override, which is made if there is none.
    pub(super) fn detach(&mut self, slot: Slot) -> Result<(usize, Timing), EditError> {
        if let Some(changed) = self.series.override_at(slot.key) {
            return Ok((changed.event.position, changed.event.timing.clone()));
        }
        let segment = self
            .series
            .segment_at(slot)
            .ok_or(EditError::NoSuchOccurrence)?;
        Ok(self.copy_to(&segment, slot, false))
    }

    /// Adds an override that makes the occurrence look as it does already.
    fn copy_to(&mut self, segment: &Segment, slot: Slot, this_and_future: bool) -> (usize, Timing) {
        let mut copy = self.event(segment.event.position).clone();
        make_single(&mut copy);
        let position = self.add(copy);
        let timing = self
            .series
            .timing_in(segment, slot, self.series.period_at(slot));
        self.set_id(position, &self.series.time_of(slot), this_and_future);
        self.set_times(position, &timing);
        (position, timing)
    }

    /// If the slot's override is `THISANDFUTURE`, moves that range to a copy at the next
    /// occurrence, so that this one can change alone.
    fn detach_range(&mut self, slot: Slot) -> Result<(), EditError> {
        if let Some(changed) = self
            .series
            .override_at(slot.key)
            .filter(|changed| changed.this_and_future)
        {
            self.repeat_range_override(slot, later(slot.key, SECOND))?;
            self.set_id(changed.event.position, &self.series.time_of(slot), false);
        }
        Ok(())
    }

    /// Copies the `THISANDFUTURE` override that covers `slot` to the first occurrence from `from` on.
    pub(super) fn repeat_range_override(
        &mut self,
        slot: Slot,
        mut from: Timestamp,
    ) -> Result<(), EditError> {
        let series = self.series;
        let Some(segment) = series
            .segment_at(slot)
            .filter(|segment| segment.keys.start != Timestamp::MIN)
        else {
            return Ok(());
        };
        while let Some(next) = series.first_unchanged(from..segment.keys.end, &mut self.budget)? {
            // An `RDATE` period has its own length, which must not pass to later occurrences.
            let this_and_future = series.period_at(next).is_none();
            self.copy_to(&segment, next, this_and_future);
            if this_and_future {
                break;
            }
            self.budget.spend(1000)?;
            from = later(next.key, SECOND);
        }
        Ok(())
    }
}
