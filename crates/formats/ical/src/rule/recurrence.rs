//! A rule between its start and its end.

use std::ops::{ControlFlow, RangeInclusive};

use jiff::civil::{self, Date, DateTime, date};
use jiff::{SignedDuration, Timestamp};

use super::Rule;
use super::days::{Days, Walked};
use crate::budget::{Budget, Exhausted};
use crate::time::{Frame, SECOND, Time, later};

/// Counting and searching stop here. A `COUNT` that is not used up by then is taken as endless.
pub(crate) const HORIZON: DateTime = date(2400, 1, 1).at(0, 0, 0, 0);
/// The steps of the budget that visiting one time costs.
const STEPS_PER_VISIT: usize = 8;

/// The wall-clock times that one rule gives.
#[derive(Clone, Debug)]
pub(crate) struct Recurrence {
    pub(crate) rule: Rule,
    start: DateTime,
    /// No time is later than this. `COUNT` is turned into it once, so no window has to count.
    pub(crate) last: DateTime,
}

impl Recurrence {
    pub(crate) fn new(
        mut rule: Rule,
        start: &Time,
        budget: &mut Budget,
    ) -> Result<Self, Exhausted> {
        if start.is_date() {
            (rule.hours, rule.minutes, rule.seconds) = Default::default();
        }
        let last = match &rule.until {
            None => DateTime::MAX,
            Some(until) if until.is_date() => until.wall.date().to_datetime(civil::Time::MAX),
            Some(until) if start.is_date() => until.as_day().max(until.wall),
            Some(until) => last_wall(until, start),
        };
        let mut recurrence = Self {
            rule,
            start: start.wall,
            last,
        };
        if let Some(count) = recurrence.rule.count {
            recurrence.last = recurrence.nth(count, budget)?.unwrap_or(last);
        }
        Ok(recurrence)
    }

    /// An all-day series' last day and its `UNTIL`, if that is on the day before in UTC. Outlook
    /// writes the last day's midnight so, though an `UNTIL` with a time is not valid there.
    pub(crate) fn day_after_until(
        &self,
        budget: &mut Budget,
    ) -> Result<Option<(Date, Timestamp)>, Exhausted> {
        let Some(until) = &self.rule.until else {
            return Ok(None);
        };
        let is_after = self.rule.count.is_none() && self.last > until.wall.max(self.start);
        Ok((is_after && self.gives(self.last, budget)?).then(|| (self.last.date(), until.key())))
    }

    /// The time with this number, counted from 1.
    pub(crate) fn nth(
        &self,
        number: u64,
        budget: &mut Budget,
    ) -> Result<Option<DateTime>, Exhausted> {
        let Some(mut index) = number.checked_sub(1) else {
            return Ok(Some(self.start));
        };
        let flow = self.walk(
            self.start..=HORIZON,
            budget,
            |day, times| match usize::try_from(index)
                .ok()
                .and_then(|index| times.get(index))
            {
                Some(time) => ControlFlow::Break(at(day, *time)),
                None => {
                    index -= times.len() as u64;
                    ControlFlow::Continue(())
                }
            },
        )?;
        Ok(flow.break_value())
    }

    pub(crate) fn gives(&self, wall: DateTime, budget: &mut Budget) -> Result<bool, Exhausted> {
        budget.spend(1)?;
        Ok(self.count(wall..=wall, budget)? > 0)
    }

    /// How many times fall in `range`.
    pub(crate) fn count(
        &self,
        range: RangeInclusive<DateTime>,
        budget: &mut Budget,
    ) -> Result<u64, Exhausted> {
        let mut count = 0;
        let _ = self.walk::<()>(range, budget, |_, times| {
            count += times.len() as u64;
            ControlFlow::Continue(())
        })?;
        Ok(count)
    }

    /// Visits the times in `range`, in order.
    pub(crate) fn visit<B>(
        &self,
        range: RangeInclusive<DateTime>,
        budget: &mut Budget,
        mut visit: impl FnMut(DateTime) -> ControlFlow<B>,
    ) -> Walked<B> {
        let mut allowance = budget.clone();
        let mut visits = 0;
        let flow = self.walk(range, budget, |day, times| {
            times.iter().try_for_each(|time| {
                visits += 1;
                match allowance.spend(STEPS_PER_VISIT) {
                    Ok(()) => visit(at(day, *time)).map_break(Some),
                    Err(Exhausted) => ControlFlow::Break(None),
                }
            })
        })?;
        budget.spend(visits * STEPS_PER_VISIT)?;
        let stopped = flow.break_value().flatten();
        Ok(stopped.map_or(ControlFlow::Continue(()), ControlFlow::Break))
    }

    /// Visits each day with those of its times that are in both `range` and the series.
    fn walk<B>(
        &self,
        range: RangeInclusive<DateTime>,
        budget: &mut Budget,
        mut visit: impl FnMut(Date, &[i32]) -> ControlFlow<B>,
    ) -> Walked<B> {
        let (first, last) = (self.start.max(*range.start()), self.last.min(*range.end()));
        if first > last {
            return Ok(ControlFlow::Continue(()));
        }
        let dates = first.date()..=last.date();
        let days = Days {
            rule: &self.rule,
            start: self.start,
        };
        days.walk(dates.clone(), budget, |day, mut times| {
            if !dates.contains(&day) {
                return ControlFlow::Continue(());
            }
            if day == first.date() {
                times = &times[times.partition_point(|time| at(day, *time) < first)..];
            }
            if day == last.date() {
                times = &times[..times.partition_point(|time| at(day, *time) <= last)];
            }
            visit(day, times)
        })
    }
}

/// The latest time on the start's clock that is not after `until`.
fn last_wall(until: &Time, start: &Time) -> DateTime {
    let frame = &start.frame;
    let wall = until.wall_in(frame);
    let Frame::Zoned(zone) = frame else {
        return wall;
    };
    // An occurrence in a gap is pushed forward, perhaps past the end.
    let usual = wall.date().to_datetime(start.wall.time());
    if until.frame.is_zoned() && usual <= wall && frame.key(usual) > until.key() {
        return usual.saturating_sub(SECOND);
    }
    // In the second pass of a repeated hour, the whole first pass is over.
    let in_second_pass = until.frame.is_zoned() && frame.key(wall) < until.key();
    let change = zone.preceding(later(until.key(), SECOND)).next();
    match change.filter(|_| in_second_pass) {
        Some(change) => frame.wall(later(change.timestamp(), -SECOND)),
        None => wall,
    }
}

fn at(day: Date, second: i32) -> DateTime {
    DateTime::from(day).saturating_add(SignedDuration::from_secs(second.into()))
}
