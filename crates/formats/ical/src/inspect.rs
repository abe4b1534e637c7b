//! Questions to ask of a stored item before changing it.

use std::collections::BTreeSet;

use crate::details::{Details, Person};
use crate::document::Component;
use crate::line::Line;

/// Whether the item holds an event with exactly this UID. A server's search also finds substrings.
pub fn has_event(source: impl AsRef<[u8]>, uid: &str) -> bool {
    !uid.is_empty() && event_uids(source).iter().any(|own| own == uid)
}

/// The UIDs of the item's events, each once. That of an event without one is empty.
pub fn event_uids(source: impl AsRef<[u8]>) -> Vec<String> {
    let document = Component::parse(source.as_ref()).unwrap_or_default();
    let uids = events(&document).map(|event| event.text("UID").unwrap_or_default());
    uids.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Whether the item's event, or any occurrence of it, is private or confidential.
pub fn is_private(source: impl AsRef<[u8]>) -> bool {
    let document = Component::parse(source.as_ref()).unwrap_or_default();
    events(&document).any(|event| Details::read(event).is_private)
}

/// The owner's part in a meeting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The owner invited, or is not known to have been invited.
    Organizer,
    /// Someone else invited the owner.
    Attendee,
}

/// The role of the owner, who has these addresses. `None` if the event has no attendees.
pub fn role(source: impl AsRef<[u8]>, owner: &[String]) -> Option<Role> {
    let document = Component::parse(source.as_ref()).ok()?;
    let all = Vec::from_iter(events(&document).map(Details::read));
    let mut organizers = all.iter().flat_map(|event| &event.organizer);
    let mut attendees = all.iter().flat_map(|event| &event.attendees).peekable();
    attendees.peek()?;
    let is_invited = organizers.any(|organizer| !is_among(&organizer.address, owner))
        && attendees.any(|attendee| is_among(&attendee.address, owner));
    Some(if is_invited {
        Role::Attendee
    } else {
        Role::Organizer
    })
}

/// Whether the item names an organizer who has none of the `owner`'s addresses.
pub fn is_organized_by_another(source: impl AsRef<[u8]>, owner: &[String]) -> bool {
    let document = Component::parse(source.as_ref()).unwrap_or_default();
    let mut organizers = events(&document).flat_map(|event| event.lines("ORGANIZER"));
    organizers.any(|line| !is_among(&Person::read(line).address, owner))
}

/// Whether storing, changing or deleting the item could make a server mail a guest: it has an
/// `ATTENDEE` in any component, other than one of the `owner`'s addresses in an alarm.
///
/// It errs towards yes, by also reading lines as more lenient servers do.
pub fn may_send_mail(source: impl AsRef<[u8]>, owner: &[String]) -> bool {
    let mut is_in_alarm = false;
    Line::split(source.as_ref()).any(|line| {
        let text = line.text();
        // Some parsers end a line at a lone carriage return, and others drop it.
        let has_name = |name| is_named(text, name) || text.split('\r').any(|it| is_named(it, name));
        if has_name("BEGIN") || has_name("END") {
            is_in_alarm = text.eq_ignore_ascii_case("BEGIN:VALARM");
        }
        has_name("ATTENDEE") && !(is_in_alarm && is_addressed_to(&line, owner))
    })
}

pub(crate) fn is_named(line: &str, name: &str) -> bool {
    let mut head = line.split([';', ':']).next().unwrap_or_default().to_owned();
    head.retain(|character| character.is_ascii_graphic());
    // A name may have a group before it, as in `item1.ATTENDEE`.
    (head.rsplit('.').next()).is_some_and(|own| own.eq_ignore_ascii_case(name))
}

fn is_addressed_to(attendee: &Line, owner: &[String]) -> bool {
    let value = attendee.value().trim().to_ascii_lowercase();
    !attendee.text().contains('\r') && is_among(value.trim_start_matches("mailto:"), owner)
}

pub(crate) fn is_among(address: &str, addresses: &[String]) -> bool {
    (addresses.iter()).any(|own| own.eq_ignore_ascii_case(address))
}

fn events<'a>(document: &'a Component<'a>) -> impl Iterator<Item = &'a Component<'a>> {
    (document.components("VCALENDAR")).flat_map(|calendar| calendar.components("VEVENT"))
}
