//! Walks the days of a rule, each with its times, from any date on.

use std::collections::HashMap;
use std::ops::{ControlFlow, RangeInclusive};

use jiff::civil::{Date, DateTime, Weekday};

use super::{ByDay, Frequency, Rule};
use crate::budget::{Budget, Exhausted};
use crate::time::DAY;

/// How a walk ended: at its last day, stopped by its visitor, or out of budget.
pub(crate) type Walked<B> = Result<ControlFlow<B>, Exhausted>;

/// A rule with the start that fills in whatever the rule leaves out.
pub(super) struct Days<'a> {
    pub(super) rule: &'a Rule,
    pub(super) start: DateTime,
}

impl Days<'_> {
    /// Visits days in order with their sorted seconds since midnight. It covers `dates`, may
    /// reach beyond them, and knows nothing of where the series begins or ends.
    pub(super) fn walk<B>(
        &self,
        dates: RangeInclusive<Date>,
        budget: &mut Budget,
        visit: impl FnMut(Date, &[i32]) -> ControlFlow<B>,
    ) -> Walked<B> {
        let offsets = self.offsets();
        budget.spend(offsets.len())?;
        match self.rule.frequency {
            Frequency::Secondly => self.walk_units(1, &offsets, dates, budget, visit),
            Frequency::Minutely => self.walk_units(60, &offsets, dates, budget, visit),
            Frequency::Hourly => self.walk_units(3600, &offsets, dates, budget, visit),
            _ => self.walk_periods(&offsets, dates, budget, visit),
        }
    }

    /// The seconds into one day, or one shorter period, at which it has an occurrence.
    fn offsets(&self) -> Vec<i32> {
        let (rule, start) = (self.rule, self.start);
        let mut offsets = vec![0];
        for (unit, size, listed, own) in [
            (Frequency::Hourly, 3600, &rule.hours, start.hour()),
            (Frequency::Minutely, 60, &rule.minutes, start.minute()),
            (Frequency::Secondly, 1, &rule.seconds, start.second()),
        ] {
            if rule.frequency > unit {
                let own = [i16::from(own)];
                let values = if listed.is_empty() { &own[..] } else { listed };
                let within = |base: i32| {
                    values
                        .iter()
                        .map(move |value| base + i32::from(*value) * size)
                };
                offsets = offsets.into_iter().flat_map(within).collect();
            }
        }
        if rule.frequency < Frequency::Daily && !rule.positions.is_empty() {
            return self
                .positions(offsets.len())
                .map(|index| offsets[index])
                .collect();
        }
        offsets
    }

    /// The indexes that `BYSETPOS` picks out of `length` candidates, in order.
    fn positions(&self, length: usize) -> impl Iterator<Item = usize> {
        let indexes = self.rule.positions.iter().filter_map(|position| {
            let distance = usize::from(position.unsigned_abs());
            let index = if *position > 0 {
                Some(distance - 1)
            } else {
                length.checked_sub(distance)
            };
            index.filter(|index| *index < length)
        });
        let mut indexes: Vec<usize> = indexes.collect();
        indexes.sort_unstable();
        indexes.dedup();
        indexes.into_iter()
    }

    /// `BYDAY` is the one list that is searched from end to end, and it can have 749 items.
    fn steps_per_day(&self) -> usize {
        1 + self.rule.weekdays.len() / 8
    }

    /// For periods of a day or longer.
    fn walk_periods<B>(
        &self,
        times: &[i32],
        dates: RangeInclusive<Date>,
        budget: &mut Budget,
        mut visit: impl FnMut(Date, &[i32]) -> ControlFlow<B>,
    ) -> Walked<B> {
        let interval = i64::from(self.rule.interval);
        let origin = self.period_of(self.start.date());
        let first = origin + (self.period_of(*dates.start()) - origin).max(0) / interval * interval;
        let mut days = Vec::new();
        for period in (first..=self.period_of(*dates.end())).step_by(self.rule.interval as usize) {
            days.clear();
            let looked_at = self.collect_days(period, &mut days);
            budget.spend(looked_at * self.steps_per_day() + self.rule.positions.len())?;
            let flow = if self.rule.positions.is_empty() {
                days.iter().try_for_each(|day| visit(*day, times))
            } else {
                self.positions(days.len() * times.len())
                    .try_for_each(|index| {
                        visit(days[index / times.len()], &[times[index % times.len()]])
                    })
            };
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Numbers the years, months, weeks or days, as the frequency has it.
    fn period_of(&self, date: Date) -> i64 {
        match self.rule.frequency {
            Frequency::Yearly => i64::from(date.year()),
            Frequency::Monthly => i64::from(date.year()) * 12 + i64::from(date.month()) - 1,
            Frequency::Weekly => (day_number(date) - self.first_week_start()).div_euclid(7),
            _ => day_number(date),
        }
    }

    /// Collects a period's matching days, and says how many days it looked at.
    fn collect_days(&self, period: i64, days: &mut Vec<Date>) -> usize {
        let mut steps = 1;
        let mut scan = |first: Option<Date>, length: usize| {
            steps += length;
            let run = std::iter::successors(first, |day| day.tomorrow().ok()).take(length);
            days.extend(run.filter(|day| self.has_day(*day)));
        };
        let months = match self.rule.frequency {
            Frequency::Yearly => period * 12..period * 12 + 12,
            Frequency::Monthly => period..period + 1,
            Frequency::Weekly => {
                scan(numbered_day(period * 7 + self.first_week_start()), 7);
                return steps;
            }
            _ => {
                scan(numbered_day(period), 1);
                return 1;
            }
        };
        for first in months
            .filter_map(first_of_month)
            .filter(|first| self.has_month(*first))
        {
            scan(Some(first), first.days_in_month() as usize);
        }
        steps
    }

    /// For periods of `unit` seconds. A day's times depend only on where in it the first period
    /// falls, so all the lists together hold no more than one day's seconds.
    fn walk_units<B>(
        &self,
        unit: i64,
        offsets: &[i32],
        dates: RangeInclusive<Date>,
        budget: &mut Budget,
        mut visit: impl FnMut(Date, &[i32]) -> ControlFlow<B>,
    ) -> Walked<B> {
        let per_day = DAY.as_secs() / unit;
        let origin = self
            .start
            .duration_since(DateTime::ZERO)
            .as_secs()
            .div_euclid(unit);
        let mut times_by_phase: HashMap<i64, Vec<i32>> = HashMap::new();
        for number in day_number(*dates.start())..=day_number(*dates.end()) {
            budget.spend(self.steps_per_day())?;
            let phase = (origin - number * per_day).rem_euclid(i64::from(self.rule.interval));
            let Some(day) =
                numbered_day(number).filter(|day| phase < per_day && self.has_day(*day))
            else {
                continue;
            };
            let mut steps = 0;
            let times = times_by_phase.entry(phase).or_insert_with(|| {
                let periods = (phase..per_day).step_by(self.rule.interval as usize);
                let seconds = periods.map(|period| (period * unit) as i32);
                let kept = seconds
                    .inspect(|_| steps += offsets.len().max(1))
                    .filter(|second| self.has_time(*second));
                kept.flat_map(|second| offsets.iter().map(move |offset| second + offset))
                    .collect()
            });
            budget.spend(steps)?;
            let flow = visit(day, times);
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Whether the parts that limit, rather than add to, a short period let it pass.
    fn has_time(&self, second: i32) -> bool {
        let rule = self.rule;
        allows(&rule.hours, (second / 3600) as i16)
            && (rule.frequency > Frequency::Minutely
                || allows(&rule.minutes, (second / 60 % 60) as i16))
            && (rule.frequency > Frequency::Secondly || allows(&rule.seconds, (second % 60) as i16))
    }

    fn has_month(&self, date: Date) -> bool {
        let rule = self.rule;
        if rule.frequency == Frequency::Yearly && rule.months.is_empty() && !rule.names_days() {
            return date.month() == self.start.month();
        }
        allows(&rule.months, date.month().into())
    }

    fn has_day(&self, date: Date) -> bool {
        let rule = self.rule;
        if !self.has_month(date) {
            return false;
        }
        if !rule.names_days() {
            return match rule.frequency {
                Frequency::Yearly | Frequency::Monthly => date.day() == self.start.day(),
                Frequency::Weekly => date.weekday() == self.start.weekday(),
                _ => true,
            };
        }
        (rule.weekdays.is_empty() || rule.weekdays.iter().any(|day| self.is_weekday(date, *day)))
            && allows_place(&rule.month_days, || place_in_month(date))
            && allows_place(&rule.year_days, || place_in_year(date))
            && allows_place(&rule.weeks, || self.place_of_week(date))
    }

    fn is_weekday(&self, date: Date, wanted: ByDay) -> bool {
        if date.weekday() != wanted.weekday {
            return false;
        }
        let Some(nth) = wanted
            .nth
            .filter(|_| self.rule.frequency >= Frequency::Monthly)
        else {
            return true;
        };
        let yearly = self.rule.frequency == Frequency::Yearly && self.rule.months.is_empty();
        let place = if yearly {
            place_in_year(date)
        } else {
            place_in_month(date)
        };
        let (week, weeks) = place_among_weekdays(place);
        nth == week || nth == week - weeks - 1
    }

    /// A week belongs to the year that has its fourth day.
    fn place_of_week(&self, date: Date) -> (i16, i16) {
        let to_fourth = 3 - date.weekday().since(self.week_start());
        place_among_weekdays(place_in_year(
            date.saturating_add(DAY * i32::from(to_fourth)),
        ))
    }

    fn week_start(&self) -> Weekday {
        self.rule.week_start.unwrap_or(Weekday::Monday)
    }

    /// The number of some day on which a week starts.
    fn first_week_start(&self) -> i64 {
        self.week_start().since(Date::ZERO.weekday()).into()
    }
}

fn allows(list: &[i16], value: i16) -> bool {
    list.is_empty() || list.binary_search(&value).is_ok()
}

/// Whether a list allows the nth of so many items. Negative numbers count from the end.
fn allows_place(list: &[i16], place: impl FnOnce() -> (i16, i16)) -> bool {
    list.is_empty() || {
        let (nth, total) = place();
        allows(list, nth) || allows(list, nth - total - 1)
    }
}

fn place_in_month(date: Date) -> (i16, i16) {
    (date.day().into(), date.days_in_month().into())
}

fn place_in_year(date: Date) -> (i16, i16) {
    (date.day_of_year(), date.days_in_year())
}

/// Converts "the nth day of so many" into "the nth such weekday of so many".
fn place_among_weekdays((nth, total): (i16, i16)) -> (i16, i16) {
    let week = (nth - 1) / 7 + 1;
    (week, week + (total - nth) / 7)
}

fn day_number(date: Date) -> i64 {
    date.duration_since(Date::ZERO).as_secs() / DAY.as_secs()
}

fn numbered_day(number: i64) -> Option<Date> {
    Date::ZERO
        .checked_add(DAY * i32::try_from(number).ok()?)
        .ok()
}

fn first_of_month(month: i64) -> Option<Date> {
    let year = i16::try_from(month.div_euclid(12)).ok()?;
    Date::new(year, month.rem_euclid(12) as i8 + 1, 1).ok()
}
