//! Changes to a whole series, or to a single event.

use super::editor::Editor;
use super::occurrence::make_single;
use super::{Change, Changes, EditError, fields};
use crate::details::Details;
use crate::series::{Event, Override, Series, Slot};
use crate::time::Moment;
use crate::timing::Timing;

/// The occurrence to which the new start and end of a series refer.
pub(super) struct Target<'a> {
    /// The series before any split, which gives each occurrence's times without overrides.
    pub(super) unsplit: &'a Series,
    /// The times that this occurrence would have without its own override.
    pub(super) timing: Timing,
    details: &'a Details,
    pub(super) own: Option<&'a Override>,
}

impl Editor<'_> {
    /// Callers take a series' start for that of its next occurrence, as in "Mondays at ten".
    pub(super) fn check_past_is_kept(&mut self, start: Moment) -> Result<(), EditError> {
        let (series, context) = (self.series, self.time_writer.context);
        let Some(second) = series.second_slot(&mut self.budget)? else {
            return Ok(());
        };
        let zone = &context.zone;
        let second = series.anchor.frame.moment(second.wall, zone);
        if second.timestamp(zone) < start.timestamp(zone).min(context.now) {
            return Err(EditError::RemovesPast);
        }
        Ok(())
    }

    /// Without a `named` occurrence, the changes refer to the series' start.
    pub(super) fn change_series(
        &mut self,
        changes: &Changes,
        unsplit: &Series,
        named: Option<Slot>,
    ) -> Result<(), EditError> {
        let series = self.series;
        let reschedules =
            changes.start.is_some() || changes.end.is_some() || changes.rrule != Change::Keep;
        let Some(master) = &series.master else {
            for event in series.events() {
                fields::apply(self.event(event.position), changes, None);
            }
            return if reschedules {
                Err(EditError::NoMaster)
            } else {
                Ok(())
            };
        };
        if changes.rrule == Change::Clear || (!series.recurring && changes.rrule == Change::Keep) {
            return self.change_to_single(master, named, changes);
        }
        let (timing, event) = named
            .and_then(|slot| {
                unsplit
                    .segment_at(slot)
                    .map(|segment| (segment.timing(slot, None), segment.event))
            })
            .unwrap_or((master.timing.clone(), master));
        let own = named.and_then(|slot| series.override_at(slot.key));
        let target = Target {
            unsplit,
            timing,
            details: &event.details,
            own,
        };
        fields::apply(self.event(master.position), changes, None);
        for Override { slot, event, .. } in &series.overrides {
            let is_named = own.is_some_and(|own| own.slot == *slot);
            fields::apply(
                self.event(event.position),
                changes,
                (!is_named).then_some(target.details),
            );
        }
        if reschedules {
            self.reschedule(master, &target, changes)?;
        }
        Ok(())
    }

    /// Leaves only the master, or only the named occurrence, as an event that does not recur.
    fn change_to_single(
        &mut self,
        master: &Event,
        slot: Option<Slot>,
        changes: &Changes,
    ) -> Result<(), EditError> {
        let (position, timing) = match slot {
            Some(slot) if self.series.recurring => self.detach(slot)?,
            _ => (master.position, master.timing.clone()),
        };
        if self.series.recurring {
            self.events.retain(|other, _| *other == position);
            make_single(self.event(position));
        }
        self.change_event(position, &timing, changes)
    }
}
