//! Questions to ask of a stored item before changing it.

use std::collections::BTreeSet;

use crate::document::Component;
use crate::line::Line;

/// Whether the item holds an event with exactly this UID. A server's search also finds substrings.
pub fn has_event(source: impl AsRef<[u8]>, uid: &str) -> bool {
    !uid.is_empty() && event_uids(source).iter().any(|own| own == uid)
}

/// The UIDs of the item's events, each once. That of an event without one is empty.
pub fn event_uids(source: impl AsRef<[u8]>) -> Vec<String> {
    let document = Component::parse(source.as_ref()).unwrap_or_default();
    let events = (document.components("VCALENDAR")).flat_map(|all| all.components("VEVENT"));
    let uids = events.map(|event| event.text("UID").unwrap_or_default());
    uids.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Whether storing, changing or deleting the item could make a server send mail: it has an
/// `ATTENDEE`, an `ORGANIZER` or an e-mail alarm, in any component.
///
/// It errs towards yes, by also reading lines as more lenient servers do.
pub fn may_send_mail(source: impl AsRef<[u8]>) -> bool {
    Line::split(source.as_ref()).any(|line| {
        // Some parsers end a line at a lone carriage return, and others drop it.
        asks_for_mail(line.text()) || line.text().split('\r').any(asks_for_mail)
    })
}

fn asks_for_mail(line: &str) -> bool {
    let mut line = line.to_ascii_uppercase();
    line.retain(|character| character.is_ascii_graphic());
    let (head, rest) = line.split_once([';', ':']).unwrap_or((&line, ""));
    // A name may have a group before it, as in `item1.ATTENDEE`.
    match head.rsplit('.').next() {
        Some("ATTENDEE" | "ORGANIZER") => true,
        Some("ACTION") => rest.contains("EMAIL"),
        _ => false,
    }
}
