//! Changes to a whole series and its rule.

use super::*;

#[test]
fn a_series_takes_its_exceptions_along() {
    let changes = Changes {
        summary: Some("c".into()),
        ..starting("2026-03-17T10:00")
    };
    let item = updated(rich_series(), Scope::Series, &changes);
    assert_eq!(
        agenda(&item),
        "03-17T10:00c 03-31T10:00b 04-08T15:00c 04-14T10:00c 05-02T10:00c"
    );
    assert!(text(&item).contains("RRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=5|"));
    let all_day = updated(rich_series(), Scope::Series, &starting("2026-03-16"));
    assert_eq!(agenda(&all_day), "03-16a 03-30b 04-08T15:00a 04-13a 05-01a");
    let back = updated(all_day, Scope::Series, &starting("2026-03-16T09:00"));
    assert_eq!(agenda(back), agenda(rich_series()));
}

#[test]
fn a_new_length_reaches_overrides_that_had_the_old_one() {
    let longer = RENAMED.replace("T093000", "T120000");
    let source = calendar(&[
        &WEEKLY.replace("COUNT=5", "COUNT=4|EXDATE:20260323"),
        &longer,
        MOVED,
    ]);
    let changes = Changes {
        end: Some(End::At(moment("2026-03-16T10:00"))),
        ..Changes::default()
    };
    let expected = "03-16T09:00/03-16T10:00 03-30T09:00/03-30T12:00 04-08T15:00/04-08T16:00";
    assert_eq!(spans(updated(source, Scope::Series, &changes)), expected);
}

#[test]
fn an_all_day_series_that_ends_in_utc_moves_with_the_days_that_were_listed() {
    // Noon, and then the next midnight in Berlin.
    for (until, expected) in [("120000", "03-20 03-21"), ("230000", "03-20 03-21 03-22")] {
        let event = format!("DTSTART:20260310|RRULE:FREQ=DAILY;UNTIL=20260311T{until}Z");
        for scope in [Scope::Series, from("2026-03-10")] {
            let moved = updated(calendar(&[&event]), scope, &starting("2026-03-20"));
            assert_eq!(starts(moved), expected, "{until}");
        }
    }
}

#[test]
fn a_rule_moves_with_its_start() {
    for (rule, start, expected) in [
        (
            "FREQ=DAILY;UNTIL=20260311T080000Z",
            "2026-03-10T10:00",
            "03-10T10:00 03-11T10:00",
        ),
        (
            "FREQ=DAILY;UNTIL=20260312T075959Z",
            "2026-03-10",
            "03-10 03-11",
        ),
        (
            "FREQ=DAILY;BYHOUR=9;COUNT=2",
            "2026-03-10T10:15",
            "03-10T10:15 03-11T10:15",
        ),
        (
            "FREQ=WEEKLY;BYDAY=TU,TH;COUNT=2",
            "2026-03-17T08:00",
            "03-17T08:00 03-19T08:00",
        ),
        (
            "FREQ=MONTHLY;BYDAY=2TU;COUNT=3|EXDATE@:20260414T090000",
            "2026-03-11T09:00",
            "03-11T09:00 05-13T09:00",
        ),
        (
            "FREQ=MONTHLY;BYDAY=TU;BYSETPOS=2;UNTIL=20260414T070000Z",
            "2026-03-19T09:00",
            "03-19T09:00 04-16T09:00",
        ),
        (
            "FREQ=MONTHLY;BYMONTHDAY=10;COUNT=3|EXDATE@:20260410T090000",
            "2026-04-02T09:00",
            "04-02T09:00 06-02T09:00",
        ),
        (
            "FREQ=YEARLY;BYMONTH=3;BYMONTHDAY=10",
            "2026-05-01T09:00",
            "05-01T09:00",
        ),
    ] {
        let source = calendar(&[&format!("DTSTART@:20260310T090000|RRULE:{rule}")]);
        assert_eq!(
            starts(updated(source, Scope::Series, &starting(start))),
            expected,
            "{rule}"
        );
    }
}

#[test]
fn a_move_that_the_rule_contradicts_needs_a_new_rule() {
    let source = |rule| calendar(&[&format!("DTSTART@:20260331T090000|RRULE:{rule}")]);
    let changes = starting("2026-04-01T10:00");
    for rule in [
        "FREQ=WEEKLY;BYDAY=TU,WE",
        "FREQ=MONTHLY;BYMONTHDAY=-1",
        "FREQ=DAILY;BYHOUR=9,17",
    ] {
        assert_eq!(
            try_update(source(rule), Scope::Series, &changes),
            Err(EditError::StartOffRule),
            "{rule}"
        );
    }
    let changes = ruled("FREQ=WEEKLY;BYDAY=WE,TH;COUNT=2", changes);
    assert_eq!(
        starts(updated(
            source("FREQ=WEEKLY;BYDAY=TU,WE"),
            Scope::Series,
            &changes
        )),
        "04-01T10:00 04-02T10:00"
    );
}

#[test]
fn a_rule_can_be_given_replaced_and_cleared() {
    let fortnightly = ruled("FREQ=WEEKLY;INTERVAL=2;COUNT=3", Changes::default());
    let in_utc = calendar(&["DTSTART:20260316T080000Z"]);
    assert_eq!(
        starts(updated(in_utc, Scope::Single, &fortnightly)),
        "03-16T09:00 03-30T09:00 04-13T09:00"
    );
    let replaced = updated(rich_series(), Scope::Series, &fortnightly);
    assert_eq!(
        agenda(replaced),
        "03-16T09:00a 03-30T09:00b 04-13T09:00a 05-01T09:00a"
    );
    let clear = Changes {
        rrule: Change::Clear,
        ..Changes::default()
    };
    let single = updated(rich_series(), Scope::Series, &clear);
    assert_eq!(
        agenda(updated(single, Scope::Single, &named("s"))),
        "03-16T09:00s"
    );
    assert_eq!(
        split(rich_series(), "2026-04-06T09:00", &clear)[1],
        "04-08T15:00a"
    );
}
