//! Rules to be stored: checked strictly, changed part by part, and moved with their start.

use jiff::civil::{DateTime, Weekday};

use super::{ByDay, Frequency, PARTS, Rule, RuleError, WEEKDAYS, says_nothing};
use crate::time::Time;

pub(crate) fn weekday_name(weekday: Weekday) -> &'static str {
    WEEKDAYS[weekday.to_monday_zero_offset() as usize]
}

fn part_name(part: &str) -> &str {
    part.split('=').next().unwrap_or_default()
}

impl Rule {
    /// Reads a caller's rule. Mistakes that are tolerated in a stored rule are errors here.
    pub(crate) fn parse_strictly(text: &str) -> Result<Self, RuleError> {
        let text = text.trim().to_ascii_uppercase();
        let text = text.strip_prefix("RRULE:").unwrap_or(&text);
        if let Some(part) = text
            .split(';')
            .map(str::trim)
            .find(|part| !part.is_empty() && says_nothing(part))
        {
            let name = PARTS.into_iter().find(|name| *name == part_name(part));
            return Err(name.map_or(RuleError::UnknownPart, RuleError::BadValue));
        }
        let mut rule = Self::parse(text)?;
        rule.check()?;
        // Older programs need FREQ to come first.
        let mut parts: Vec<&str> = rule.text.split(';').collect();
        parts.sort_by_key(|part| part_name(part) != "FREQ");
        rule.text = parts.join(";");
        Ok(match rule.until.clone() {
            Some(until) => rule.with("UNTIL", &until.text()),
            None => rule,
        })
    }

    /// The combinations that RFC 5545 forbids.
    fn check(&self) -> Result<(), RuleError> {
        use Frequency::{Daily, Monthly, Weekly, Yearly};
        if self.count == Some(0) {
            return Err(RuleError::BadValue("COUNT"));
        }
        let numbered = self.weekdays.iter().any(|day| day.nth.is_some());
        let picks = self.names_days() || self.names_times() || !self.months.is_empty();
        let (part, other) = match self.frequency {
            _ if self.count.is_some() && self.until.is_some() => ("COUNT", "UNTIL"),
            frequency if frequency < Monthly && numbered => ("a numbered BYDAY", "this FREQ"),
            _ if numbered && !self.weeks.is_empty() => ("a numbered BYDAY", "BYWEEKNO"),
            frequency if frequency != Yearly && !self.weeks.is_empty() => ("BYWEEKNO", "this FREQ"),
            Weekly if !self.month_days.is_empty() => ("BYMONTHDAY", "this FREQ"),
            Daily | Weekly | Monthly if !self.year_days.is_empty() => ("BYYEARDAY", "this FREQ"),
            _ if !self.positions.is_empty() && !picks => {
                ("BYSETPOS", "a rule that has no other BY part")
            }
            _ => return Ok(()),
        };
        Err(RuleError::Conflict(part, other))
    }

    fn names_times(&self) -> bool {
        [&self.hours, &self.minutes, &self.seconds]
            .iter()
            .any(|list| !list.is_empty())
    }

    /// Whether it makes no sense for an all-day event.
    pub(crate) fn needs_times(&self) -> bool {
        self.frequency < Frequency::Daily || self.names_times()
    }

    /// With one part set to a valid value, in its old place or at the end.
    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        let part = format!("{name}={value}");
        let mut parts: Vec<&str> = self.text.split(';').collect();
        match parts.iter_mut().find(|old| part_name(old) == name) {
            Some(old) => *old = &part,
            None => parts.push(&part),
        }
        self.text = parts.join(";");
        self.set(name, value);
        self
    }

    /// Without `COUNT` and `UNTIL`.
    pub(crate) fn endless(mut self) -> Self {
        let parts = self
            .text
            .split(';')
            .filter(|part| !matches!(part_name(part), "COUNT" | "UNTIL"));
        self.text = parts.collect::<Vec<_>>().join(";");
        (self.count, self.until) = (None, None);
        self
    }

    /// Ending at `last`, with `UNTIL` in the form that a start in the same frame calls for.
    pub(crate) fn ending(self, last: &Time) -> Self {
        let until = if last.frame.is_zoned() {
            Time::utc(last.key())
        } else {
            last.clone()
        };
        let rule = if self.count.is_some() {
            self.endless()
        } else {
            self
        };
        rule.with("UNTIL", &until.text())
    }

    /// Whether its times repeat week by week, whatever the month.
    pub(crate) fn ignores_months(&self) -> bool {
        let lists = [&self.months, &self.weeks, &self.year_days, &self.month_days];
        self.frequency <= Frequency::Weekly && lists.iter().all(|list| list.is_empty())
    }

    /// For a start that moves: the parts that only repeat the old start now repeat the new one.
    /// `None` if it cannot be told what should become of the other parts.
    pub(crate) fn moved(mut self, from: DateTime, to: &Time) -> Option<Self> {
        if to.is_date() && self.needs_times() {
            return None;
        }
        if from.time() != to.wall.time() {
            self = self.moved_in_day(from, to.wall)?;
        }
        if from.date() != to.wall.date() {
            self = self.moved_to_day(from, to.wall)?;
        }
        Some(self)
    }

    fn moved_in_day(mut self, from: DateTime, to: DateTime) -> Option<Self> {
        if self.frequency < Frequency::Daily && self.text.contains("BY") {
            return None;
        }
        for (name, list, old, new) in [
            ("BYHOUR", self.hours.clone(), from.hour(), to.hour()),
            ("BYMINUTE", self.minutes.clone(), from.minute(), to.minute()),
            ("BYSECOND", self.seconds.clone(), from.second(), to.second()),
        ] {
            if !list.is_empty() && old != new {
                self = (list == [old.into()]).then(|| self.with(name, &new.to_string()))?;
            }
        }
        Some(self)
    }

    fn moved_to_day(mut self, from: DateTime, to: DateTime) -> Option<Self> {
        let weekly = self.frequency <= Frequency::Weekly;
        if self.frequency == Frequency::Yearly && self.months == [from.month().into()] {
            self = self.with("BYMONTH", &to.month().to_string());
        }
        if self.month_days == [from.day().into()] && self.weekdays.is_empty() {
            self = self.with("BYMONTHDAY", &to.day().to_string());
        }
        let name = weekday_name(to.weekday());
        let in_month = self.frequency == Frequency::Monthly || !self.months.is_empty();
        match self.weekdays[..] {
            [] => {}
            [only] if weekly && only.weekday == from.weekday() => self = self.with("BYDAY", name),
            _ if weekly && from.weekday() != to.weekday() => return None,
            [ByDay { nth: Some(old), .. }] if in_month => {
                self = self.with("BYDAY", &format!("{}{name}", week_of_month(to, old)));
            }
            // Outlook's way to say "the second Tuesday".
            [_] if in_month && self.positions.len() == 1 => {
                let week = week_of_month(to, self.positions[0]);
                self = self.with("BYDAY", name).with("BYSETPOS", &week.to_string());
            }
            _ => {}
        }
        Some(self)
    }
}

/// Counted from the end if the `old` number was and still fits, or if most months lack that week.
fn week_of_month(date: DateTime, old: i16) -> i16 {
    let from_start = i16::from(date.day() - 1) / 7 + 1;
    let from_end = -(i16::from(date.days_in_month() - date.day()) / 7 + 1);
    if from_end == old || from_start == 5 {
        from_end
    } else {
        from_start
    }
}
