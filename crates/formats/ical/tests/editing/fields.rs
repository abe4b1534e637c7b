//! Changes to an event's text and alarms.

use super::*;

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
