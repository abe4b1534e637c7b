//! What is asked of an item before and after an edit.

use super::*;

const OWNER: &str = "o@b.example";

fn with_lines(lines: &str) -> String {
    calendar(&[WEEKLY, &format!("{MOVED}|{lines}")])
}

#[test]
fn whatever_could_make_a_server_mail_a_guest_is_seen() {
    for lines in [
        "attendee;CN=\"a:b\":mailto:a@b.example",
        "ATTEN| DEE:mailto:a@b.example",
        "item1.ATTENDEE:mailto:a@b.example",
        "ATTEN\u{1}DEE:mailto:a@b.example",
        "X-A:b\rATTENDEE:mailto:a@b.example",
        "ORGANIZER:mailto:a@b.example|ATTENDEE:mailto:o@b.example",
        "BEGIN:VALARM|ATTENDEE:mailto:o@b.example|ATTENDEE:mailto:a@b.example|END:VALARM",
        "BEGIN:VALARM|ATTENDEE;EMAIL=o@b.example:mailto:a@b.example|END:VALARM",
        "BEGIN:VALARM|ATTENDEE:mailto:o@b.example,a@b.example|END:VALARM",
        "BEGIN:VALARM|END:VALARM|ATTENDEE:mailto:o@b.example",
        "BEGIN:VALARM|X-A:b\rEND:VALARM|ATTENDEE:mailto:o@b.example|END:VALARM",
    ] {
        assert!(may_send_mail(with_lines(lines), &[OWNER.into()]), "{lines}");
    }
}

#[test]
fn an_organizer_alone_and_an_alarm_to_the_owner_are_no_guests() {
    for lines in [
        "DESCRIPTION:a\\nATTENDEE:b| ATTENDEE:c",
        "ORGANIZER:mailto:a@b.example",
        "BEGIN:VALARM|ACTION:EMAIL|END:VALARM",
        "BEGIN:VALARM|ATTENDEE;CN=O:MAILTO:O@b.example|ACTION:EMAIL|END:VALARM",
    ] {
        assert!(
            !may_send_mail(with_lines(lines), &[OWNER.into()]),
            "{lines}"
        );
    }
}

#[test]
fn the_owner_is_an_attendee_only_of_what_someone_else_organizes() {
    let role_with = |organizer: &str, attendee: &str| {
        let lines = format!("ORGANIZER:mailto:{organizer}|ATTENDEE:mailto:{attendee}");
        role(with_lines(&lines), &[OWNER.into()])
    };
    assert_eq!(role_with("a@b.example", OWNER), Some(Role::Attendee));
    assert_eq!(role_with(OWNER, OWNER), Some(Role::Organizer));
    assert_eq!(
        role_with("a@b.example", "c@b.example"),
        Some(Role::Organizer)
    );
    assert_eq!(role(with_lines("ORGANIZER:mailto:a@b.example"), &[]), None);
}

#[test]
fn one_private_occurrence_makes_the_item_private() {
    assert!(is_private(with_lines("CLASS:PRIVATE")));
    assert!(is_private(calendar(&[
        "class:confidential|DTSTART:unreadable"
    ])));
    assert!(!is_private(with_lines("CLASS:PUBLIC")));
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
