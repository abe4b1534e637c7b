//! What holds for any text, any bytes and any series.

use jiff::civil::{DateTime, date};
use jiff::{SignedDuration, Timestamp};
use orga_ical::{
    Change, Changes, Deleted, EditError, Item, Moment, NewEvent, Scope, create, delete,
    may_send_mail, update,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{berlin, calendar, context, moment, new_event, seeded, window};

/// One occurrence: its start, its end, its summary and its original start.
type Row = (Timestamp, Timestamp, String, Option<Moment>);

fn rows(source: impl AsRef<[u8]>) -> Vec<Row> {
    let item = Item::parse(source).unwrap();
    assert_eq!(item.warnings(), []);
    let found = item
        .occurrences(window("2025-01-01", "2040-01-01"), &berlin())
        .unwrap();
    let at = |moment: Moment| moment.timestamp(&berlin());
    let row = |found: &orga_ical::Occurrence| {
        (
            at(found.start),
            at(found.end),
            found.details.summary.clone().unwrap(),
            found.original_start,
        )
    };
    let mut rows: Vec<Row> = found.iter().map(row).collect();
    rows.sort_by_key(|row| row.3.map(at));
    rows
}

/// What a viewer sees of these rows.
fn seen(rows: &[Row]) -> Vec<(Timestamp, Timestamp, String)> {
    let mut seen: Vec<_> = rows
        .iter()
        .map(|row| (row.0, row.1, row.2.clone()))
        .collect();
    seen.sort();
    seen
}

fn wall(instant: Timestamp) -> DateTime {
    berlin().to_datetime(instant)
}

fn on_wall(instant: Timestamp, by: SignedDuration) -> Timestamp {
    berlin().to_timestamp(wall(instant) + by).unwrap()
}

#[derive(Clone, Debug)]
struct Sample {
    source: String,
    all_day: bool,
}

impl Sample {
    fn moment(&self, instant: Timestamp) -> Moment {
        if self.all_day {
            Moment::Date(wall(instant).date())
        } else {
            Moment::Instant(instant)
        }
    }
}

/// A series that crosses a clock change, with exceptions, added dates and overrides of both kinds.
fn any_series() -> impl Strategy<Value = Sample> {
    let rules = [
        "DAILY;INTERVAL=3",
        "WEEKLY",
        "WEEKLY;INTERVAL=2;BYDAY=MO,TH",
        "MONTHLY",
        "MONTHLY;BYDAY=3MO",
    ];
    let form = select(vec![
        "@:%Y%m%dT%H%M%S",
        ":%Y%m%dT%H%M%S",
        ";VALUE=DATE:%Y%m%d",
    ]);
    let rule = (
        select(rules.to_vec()),
        select(vec!["COUNT=7", "UNTIL=20260720", "UNTIL=20260518T070000Z"]),
    );
    (form, rule, vec(0..8_u8, 8), vec(-9..60_i32, 0..3)).prop_map(
        |(form, (rule, end), fates, added)| {
            let all_day = form.contains("DATE");
            let day = SignedDuration::from_hours(24);
            let line = |name: &str, wall: DateTime| format!("{name}{}", wall.strftime(form));
            let times = |start: DateTime| {
                let length = if all_day {
                    day
                } else {
                    SignedDuration::from_mins(45)
                };
                format!(
                    "{}|{}",
                    line("DTSTART", start),
                    line("DTEND", start + length)
                )
            };
            let start = date(2026, 3, 16).at(9, 0, 0, 0);
            let mut master = format!("SUMMARY:a|{}|RRULE:FREQ={rule};{end}", times(start));
            for days in added {
                master += &format!("|{}", line("RDATE", start + day * days));
            }
            let mut overrides = Vec::new();
            let mut usual = 0;
            for (row, fate) in rows(calendar(&[&master])).iter().zip(fates) {
                let slot = wall(row.0);
                let changed = |id, summary, days| {
                    format!(
                        "SUMMARY:{summary}|{}|{}",
                        line(id, slot),
                        times(slot + day * days)
                    )
                };
                match fate {
                    0 => master += &format!("|{}", line("EXDATE", slot)),
                    1 => overrides.push(changed("RECURRENCE-ID", "renamed", usual)),
                    2 => overrides.push(changed("RECURRENCE-ID", "a", -20)),
                    3 => {
                        overrides.push(changed("RECURRENCE-ID;RANGE=THISANDFUTURE", "reaching", 1));
                        usual = 1;
                    }
                    _ => {}
                }
            }
            let events: Vec<&str> = [&master]
                .into_iter()
                .chain(&overrides)
                .map(String::as_str)
                .collect();
            Sample {
                source: calendar(&events),
                all_day,
            }
        },
    )
}

/// Lines of a calendar in any order, with odd values and stray bytes.
fn any_jumble() -> impl Strategy<Value = Vec<u8>> {
    let names = select(vec![
        "DTSTART",
        "DTSTART;TZID=Z",
        "DTEND;TZID=Asia/Tokyo",
        "DTEND",
        "DURATION",
        "RDATE",
        "EXDATE",
        "RECURRENCE-ID",
        "RECURRENCE-ID;RANGE=THISANDFUTURE",
        "SEQUENCE",
        "RRULE:FREQ=YEARLY;UNTIL=",
        "RRULE:FREQ=YEARLY;INTERVAL=9;X-",
    ]);
    let values = select(vec![
        "00000101",
        "00010101T000000Z",
        "99991231",
        "99991231T235960",
        "20260302",
        "20260302T090000",
        "20260302T080000Z",
        "20260302T090000/P4294967295W",
        "-P4294967295W",
        "PT1H",
        "9223372036854775807",
        "",
    ]);
    let line = (names, values)
        .prop_map(|(name, value)| format!("{name}:{value}\n").replace("=:", "=").into_bytes());
    let border = Just(b"END:VEVENT\nBEGIN:VEVENT\nUID:u\nDTSTART:20260302T090000\n".to_vec());
    vec(
        prop_oneof![12 => line, 2 => border, 1 => vec(any::<u8>(), 0..6)],
        0..9,
    )
    .prop_map(|lines| {
        [
            b"BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:u\n",
            &lines.concat()[..],
            b"\nDTSTART:20260302T090000\nEND:VEVENT\nEND:VCALENDAR\n",
        ]
        .concat()
    })
}

fn any_text() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\r",
        "\\",
        "\\n",
        ";",
        ",",
        ":",
        "\"",
        " ",
        "\t",
        "ü",
        "老虎",
        "🦀",
        "\u{2028}",
        "ATTENDEE:a",
        "END:VEVENT",
    ];
    vec(select(pieces.to_vec()), 1..80).prop_map(|pieces| pieces.concat())
}

fn renaming(summary: &str) -> Changes {
    Changes {
        summary: Some(summary.into()),
        ..Changes::default()
    }
}

/// The sample files, each with the UID that the edits name.
fn written_items() -> Vec<String> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/written")).unwrap();
    let mut paths = Vec::from_iter(folder.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "ics"));
    paths.sort();
    let read = |path| {
        String::from_utf8_lossy(&std::fs::read(path).unwrap())
            .replace("\nUID:", "\nUID:u\r\nX-UID:")
    };
    paths.iter().map(read).collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_bytes_are_read_and_edited_without_a_panic(source in prop_oneof![any_jumble(), orga_garble::bytes(written_items())]) {
        let Ok(item) = Item::parse(&source) else { return Ok(()) };
        for found in item.occurrences(window("2026-01-01", "2027-01-01"), &berlin()).unwrap_or_default() {
            prop_assert!(found.start.timestamp(&berlin()) <= found.end.timestamp(&berlin()));
        }
        let at = moment("2026-03-02T09:00");
        let changes = Changes { start: Some(moment("2026-03-03T10:00")), ..Changes::default() };
        for scope in [Scope::Single, Scope::Series, Scope::Occurrence(at), Scope::Following(at)] {
            if let Ok(updated) = update(&source, "u", scope, &changes, "new", &context()) {
                prop_assert!(Item::parse(updated.item).is_ok());
            }
            if let Ok(Deleted::Leaving(rest)) = delete(&source, "u", scope, &context()) {
                prop_assert!(Item::parse(rest).is_ok());
            }
        }
    }

    #[test]
    fn an_edit_changes_only_the_lines_asked_for(noise in vec(vec(prop_oneof![any::<u8>(), select(&b"\r\n\t :;\""[..])], 0..30), 4)) {
        let item = |summary: &str, sequence: &str, stamp: &str| {
            let lines = [
                "BEGIN:VCALENDAR\r\nX".to_owned(),
                "\r\nBEGIN:VEVENT\r\nUID:u\r\nX".to_owned(),
                format!("\r\nSUMMARY:{summary}\r\nSEQUENCE:{sequence}\r\nDTSTAMP:{stamp}\r\nLAST-MODIFIED:{stamp}\r\nX"),
                "\r\nDTSTART:20260302\r\nEND:VEVENT\r\nEND:VCALENDAR\r\nX".to_owned(),
            ];
            lines.iter().zip(&noise).flat_map(|(lines, noise)| [lines.as_bytes(), noise].concat()).collect::<Vec<u8>>()
        };
        let before = item("a", "0", "20200101T000000Z");
        let renamed = |summary| update(&before, "u", Scope::Single, &renaming(summary), "new", &context()).unwrap().item;
        prop_assert_eq!(&renamed("a"), &before, "parsing and printing is the identity");
        prop_assert_eq!(renamed("b"), item("b", "1", "20260201T120000Z"));
    }

    #[test]
    fn any_text_survives_and_never_becomes_a_property(text in any_text()) {
        let event = NewEvent { summary: text.clone(), location: Some(text.clone()), ..new_event(moment("2026-03-02")) };
        let changes = Changes { description: Change::Set(text.clone()), ..Changes::default() };
        let source = update(create(&event, &context()).unwrap(), "u", Scope::Single, &changes, "new", &context()).unwrap().item;
        let item = Item::parse(&source).unwrap();
        let details = item.details().next().unwrap();
        let expected = Some(text.replace("\r\n", "\n").replace('\r', "\n"));
        prop_assert_eq!([&details.summary, &details.location, &details.description], [&expected; 3]);
        prop_assert!(!may_send_mail(&source, &[]));
        let source = String::from_utf8(source).unwrap();
        prop_assert_eq!(source.split_terminator("\r\n").filter(|line| !line.starts_with(' ')).count(), 16);
        prop_assert!(!source.replace("\r\n", "").contains(['\r', '\n']));
    }

    #[test]
    fn one_occurrence_changes_or_goes_and_the_others_stay(sample in any_series(), pick in any::<Index>(), days in -30..30) {
        let mut expected = rows(&sample.source);
        prop_assume!(expected.len() > 1);
        let index = pick.index(expected.len());
        let (start, end, _, original) = expected[index].clone();
        let scope = Scope::Occurrence(original.unwrap());
        let by = SignedDuration::from_hours(24) * days;
        let changes = Changes { start: Some(sample.moment(on_wall(start, by))), ..renaming("new") };
        expected[index] = (on_wall(start, by), on_wall(end, by), "new".into(), original);
        let updated = update(&sample.source, "u", scope, &changes, "new", &context()).unwrap();
        prop_assert_eq!(&rows(updated.item), &expected);
        expected.remove(index);
        let Deleted::Leaving(rest) = delete(&sample.source, "u", scope, &context()).unwrap() else { panic!("others remain") };
        prop_assert_eq!(rows(rest), expected);
    }

    #[test]
    fn a_split_loses_and_adds_nothing(sample in any_series(), pick in any::<Index>()) {
        let before = rows(&sample.source);
        prop_assume!(!before.is_empty());
        let (head, tail) = before.split_at(pick.index(before.len()));
        let scope = Scope::Following(tail[0].3.unwrap());
        let changes = Changes { location: Change::Set("There".into()), ..Changes::default() };
        let updated = update(&sample.source, "u", scope, &changes, "new", &context()).unwrap();
        let deleted = delete(&sample.source, "u", scope, &context()).unwrap();
        match (updated.following, deleted) {
            (Some(following), Deleted::Leaving(rest)) => {
                prop_assert_eq!(&rest, &updated.item);
                prop_assert_eq!(seen(&rows(rest)), seen(head));
                prop_assert_eq!(seen(&rows(&following)), seen(tail));
                let item = Item::parse(following).unwrap();
                prop_assert!(item.details().all(|details| details.location.is_some()));
            }
            (None, Deleted::Item) => prop_assert_eq!(rows(updated.item), &before[..]),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn following_occurrences_move_together(sample in any_series(), pick in any::<Index>(), days in select(vec![0, 0, 1, -7, 14])) {
        let before = rows(&sample.source);
        prop_assume!(!before.is_empty());
        let (head, tail) = before.split_at(pick.index(before.len()));
        let by = SignedDuration::from_hours(24) * days + SignedDuration::from_hours(if sample.all_day { 0 } else { 2 });
        let changes = Changes { start: Some(sample.moment(on_wall(tail[0].0, by))), ..Changes::default() };
        let updated = match update(&sample.source, "u", Scope::Following(tail[0].3.unwrap()), &changes, "new", &context()) {
            Err(EditError::StartOffRule) if sample.source.contains("MO,TH") => return Ok(()),
            updated => updated.unwrap(),
        };
        let moved = rows(updated.following.as_ref().unwrap_or(&updated.item));
        if !head.is_empty() {
            prop_assert_eq!(seen(&rows(&updated.item)), seen(head));
        }
        prop_assert!(moved.iter().any(|row| row.0 == on_wall(tail[0].0, by)));
        let put_aside = |row: &Row| row.0 < row.3.unwrap().timestamp(&berlin());
        // Across months the steps differ, and an added date may meet an occurrence of the rule.
        if !sample.source.contains("MONTHLY") || (days == 0 && !put_aside(&tail[0])) {
            prop_assert_eq!(moved.len(), tail.len());
            for (old, new) in tail.iter().zip(&moved).skip(1).filter(|_| !put_aside(&tail[0])) {
                let by = if put_aside(old) { SignedDuration::ZERO } else { by };
                prop_assert_eq!((new.0, new.1, &new.2), (on_wall(old.0, by), on_wall(old.1, by), &old.2));
            }
        }
    }
}
