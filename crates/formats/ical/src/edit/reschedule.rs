//! Gives a series a new start, end or rule, and moves its exceptions and overrides with it.

use super::editor::Editor;
use super::rules::{Move, for_start};
use super::times::with_start;
use super::whole::Target;
use super::{Change, Changes, EditError, End};
use crate::line::Line;
use crate::rule::{Recurrence, Rule};
use crate::series::{Event, Override};
use crate::time::{Frame, Time, duration_text};
use crate::timing::Timing;

impl Editor<'_> {
    pub(super) fn reschedule(
        &mut self,
        master: &Event,
        target: &Target,
        changes: &Changes,
    ) -> Result<(), EditError> {
        let series = self.series;
        let new = self.series_timing(target, changes)?;
        self.check_end_is_its_own(target, &new, changes)?;
        let moves = new.start != target.timing.start;
        let mut shift = moves.then(|| Move::new(target.timing.start.wall, &new.start));
        let start = shift.as_ref().map_or(series.anchor.clone(), |shift| {
            shift.step(series.anchor.wall)
        });
        if let Change::Set(text) = &changes.rrule {
            let rule = for_start(text, &start, self.time_writer.context, &mut self.budget)?;
            self.set_rule(master, &rule);
            self.remove_orphaned_overrides(rule, &start, shift.as_ref())?;
        } else if let Some(shift) = &mut shift
            && let Some(rule) =
                shift.adapt(series, &self.time_writer.context.zone, &mut self.budget)?
        {
            self.set_rule(master, &rule);
        }
        let length = if start.is_date() == new.start.is_date() {
            new.length
        } else {
            master.timing.length
        };
        self.retime(master.position, &master.timing, &Timing { start, length });
        if let Some(shift) = &shift {
            self.require_complete()?;
            self.move_dates(master, shift)?;
            self.move_ids(shift)?;
        }
        for changed in &series.overrides {
            let timing = if target
                .own
                .is_some_and(|own| own.slot == changed.slot && !own.this_and_future)
            {
                self.time_writer
                    .changed_timing(&changed.event.timing, changes)?
            } else {
                self.moved_override(changed, target, &new, shift.as_ref())?
            };
            if self.events.contains_key(&changed.event.position) {
                self.retime(changed.event.position, &changed.event.timing, &timing);
            }
        }
        Ok(())
    }

    /// An end alone that lies past the second occurrence's start was meant for a later occurrence,
    /// or for the whole series.
    fn check_end_is_its_own(
        &mut self,
        target: &Target,
        new: &Timing,
        changes: &Changes,
    ) -> Result<(), EditError> {
        let is_alone = changes.start.is_none() && matches!(changes.end, Some(End::At(_)));
        let is_longer = new.length.total() > target.timing.length.total();
        if is_alone
            && is_longer
            && let Some(second) = self.series.second_slot(&mut self.budget)?
            && new.start.wall.saturating_add(new.length.total()) > second.wall
        {
            return Err(EditError::EndsAfterNext);
        }
        Ok(())
    }

    fn set_rule(&mut self, master: &Event, rule: &Rule) {
        if !matches!(&self.series.rules[..], [only] if only.rule.text == rule.text) {
            self.event(master.position)
                .set("RRULE", Line::new("RRULE", &rule.text));
            self.ask_again(master.position);
        }
    }

    /// The times that the series is to give the target occurrence.
    fn series_timing(&self, target: &Target, changes: &Changes) -> Result<Timing, EditError> {
        let (old, zone) = (&target.timing, &self.time_writer.context.zone);
        // A series in UTC would shift by an hour at each clock change.
        let leaves_utc = !self.series.recurring && old.start.is_utc();
        let Some(start) = changes.start.or(leaves_utc.then(|| old.moments(zone).0)) else {
            // An end alone is measured from where the caller sees the occurrence start.
            let seen = target.own.filter(|_| changes.end.is_some());
            let seen = seen.map(|own| {
                self.time_writer
                    .ending(own.event.timing.clone(), changes.end)
            });
            let end = seen
                .transpose()?
                .map(|seen| End::After(seen.length.total()));
            return self.time_writer.ending(old.clone(), end.or(changes.end));
        };
        let frame = self
            .time_writer
            .frame_for(&old.start, changes.rezone || leaves_utc);
        let start = frame.time(start, zone);
        self.time_writer.check_series_start(&start, &frame)?;
        self.time_writer.ending(with_start(old, start), changes.end)
    }

    /// An override's times once the target occurrence has the `new` ones.
    fn moved_override(
        &mut self,
        changed: &Override,
        target: &Target,
        new: &Timing,
        shift: Option<&Move>,
    ) -> Result<Timing, EditError> {
        let (old, slot) = (&target.timing, changed.slot);
        let mut timing = changed.event.timing.clone();
        let alike = timing.start.is_date() == old.start.is_date();
        let Some(segment) = target.unsplit.segment_at(slot).filter(|_| alike) else {
            return Ok(timing);
        };
        let has_usual_length = timing.length.total() == old.length.total();
        let usual = segment.timing(slot, None).start;
        if let Some(shift) = shift.filter(|_| timing.start.wall_in(&usual.frame) == usual.wall) {
            let moved = shift.slot(slot.wall, &mut self.budget)?;
            let uneven = moved.wall.duration_since(shift.step(slot.wall).wall);
            timing = with_start(&timing, shift.step(usual.wall.saturating_add(uneven)));
        }
        if has_usual_length
            && new.length != old.length
            && timing.start.is_date() == new.start.is_date()
        {
            timing.length = new.length;
        }
        Ok(timing)
    }

    fn move_ids(&mut self, shift: &Move) -> Result<(), EditError> {
        for (position, slot) in self.slots.clone() {
            let id = self.event(position).line("RECURRENCE-ID");
            let this_and_future = id.is_some_and(|id| id.has_parameter("RANGE", "THISANDFUTURE"));
            let id = shift.slot(slot.wall, &mut self.budget)?;
            self.set_id(position, &id, this_and_future);
        }
        Ok(())
    }

    fn move_dates(&mut self, master: &Event, shift: &Move) -> Result<(), EditError> {
        self.rewrite_dates(master, |editor, line| {
            line.values()
                .filter_map(|value| editor.moved_date(value, line, shift).transpose())
                .collect()
        })
    }

    /// `None` for an exception that excludes nothing, since after the move it might hit an occurrence.
    fn moved_date(
        &mut self,
        value: &str,
        line: &Line,
        shift: &Move,
    ) -> Result<Option<Line<'static>>, EditError> {
        let series = self.series;
        let (slot, is_date) = self.read_slot(value, line)?;
        let mut time = shift.slot(slot.wall, &mut self.budget)?;
        if line.is("RDATE") {
            let Some(length) = series.period_at(slot).filter(|_| !time.is_date()) else {
                return Ok(Some(self.time_writer.line("RDATE", &time)));
            };
            let period = format!("{}/{}", time.text(), duration_text(length.total()));
            return Ok(Some(Line::new(
                &self.time_writer.head("RDATE;VALUE=PERIOD", &time),
                &period,
            )));
        }
        if is_date && !series.anchor.is_date() {
            time.frame = Frame::Date;
        } else if !series.generates(slot, &mut self.budget)?
            && series.override_at(slot.key).is_none()
        {
            return Ok(None);
        }
        Ok(Some(self.time_writer.line("EXDATE", &time)))
    }

    /// Removes the overrides of occurrences that the old rule gave and the new one does not.
    fn remove_orphaned_overrides(
        &mut self,
        rule: Rule,
        start: &Time,
        shift: Option<&Move>,
    ) -> Result<(), EditError> {
        let series = self.series;
        let new = Recurrence::new(rule, start, &mut self.budget)?;
        let mut lost = Vec::new();
        for Override {
            slot,
            this_and_future,
            event,
        } in &series.overrides
        {
            if *this_and_future
                && event.timing.start.wall_in(&series.anchor.frame).date() != slot.wall.date()
            {
                return Err(EditError::MovedRange);
            }
            let wall = shift.map_or(slot.wall, |shift| shift.step(slot.wall).wall);
            let was_from_rule = series.listed_at(slot.key).is_none()
                && series.generates(*slot, &mut self.budget)?;
            if was_from_rule && !new.gives(wall, &mut self.budget)? {
                lost.push(slot.key);
            }
        }
        self.remove_overrides(|slot| lost.contains(&slot.key));
        Ok(())
    }
}
