//! The two sides of a series that is cut at an occurrence.

use std::ops::ControlFlow;

use jiff::civil::DateTime;

use super::EditError;
use super::editor::Editor;
use crate::line::Line;
use crate::rule::{Recurrence, Rule};
use crate::series::{Event, Slot, read_date};
use crate::time::{Frame, SECOND, Time, later};
use crate::timing::Timing;

impl Editor<'_> {
    /// Keeps only the occurrences whose original start is before the slot's.
    pub(super) fn keep_before(&mut self, cut: Slot) -> Result<(), EditError> {
        let series = self.series;
        self.remove_overrides(|slot| slot.key >= cut.key);
        let Some(master) = &series.master else {
            return Ok(());
        };
        self.keep_dates(master, |slot| slot.key < cut.key)?;
        if series.anchor.key() < cut.key {
            self.end_rules(master, cut);
            return Ok(());
        }
        // Before the start there can only be `RDATE`s, and overrides that match no occurrence.
        match series
            .listed
            .first()
            .filter(|first| first.slot.key < cut.key)
        {
            Some(first) => {
                self.event(master.position).remove("RRULE");
                self.restart(master, first.slot);
            }
            None => self
                .events
                .retain(|position, _| self.slots.contains_key(position)),
        }
        Ok(())
    }

    fn end_rules(&mut self, master: &Event, cut: Slot) {
        let frame = &self.series.anchor.frame;
        let last = match frame {
            Frame::Zoned(_) => Time::utc(later(cut.key, -SECOND)),
            _ => frame.at(cut.wall.saturating_sub(SECOND)),
        };
        let mut rules = self.series.rules.iter();
        self.event(master.position).replace("RRULE", |line| {
            let rule = Rule::parse(line.value()).ok();
            let reaches = rule.filter(|_| rules.next().is_some_and(|own| own.last >= cut.wall));
            Some(reaches.map_or(line.clone(), |rule| {
                line.with_value(&rule.ending(&last).text)
            }))
        });
    }

    /// Keeps only the slot's occurrence and those whose original start is later.
    pub(super) fn keep_from(&mut self, cut: Slot) -> Result<(), EditError> {
        let series = self.series;
        let own = series.override_at(cut.key);
        let reached = series
            .overrides
            .iter()
            .any(|changed| changed.this_and_future && changed.slot.key < cut.key);
        if reached && own.is_none_or(|own| !own.this_and_future) {
            self.repeat_range_override(cut, cut.key)?;
        } else if series.period_at(cut).is_some() {
            // An `RDATE` period becomes an override, so that its length can be changed.
            self.detach(cut)?;
        }
        self.remove_overrides(|slot| slot.key < cut.key);
        let Some(master) = &series.master else {
            return Ok(());
        };
        self.keep_dates(master, |slot| slot.key >= cut.key)?;
        if series.anchor.key() < cut.key {
            self.resume(master, cut)?;
        }
        Ok(())
    }

    /// Starts the master where its rule next gives a time, which keeps the rule in step.
    fn resume(&mut self, master: &Event, cut: Slot) -> Result<(), EditError> {
        let running: Vec<&Recurrence> = self
            .series
            .rules
            .iter()
            .filter(|rule| rule.last >= cut.wall)
            .collect();
        let next = match running[..] {
            [] => None,
            [only] => only
                .visit(
                    cut.wall..=DateTime::MAX,
                    &mut self.budget,
                    ControlFlow::Break,
                )?
                .break_value(),
            _ => return Err(EditError::SeveralRules),
        };
        let (Some(next), Some(recurrence)) = (next, running.first()) else {
            self.event(master.position).remove("RRULE");
            self.restart(master, cut);
            return Ok(());
        };
        let mut rule = recurrence.rule.clone();
        if let Some(count) = rule.count {
            let used = recurrence.count(
                DateTime::MIN..=next.saturating_sub(SECOND),
                &mut self.budget,
            )?;
            rule = rule.with("COUNT", &count.saturating_sub(used).to_string());
        }
        self.event(master.position)
            .set("RRULE", Line::new("RRULE", &rule.text));
        self.restart(master, self.series.slot_at(next));
        Ok(())
    }

    fn restart(&mut self, master: &Event, slot: Slot) {
        let timing = Timing {
            start: self.series.time_of(slot),
            length: master.timing.length,
        };
        self.set_times(master.position, &timing);
    }

    /// Keeps the added and excluded dates whose slot is `wanted`, as they are written.
    fn keep_dates(
        &mut self,
        master: &Event,
        wanted: impl Fn(Slot) -> bool,
    ) -> Result<(), EditError> {
        self.rewrite_dates(master, |editor, line| {
            let mut kept = Vec::new();
            for value in line.values() {
                let (slot, ..) = editor.read_slot(value, line)?;
                kept.extend(wanted(slot).then_some(value));
            }
            let line = if kept.len() == line.values().count() {
                line.clone()
            } else {
                line.with_value(&kept.join(","))
            };
            Ok(Vec::from_iter((!kept.is_empty()).then_some(line)))
        })
    }
}

impl<'a> Editor<'a> {
    /// Replaces each of the master's `RDATE` and `EXDATE` lines.
    pub(super) fn rewrite_dates(
        &mut self,
        master: &Event,
        mut rewrite: impl FnMut(&mut Self, &Line<'a>) -> Result<Vec<Line<'a>>, EditError>,
    ) -> Result<(), EditError> {
        for name in ["RDATE", "EXDATE"] {
            let old: Vec<Line> = self.event(master.position).lines(name).cloned().collect();
            let new: Vec<_> = old
                .iter()
                .map(|line| rewrite(self, line))
                .collect::<Result<_, _>>()?;
            let mut new = new.into_iter();
            self.event(master.position)
                .replace(name, |_| new.next().unwrap_or_default());
        }
        Ok(())
    }

    /// The slot of an `RDATE` or `EXDATE` value, and whether the value is a plain date.
    pub(super) fn read_slot(
        &mut self,
        value: &str,
        line: &Line,
    ) -> Result<(Slot, bool), EditError> {
        let (time, _) = read_date(value, line, &mut self.zones).ok_or(EditError::Damaged)?;
        let slot = if line.is("EXDATE") {
            self.series.locate(&time, &mut self.budget)?
        } else {
            self.series.slot(&time)
        };
        Ok((slot, time.is_date()))
    }
}
