//! Series with their exceptions and overrides.

use std::path::Path;

use jiff::tz::TimeZone;
use orga_ical::{Item, Moment};

use crate::support::{calendar, describe, short, spans, starts, starts_in, window, year};

const WEEKLY: &str = "DTSTART@:20260302T090000|DTEND@:20260302T100000|RRULE:FREQ=WEEKLY;COUNT=3";
const ALL_DAY: &str = "DTSTART;VALUE=DATE:20260302|RRULE:FREQ=DAILY;COUNT=3";

#[test]
fn the_sample_calendars_have_their_listed_occurrences() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/written");
    let text = |moment| match moment {
        Moment::Date(date) => date.to_string(),
        Moment::Instant(instant) => instant.strftime("%Y-%m-%dT%H:%M").to_string(),
    };
    for line in include_str!("written/expected.txt").lines().skip(1) {
        let (name, expected) = line.split_once(' ').unwrap();
        let item = Item::parse(std::fs::read(folder.join(name)).unwrap()).unwrap();
        let found: Vec<String> = [
            window("2026-01-01", "2026-05-01"),
            window("2026-10-01", "2026-11-01"),
        ]
        .into_iter()
        .flat_map(|window| item.occurrences(window, &TimeZone::UTC).unwrap())
        .map(|found| format!("{}/{}", text(found.start), text(found.end)))
        .collect();
        assert_eq!(found.join(" "), expected, "{name}");
        assert_eq!(item.warnings(), [], "{name}");
    }
}

#[test]
fn an_end_is_found_however_it_is_given() {
    for (lines, expected) in [
        (
            "DTSTART@:20260302T090000|DTEND@:20260302T080000",
            "03-02T08:00/03-02T09:00",
        ),
        (
            "DTSTART@:20260302T090000|DURATION:-PT1H",
            "03-02T08:00/03-02T09:00",
        ),
        ("DTSTART:20260305|DTEND:20260302", "03-02/03-05"),
        ("DTSTART:20260302|DURATION:P1W", "03-02/03-09"),
        ("DTSTART:20260302|DURATION:PT10H", "03-02T00:00/03-02T10:00"),
        (
            "DTSTART:20260302|DTEND@:20260302T100000",
            "03-02T00:00/03-02T10:00",
        ),
        (
            "DTSTART@:20260302T090000|DTEND:20260303",
            "03-02T09:00/03-03T00:00",
        ),
        (
            "DTSTART@:20260302T090000|DTEND:20260302T090000Z|DURATION:PT0S",
            "03-02T09:00/03-02T10:00",
        ),
        (
            "DTSTART@:20260328T120000|DURATION:P1D",
            "03-28T12:00/03-29T12:00",
        ),
        (
            "DTSTART@:20260328T120000|DURATION:PT24H",
            "03-28T12:00/03-29T13:00",
        ),
        (
            "DTSTART@:20260329T023000|DTEND@:20260329T030000",
            "03-29T03:30/03-29T04:00",
        ),
        (
            "DTSTART@:20260327T220000|DTEND@:20260328T060000|RRULE:FREQ=DAILY;COUNT=2",
            "03-27T22:00/03-28T06:00 03-28T22:00/03-29T06:00",
        ),
    ] {
        assert_eq!(spans(calendar(&[lines])), expected, "{lines}");
    }
}

#[test]
fn a_window_has_what_overlaps_it() {
    let source = calendar(&[WEEKLY]);
    assert_eq!(
        starts_in(&source, window("2026-03-09T09:59", "2026-03-16T09:00")),
        "03-09T09:00"
    );
    assert_eq!(
        starts_in(&source, window("2026-03-09T10:00", "2026-03-16T09:01")),
        "03-16T09:00"
    );
    let instant = calendar(&["DTSTART@:20260302T090000"]);
    assert_eq!(
        starts_in(&instant, window("2026-03-02T09:00", "2026-03-03")),
        "03-02T09:00"
    );
    assert_eq!(
        starts_in(&instant, window("2026-03-02", "2026-03-02T09:00")),
        ""
    );
    let holiday = calendar(&["DTSTART:20260302|DTEND:20260302|RRULE:FREQ=YEARLY"]);
    assert_eq!(
        starts_in(holiday, window("2027-03-02T12:00", "2027-03-04")),
        "03-02"
    );
    let period = calendar(&[&format!(
        "{WEEKLY}|RDATE;VALUE=PERIOD:20260401T000000Z/20260601T000000Z"
    )]);
    assert_eq!(
        starts_in(period, window("2026-05-30", "2026-05-31")),
        "04-01T02:00"
    );
}

#[test]
fn an_exception_counts_in_any_type_and_zone() {
    for exception in [
        "EXDATE@:20260309T090000,",
        "EXDATE:20260309T080000Z",
        "EXDATE;TZID=Asia/Tokyo:20260309T170000",
        "EXDATE:20260309T090000",
        "EXDATE;VALUE=DATE:20260309",
        "EXDATE:20260309T090000Z",
        "EXDATE:20260309T080000",
    ] {
        let source = calendar(&[&format!("{WEEKLY}|{exception}")]);
        assert_eq!(starts(source), "03-02T09:00 03-16T09:00", "{exception}");
    }
    for exception in [
        "EXDATE@:20260303T000000",
        "EXDATE:20260303T000000Z",
        "EXDATE:20260302T230000Z",
    ] {
        assert_eq!(
            starts(calendar(&[&format!("{ALL_DAY}|{exception}")])),
            "03-02 03-04",
            "{exception}"
        );
    }
}

#[test]
fn added_dates_count_once_and_can_be_excluded() {
    let dates = "RDATE:20260309T080000Z,20260101T110000Z|RDATE;VALUE=DATE:20260401,20260402\
        |EXDATE@:20260402T090000,20260302T090000|RDATE;VALUE=PERIOD@:20260316T090000/PT3H";
    assert_eq!(
        spans(calendar(&[&format!("{WEEKLY}|{dates}")])),
        "01-01T12:00/01-01T13:00 03-09T09:00/03-09T10:00 03-16T09:00/03-16T12:00 04-01T09:00/04-01T10:00"
    );
}

#[test]
fn an_override_shows_where_it_moved_to_and_keeps_its_original_start() {
    let source = calendar(&["RECURRENCE-ID:20260309T080000Z|DTSTART:20260701", WEEKLY]);
    assert_eq!(starts_in(&source, window("2026-03-09", "2026-03-10")), "");
    let original = describe(&source, window("2026-07-01", "2026-07-02"), |found| {
        assert!(found.is_all_day());
        short(found.original_start.unwrap())
    });
    assert_eq!(original, "03-09T09:00");
}

#[test]
fn an_override_of_an_all_day_series_may_be_named_by_midnight() {
    let source = calendar(&[ALL_DAY, "RECURRENCE-ID@:20260303T000000|DTSTART:20260310"]);
    assert_eq!(starts(source), "03-02 03-04 03-10");
}

#[test]
fn the_highest_sequence_wins() {
    let source = calendar(&[
        "DTSTART@:20260101T090000|RRULE:FREQ=DAILY",
        &format!("{WEEKLY}|SEQUENCE:0"),
        "RECURRENCE-ID@:20260309T090000|DTSTART@:20260310T090000|SEQUENCE:9",
        "RECURRENCE-ID:20260309T080000Z|DTSTART@:20260311T090000|SEQUENCE:10",
    ]);
    assert_eq!(starts(source), "03-02T09:00 03-11T09:00 03-16T09:00");
}

#[test]
fn an_override_off_the_rule_shows_unless_excluded_or_an_old_copy_of_the_master() {
    let master = format!("{WEEKLY}|SEQUENCE:2|EXDATE@:20260309T090000");
    let source = calendar(&[
        &master,
        "RECURRENCE-ID@:20260309T090000|DTSTART@:20260310T090000",
        "RECURRENCE-ID@:20260304T090000|DTSTART@:20260304T090000|RRULE:FREQ=DAILY|SEQUENCE:1",
        "RECURRENCE-ID@:20260305T090000|DTSTART@:20260305T090000|SEQUENCE:1",
        "RECURRENCE-ID@:20260316T090000|DTSTART@:20260317T090000|RRULE:FREQ=DAILY|SEQUENCE:1",
    ]);
    assert_eq!(starts(source), "03-02T09:00 03-05T09:00 03-17T09:00");
}

#[test]
fn this_and_future_moves_and_renames_up_to_the_next_one() {
    let source = calendar(&[
        "SUMMARY:a|DTSTART@:20260316T090000|RRULE:FREQ=WEEKLY;COUNT=6",
        "SUMMARY:b|RECURRENCE-ID;RANGE=THISANDFUTURE:20260323T080000Z|DTSTART:20260324T100000Z",
        "SUMMARY:c|RECURRENCE-ID@:20260406T090000|DTSTART@:20260406T070000",
        "SUMMARY:d|RECURRENCE-ID;RANGE=thisandfuture@:20260413T090000|DTSTART:20260901",
    ]);
    let found = describe(&source, year(), |found| {
        short(found.start) + found.details.summary.as_ref().unwrap()
    });
    assert_eq!(
        found,
        "03-16T09:00a 03-24T11:00b 03-31T11:00b 04-06T07:00c 09-01d 09-08d"
    );
    assert_eq!(
        starts_in(&source, window("2026-09-08T20:00", "2026-09-09")),
        "09-08"
    );
}

#[test]
fn events_without_a_uid_are_separate() {
    let source = calendar(&["DTSTART:20260302", "DTSTART:20260303"]).replace("UID:u\r\n", "");
    assert_eq!(starts(source), "03-02 03-03");
}
