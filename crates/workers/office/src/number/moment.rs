//! Dates, times and durations, which a spreadsheet counts in days.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use super::{Section, Token, significant};

const SECONDS_PER_DAY: f64 = 86_400.0;
/// A date as a float has no more decimal places of a second.
const MAX_PLACES: usize = 6;

/// The day from which dates are counted.
#[derive(Clone, Copy)]
pub enum Epoch {
    /// It has a 29 February 1900.
    Excel1900,
    Excel1904,
    OpenDocument,
}

impl Epoch {
    fn start(self, days: f64) -> DateTime {
        match self {
            Self::Excel1900 if days < 60.0 => date(1899, 12, 31),
            Self::Excel1900 | Self::OpenDocument => date(1899, 12, 30),
            Self::Excel1904 => date(1904, 1, 1),
        }
        .into()
    }
}

/// A date, a time or a duration in ISO 8601, in days from [`Epoch::OpenDocument`].
pub fn days(iso: &str) -> Option<f64> {
    let (iso, start) = (iso.trim_end_matches('Z'), Epoch::OpenDocument.start(0.0));
    let of_day = || iso.parse().map(|time| start.date().to_datetime(time));
    let duration = match iso.parse::<DateTime>().or_else(|_| of_day()) {
        Ok(moment) => moment.duration_since(start),
        Err(_) => iso.parse().ok()?,
    };
    Some(duration.as_secs_f64() / SECONDS_PER_DAY)
}

impl Section {
    /// Beside digits, the letters of `0.00 USD` are no seconds and days.
    pub fn is_moment(&self) -> bool {
        let mut whole = (self.tokens.iter()).take_while(|&&token| token != Token::Point);
        !self.calendar.is_empty() && !whole.any(Token::is_digit)
    }

    pub fn moment(&self, days: f64, epoch: Epoch) -> Option<String> {
        let has = |letter| self.calendar.contains(letter);
        let places = self.tokens.iter().filter(|token| token.is_digit()).count();
        let places = places.min(MAX_PLACES);
        // A tick is what the last place counts, such as a hundredth of a second.
        let per_second = 10u64.pow(places as u32);
        let per_day = SECONDS_PER_DAY * per_second as f64;
        let ticks = significant(days * per_day, 15).round();
        let duration = SignedDuration::try_from_secs_f64(ticks / per_second as f64).ok()?;
        let clock = |ticks: f64| {
            let (seconds, fraction) = (ticks as u64 / per_second, ticks as u64 % per_second);
            let minutes = format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
            match (has('s'), places) {
                (false, _) => minutes,
                (true, 0) => format!("{minutes}:{:02}", seconds % 60),
                (true, _) => format!("{minutes}:{:02}.{fraction:0places$}", seconds % 60),
            }
        };
        if has('[') {
            let sign = if ticks < 0.0 { "-" } else { "" };
            return Some(sign.to_owned() + &clock(ticks.abs()));
        }
        let time = (has('h') || has('s')).then(|| clock(ticks.rem_euclid(per_day)));
        let pattern = match (has('y'), has('m'), has('d')) {
            (false, _, false) if time.is_some() => return time,
            (true, false, false) => "%Y",
            (true, true, false) if time.is_none() => "%Y-%m",
            _ => "%Y-%m-%d",
        };
        let date = epoch
            .start(days)
            .checked_add(duration)
            .ok()?
            .strftime(pattern);
        Some(time.map_or_else(|| date.to_string(), |time| format!("{date} {time}")))
    }
}
