//! The values that calendar operations take.

use std::str::FromStr;

use jiff::SignedDuration;
use jiff::civil::Weekday;

use crate::value::{Count, check_line, invalid};
use crate::{Error, Result, checked_string, parsed_from_string};

/// How many characters of each text of an event a reply has.
pub type MaxChars = Count<2000, 1_000_000>;

checked_string! {
    /// A calendar: plain path segments below the account's `url`, with no `/` at either end.
    CollectionPath, "COLLECTION", |text| {
        let path = check_line(text.strip_suffix('/').unwrap_or(text), 1000)?;
        let is_plain = |segment: &str| {
            !segment.chars().all(|c| c == '.' || c.is_whitespace())
                && !segment.contains(['%', '?', '#', '*', '\\', ';', '\t'])
        };
        if !path.split('/').all(is_plain) {
            return Err(invalid(
                "a collection is a plain path such as calendar/public, with no scheme, \
                 leading `/`, dot segment, percent escape, query or wildcard",
            ));
        }
        Ok(path)
    }
}

checked_string! {
    /// An event's UID. It is only ever compared whole.
    Uid, "UID", |text| check_line(text, Uid::MAX_CHARS)
}

impl Uid {
    /// The longest UID.
    pub const MAX_CHARS: usize = 1000;
}

checked_string! {
    /// Names one text of an event, and changes with any word of it.
    TextDigest, "DIGEST", |text| check_line(text.trim(), 64)
}

/// A part of each day, in local time: `09:00-17:00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hours {
    /// From midnight to its start.
    pub from: SignedDuration,
    /// From midnight to its end, which is later and at most 24 hours.
    pub until: SignedDuration,
}

impl Default for Hours {
    fn default() -> Self {
        Self {
            from: SignedDuration::ZERO,
            until: SignedDuration::from_hours(24),
        }
    }
}

impl FromStr for Hours {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let ends = text.split_once('-');
        match ends.and_then(|(from, until)| since_midnight(from).zip(since_midnight(until))) {
            Some((from, until)) if from < until => Ok(Self { from, until }),
            Some(_) => Err(invalid("the hours must end after they start, by 24:00")),
            None => Err(invalid("expected hours such as 09:00-17:00")),
        }
    }
}

fn since_midnight(text: &str) -> Option<SignedDuration> {
    let (hour, minute) = text.split_once(':').unwrap_or((text, "0"));
    let [hour, minute] = [hour, minute].map(|number| number.trim().parse::<u8>().ok());
    let minutes = i64::from(hour?) * 60 + i64::from(minute.filter(|minute| *minute < 60)?);
    (minutes <= 24 * 60).then(|| SignedDuration::from_mins(minutes))
}

parsed_from_string!(Hours, "HH:MM-HH:MM");

/// Days of the week: `mon-fri`, `mon,wed`, `fri-mon`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Days(Vec<Weekday>);

impl Days {
    /// Whether the day is one of them.
    pub fn contains(&self, day: Weekday) -> bool {
        self.0.contains(&day)
    }
}

impl FromStr for Days {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut days = Vec::new();
        for range in check_line(text, 100)?.split(',') {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let (first, last) = (weekday(first)?, weekday(last)?);
            days.extend(first.cycle_forward().take_while(|day| *day != last));
            days.push(last);
        }
        Ok(Self(days))
    }
}

fn weekday(text: &str) -> Result<Weekday> {
    let names = "monday tuesday wednesday thursday friday saturday sunday".split(' ');
    let text = text.trim().to_ascii_lowercase();
    let mut days = names.zip(Weekday::Monday.cycle_forward());
    let found = days.find(|(name, _)| text.len() >= 2 && name.starts_with(&text));
    let (_, day) = found.ok_or_else(|| invalid("expected days such as mon-fri or mon,wed"))?;
    Ok(day)
}

parsed_from_string!(Days, "DAYS");

/// A length of time as `--reminder` and `--duration` take it: `15m`, `1h30m`, `2d`.
pub fn format_duration(length: SignedDuration) -> String {
    let mut left = length.as_secs().unsigned_abs();
    if left == 0 {
        return "0m".to_owned();
    }
    let mut text = String::from(if length.is_negative() { "-" } else { "" });
    for (size, unit) in [(86_400, 'd'), (3600, 'h'), (60, 'm'), (1, 's')] {
        if left >= size {
            text += &format!("{}{unit}", left / size);
            left %= size;
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_collection_cannot_leave_the_accounts_url() {
        for good in ["calendar/public", "dav/robin@home.example/Büro 2/"] {
            let path: CollectionPath = good.parse().unwrap();
            assert_eq!(&*path, good.trim_end_matches('/'));
        }
        let bad =
            "/ . a/.. a/../b a/..;/b a//b /a //host/a https://host/a a/%2e%2e a?b a#b a\\b a/*";
        for path in bad.split(' ').chain(["", "a/\t/b", "a\nb"]) {
            assert!(path.parse::<CollectionPath>().is_err(), "{path}");
        }
    }

    #[test]
    fn hours_run_forwards_within_one_day() {
        assert_eq!("00:00-24:00".parse(), Ok(Hours::default()));
        assert_eq!("9-17".parse::<Hours>(), "09:00 - 17:00".parse());
        for bad in ["17:00-09:00", "9-9", "09:00-24:01", "09:60-11:00", "9", ""] {
            assert!(bad.parse::<Hours>().is_err(), "{bad}");
        }
    }

    #[test]
    fn days_can_run_over_the_weekend() {
        use Weekday::*;
        let days = Days(vec![Wednesday, Saturday, Sunday, Monday]);
        assert_eq!("Wed, sat-monday".parse(), Ok(days));
        for bad in ["t", "mon-", "mon,,tue", "weekdays"] {
            assert!(bad.parse::<Days>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_duration_is_printed_so_that_it_parses_back() {
        for text in ["0m", "15m", "1h30m", "2d", "1d1h1m1s"] {
            let seconds = text.parse::<crate::value::Duration>().unwrap().seconds();
            assert_eq!(format_duration(SignedDuration::from_secs(seconds)), text);
        }
    }
}
