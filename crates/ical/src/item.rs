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
use crate::series::{Reader, Series, group};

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

impl Item {
    /// Reads as much as can be read. See [`Item::warnings`] for the rest.
    ///
    /// A `TZID` is tried as an IANA name, a Windows name, an IANA name with a prefix, and then
    /// as the item's own `VTIMEZONE`.
    pub fn parse(source: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        let document = Component::parse(source.as_ref())?;
        document
            .components("VCALENDAR")
            .next()
            .ok_or(ReadError::NotCalendar)?;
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
