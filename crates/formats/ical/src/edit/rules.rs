//! A rule that fits its start, and where each occurrence goes when the start moves.

use jiff::civil::{self, DateTime};
use jiff::tz::TimeZone;

use super::{Context, EditError};
use crate::budget::Budget;
use crate::rule::{HORIZON, Recurrence, Rule, RuleError};
use crate::series::Series;
use crate::time::Time;

/// A caller's rule, checked against its start and with `UNTIL` in the matching form.
pub(super) fn for_start(
    text: &str,
    start: &Time,
    context: &Context,
    budget: &mut Budget,
) -> Result<Rule, EditError> {
    let mut rule = Rule::parse_strictly(text)?;
    if start.is_date() && rule.needs_times() {
        return Err(
            RuleError::Conflict("a rule in hours, minutes or seconds", "an all-day event").into(),
        );
    }
    if let Some(until) = &rule.until {
        let last = match until {
            _ if until.is_date() => until.wall.date().to_datetime(civil::time(23, 59, 59, 0)),
            _ if until.is_utc() && !start.is_date() => {
                start.frame.zone(&context.zone).to_datetime(until.key())
            }
            // Outlook writes an all-day series' last day as its local midnight.
            _ if until.is_utc() && until.as_day() <= context.zone.to_datetime(until.key()) => {
                until.as_day().max(until.wall)
            }
            _ => until.wall,
        };
        if last < start.wall {
            return Err(RuleError::EndsBeforeStart.into());
        }
        if !(until.is_utc() && start.frame.is_zoned()) {
            rule = rule.ending(&start.frame.at(last));
        }
    }
    if !Recurrence::new(rule.clone().endless(), start, budget)?.gives(start.wall, budget)? {
        return Err(EditError::StartOffRule);
    }
    Ok(rule)
}

/// The move of a series, given as one time before and after it.
pub(super) struct Move<'a> {
    from: DateTime,
    to: &'a Time,
    /// The old and the new rule, where months make the step differ between occurrences.
    uneven: Option<(&'a Recurrence, Recurrence)>,
}

impl<'a> Move<'a> {
    pub(super) fn new(from: DateTime, to: &'a Time) -> Self {
        Self {
            from,
            to,
            uneven: None,
        }
    }

    /// `wall`, moved by the same amount.
    pub(super) fn step(&self, wall: DateTime) -> Time {
        let days = |wall: DateTime| {
            if self.to.is_date() {
                wall.start_of_day()
            } else {
                wall
            }
        };
        self.to
            .frame
            .at(days(wall).saturating_add(self.to.wall.duration_since(days(self.from))))
    }

    /// Where a slot goes: the rule's nth time stays its nth time.
    pub(super) fn slot(&self, wall: DateTime, budget: &mut Budget) -> Result<Time, EditError> {
        if let Some((old, new)) = &self.uneven
            && old.gives(wall, budget)?
            && let Some(wall) = new.nth(old.count(DateTime::MIN..=wall, budget)?, budget)?
        {
            return Ok(self.to.frame.at(wall));
        }
        Ok(self.step(wall))
    }

    /// The series' rule for its new start, with as many occurrences as `zone` listed before.
    pub(super) fn adapt(
        &mut self,
        series: &'a Series,
        zone: &TimeZone,
        budget: &mut Budget,
    ) -> Result<Option<Rule>, EditError> {
        let old = match &series.rules[..] {
            [] => return Ok(None),
            [only] => only,
            _ => return Err(EditError::SeveralRules),
        };
        let (from, start) = (series.anchor.wall, self.step(series.anchor.wall));
        let mut rule = old
            .rule
            .clone()
            .moved(from, &start)
            .ok_or(EditError::StartOffRule)?;
        let new = Recurrence::new(rule.clone().endless(), &start, budget)?;
        let even = from.date() == start.wall.date() || rule.ignores_months();
        if !even && !new.gives(start.wall, budget)? {
            return Err(EditError::StartOffRule);
        }
        if let Some(until) = rule.until.clone() {
            let unlisted = u64::from(series.disputed_day(zone).is_some());
            let count = (old.count(DateTime::MIN..=HORIZON, budget)?).saturating_sub(unlisted);
            let kept = Recurrence::new(rule.clone(), &start, budget)?;
            let same_form =
                until.is_date() == start.is_date() && until.is_utc() == start.frame.is_zoned();
            if old.last >= HORIZON {
                rule = if same_form { rule } else { rule.endless() };
            } else if !same_form || kept.count(DateTime::MIN..=HORIZON, budget)? != count {
                let last = new.nth(count, budget)?.unwrap_or(HORIZON);
                rule = rule.ending(&start.frame.at(last));
            }
        }
        self.uneven = (!even).then_some((old, new));
        Ok(Some(rule))
    }
}
