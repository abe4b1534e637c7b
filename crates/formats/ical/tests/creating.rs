//! New events, their rules and their zone definitions.

use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use orga_ical::{
    Context, EditError, End, Item, Moment, NewEvent, RuleError, create, normalize_rule,
};

use crate::support::{context, context_in_utc, moment, new_event, spans, text};

fn repeating(start: &str, rule: &str) -> Result<String, EditError> {
    let event = NewEvent {
        rrule: Some(rule.into()),
        ..new_event(moment(start))
    };
    create(&event, &context()).map(|source| text(&source))
}

#[test]
fn a_timed_event_has_its_zone_and_every_field() {
    let event = NewEvent {
        location: Some("Room 1, left".into()),
        description: Some("a\r\nb".into()),
        rrule: Some("rrule:byday=mo;freq=weekly;until=2026-07-06".into()),
        reminders: [15, 1440, 15].map(SignedDuration::from_mins).into(),
        transparent: true,
        ..new_event(moment("2026-03-02T09:00"))
    };
    let expected = "BEGIN:VCALENDAR|VERSION:2.0|PRODID:-//Orga//Orga//EN|BEGIN:VTIMEZONE|TZID:Europe/Berlin|\
        BEGIN:STANDARD|DTSTART:19961027T030000|TZOFFSETFROM:+0200|TZOFFSETTO:+0100|TZNAME:CET|\
        RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU|END:STANDARD|\
        BEGIN:DAYLIGHT|DTSTART:19970330T020000|TZOFFSETFROM:+0100|TZOFFSETTO:+0200|TZNAME:CEST|\
        RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU|END:DAYLIGHT|END:VTIMEZONE|\
        BEGIN:VEVENT|UID:u|DTSTAMP:20260201T120000Z|CREATED:20260201T120000Z|LAST-MODIFIED:20260201T120000Z|\
        DTSTART@:20260302T090000|DTEND@:20260302T100000|RRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20260706T215959Z|\
        SUMMARY:Standup|LOCATION:Room 1\\, left|DESCRIPTION:a\\nb|TRANSP:TRANSPARENT|\
        BEGIN:VALARM|ACTION:DISPLAY|DESCRIPTION:Reminder|TRIGGER:-PT15M|END:VALARM|\
        BEGIN:VALARM|ACTION:DISPLAY|DESCRIPTION:Reminder|TRIGGER:-P1D|END:VALARM|END:VEVENT|END:VCALENDAR|";
    assert_eq!(text(&create(&event, &context()).unwrap()), expected);
}

#[test]
fn utc_is_named_and_defined_like_any_zone() {
    let event = NewEvent {
        rrule: Some("FREQ=DAILY;UNTIL=20260303".into()),
        ..new_event(moment("2026-03-02T09:00"))
    };
    let source = text(&create(&event, &context_in_utc()).unwrap());
    for lines in [
        "BEGIN:VTIMEZONE|TZID:Etc/UTC|BEGIN:STANDARD|DTSTART:19700101T000000|TZOFFSETFROM:+0000|",
        "DTSTART;TZID=Etc/UTC:20260302T080000|DTEND;TZID=Etc/UTC:20260302T090000|",
        "UNTIL=20260303T235959Z|",
    ] {
        assert!(source.contains(lines), "{source}");
    }
}

#[test]
fn an_all_day_event_has_dates_and_no_zone() {
    let source = repeating("2026-03-02", "FREQ=DAILY;UNTIL=20260303T120000Z").unwrap();
    assert!(source.contains(
        "DTSTART;VALUE=DATE:20260302|DTEND;VALUE=DATE:20260303|RRULE:FREQ=DAILY;UNTIL=20260303|"
    ));
    assert!(!source.contains("VTIMEZONE"));
}

#[test]
fn both_passes_of_a_repeated_hour_can_be_written() {
    for start in ["2026-10-25T00:30Z", "2026-10-25T01:30Z"] {
        let start: Timestamp = start.parse().unwrap();
        let source = create(&new_event(Moment::Instant(start)), &context()).unwrap();
        let item = Item::parse(source).unwrap();
        let found = item.overview(&TimeZone::UTC).unwrap().main;
        let end = start + SignedDuration::from_hours(1);
        assert_eq!(
            (found.start, found.end),
            (Moment::Instant(start), Moment::Instant(end))
        );
    }
}

#[test]
fn a_zone_without_a_name_is_defined_too() {
    let zone = TimeZone::fixed(Offset::from_seconds(19_800).unwrap());
    let source = create(
        &new_event(moment("2026-03-02T09:00")),
        &Context { zone, ..context() },
    )
    .unwrap();
    assert!(text(&source).contains("DTSTART;TZID=Local+0530:20260302T133000"));
    assert_eq!(spans(source), "03-02T09:00/03-02T10:00");
}

#[test]
fn an_impossible_event_is_refused() {
    let timed = || new_event(moment("2026-03-02T09:00"));
    let ending = |start, end| NewEvent {
        end: Some(end),
        ..new_event(moment(start))
    };
    let second_pass = Moment::Instant("2026-10-25T01:30Z".parse().unwrap());
    for (event, expected) in [
        (
            ending("2026-03-02T09:00", End::At(moment("2026-03-02T09:00"))),
            EditError::EndNotAfterStart,
        ),
        (
            ending("2026-03-02", End::At(moment("2026-03-02"))),
            EditError::EndNotAfterStart,
        ),
        (
            ending("2026-03-02", End::At(moment("2026-03-03T09:00"))),
            EditError::MixedKinds,
        ),
        (
            ending("2026-03-02", End::After(SignedDuration::from_hours(1))),
            EditError::PartialDay,
        ),
        (
            ending("2026-03-02T09:00", End::After(SignedDuration::MAX)),
            EditError::OutOfRange,
        ),
        (
            new_event(Moment::Instant(Timestamp::MIN)),
            EditError::OutOfRange,
        ),
        (
            NewEvent {
                reminders: vec![SignedDuration::MIN],
                ..timed()
            },
            EditError::OutOfRange,
        ),
        (
            NewEvent {
                summary: "a\0".into(),
                ..timed()
            },
            EditError::ControlCharacter("summary"),
        ),
        (
            NewEvent {
                uid: "a\rATTENDEE:b".into(),
                ..timed()
            },
            EditError::BadUid,
        ),
        (
            NewEvent {
                rrule: Some("FREQ=DAILY".into()),
                ..new_event(second_pass)
            },
            EditError::RepeatedHour,
        ),
    ] {
        assert_eq!(create(&event, &context()), Err(expected), "{event:?}");
    }
}

#[test]
fn a_bad_rule_is_refused_with_its_fault() {
    for (rule, expected) in [
        ("COUNT=3", RuleError::NoFrequency),
        (
            "FREQ=DAILY\r\nATTENDEE:mailto:a@b.example",
            RuleError::BadValue("FREQ"),
        ),
        ("FREQ=DAILY;EVERY=2", RuleError::UnknownPart),
        ("FREQ=DAILY;COUNT=-1", RuleError::BadValue("COUNT")),
        ("FREQ=DAILY;COUNT=0", RuleError::BadValue("COUNT")),
        ("FREQ=DAILY;FREQ=DAILY", RuleError::Repeated("FREQ")),
        (
            "FREQ=DAILY;COUNT=2;UNTIL=20270101",
            RuleError::Conflict("COUNT", "UNTIL"),
        ),
        (
            "FREQ=WEEKLY;BYDAY=1MO",
            RuleError::Conflict("a numbered BYDAY", "this FREQ"),
        ),
    ] {
        assert_eq!(normalize_rule(rule), Err(expected), "{rule}");
    }
    assert_eq!(
        repeating("2026-03-02", "FREQ=DAILY;UNTIL=20260301"),
        Err(RuleError::EndsBeforeStart.into())
    );
    assert_eq!(
        repeating("2026-03-02", "FREQ=WEEKLY;BYDAY=TU"),
        Err(EditError::StartOffRule)
    );
    assert!(matches!(
        repeating("2026-03-02", "FREQ=HOURLY"),
        Err(EditError::Rule(RuleError::Conflict(..)))
    ));
}

#[test]
fn the_definition_of_every_zone_agrees_with_the_database() {
    let zones = jiff::tz::db()
        .available()
        .map(|name| TimeZone::get(name.as_str()).unwrap());
    let horizon: Timestamp = "2160-01-01T00:00Z".parse().unwrap();
    for (zone, year) in zones
        .filter(TimeZone::is_primary)
        .zip([2026, 2026, 1985].into_iter().cycle())
    {
        let Some(name) = zone.iana_name().map(str::to_owned) else {
            continue;
        };
        let start: Timestamp = format!("{year}-06-15T12:00Z").parse().unwrap();
        let source = create(
            &new_event(Moment::Instant(start)),
            &Context {
                zone: zone.clone(),
                ..context()
            },
        )
        .unwrap();
        let changes = zone
            .following(start)
            .map(|change| change.timestamp())
            .take_while(|at| *at < horizon);
        // The last second before each change, and the first after it that is not a repeat.
        let near = changes.flat_map(|at| {
            let before = at - SignedDuration::from_secs(1);
            let repeated = zone.to_offset(before).duration_since(zone.to_offset(at));
            [before, at + repeated.max(SignedDuration::ZERO)]
        });
        let expected: Vec<Timestamp> = [start].into_iter().chain(near).chain([horizon]).collect();
        // Under another name, only the definition can say what these wall-clock times mean.
        let walls: Vec<String> = expected
            .iter()
            .map(|at| zone.to_datetime(*at).strftime("%Y%m%dT%H%M%S").to_string())
            .collect();
        let name = if zone == TimeZone::UTC {
            "Etc/UTC"
        } else {
            &name
        };
        let source = String::from_utf8(source)
            .unwrap()
            .replace(&format!("TZID:{name}\r"), "TZID:Own\r")
            .replace(&format!("TZID={name}:"), "TZID=Own:")
            .replace(
                "END:VEVENT",
                &format!("RDATE;TZID=Own:{}\nEND:VEVENT", walls.join(",")),
            );
        let item = Item::parse(source).unwrap();
        let found = item
            .occurrences(start..Timestamp::MAX, &TimeZone::UTC)
            .unwrap();
        let found: Vec<Timestamp> = found
            .iter()
            .map(|found| found.start.timestamp(&zone))
            .collect();
        assert!(
            item.warnings().is_empty() && found == expected,
            "{name} from {year}"
        );
    }
}
