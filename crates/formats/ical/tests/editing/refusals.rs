//! What an edit must not do.

use super::*;

#[test]
fn another_event_in_the_item_is_left_alone() {
    let source = calendar(&["DTSTART:20260101", WEEKLY]).replacen("UID:u", "UID:uu", 1);
    assert_eq!(starts(left(&source, Scope::Series).unwrap()), "01-01");
    assert_eq!(
        split(&source, "2026-04-13T09:00", &named("b"))[1],
        "04-13T09:00b"
    );
}

#[test]
fn a_change_that_makes_no_sense_is_refused() {
    let (single, series, rename) = (calendar(&[SINGLE]), rich_series(), named("x"));
    let early = Changes {
        end: Some(End::At(moment("2026-03-02T08:00"))),
        ..Changes::default()
    };
    let (daily, later) = (
        ruled("FREQ=DAILY", Changes::default()),
        starting("2026-03-16T10:00"),
    );
    for (source, scope, changes, expected) in [
        (
            single.replace("UID:u", "UID:uu"),
            Scope::Single,
            &rename,
            EditError::NoSuchEvent,
        ),
        (
            single.replace("VEVENT", "VTODO"),
            Scope::Single,
            &rename,
            EditError::NoSuchEvent,
        ),
        (
            single.replace("END:VEVENT", "X:"),
            Scope::Single,
            &rename,
            EditError::Damaged,
        ),
        (
            single.clone(),
            Scope::Series,
            &rename,
            EditError::NotASeries,
        ),
        (
            single.clone(),
            Scope::Single,
            &Changes::default(),
            EditError::NoChanges,
        ),
        (single, Scope::Single, &early, EditError::EndNotAfterStart),
        (
            series.clone(),
            Scope::Single,
            &rename,
            EditError::ScopeNeeded,
        ),
        (
            series.clone(),
            one("2026-03-17T09:00"),
            &rename,
            EditError::NoSuchOccurrence,
        ),
        (
            series.clone(),
            one("2026-03-23T09:00"),
            &rename,
            EditError::NoSuchOccurrence,
        ),
        (
            series.clone(),
            from("2026-04-20T09:00"),
            &rename,
            EditError::NoSuchOccurrence,
        ),
        (
            series.clone(),
            one("2026-03-16T09:00"),
            &daily,
            EditError::RuleOnOccurrence,
        ),
        (
            series.replace("WEEKLY", "OFTEN"),
            one("2026-03-16T09:00"),
            &rename,
            EditError::Damaged,
        ),
        (
            series.replace("COUNT=5", "COUNT=5\r\nRRULE:FREQ=YEARLY"),
            Scope::Series,
            &later,
            EditError::SeveralRules,
        ),
        (
            calendar(&[MOVED]),
            Scope::Series,
            &later,
            EditError::NoMaster,
        ),
        (
            calendar(&[WEEKLY, REACHING]),
            Scope::Series,
            &daily,
            EditError::MovedRange,
        ),
    ] {
        assert_eq!(
            try_update(&source, scope, changes),
            Err(expected),
            "{source}"
        );
    }
}

#[test]
fn a_series_that_has_begun_keeps_its_past() {
    let all_day = "DTSTART;VALUE=DATE:20260316|RRULE:FREQ=WEEKLY";
    let one_deleted = format!("{WEEKLY}|EXDATE@:20260323T090000");
    for (events, today, start, is_refused) in [
        (&[WEEKLY][..], "2026-03-24", "2026-03-30T09:00", true),
        (&[WEEKLY], "2026-03-24", "2026-03-23T09:01", true),
        (&[WEEKLY], "2026-03-24", "2026-03-23T09:00", false),
        (&[WEEKLY], "2026-03-24", "2026-03-16T10:00", false),
        (&[WEEKLY], "2026-03-22", "2026-03-30T09:00", false),
        (&[all_day], "2026-03-24", "2026-03-30", true),
        (&[&one_deleted], "2026-03-24", "2026-04-06T09:00", false),
        (
            &[&one_deleted, RENAMED],
            "2026-04-01",
            "2026-04-06T09:00",
            true,
        ),
    ] {
        let now = moment(today).timestamp(&berlin());
        let context = Context { now, ..context() };
        let updated = update(
            calendar(events),
            "u",
            Scope::Series,
            &starting(start),
            "",
            &context,
        );
        let expected = is_refused.then_some(EditError::RemovesPast);
        assert_eq!(updated.err(), expected, "{events:?} {today} {start}");
    }
}

#[test]
fn following_from_the_first_occurrence_keeps_the_past_too() {
    let source = calendar(&["DTSTART@:20260105T090000|RRULE:FREQ=WEEKLY"]);
    let from_first = Scope::Following(moment("2026-01-05T09:00"));
    let changes = starting("2026-02-02T10:00");
    let updated = update(source, "u", from_first, &changes, "v", &context());
    assert_eq!(updated.err(), Some(EditError::RemovesPast));
}

#[test]
fn an_end_alone_does_not_stretch_each_occurrence_over_the_next() {
    let timed = "DTSTART@:20260105T090000|DURATION:PT1H|RRULE:FREQ=WEEKLY";
    let all_day = "DTSTART:20260105|RRULE:FREQ=WEEKLY";
    let following = Scope::Following(moment("2026-03-02T09:00"));
    for (event, scope, end, is_refused) in [
        (timed, Scope::Series, "2026-01-05T10:30", false),
        (timed, Scope::Series, "2026-03-02T10:30", true),
        (timed, following, "2026-03-02T10:30", false),
        (timed, following, "2026-03-09T10:30", true),
        (all_day, Scope::Series, "2026-01-12", false),
        (all_day, Scope::Series, "2026-03-31", true),
    ] {
        let changes = Changes {
            end: Some(End::At(moment(end))),
            ..Changes::default()
        };
        let updated = update(calendar(&[event]), "u", scope, &changes, "v", &context());
        let expected = is_refused.then_some(EditError::EndsAfterNext);
        assert_eq!(updated.err(), expected, "{event} {end}");
    }
}
