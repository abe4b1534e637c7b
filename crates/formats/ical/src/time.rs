//! Times as calendars write them. All arithmetic saturates, so no year can cause a panic.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

pub(crate) const SECOND: SignedDuration = SignedDuration::from_secs(1);
pub(crate) const DAY: SignedDuration = SignedDuration::from_hours(24);

/// The start or end of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    /// A day of an all-day event. It is the same day in every zone.
    Date(Date),
    /// A point in time.
    Instant(Timestamp),
}

impl Moment {
    /// The point in time at which this begins for someone in `zone`.
    pub fn timestamp(self, zone: &TimeZone) -> Timestamp {
        match self {
            Self::Date(date) => instant(date.into(), zone),
            Self::Instant(instant) => instant,
        }
    }
}

/// The instant of a wall-clock time: the first if it repeats, and by the earlier offset in a gap.
pub(crate) fn instant(wall: DateTime, zone: &TimeZone) -> Timestamp {
    let edge = if wall.year() < 0 {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    };
    zone.to_timestamp(wall).unwrap_or(edge)
}

pub(crate) fn later(instant: Timestamp, by: SignedDuration) -> Timestamp {
    instant.saturating_add(by).unwrap_or(instant)
}

/// What a wall-clock time is relative to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Frame {
    /// A plain date, held as its midnight.
    Date,
    /// The same wall-clock time wherever the viewer is.
    Floating,
    Zoned(TimeZone),
}

impl Frame {
    pub(crate) fn zone<'a>(&'a self, viewer: &'a TimeZone) -> &'a TimeZone {
        match self {
            Self::Zoned(zone) => zone,
            Self::Date | Self::Floating => viewer,
        }
    }

    /// The zone of its keys.
    pub(crate) fn clock(&self) -> &TimeZone {
        static UTC: TimeZone = TimeZone::UTC;
        self.zone(&UTC)
    }

    pub(crate) fn is_zoned(&self) -> bool {
        matches!(self, Self::Zoned(_))
    }

    pub(crate) fn at(&self, wall: DateTime) -> Time {
        Time {
            wall,
            frame: self.clone(),
        }
    }

    /// A moment on this clock. The second pass of a repeated hour can only be given in UTC.
    pub(crate) fn time(&self, moment: Moment, viewer: &TimeZone) -> Time {
        let instant = match moment {
            Moment::Date(date) => return Self::Date.at(date.into()),
            Moment::Instant(instant) => later(
                instant,
                -SignedDuration::new(0, instant.subsec_nanosecond()),
            ),
        };
        let time = self.at(self.zone(viewer).to_datetime(instant));
        if self.moment(time.wall, viewer) == Moment::Instant(instant) {
            time
        } else {
            Time::utc(instant)
        }
    }

    pub(crate) fn moment(&self, wall: DateTime, viewer: &TimeZone) -> Moment {
        match self {
            Self::Date => Moment::Date(wall.date()),
            _ => Moment::Instant(instant(wall, self.zone(viewer))),
        }
    }

    /// Identifies an occurrence for every viewer: its instant, taking dates and floating times as UTC.
    pub(crate) fn key(&self, wall: DateTime) -> Timestamp {
        instant(wall, self.clock())
    }

    /// The wall-clock time of a key.
    pub(crate) fn wall(&self, key: Timestamp) -> DateTime {
        self.clock().to_datetime(key)
    }
}

/// A `DATE` or `DATE-TIME` value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Time {
    pub(crate) wall: DateTime,
    pub(crate) frame: Frame,
}

impl Time {
    /// Reads a value by its shape, since `VALUE=DATE` is often missing or wrong.
    /// A date-time without `Z` is in the frame `local`.
    pub(crate) fn parse(text: &str, local: &Frame) -> Option<Self> {
        let text = text.trim().to_ascii_uppercase().replace(['-', ':'], "");
        let (text, frame) = match text.strip_suffix('Z') {
            Some(rest) => (rest, &Frame::Zoned(TimeZone::UTC)),
            None => (text.as_str(), local),
        };
        // jiff would also take an offset, a fraction or a zone, which no calendar writes here.
        let is_plain = text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'T');
        match text.len() {
            8 if is_plain => Some(Frame::Date.at(text.parse::<Date>().ok()?.into())),
            // Some writers leave the seconds out. A leap second counts as the second before it.
            13 | 15 if is_plain => Some(frame.at(text.parse().ok()?)),
            _ => None,
        }
    }

    pub(crate) fn key(&self) -> Timestamp {
        self.frame.key(self.wall)
    }

    pub(crate) fn utc(instant: Timestamp) -> Self {
        Frame::Zoned(TimeZone::UTC).at(TimeZone::UTC.to_datetime(instant))
    }

    /// The value as a calendar writes it, without its zone's name.
    pub(crate) fn text(&self) -> String {
        let format = match self.frame {
            Frame::Date => "%Y%m%d",
            _ if self.is_utc() => "%Y%m%dT%H%M%SZ",
            _ => "%Y%m%dT%H%M%S",
        };
        self.wall.strftime(format).to_string()
    }

    pub(crate) fn is_date(&self) -> bool {
        self.frame == Frame::Date
    }

    pub(crate) fn is_utc(&self) -> bool {
        self.frame == Frame::Zoned(TimeZone::UTC)
    }

    /// The start of the day that it names, where a date belongs. Outlook gives a day as its local
    /// midnight in UTC, which is up to 13 hours early.
    pub(crate) fn as_day(&self) -> DateTime {
        let may_be_midnight = self.wall.second() == 0 && self.wall.minute() % 15 == 0;
        let early = if self.is_utc() && may_be_midnight {
            13
        } else {
            0
        };
        (self.wall.saturating_add(SignedDuration::from_hours(early))).start_of_day()
    }

    /// What the clock of `frame` shows at this time. Without two zones, it is the time as written.
    pub(crate) fn wall_in(&self, frame: &Frame) -> DateTime {
        if self.frame.is_zoned() && frame.is_zoned() && self.frame != *frame {
            frame.wall(self.key())
        } else {
            self.wall
        }
    }
}

/// How long something lasts. Across a clock change, a calendar day is not 24 hours.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Length {
    /// The part that is added to the wall clock.
    pub(crate) wall: SignedDuration,
    /// The part that then elapses.
    pub(crate) exact: SignedDuration,
}

impl Length {
    pub(crate) fn on_wall(wall: SignedDuration) -> Self {
        Self {
            wall,
            exact: SignedDuration::ZERO,
        }
    }

    pub(crate) fn elapsing(exact: SignedDuration) -> Self {
        Self {
            wall: SignedDuration::ZERO,
            exact,
        }
    }

    /// Reads a `DURATION` value, whose weeks and days are wall-clock time.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_uppercase();
        let sign = if text.starts_with('-') { -1 } else { 1 };
        let text = text.trim_start_matches(['+', '-']).strip_prefix('P')?;
        let (days, time) = text.split_once('T').unwrap_or((text, ""));
        Some(Self {
            wall: sum_units(days, &[('W', 604_800), ('D', 86_400)])? * sign,
            exact: sum_units(time, &[('H', 3600), ('M', 60), ('S', 1)])? * sign,
        })
    }

    /// From one time to another: wall-clock time within one zone, and elapsed time between two.
    pub(crate) fn between(start: &Time, end: &Time) -> Self {
        if start.frame.is_zoned() && end.frame.is_zoned() && start.frame != end.frame {
            Self::elapsing(end.key().duration_since(start.key()))
        } else {
            Self::on_wall(end.wall.duration_since(start.wall))
        }
    }

    pub(crate) fn total(self) -> SignedDuration {
        self.wall + self.exact
    }

    pub(crate) fn abs(self) -> Self {
        Self {
            wall: self.wall.abs(),
            exact: self.exact.abs(),
        }
    }

    pub(crate) fn is_whole_days(self) -> bool {
        self.total().as_secs() % DAY.as_secs() == 0
    }
}

fn sum_units(mut text: &str, units: &[(char, i64)]) -> Option<SignedDuration> {
    let mut seconds = 0;
    for (letter, size) in units {
        if let Some((number, rest)) = text.split_once(*letter) {
            seconds += i64::from(number.parse::<u32>().ok()?) * size;
            text = rest;
        }
    }
    text.is_empty().then(|| SignedDuration::from_secs(seconds))
}

/// A `DURATION` value. Whole days are written as days, which keep their time across a clock change.
pub(crate) fn duration_text(duration: SignedDuration) -> String {
    let sign = if duration.is_negative() { "-" } else { "" };
    match duration.as_secs().unsigned_abs() {
        0 => "PT0S".to_owned(),
        seconds if seconds % 86_400 == 0 => format!("{sign}P{}D", seconds / 86_400),
        seconds if seconds % 3600 == 0 => format!("{sign}PT{}H", seconds / 3600),
        seconds if seconds % 60 == 0 => format!("{sign}PT{}M", seconds / 60),
        seconds => format!("{sign}PT{seconds}S"),
    }
}
