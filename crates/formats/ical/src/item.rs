//! A stored item, read once to be asked many times.

use std::collections::BTreeSet;
use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::budget::Budget;
use crate::details::Details;
use crate::document::Component;
use crate::error::{ExpandError, ReadError, Warning};
use crate::expand::Occurrence;
use crate::series::{Override, Reader, Series, group};
use crate::time::Moment;
use crate::timing::Timing;

/// An item should hold one. Each has zones of its own to work out, so their number is bounded.
const MAX_CALENDARS: usize = 8;

/// The events of one calendar item, with zones and rules resolved and without the source text.
///
/// An item usually holds one event or series. One that holds only tasks or notes has no
/// occurrences and no warnings.
#[derive(Clone, Debug)]
pub struct Item {
    series: Box<[Series]>,
    /// No occurrence lies outside these, so most items need no closer look.
    earliest: Timestamp,
    latest: Timestamp,
    warnings: Box<[Warning]>,
}

/// A summary of an item, for showing it before and after a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overview<'a> {
    /// The event, or the series with its first start and its rule.
    pub main: Occurrence<'a>,
    /// False if only single occurrences of a series are stored. `main` is then the first of those.
    pub has_master: bool,
    /// The occurrences that differ from the series, by original start.
    pub changed: Vec<Occurrence<'a>>,
    /// The starts that need no rule: the first, and each `RDATE`.
    pub listed: Vec<Moment>,
    /// The original starts of the deleted occurrences.
    pub deleted: Vec<Moment>,
}

impl Item {
    /// Reads as much as can be read. See [`Item::warnings`] for the rest.
    ///
    /// A `TZID` is tried as an IANA name, a Windows name, an IANA name with a prefix, and then
    /// as the item's own `VTIMEZONE`.
    pub fn parse(source: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        let document = Component::parse(source.as_ref())?;
        match document.components("VCALENDAR").count() {
            0 => return Err(ReadError::NotCalendar),
            1..=MAX_CALENDARS => {}
            _ => return Err(ReadError::TooComplex),
        }
        let mut budget = Budget::new();
        let mut series = Vec::new();
        let mut warnings = BTreeSet::new();
        for calendar in document.components("VCALENDAR") {
            let mut reader = Reader::new(calendar, &mut budget);
            for ((uid, _), sources) in group(calendar) {
                series.extend(reader.read(uid, sources)?);
            }
            warnings.extend(reader.into_warnings());
        }
        let (earliest, latest) = series.iter().flat_map(Series::bounds).fold(
            (Timestamp::MAX, Timestamp::MIN),
            |(earliest, latest), (start, end)| (earliest.min(start), latest.max(end)),
        );
        Ok(Self {
            series: series.into(),
            earliest,
            latest,
            warnings: warnings.into_iter().collect(),
        })
    }

    /// What could not be read, each kind once. Whoever shows the occurrences should show these too.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The UID of its event, or of one of them if it has several.
    pub fn uid(&self) -> Option<&str> {
        self.series
            .iter()
            .map(|series| series.uid.as_str())
            .find(|uid| !uid.is_empty())
    }

    /// All the details that its occurrences can have: the series' and each override's.
    pub fn details(&self) -> impl Iterator<Item = &Details> {
        self.series
            .iter()
            .flat_map(Series::events)
            .map(|event| &event.details)
    }

    /// The main fields of its event, if it has one. `zone` places floating times.
    pub fn overview(&self, zone: &TimeZone) -> Option<Overview<'_>> {
        self.overviews(zone).next()
    }

    /// The same for each of its events, since an item may have several that are no one series.
    pub fn overviews<'a>(&'a self, zone: &TimeZone) -> impl Iterator<Item = Overview<'a>> {
        (self.series.iter()).filter_map(move |series| Self::overview_of(series, zone))
    }

    /// The last days of all-day series that Outlook shows, but that begin after their `UNTIL` in
    /// `zone`. They are not among its [`occurrences`](Self::occurrences).
    pub fn disputed(&self, zone: &TimeZone) -> Vec<Occurrence<'_>> {
        let days = self.series.iter().filter_map(|series| {
            let (master, slot) = (
                series.master.as_ref()?,
                series.slot_at(series.disputed_day(zone)?),
            );
            let timing = Timing {
                start: series.anchor.frame.at(slot.wall),
                length: master.timing.length,
            };
            let is_plain = !series.is_excluded(slot) && series.override_at(slot.key).is_none();
            is_plain.then(|| series.occurrence(slot, &timing, master, zone))
        });
        days.collect()
    }

    fn overview_of<'a>(series: &'a Series, zone: &TimeZone) -> Option<Overview<'a>> {
        let overrides = series
            .overrides
            .iter()
            .filter(|changed| !series.is_excluded(changed.slot));
        let changed: Vec<_> = overrides
            .map(|Override { slot, event, .. }| {
                series.occurrence(*slot, &event.timing, event, zone)
            })
            .collect();
        let main = match &series.master {
            Some(master) => {
                series.occurrence(series.slot(&series.anchor), &master.timing, master, zone)
            }
            None => *changed.first()?,
        };
        let frame = &series.anchor.frame;
        let times = series
            .excluded
            .iter()
            .map(|key| frame.moment(frame.wall(*key), zone));
        let days = series.excluded_days.iter().copied().map(Moment::Date);
        let listed = series.listed.iter();
        Some(Overview {
            main,
            has_master: series.master.is_some(),
            changed,
            listed: Vec::from_iter(listed.map(|one| frame.moment(one.slot.wall, zone))),
            deleted: times.chain(days).collect(),
        })
    }

    /// The occurrences that overlap `window`, by start. One of no length counts if it is inside.
    ///
    /// `zone` is the viewer's: it places floating times and the edges of all-day events.
    /// Cancelled occurrences are included. The work depends on the window, not on the series' age.
    pub fn occurrences(
        &self,
        window: Range<Timestamp>,
        zone: &TimeZone,
    ) -> Result<Vec<Occurrence<'_>>, ExpandError> {
        let mut found = Vec::new();
        if window.is_empty() || window.end < self.earliest || window.start > self.latest {
            return Ok(found);
        }
        let mut budget = Budget::new();
        for series in &self.series {
            series.expand(&window, zone, &mut budget, &mut found)?;
        }
        found.sort_by_cached_key(|occurrence| {
            let original = occurrence.original_start.map(|start| start.timestamp(zone));
            (occurrence.start.timestamp(zone), original)
        });
        Ok(found)
    }
}
