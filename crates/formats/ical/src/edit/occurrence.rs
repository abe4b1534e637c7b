//! Changes to one occurrence.

use jiff::Timestamp;

use super::draft::Draft;
use super::{Change, Changes, EditError, fields};
use crate::document::Component;
use crate::expand::Stretch;
use crate::series::Slot;
use crate::time::{Moment, SECOND, later};
use crate::timing::Timing;

/// Takes from an event all that makes it a series or a part of one.
pub(super) fn make_single(event: &mut Component) {
    for name in ["RRULE", "RDATE", "EXRULE", "EXDATE", "RECURRENCE-ID"] {
        event.remove(name);
    }
}

impl Draft<'_> {
    pub(super) fn change_occurrence(
        &mut self,
        start: Moment,
        changes: &Changes,
    ) -> Result<(), EditError> {
        if changes.rrule != Change::Keep {
            return Err(EditError::RuleOnOccurrence);
        }
        let slot = self.find(start)?;
        self.end_reach(slot)?;
        let (position, timing) = self.detach(slot)?;
        self.change_event(position, &timing, changes)
    }

    /// Changes a component that stands for just one occurrence.
    pub(super) fn change_event(
        &mut self,
        position: usize,
        timing: &Timing,
        changes: &Changes,
    ) -> Result<(), EditError> {
        if changes.start.is_some() || changes.end.is_some() {
            let timing = self.pen.changed_timing(timing, changes)?;
            self.set_times(position, &timing);
        }
        fields::apply(self.event(position), changes, None);
        Ok(())
    }

    /// Deletes one occurrence.
    pub(super) fn exclude(&mut self, slot: Slot) -> Result<(), EditError> {
        self.end_reach(slot)?;
        self.remove_overrides(|changed| changed.key == slot.key);
        if let Some(master) = &self.series.master {
            let line = self.pen.line("EXDATE", &self.series.time_of(slot));
            self.event(master.position).add(line);
        }
        Ok(())
    }

    /// The position and times of the occurrence's override, which is made if there is none.
    pub(super) fn detach(&mut self, slot: Slot) -> Result<(usize, Timing), EditError> {
        if let Some(changed) = self.series.override_at(slot.key) {
            return Ok((changed.event.position, changed.event.timing.clone()));
        }
        let stretch = self
            .series
            .stretch_at(slot)
            .ok_or(EditError::NoSuchOccurrence)?;
        Ok(self.copy_to(&stretch, slot, false))
    }

    /// Adds an override that makes the occurrence look as it does already.
    fn copy_to(&mut self, stretch: &Stretch, slot: Slot, reaches_on: bool) -> (usize, Timing) {
        let mut copy = self.event(stretch.event.position).clone();
        make_single(&mut copy);
        let position = self.add(copy);
        let timing = self
            .series
            .timing_in(stretch, slot, self.series.period_at(slot));
        self.set_id(position, &self.series.time_of(slot), reaches_on);
        self.set_times(position, &timing);
        (position, timing)
    }

    /// If the slot's override reaches on, leaves that to a copy, so that it can change alone.
    fn end_reach(&mut self, slot: Slot) -> Result<(), EditError> {
        if let Some(changed) = self
            .series
            .override_at(slot.key)
            .filter(|changed| changed.reaches_on)
        {
            self.restate_reach(slot, later(slot.key, SECOND))?;
            self.set_id(changed.event.position, &self.series.time_of(slot), false);
        }
        Ok(())
    }

    /// Repeats any override that reaches `slot` at its first occurrence from `from` on.
    pub(super) fn restate_reach(
        &mut self,
        slot: Slot,
        mut from: Timestamp,
    ) -> Result<(), EditError> {
        let series = self.series;
        let Some(stretch) = series
            .stretch_at(slot)
            .filter(|stretch| stretch.keys.start != Timestamp::MIN)
        else {
            return Ok(());
        };
        while let Some(next) = series.first_plain(from..stretch.keys.end, &mut self.budget)? {
            // A period's length is its own, and must not reach on.
            let reaches_on = series.period_at(next).is_none();
            self.copy_to(&stretch, next, reaches_on);
            if reaches_on {
                break;
            }
            self.budget.spend(1000)?;
            from = later(next.key, SECOND);
        }
        Ok(())
    }
}
