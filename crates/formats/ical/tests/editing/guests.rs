//! Guests, their answers, and who hears of a change.

use orga_ical::{Answer, Guests, Notice, Person, mailing, other_lines, respond, undelivered};

use super::*;

const MEETING: &str = "ORGANIZER:mailto:me@x|ATTENDEE;PARTSTAT=ACCEPTED:mailto:a@x";

fn organizing() -> Context {
    Context {
        organizer: Some("me@x".into()),
        ..context()
    }
}

fn owner() -> [String; 1] {
    ["me@x".into()]
}

#[test]
fn a_series_that_moves_keeps_the_answers_to_an_occurrence_that_stays() {
    let source = calendar(&[
        &format!("{WEEKLY}|{MEETING}"),
        &format!("{MOVED}|{MEETING}"),
    ]);
    let later = starting("2026-03-16T10:00");

    let item = update(source, "u", Scope::Series, &later, "", &organizing())
        .unwrap()
        .item;

    let answers =
        |found: &orga_ical::Occurrence| found.details.attendees[0].answer.unwrap().to_string();
    assert_eq!(
        describe(item, year(), answers),
        "needs-action needs-action needs-action accepted needs-action"
    );
}

#[test]
fn attendees_who_had_no_organizer_are_invited_with_the_first_new_guest() {
    let source = calendar(&[&format!("{SINGLE}|ATTENDEE:mailto:A@x")]);
    let added = vec![Person {
        name: None,
        address: "b@x".into(),
        answer: None,
    }];
    let changes = Changes {
        guests: Guests {
            added,
            removed: Vec::new(),
        },
        ..Changes::default()
    };
    assert_eq!(
        try_update(&source, Scope::Single, &changes),
        Err(EditError::NoOrganizer)
    );

    let item = update(&source, "u", Scope::Single, &changes, "", &organizing())
        .unwrap()
        .item;

    let notices = mailing(Some(source.as_bytes()), Some(&item), "u", &owner()).notices;
    assert_eq!(
        notices,
        ["a@x", "b@x"]
            .map(|guest| (guest.into(), Notice::Invitation))
            .into()
    );
}

#[test]
fn an_answer_leaves_the_other_parameters_as_they_are_written() {
    let invited = |answer| {
        let own = format!("ATTENDEE;CN=\"K; R: x\";{answer};EMAIL=me@x:/principal/");
        calendar(&[&format!(
            "{SINGLE}|ORGANIZER:mailto:t@x|{own}|ATTENDEE:mailto:a@x"
        )])
    };
    let source = invited("partstat=needs-action");

    let item = respond(source, "u", None, Answer::Declined, &owner(), &context());

    assert_eq!(
        text(&item.unwrap()),
        text(invited("PARTSTAT=DECLINED").as_bytes())
    );
}

#[test]
fn what_an_overview_leaves_out_is_listed() {
    let alarm = "BEGIN:VALARM|ACTION:EMAIL|TRIGGER:-PT5M|ATTENDEE:mailto:c@x|END:VALARM";
    let source = calendar(&[&format!(
        "{SINGLE}|{MEETING}|SUMMARY:b|LOCATION;ALTREP=y:z|{alarm}"
    )]);

    assert_eq!(
        other_lines(&source),
        [
            "ACTION:EMAIL",
            "ATTENDEE:mailto:c@x",
            "LOCATION;ALTREP=y:z",
            "SUMMARY:b"
        ]
    );
    let mail = mailing(Some(source.as_bytes()), None, "u", &owner());
    assert_eq!(Vec::from_iter(mail.possible), ["c@x"]);
}

#[test]
fn a_failed_delivery_is_told_from_one_that_is_pending() {
    let noted =
        "ATTENDEE;SCHEDULE-STATUS=1.0:mailto:a@x|ATTENDEE;SCHEDULE-STATUS=\"5.1\":mailto:b@x";
    assert_eq!(
        Vec::from_iter(undelivered(calendar(&[noted]).as_bytes())),
        ["b@x"]
    );
}
