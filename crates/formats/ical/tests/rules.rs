//! Recurrence rules: their ends, their cost, and agreement with the `rrule` crate.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use orga_ical::{ExpandError, Item, ReadError};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::{berlin, calendar, seeded, starts, starts_in, window, year};

fn series(start: &str, rule: &str) -> String {
    calendar(&[&format!("DTSTART{start}|RRULE:{rule}")])
}

#[test]
fn until_is_inclusive_in_every_form() {
    for until in [
        "20260303",
        "20260303T090000",
        "20260303T080000Z",
        "20260304T075959Z",
    ] {
        let source = series("@:20260302T090000", &format!("FREQ=DAILY;UNTIL={until}"));
        assert_eq!(starts(source), "03-02T09:00 03-03T09:00", "{until}");
    }
    for until in ["03T000000", "03T060000", "03T225959", "03T235900"] {
        let source = series(":20260302", &format!("FREQ=DAILY;UNTIL=202603{until}Z"));
        assert_eq!(starts(source), "03-02 03-03", "{until}");
    }
    assert_eq!(
        starts(series(":20260302", "FREQ=YEARLY;UNTIL=20260301T230000Z")),
        "03-02"
    );
    let into_fold = series("@:20261024T024500", "FREQ=DAILY;UNTIL=20261025T011500Z");
    assert_eq!(starts(into_fold), "10-24T02:45 10-25T02:45");
}

#[test]
fn outlooks_last_day_counts_in_the_zone_that_it_was_written_for() {
    // 3 March begins at these times in Auckland, Kolkata and Berlin.
    for (until, zone) in [
        ("02T110000", "Pacific/Auckland"),
        ("02T183000", "Asia/Kolkata"),
        ("02T230000", "Europe/Berlin"),
    ] {
        let source = series(":20260302", &format!("FREQ=DAILY;UNTIL=202603{until}Z"));
        let item = Item::parse(source).unwrap();
        let counts = |zone: TimeZone| {
            let listed = item.occurrences(year(), &zone).unwrap();
            (listed.len(), item.disputed(&zone).len())
        };
        assert_eq!(counts(TimeZone::get(zone).unwrap()), (2, 0), "{zone}");
        assert_eq!(counts(TimeZone::UTC), (1, 1), "{zone}");
    }
}

#[test]
fn odd_rules_are_read_as_their_writers_meant() {
    for (rule, expected) in [
        ("FREQ=WEEKLY;BYDAY=WE;COUNT=2", "03-02 03-04 03-11"),
        ("FREQ=DAILY;UNTIL=20260301", ""),
        ("FREQ=DAILY;COUNT=-1;UNTIL=20260303;", "03-02 03-03"),
        ("FREQ=DAILY;COUNT=9;UNTIL=20260303", "03-02 03-03"),
        ("FREQ=WEEKLY;BYDAY=MO, TU;BYHOUR=9;COUNT=2", "03-02 03-03"),
        ("FREQ=HOURLY;INTERVAL=12;COUNT=3", "03-02 03-03"),
        (
            "FREQ=DAILY;COUNT=2|RRULE:FREQ=WEEKLY;COUNT=2",
            "03-02 03-03 03-09",
        ),
        ("FREQ=MONTHLY;BYDAY=1MO,FR;COUNT=3", "03-02 03-06 03-13"),
        ("FREQ=YEARLY;BYWEEKNO=20,-1;BYDAY=MO", "03-02 05-11 12-28"),
        ("", "03-02"),
    ] {
        assert_eq!(starts(series(":20260302", rule)), expected, "{rule}");
    }
}

#[test]
fn an_hourly_series_has_no_double_in_a_gap() {
    let source = series("@:20260329T010000", "FREQ=HOURLY;COUNT=4");
    assert_eq!(starts(source), "03-29T01:00 03-29T03:00 03-29T04:00");
}

#[test]
fn old_and_endless_rules_are_entered_at_the_window() {
    let minute = window("2026-03-02T01:00", "2026-03-02T01:01");
    for (rule, expected) in [
        ("FREQ=SECONDLY", 60),
        ("FREQ=SECONDLY;COUNT=99999999999999", 60),
        ("FREQ=MINUTELY;COUNT=1000", 0),
        ("FREQ=HOURLY", 1),
        ("FREQ=DAILY", 1),
        ("FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30", 0),
        ("FREQ=SECONDLY;INTERVAL=2;BYSECOND=1", 0),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30;COUNT=5", 0),
        ("FREQ=WEEKLY;INTERVAL=4294967295;COUNT=5", 0),
        ("FREQ=DAILY;BYSETPOS=2", 0),
    ] {
        let source = series(":20000101T000000Z", rule);
        assert_eq!(
            starts_in(source, minute.clone()).split_whitespace().count(),
            expected,
            "{rule}"
        );
    }
}

#[test]
fn more_than_twenty_thousand_occurrences_are_an_error() {
    let count = |rule| {
        let item = Item::parse(series(":20260302T000000Z", rule)).unwrap();
        item.occurrences(year(), &berlin()).map(|found| found.len())
    };
    assert_eq!(count("FREQ=MINUTELY;COUNT=20000"), Ok(20_000));
    assert_eq!(count("FREQ=SECONDLY"), Err(ExpandError::TooManyOccurrences));
}

#[test]
fn a_heap_of_fruitless_rules_runs_out_of_budget() {
    let heap = |rule: &str| series(":20260302T000000Z", &[rule; 100].join("|RRULE:"));
    let counted = Item::parse(heap("FREQ=SECONDLY;COUNT=2"));
    assert_eq!(counted.unwrap_err(), ReadError::TooComplex);
    let item = Item::parse(heap("FREQ=SECONDLY;INTERVAL=2;BYSECOND=1")).unwrap();
    assert_eq!(
        item.occurrences(year(), &berlin()),
        Err(ExpandError::TooComplex)
    );
}

#[test]
fn a_minutely_rule_keeps_its_step_through_skipped_hours() {
    let source = series(
        "@:20260302T220000",
        "FREQ=MINUTELY;INTERVAL=11;BYHOUR=9;COUNT=2",
    );
    assert_eq!(starts(source), "03-02T22:00 03-03T09:00 03-03T09:11");
}

fn part(name: &'static str, values: &'static [&'static str]) -> impl Strategy<Value = String> {
    let listed =
        subsequence(values, 1..=2).prop_map(move |values| format!(";{name}={}", values.join(",")));
    prop_oneof![Just(String::new()), listed]
}

/// Rules that match often enough for the `rrule` crate to finish.
fn any_rule() -> impl Strategy<Value = String> {
    let base = select(
        &[
            "YEARLY",
            "YEARLY;BYMONTH=2,7",
            "YEARLY;BYDAY=20MO,-1FR",
            "YEARLY;BYMONTH=3;BYDAY=-1SU",
            "YEARLY;BYYEARDAY=1,100,-1",
            "YEARLY;BYWEEKNO=1,20;BYDAY=MO,SU",
            "YEARLY;BYMONTHDAY=13;BYDAY=FR",
            "MONTHLY",
            "MONTHLY;BYMONTHDAY=31,-3",
            "MONTHLY;BYDAY=2TU,-2WE,5FR",
            "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1,2",
            "WEEKLY",
            "WEEKLY;BYDAY=SU,TU",
            "WEEKLY;BYDAY=SU,TU;WKST=SU",
            "WEEKLY;BYMONTH=1,12",
            "DAILY",
            "DAILY;BYDAY=SA",
            "HOURLY",
            "HOURLY;BYDAY=TH",
            "MINUTELY",
        ][..],
    );
    let times = (
        part("BYHOUR", &["0", "9", "23"]),
        part("BYMINUTE", &["0", "30"]),
        part("BYSECOND", &["0", "59"]),
    );
    (base, select(&[1, 1, 11, 13][..]), times, 1..20).prop_map(
        |(base, interval, (hours, minutes, seconds), count)| {
            format!("FREQ={base};INTERVAL={interval}{hours}{minutes}{seconds};COUNT={count}")
        },
    )
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_part_of_a_series_agrees_with_the_rrule_crate(
        rule in any_rule(),
        start in 900_000_000..1_900_000_000_i64,
        skipped in any::<prop::sample::Index>(),
    ) {
        // The crate skips matches of such rules; the test above has their right values.
        prop_assume!(!(rule.contains("MINUTELY") && rule.contains("BYHOUR")));
        let first = Timestamp::from_second(start).unwrap().strftime(":%Y%m%dT%H%M%SZ").to_string();
        let reference: rrule::RRuleSet = format!("DTSTART{first}\nRRULE:{rule}").parse().unwrap();
        let mut expected: Vec<i64> = reference.all(100).dates.iter().map(|date| date.timestamp()).collect();
        expected.insert(0, start);
        expected.dedup();
        let expected = &expected[skipped.index(expected.len())..];
        let from = Timestamp::from_second(expected[0]).unwrap();
        let item = Item::parse(series(&first, &rule)).unwrap();
        let horizon: Timestamp = "2400-01-01T00:00Z".parse().unwrap();
        prop_assume!(expected.iter().all(|second| *second < horizon.as_second()));
        let found = item.occurrences(from..horizon, &TimeZone::UTC).unwrap();
        let found: Vec<i64> = found.iter().map(|found| found.start.timestamp(&TimeZone::UTC).as_second()).collect();
        prop_assert_eq!(found, expected);
    }
}
