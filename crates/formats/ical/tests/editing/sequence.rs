//! `SEQUENCE` in meetings.

use super::*;

fn sequences(item: &[u8]) -> String {
    let text = text(item);
    let numbers = text
        .split('|')
        .filter_map(|line| line.strip_prefix("SEQUENCE:"));
    Vec::from_iter(numbers).join(" ")
}

fn meeting(series: u32, moved: u32) -> Vec<u8> {
    calendar(&[
        &format!("{WEEKLY}|SEQUENCE:{series}"),
        &format!("{MOVED}|SEQUENCE:{moved}"),
    ])
    .into()
}

#[test]
fn only_the_organizer_raises_it() {
    for (is_attendee, expected) in [(false, "3 6"), (true, "2 5")] {
        let context = Context {
            is_attendee,
            ..context()
        };
        let updated = update(meeting(2, 5), "u", Scope::Series, &named("b"), "", &context);
        assert_eq!(sequences(&updated.unwrap().item), expected);
    }
}

#[test]
fn a_version_that_is_put_back_is_newer_than_all_that_guests_have() {
    for (current, expected) in [(Some(meeting(0, 4)), "5 6"), (None, "3 4")] {
        let item = reissue(&meeting(0, 1), current.as_deref(), "u", context().now).unwrap();
        assert_eq!(sequences(&item), expected);
        assert_eq!(agenda(item), agenda(meeting(0, 1)));
    }
}
