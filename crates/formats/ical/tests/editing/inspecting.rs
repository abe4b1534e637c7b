//! What is asked of an item before and after an edit.

use super::*;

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
