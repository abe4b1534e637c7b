//! Changes to an event's times and zone.

use super::*;

#[test]
fn a_start_alone_keeps_the_length_and_how_it_is_written() {
    for (old, start, new) in [
        (
            SINGLE,
            "2026-03-29T01:45",
            "DTSTART@:20260329T014500|DTEND@:20260329T031500|",
        ),
        (
            "DTSTART@:20260302T090000|DURATION:PT2H",
            "2026-03-03T10:00",
            "DTSTART@:20260303T100000|DURATION:PT2H|",
        ),
        (
            "DTSTART:20260302T090000|DTEND:20260304T170000",
            "2026-03-28T09:00",
            "DTSTART:20260328T090000|DTEND:20260330T170000|",
        ),
        (
            "DTSTART:20260302|DTEND:20260305",
            "2026-04-01",
            "DTSTART;VALUE=DATE:20260401|DTEND;VALUE=DATE:20260404|",
        ),
        (
            SINGLE,
            "2026-04-01",
            "DTSTART;VALUE=DATE:20260401|DTEND;VALUE=DATE:20260402|",
        ),
        (
            "DTSTART:20260302|DURATION:P2D",
            "2026-04-01T08:00",
            "DTSTART@:20260401T080000|DTEND@:20260401T090000|",
        ),
        (
            "DTSTART;TZID=Tokyo Standard Time:20260302T090000|DTEND@:20260302T150000",
            "2026-03-03T02:00",
            "DTSTART;TZID=Tokyo Standard Time:20260303T100000|DTEND@:20260303T160000|",
        ),
    ] {
        let found = text(&updated(calendar(&[old]), Scope::Single, &starting(start)));
        assert!(found.contains(new), "{found}");
    }
}

#[test]
fn a_new_zone_gets_its_definition() {
    let tokyo = Context {
        zone: TimeZone::get("Asia/Tokyo").unwrap(),
        ..context()
    };
    let changes = Changes {
        rezone: true,
        ..starting("2026-03-16T09:00")
    };
    let item = update(rich_series(), "u", Scope::Series, &changes, "new", &tokyo)
        .unwrap()
        .item;
    assert!(text(&item).contains("BEGIN:VTIMEZONE|TZID:Asia/Tokyo|"));
    assert_eq!(
        agenda(item),
        "03-16T09:00a 03-30T10:00b 04-08T15:00a 04-13T10:00a 05-01T10:00a"
    );
}

#[test]
fn a_zone_that_is_written_is_defined_once() {
    let source = calendar(&["DTSTART;TZID=Tokyo Standard Time:20260302T170000|RRULE:FREQ=DAILY"]);
    let once = left(source, one("2026-03-03T09:00")).unwrap();
    let twice = text(&left(once, one("2026-03-04T09:00")).unwrap());
    assert_eq!(twice.matches("|TZID:Tokyo Standard Time|").count(), 1);
    assert!(twice.contains("|EXDATE;TZID=Tokyo Standard Time:20260304T170000|"));
}

#[test]
fn in_utc_an_event_keeps_the_form_that_it_has() {
    let named = "DTSTART;TZID=Etc/UTC:20260303T080000|";
    for (stored, expected) in [
        ("DTSTART:20260302T080000Z", "DTSTART:20260303T080000Z|"),
        ("DTSTART;TZID=Etc/UTC:20260302T080000", named),
        // As Radicale stores that.
        ("DTSTART;TZID=Etc/UTC:20260302T080000Z", named),
        ("DTSTART;VALUE=DATE:20260302", named),
    ] {
        let (source, changes) = (calendar(&[stored]), starting("2026-03-03T09:00"));
        let moved = update(source, "u", Scope::Single, &changes, "", &context_in_utc());
        let moved = text(&moved.unwrap().item);
        assert!(moved.contains(expected), "{moved}");
        assert_eq!(moved.contains("VTIMEZONE"), expected == named, "{moved}");
    }
}
