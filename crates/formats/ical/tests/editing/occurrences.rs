//! Changes to one occurrence, and to one and all that follow.

use super::*;

#[test]
fn one_occurrence_gets_one_override_however_often_it_changes() {
    let source = calendar(&[&format!(
        "{WEEKLY}|X-KEPT:1|BEGIN:VALARM|TRIGGER:-PT5M|END:VALARM"
    )]);
    let moved = updated(
        &source,
        one("2026-03-30T09:00"),
        &starting("2026-03-31T11:00"),
    );
    let renamed = updated(moved, one("2026-03-30T09:00"), &named("b"));
    assert_eq!(
        agenda(&renamed),
        "03-16T09:00a 03-23T09:00a 03-31T11:00b 04-06T09:00a 04-13T09:00a"
    );
    assert!(text(&renamed).contains(&format!("UID:u|{WEEKLY}|X-KEPT:1|BEGIN:VALARM")));
    let counts = [
        "RECURRENCE-ID@:20260330T090000",
        "FREQ=WEEKLY",
        "X-KEPT",
        "TRIGGER",
    ]
    .map(|line| text(&renamed).matches(line).count());
    assert_eq!(counts, [1, 1, 2, 2]);
}

#[test]
fn an_occurrence_in_a_gap_is_named_as_it_is_listed() {
    let source = calendar(&["DTSTART@:20260328T023000|RRULE:FREQ=DAILY;COUNT=3"]);
    let rest = left(&source, one("2026-03-29T03:30")).unwrap();
    assert!(text(&rest).contains("EXDATE@:20260329T023000"));
    assert_eq!(
        split(&source, "2026-03-29T03:30", &named("b")),
        ["03-28T02:30", "03-29T03:30b 03-30T02:30b"]
    );
}

#[test]
fn occurrences_under_this_and_future_change_alone() {
    let source = calendar(&[WEEKLY, REACHING]);
    let later = updated(&source, one("2026-04-06T09:00"), &named("x"));
    assert_eq!(
        agenda(later),
        "03-16T09:00a 03-24T11:00r 03-31T11:00r 04-07T11:00x 04-14T11:00r"
    );
    let first = updated(
        &source,
        one("2026-03-23T09:00"),
        &starting("2026-03-25T08:00"),
    );
    assert_eq!(
        agenda(first),
        "03-16T09:00a 03-25T08:00r 03-31T11:00r 04-07T11:00r 04-14T11:00r"
    );
    let without = left(&source, one("2026-03-23T09:00")).unwrap();
    assert_eq!(
        agenda(without),
        "03-16T09:00a 03-31T11:00r 04-07T11:00r 04-14T11:00r"
    );
    let halves = split(&source, "2026-04-06T09:00", &starting("2026-04-08T12:00"));
    assert_eq!(
        halves,
        [
            "03-16T09:00a 03-24T11:00r 03-31T11:00r",
            "04-08T12:00r 04-15T12:00r"
        ]
    );
}

#[test]
fn a_split_puts_everything_on_its_side() {
    let changes = Changes {
        summary: Some("c".into()),
        ..starting("2026-03-30T10:00")
    };
    let halves = split(rich_series(), "2026-03-30T09:00", &changes);
    assert_eq!(
        halves,
        [
            "03-16T09:00a",
            "03-30T10:00c 04-08T15:00c 04-13T10:00c 05-01T10:00c"
        ]
    );
    let Updated { item, following } =
        try_update(rich_series(), from("2026-03-30T09:00"), &changes).unwrap();
    assert!(text(&item).contains(
        "RRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20260330T065959Z|EXDATE:20260323T080000Z|SEQUENCE"
    ));
    assert!(
        text(&following.unwrap())
            .contains("RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=3|RDATE@:20260501T100000|")
    );
}

#[test]
fn following_from_the_first_occurrence_is_the_series() {
    let source = calendar(&[&format!("{WEEKLY}|EXDATE@:20260316T090000,20260323T090000")]);
    let item = updated(
        source,
        from("2026-03-30T09:00"),
        &starting("2026-03-30T10:00"),
    );
    assert!(has_event(&item, "u"));
    assert_eq!(starts(item), "03-30T10:00 04-06T10:00 04-13T10:00");
}

#[test]
fn deleting_says_when_nothing_is_left() {
    assert_eq!(left(calendar(&[SINGLE]), Scope::Single), None);
    assert_eq!(left(rich_series(), Scope::Series), None);
    assert_eq!(left(rich_series(), from("2026-03-16T09:00")), None);
    assert_eq!(left(calendar(&[MOVED]), one("2026-04-06T09:00")), None);
    assert_eq!(left(calendar(&["DTSTART:soon"]), Scope::Single), None);
    let rest = left(rich_series(), from("2026-04-06T09:00")).unwrap();
    let rest = left(rest, one("2026-03-16T09:00")).unwrap();
    assert_eq!(agenda(&rest), "03-30T09:00b");
    assert_eq!(left(rest, one("2026-03-30T09:00")), None);
}
