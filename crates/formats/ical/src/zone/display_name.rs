//! A zone from its display name in Windows, such as `(UTC+01:00) Amsterdam, Berlin, Bern`.
//!
//! These names are translated and often reworded, so no table has them all. Nearly each has a place
//! that the database knows, and the offset shows whether that is the right one.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use super::custom::parse_offset;
use super::iana;

/// `US` comes first, since `Canada/Pacific` has other rules.
const AREAS: &str = "US Europe America Asia Africa Australia Pacific Atlantic Indian Canada";
/// The names that have no place of the database's.
const OTHER_PLACES: [(&str, &str); 6] = [
    ("Brasilia", "America/Sao_Paulo"),
    ("Central_America", "America/Guatemala"),
    ("City_of_Buenos_Aires", "America/Buenos_Aires"),
    ("Coordinated_Universal", "Etc/UTC"),
    ("Indiana", "America/Indianapolis"),
    ("West_Central_Africa", "Africa/Lagos"),
];
const MAX_PLACES: usize = 8;
/// A day of January and one of July, in 2026. One of them has standard time.
const SEASONS: [Timestamp; 2] = [
    Timestamp::constant(1_768_435_200, 0),
    Timestamp::constant(1_784_073_600, 0),
];

pub(super) fn zone(id: &str) -> Option<TimeZone> {
    let (offset, places) = id.trim().strip_prefix('(')?.split_once(')')?;
    let offset = match offset.strip_prefix("UTC").or(offset.strip_prefix("GMT"))? {
        "" => Offset::UTC,
        written => parse_offset(&written.replace('.', ""))?,
    };
    let places = places.split([',', ':', '/', '(']).take(MAX_PLACES);
    let has_offset =
        |zone: &TimeZone| SEASONS.map(|day| zone.to_offset(day)).into_iter().min() == Some(offset);
    places.filter_map(of_place).find(has_offset)
}

fn of_place(place: &str) -> Option<TimeZone> {
    let place = place.trim_matches([' ', '\\']);
    let place = place.trim_end_matches(" Time").replace(' ', "_");
    match OTHER_PLACES.iter().find(|(name, _)| *name == place) {
        Some((_, zone)) => iana(zone),
        None => (AREAS.split(' ')).find_map(|area| iana(&format!("{area}/{place}"))),
    }
}
