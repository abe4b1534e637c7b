//! Lines, fields, zones and invitations.

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use orga_ical::{Invitation, Item, Person, ReadError, Status, Warning, invitation};

use crate::support::{berlin, calendar, moment, short, starts, starts_in, window, year};

const START: &str = "DTSTART@:20260302T090000";

fn in_zone(id: &str, definition: &str, start: &str) -> String {
    let definition = format!("VERSION:2.0\r\n{}", definition.replace('|', "\r\n"));
    calendar(&[&format!("DTSTART;TZID={id}:{start}")]).replace("VERSION:2.0\r\n", &definition)
}

#[test]
fn sloppy_lines_are_read() {
    let source = b"\xef\xbb\xbfbegin:vcalendar\nbegin:vevent \n\ndtstart;x=\"a:b;c\";tzid=\"asia/tokyo\":\
        20260302t170000\r\nno property\nsummary:Gr\xc3\r\n \xbc\n\n\t\xc3\x9fe\\, \\N\\\\n\\x\nend:vevent\nend:vcalendar";
    assert_eq!(starts(source), "03-02T09:00");
    let item = Item::parse(source).unwrap();
    assert_eq!(
        item.details().next().unwrap().summary.as_deref(),
        Some("Grüße, \n\\n\\x")
    );
}

#[test]
fn what_is_no_calendar_is_an_error() {
    assert_eq!(Item::parse("<html>").unwrap_err(), ReadError::NotCalendar);
    assert_eq!(
        Item::parse("BEGIN:VCALENDAR\n".repeat(100_000)).unwrap_err(),
        ReadError::TooDeep
    );
}

#[test]
fn a_few_calendars_in_one_item_are_all_read() {
    assert_eq!(
        starts(calendar(&[START]).repeat(2)),
        "03-02T09:00 03-02T09:00"
    );
    assert_eq!(
        Item::parse(calendar(&[START]).repeat(9)).unwrap_err(),
        ReadError::TooComplex
    );
}

#[test]
fn a_zone_that_changes_every_second_is_unknown() {
    let definition = "BEGIN:VTIMEZONE|TZID:Restless|BEGIN:STANDARD|DTSTART:19700101T000000|\
        TZOFFSETTO:+0100|RRULE:FREQ=SECONDLY|END:STANDARD|END:VTIMEZONE|";
    let item = Item::parse(in_zone("Restless", definition, "20260302T090000")).unwrap();
    assert_eq!(item.warnings(), [Warning::UnknownZone]);
}

#[test]
fn a_task_has_no_occurrences() {
    assert_eq!(starts(calendar(&[START]).replace("VEVENT", "VTODO")), "");
}

#[test]
fn an_unreadable_part_is_a_warning_and_the_rest_still_comes() {
    for (source, warning) in [
        (
            calendar(&[START, "RECURRENCE-ID:soon|DTSTART:20260303"]),
            Warning::UnreadableEvent,
        ),
        (
            calendar(&[START, "SUMMARY:No start"]),
            Warning::UnreadableEvent,
        ),
        (
            calendar(&[&format!("{START}|RRULE:FREQ=OFTEN")]),
            Warning::UnreadableRule,
        ),
        (
            calendar(&[&format!("{START}|RRULE:FREQ=DAILY;INTERVAL=0")]),
            Warning::UnreadableRule,
        ),
        (
            calendar(&[&format!("{START}|RRULE:RSCALE=HEBREW;FREQ=YEARLY")]),
            Warning::UnreadableRule,
        ),
        (
            calendar(&[&format!("{START}|RDATE:20260230")]),
            Warning::UnreadableDate,
        ),
        (
            calendar(&[START]).replace("END:VEVENT\r\n", ""),
            Warning::Unclosed,
        ),
        (
            in_zone("Atlantis", "", "20260302T090000"),
            Warning::UnknownZone,
        ),
        (
            in_zone("Etc/Unknown", "", "20260302T090000"),
            Warning::UnknownZone,
        ),
    ] {
        let item = Item::parse(&source).unwrap();
        assert_eq!(item.warnings(), [warning], "{source}");
        let found = item.occurrences(year(), &berlin()).unwrap();
        assert_eq!(
            found
                .iter()
                .map(|found| short(found.start))
                .collect::<Vec<_>>(),
            ["03-02T09:00"]
        );
    }
}

#[test]
fn every_field_is_read() {
    let source = calendar(&[
        "DTSTART@:20260302T090000|DURATION:PT1H|RRULE:freq=daily;count=1;x-a=b;\
        |SUMMARY:S|LOCATION:L|DESCRIPTION:|STATUS:cancelled|TRANSP:TRANSPARENT\
        |ORGANIZER;CN=\"Doe, ^'J^'\":MAILTO:j@a.example\
        |ATTENDEE;PARTSTAT=DECLINED;EMAIL=k@a.example:/123/principal/\
        |BEGIN:VALARM|DESCRIPTION:Alarm|TRIGGER:-PT15M|END:VALARM\
        |BEGIN:VALARM|TRIGGER;RELATED=END:-PT5M|END:VALARM\
        |BEGIN:VALARM|TRIGGER;VALUE=DATE-TIME:20260302T060000Z|END:VALARM\
        |BEGIN:VALARM|ACTION:NONE|TRIGGER:19760401T005545Z|END:VALARM",
    ]);
    let item = Item::parse(source).unwrap();
    let found = item.occurrences(year(), &berlin()).unwrap()[0];
    let details = found.details;
    assert_eq!((found.uid, item.uid()), ("u", Some("u")));
    assert_eq!(found.rrule, Some("FREQ=DAILY;COUNT=1"));
    assert_eq!(found.original_start, Some(moment("2026-03-02T09:00")));
    assert_eq!(
        found.reminders(&berlin()),
        [15, -55, 120].map(SignedDuration::from_mins)
    );
    let texts = [&details.summary, &details.location, &details.description];
    assert_eq!(texts.map(Option::as_deref), [Some("S"), Some("L"), None]);
    assert_eq!(
        (details.status, details.transparent),
        (Some(Status::Cancelled), true)
    );
    let organizer = details.organizer.as_ref().unwrap();
    assert_eq!(
        (organizer.name.as_deref(), &*organizer.address),
        (Some("Doe, \"J\""), "j@a.example")
    );
    assert_eq!(
        details.attendees,
        [Person {
            name: None,
            address: "k@a.example".into(),
            answer: Some(orga_ical::Answer::Declined)
        }]
    );
}

#[test]
fn zones_are_known_by_many_names() {
    for id in [
        "America/New_York",
        "US/Eastern",
        "Eastern Standard Time",
        "\"eastern standard time\"",
        "/America/New_York",
        "/freeassociation.sourceforge.net/Tzfile/America/New_York",
        "/citadel.org/20190914_1/America/Indiana/Indianapolis",
    ] {
        assert_eq!(
            starts(in_zone(id, "", "20260320T090000")),
            "03-20T14:00",
            "{id}"
        );
    }
}

#[test]
fn a_display_name_is_known_by_its_places_and_its_offset() {
    let start = |id: &str| {
        let source = in_zone(&format!("\"{id}\""), "", "20260716T100000");
        Some(invitation(&source, &berlin())?.start)
    };
    for (id, in_berlin) in [
        ("(UTC-08:00) Pacific Time (US & Canada)", "19:00"),
        ("(GMT+01.00) Amsterdam / Berlin / Bern / Rom", "10:00"),
        ("(GMT) Greenwich Mean Time : Dublin, Edinburgh", "11:00"),
        ("(UTC+05:30) Chennai, Kolkata, Mumbai, New Delhi", "06:30"),
        ("(UTC+10:00) Canberra, Melbourne, Sydney", "02:00"),
        ("(UTC) Coordinated Universal Time", "12:00"),
    ] {
        assert_eq!(
            start(id),
            Some(moment(&format!("2026-07-16T{in_berlin}"))),
            "{id}"
        );
    }
    assert_eq!(
        [start("(UTC+03:00) Berlin"), start("(UTC+01:00) Atlantis")],
        [None, None]
    );
}

#[test]
fn an_abbreviation_means_what_the_file_defines() {
    let summer = "BEGIN:VTIMEZONE|TZID:GMT|BEGIN:DAYLIGHT|DTSTART:20260101T000000|\
        TZOFFSETFROM:+0000|TZOFFSETTO:+0100|END:DAYLIGHT|END:VTIMEZONE|";
    for (definition, in_berlin) in [(summer, "2026-07-16T11:00"), ("", "2026-07-16T12:00")] {
        let event = invitation(&in_zone("GMT", definition, "20260716T100000"), &berlin());
        assert_eq!(event.unwrap().start, moment(in_berlin));
    }
}

#[test]
fn an_all_day_event_that_ends_on_its_own_date_lasts_that_day() {
    for end in ["DTEND;VALUE=DATE:20261012", "DURATION:P0D"] {
        let source = calendar(&[&format!("DTSTART;VALUE=DATE:20261012|{end}")]);
        assert_eq!(
            invitation(&source, &berlin()).unwrap().end,
            moment("2026-10-13")
        );
    }
}

#[test]
fn a_series_in_an_unknown_zone_keeps_its_last_occurrence() {
    let rule = "RRULE:FREQ=WEEKLY;UNTIL=20260309T090000Z";
    let source = calendar(&[&format!("DTSTART;TZID=Atlantis:20260302T180000|{rule}")]);
    let item = Item::parse(source).unwrap();
    assert_eq!(item.occurrences(year(), &berlin()).unwrap().len(), 2);
}

#[test]
fn every_windows_name_has_a_zone() {
    for (name, _) in include_str!("../src/zone/windows.txt")
        .lines()
        .filter_map(|line| line.split_once('='))
    {
        let item = Item::parse(in_zone(&format!("\"{name}\""), "", "20260320T090000")).unwrap();
        assert_eq!(item.warnings(), [], "{name}");
    }
}

#[test]
fn a_zone_of_the_items_own_is_followed_through_its_history() {
    let definition = "BEGIN:VTIMEZONE|TZID:(UTC-05:00) Here\\, there|\
        BEGIN:STANDARD|DTSTART:16010101T020000|TZOFFSETFROM:-0400|TZOFFSETTO:-0500|\
        RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11|END:STANDARD|\
        BEGIN:DAYLIGHT|DTSTART:16010101T020000|TZOFFSETFROM:-0500|TZOFFSETTO:-0400|\
        RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3;UNTIL=20260308T070000Z|RDATE:20280601T020000|END:DAYLIGHT|END:VTIMEZONE|";
    for (start, expected) in [
        ("20260308T015900", "03-08T07:59"),
        ("20260308T030000", "03-08T08:00"),
        ("20261101T013000", "11-01T06:30"),
        ("20270701T090000", "07-01T16:00"),
        ("20280701T090000", "07-01T15:00"),
    ] {
        let source = in_zone("\"(UTC-05:00) Here, there\"", definition, start);
        assert_eq!(
            starts_in(source, window("2026-01-01", "2029-01-01")),
            expected
        );
    }
}

#[test]
fn floating_and_all_day_times_follow_the_viewer() {
    let tokyo = TimeZone::get("Asia/Tokyo").unwrap();
    let tokyo_night = window("2026-03-01T16:00", "2026-03-01T17:00");
    for start in ["DTSTART:20260302T003000", "DTSTART;VALUE=DATE:20260302"] {
        let item = Item::parse(calendar(&[start])).unwrap();
        assert_eq!(
            item.occurrences(tokyo_night.clone(), &tokyo).unwrap().len(),
            1
        );
        assert_eq!(
            item.occurrences(tokyo_night.clone(), &berlin()).unwrap(),
            []
        );
    }
}

#[test]
fn an_invitation_gives_the_series_and_not_an_override() {
    let source = calendar(&[
        "RECURRENCE-ID:20260309T090000|DTSTART:20260310T090000",
        "SUMMARY:Lunch|DTSTART:20260302T090000|DURATION:PT1H|RRULE:FREQ=WEEKLY",
    ]);
    let expected = Invitation {
        method: Some("REQUEST".into()),
        uid: Some("u".into()),
        organizer: None,
        rrule: Some("FREQ=WEEKLY".into()),
        occurrence: None,
        following: false,
        zone: None,
        exceptions: 0,
        status: None,
        answer: None,
        more: 1,
        summary: Some("Lunch".into()),
        location: None,
        start: moment("2026-03-02T09:00"),
        end: moment("2026-03-02T10:00"),
    };
    assert_eq!(
        invitation(&source.replace("VERSION:2.0", "METHOD:request"), &berlin()),
        Some(expected)
    );
    assert_eq!(
        invitation(&in_zone("Atlantis", "", "20260302T090000"), &berlin()),
        None
    );
    assert_eq!(invitation("Hello", &berlin()), None);
}

#[test]
fn an_email_parameter_cannot_stand_in_for_the_address_that_is_mailed() {
    for value in ["mailto:real@a.example", "real@a.example"] {
        let event = format!("DTSTART@:20260302T090000|ORGANIZER;EMAIL=boss@b.example:{value}");
        let item = Item::parse(calendar(&[&event])).unwrap();
        let found = item.occurrences(year(), &berlin()).unwrap()[0];
        let organizer = found.details.organizer.as_ref().unwrap();
        assert_eq!(organizer.address, "real@a.example");
    }
}
