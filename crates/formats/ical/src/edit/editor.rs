//! The working copy of one event's components.

use std::collections::BTreeMap;

use super::fields::{ALL_DAY, remove_duplicates};
use super::sequence::{raise_sequence, stamp};
use super::stored::{Stored, is_entry};
use super::times::{StoredTimes, TimeWriter};
use super::{Context, EditError};
use crate::budget::Budget;
use crate::document::Component;
use crate::line::Line;
use crate::series::{Series, Slot};
use crate::time::{Length, Moment, Time};
use crate::timing::Timing;
use crate::zone::Zones;

pub(super) struct Editor<'a> {
    pub(super) stored: &'a Stored<'a>,
    /// As it was stored. Edits do not show in it.
    pub(super) series: &'a Series,
    /// By position in the calendar. New ones have positions past its end.
    pub(super) events: BTreeMap<usize, Component<'a>>,
    /// The slot of each stored override, outdated versions included.
    pub(super) slots: BTreeMap<usize, Slot>,
    pub(super) zones: Zones<'a>,
    pub(super) time_writer: TimeWriter<'a>,
    pub(super) budget: Budget,
    pub(super) raises_sequence: bool,
}

impl<'a> Editor<'a> {
    pub(super) fn of(stored: &'a Stored<'a>, context: &'a Context) -> Result<Self, EditError> {
        let series = stored.series()?;
        let mut zones = Zones::of(&stored.calendar);
        let mut budget = Budget::new();
        let mut slots = BTreeMap::new();
        let mut names = Vec::new();
        for (position, event) in stored.events() {
            if let Some(id) = event
                .line("RECURRENCE-ID")
                .and_then(|line| zones.time(line))
            {
                slots.insert(position, series.locate(&id, &mut budget)?);
            }
            let lines = ["DTSTART", "DTEND", "RECURRENCE-ID"]
                .into_iter()
                .filter_map(|name| event.line(name));
            names.extend(lines.filter_map(|line| {
                let id = line.parameter("TZID").filter(|id| !id.is_empty())?;
                Some((zones.time(line)?.frame, id.to_owned()))
            }));
        }
        let events = stored
            .events()
            .map(|(position, event)| (position, event.clone()))
            .collect();
        Ok(Self {
            stored,
            series,
            events,
            slots,
            zones,
            time_writer: TimeWriter::new(context, names, series.anchor.key()),
            budget,
            raises_sequence: !context.is_attendee,
        })
    }

    pub(super) fn event(&mut self, position: usize) -> &mut Component<'a> {
        self.events.entry(position).or_default()
    }

    /// Adds a component and gives its position.
    pub(super) fn add(&mut self, event: Component<'a>) -> usize {
        let after_last = self.events.last_key_value().map_or(0, |(last, _)| last + 1);
        let position = after_last.max(self.stored.calendar.children.len());
        self.events.insert(position, event);
        position
    }

    /// Removes every version of the stored overrides whose slot is `unwanted`.
    pub(super) fn remove_overrides(&mut self, unwanted: impl Fn(Slot) -> bool) {
        for (position, _) in self.slots.extract_if(.., |_, slot| unwanted(*slot)) {
            self.events.remove(&position);
        }
    }

    /// Fails if some occurrences could not be read, since a change might then hit the wrong ones.
    pub(super) fn require_complete(&self) -> Result<(), EditError> {
        if self.stored.complete {
            Ok(())
        } else {
            Err(EditError::Damaged)
        }
    }

    /// The slot of the occurrence with this original start.
    pub(super) fn find(&mut self, start: Moment) -> Result<Slot, EditError> {
        self.require_complete()?;
        let slot = self
            .series
            .find(start, &self.time_writer.context.zone, &mut self.budget)?;
        slot.ok_or(EditError::NoSuchOccurrence)
    }

    /// Gives a component these times, rewriting only the lines that say otherwise.
    pub(super) fn set_times(&mut self, position: usize, timing: &Timing) {
        let event = self.events.entry(position).or_default();
        let rezones_end = self.time_writer.context.end_zone.is_some();
        if !rezones_end && Timing::read(event, &mut self.zones).as_ref() == Some(timing) {
            return;
        }
        let mut time = |name| self.zones.time(event.line(name)?);
        let duration = event
            .line("DURATION")
            .and_then(|line| Length::parse(line.value()));
        let written = StoredTimes {
            start: time("DTSTART"),
            end: time("DTEND"),
            duration,
        };
        if written.start.as_ref().map(Time::is_date) == Some(!timing.start.is_date()) {
            remove_duplicates(event, ALL_DAY);
        }
        self.time_writer.write_times(event, timing, &written);
    }

    pub(super) fn set_id(&mut self, position: usize, id: &Time, this_and_future: bool) {
        let name = if this_and_future {
            "RECURRENCE-ID;RANGE=THISANDFUTURE"
        } else {
            "RECURRENCE-ID"
        };
        let line = self.time_writer.line(name, id);
        self.event(position).set("RECURRENCE-ID", line);
    }

    /// The item as it now is, with the changed components marked as newer.
    pub(super) fn finish(mut self) -> Vec<u8> {
        let context = self.time_writer.context;
        let current: Vec<usize> = self.series.events().map(|event| event.position).collect();
        let before: BTreeMap<usize, &Component> = self.stored.events().collect();
        for (position, event) in &mut self.events {
            // An outdated version keeps its SEQUENCE, or it could win over its replacement.
            let changed =
                |old: &&Component| current.contains(position) && old.to_bytes() != event.to_bytes();
            if before.get(position).is_none_or(changed) {
                if self.raises_sequence {
                    raise_sequence(event, 1);
                }
                stamp(event, context.now);
            }
        }
        self.print()
    }

    pub(super) fn print(self) -> Vec<u8> {
        self.print_with(true)
    }

    /// An item of its own, without the other entries of the stored one.
    pub(super) fn print_alone(mut self, uid: &Line<'a>) -> Vec<u8> {
        for event in self.events.values_mut() {
            event.set("UID", uid.clone());
        }
        self.print_with(false)
    }

    fn print_with(mut self, other_entries: bool) -> Vec<u8> {
        let mut calendar = self.stored.calendar_with(|position, child| {
            if self.stored.positions.contains(&position) {
                return self.events.remove(&position).map(Into::into);
            }
            (other_entries || !is_entry(child)).then(|| child.clone())
        });
        calendar
            .children
            .extend(self.events.into_values().map(Into::into));
        self.time_writer.define_zones(&mut calendar);
        self.stored.print(calendar)
    }
}
