//! Any calendar is read or refused, and what occurs in a window also occurs in a longer one.

#![no_main]

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use orga_ical::Item;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let zone = TimeZone::get("Europe/Berlin").expect("it is bundled");
    orga_ical::invitation(&String::from_utf8_lossy(bytes), &zone);
    orga_ical::may_send_mail(bytes, &[]);
    for uid in orga_ical::event_uids(bytes) {
        assert_eq!(orga_ical::has_event(bytes, &uid), !uid.is_empty());
    }
    let Ok(item) = Item::parse(bytes) else {
        return;
    };
    item.overview(&zone);
    let start: Timestamp = "2026-01-01T00:00Z".parse().expect("it is a time");
    let starts = |days: i64| {
        let found = item.occurrences(start..start + SignedDuration::from_hours(24 * days), &zone);
        found.map(|found| Vec::from_iter(found.iter().map(|one| one.start)))
    };
    if let (Ok(spring), Ok(year)) = (starts(100), starts(365)) {
        assert!(spring.iter().all(|start| year.contains(start)));
    }
});
