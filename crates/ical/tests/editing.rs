//! Changes to stored events.

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use orga_ical::{
    Change, Changes, Context, Deleted, EditError, End, Item, Scope, Updated, delete, event_uids,
    has_event, may_send_mail, update,
};

use crate::support::{
    berlin, calendar, context, describe, moment, short, spans, starts, text, year,
};

const SINGLE: &str = "SUMMARY:a|DTSTART@:20260302T090000|DTEND@:20260302T093000";
const WEEKLY: &str =
    "SUMMARY:a|DTSTART@:20260316T090000|DTEND@:20260316T093000|RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=5";
const RENAMED: &str =
    "SUMMARY:b|RECURRENCE-ID:20260330T070000Z|DTSTART@:20260330T090000|DTEND@:20260330T093000";
const MOVED: &str =
    "SUMMARY:a|RECURRENCE-ID@:20260406T090000|DTSTART@:20260408T150000|DTEND@:20260408T153000";
const REACHING: &str =
    "SUMMARY:r|RECURRENCE-ID;RANGE=THISANDFUTURE@:20260323T090000|DTSTART@:20260324T110000";

fn rich_series() -> String {
    calendar(&[
        &format!("{WEEKLY}|EXDATE:20260323T080000Z|RDATE@:20260501T090000"),
        RENAMED,
        MOVED,
    ])
}

fn starting(start: &str) -> Changes {
    Changes {
        start: Some(moment(start)),
        ..Changes::default()
    }
}

fn named(summary: &str) -> Changes {
    Changes {
        summary: Some(summary.into()),
        ..Changes::default()
    }
}

fn ruled(rule: &str, changes: Changes) -> Changes {
    Changes {
        rrule: Change::Set(rule.into()),
        ..changes
    }
}

fn one(start: &str) -> Scope {
    Scope::Occurrence(moment(start))
}

fn from(start: &str) -> Scope {
    Scope::Following(moment(start))
}

fn try_update(
    source: impl AsRef<[u8]>,
    scope: Scope,
    changes: &Changes,
) -> Result<Updated, EditError> {
    update(source, "u", scope, changes, "new", &context())
}

fn updated(source: impl AsRef<[u8]>, scope: Scope, changes: &Changes) -> Vec<u8> {
    let Updated { item, following } = try_update(source, scope, changes).unwrap();
    assert_eq!(following, None);
    item
}

fn split(source: impl AsRef<[u8]>, start: &str, changes: &Changes) -> [String; 2] {
    let Updated { item, following } = try_update(source, from(start), changes).unwrap();
    let following = following.unwrap();
    assert!(has_event(&item, "u") && has_event(&following, "new") && !has_event(&following, "u"));
    [item, following].map(agenda)
}

fn left(source: impl AsRef<[u8]>, scope: Scope) -> Option<Vec<u8>> {
    match delete(source, "u", scope, &context()).unwrap() {
        Deleted::Item => None,
        Deleted::Leaving(rest) => Some(rest),
    }
}

/// Each start with its summary.
fn agenda(source: impl AsRef<[u8]>) -> String {
    describe(source, year(), |found| {
        short(found.start) + found.details.summary.as_deref().unwrap_or_default()
    })
}

#[test]
fn a_rename_changes_one_line_and_the_stamps() {
    let source = "\u{feff}BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:u\nsequence:4\nSUMMARY;LANGUAGE=de:a\nX-A;b=\"c\":d\n\te\n\n\
        DTSTART:20260302\nBEGIN:VALARM\nSUMMARY:a\nEND:VALARM\nEND:VEVENT\nEND:VCALENDAR";
    let expected = source
        .replace("sequence:4\nSUMMARY;LANGUAGE=de:a", "SEQUENCE:5\nSUMMARY:b")
        .replace(
            "BEGIN:VALARM",
            "DTSTAMP:20260201T120000Z\nLAST-MODIFIED:20260201T120000Z\nBEGIN:VALARM",
        );
    assert_eq!(
        String::from_utf8(updated(source, Scope::Single, &named("b"))).unwrap(),
        expected
    );
    assert_eq!(
        updated(source, Scope::Single, &named("a")),
        source.as_bytes()
    );
}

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
fn fields_can_be_cleared_and_a_wanted_alarm_stays() {
    let sound = "BEGIN:VALARM|ACTION:AUDIO|TRIGGER:-PT600S|END:VALARM";
    let lines = format!(
        "{SINGLE}|LOCATION:l|DESCRIPTION:d|TRANSP:TRANSPARENT|{sound}|BEGIN:VALARM|TRIGGER:-P1D|END:VALARM"
    );
    let mut changes = Changes {
        location: Change::Clear,
        description: Change::Clear,
        transparent: Some(false),
        reminders: Some(vec![SignedDuration::from_mins(10)]),
        ..Changes::default()
    };
    let found = text(&updated(calendar(&[&lines]), Scope::Single, &changes));
    assert!(
        found.contains(&format!("{SINGLE}|TRANSP:OPAQUE|"))
            && found.contains(&format!("Z|{sound}|END:VEVENT"))
    );
    changes.reminders = Some(Vec::new());
    assert!(!text(&updated(calendar(&[&lines]), Scope::Single, &changes)).contains("VALARM"));
}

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
fn whatever_could_make_a_server_send_mail_is_seen() {
    for lines in [
        "attendee;CN=\"a:b\":mailto:a@b.example",
        "ORGAN| IZER:mailto:a@b.example",
        "item1.ATTENDEE:mailto:a@b.example",
        "ATTEN\u{1}DEE:mailto:a@b.example",
        "X-A:b\rATTENDEE:mailto:a@b.example",
        "BEGIN:VALARM|ACTION;X-A=b:email|END:VALARM",
    ] {
        assert!(
            may_send_mail(calendar(&[WEEKLY, &format!("{MOVED}|{lines}")])),
            "{lines}"
        );
    }
    assert!(!may_send_mail(calendar(&[
        "DESCRIPTION:a\\nATTENDEE:b| ORGANIZER:c|BEGIN:VALARM|ACTION:DISPLAY|END:VALARM"
    ])));
}

#[test]
fn only_an_item_with_a_vevent_is_an_event() {
    assert_eq!(event_uids(calendar(&[WEEKLY, RENAMED])), ["u"]);
    assert!(
        event_uids(calendar(&[SINGLE]).replace("VEVENT", "VTODO")).is_empty()
            && event_uids("BEGIN:VCARD\nEND:VCARD").is_empty()
    );
}

#[test]
fn an_overview_shows_the_series_and_what_differs_from_it() {
    let item = Item::parse(rich_series()).unwrap();
    let overview = item.overview(&berlin()).unwrap();
    assert_eq!(overview.main.start, moment("2026-03-16T09:00"));
    assert_eq!(overview.main.rrule, Some("FREQ=WEEKLY;BYDAY=MO;COUNT=5"));
    let changed: Vec<_> = overview
        .changed
        .iter()
        .map(|found| short(found.start))
        .collect();
    assert_eq!(changed, ["03-30T09:00", "04-08T15:00"]);
    assert_eq!(overview.deleted, [moment("2026-03-23T09:00")]);
}

#[test]
fn a_line_that_repeats_a_field_goes_only_when_that_field_changes() {
    let echoes = [
        "X-ALT-DESC;FMTTYPE=text/html:<b>Old</b>",
        "X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-TITLE=Old:geo:48.1,11.5",
        "X-MICROSOFT-CDO-BUSYSTATUS:BUSY",
        "X-MICROSOFT-CDO-ALLDAYEVENT:FALSE",
    ];
    let lines = format!("{SINGLE}|DESCRIPTION:Old|LOCATION:Old|{}", echoes.join("|"));
    let source = calendar(&[&lines]);
    let texts = |description, location| Changes {
        description,
        location,
        ..Changes::default()
    };
    let set = |text: &str| Change::Set(text.into());
    let free = Changes {
        transparent: Some(true),
        ..Changes::default()
    };

    for (changes, gone) in [
        (named("b"), None),
        (starting("2026-03-03T10:00"), None),
        (texts(set("Old"), set("Old")), None),
        (texts(set("New"), Change::Keep), Some(0)),
        (texts(Change::Clear, Change::Keep), Some(0)),
        (texts(Change::Keep, set("New")), Some(1)),
        (free, Some(2)),
        (starting("2026-03-03"), Some(3)),
    ] {
        let after = text(&updated(&source, Scope::Single, &changes));
        for (position, echo) in echoes.iter().enumerate() {
            assert_eq!(after.contains(echo), gone != Some(position), "{after}");
        }
    }
}
