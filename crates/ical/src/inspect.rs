//! Questions to ask of a stored item before changing it.

use crate::document::Component;
use crate::line::Line;

/// Whether the item holds an event, and not only tasks, notes or a contact.
pub fn is_event(source: impl AsRef<[u8]>) -> bool {
    any_event(source.as_ref(), |_| true)
}

/// Whether the item holds an event with exactly this UID. A server's search also finds substrings.
pub fn has_event(source: impl AsRef<[u8]>, uid: &str) -> bool {
    any_event(source.as_ref(), |event| {
        event.text("UID").as_deref() == Some(uid)
    })
}

fn any_event(source: &[u8], matches: impl Fn(&Component) -> bool) -> bool {
    Component::parse(source).is_ok_and(|document| {
        let mut calendars = document.components("VCALENDAR");
        calendars.any(|calendar| calendar.components("VEVENT").any(&matches))
    })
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
