//! Who is invited, and what they have answered (RFC 5546 and 6638).

use super::editor::Editor;
use super::stored::Stored;
use super::{Context, EditError, Guests, Scope};
use crate::details::{Answer, Person};
use crate::document::Component;
use crate::inspect::is_among;
use crate::line::Line;
use crate::time::Moment;

/// Sets the `PARTSTAT` of the attendees who have one of the `owner`'s addresses, and nothing else.
///
/// An answer for one occurrence goes into an override, which is made if there is none. An answer to
/// a whole series leaves alone the occurrences that were answered otherwise than the series.
pub fn respond(
    source: impl AsRef<[u8]>,
    uid: &str,
    occurrence: Option<Moment>,
    answer: Answer,
    owner: &[String],
    context: &Context,
) -> Result<Vec<u8>, EditError> {
    let stored = Stored::open(source.as_ref(), uid)?;
    let mut editor = Editor::of(&stored, context)?;
    let is_owner = |line: &Line| is_among(&Person::read(line).address, owner);
    if is_owner(&editor.organizer().ok_or(EditError::NotInvited)?) {
        return Err(EditError::OwnMeeting);
    }
    let given = |event: &Component| {
        let own = event.lines("ATTENDEE").find(|line| is_owner(line))?;
        Some(Person::read(own).answer.unwrap_or(Answer::NeedsAction))
    };

    let mut positions = match occurrence {
        Some(start) => {
            stored.check_scope(Scope::Occurrence(start))?;
            vec![editor.single_out(start)?.0]
        }
        None => Vec::from_iter(editor.series.events().map(|event| event.position)),
    };
    let master = editor
        .series
        .master
        .as_ref()
        .filter(|_| occurrence.is_none());
    let usual = master.and_then(|master| given(editor.event(master.position)));
    let follows = |own| usual.is_none_or(|usual| [usual, Answer::NeedsAction].contains(&own));
    positions.retain(|position| given(editor.event(*position)).is_some_and(follows));
    if positions.is_empty() {
        return Err(EditError::NotInvited);
    }
    positions.retain(|position| given(editor.event(*position)) != Some(answer));
    if positions.is_empty() {
        return Ok(source.as_ref().to_vec());
    }
    for position in positions {
        editor.event(position).replace("ATTENDEE", |line| {
            Some(if is_owner(&line) {
                with_answer(&line, answer)
            } else {
                line
            })
        });
    }
    Ok(editor.print())
}

impl<'a> Editor<'a> {
    fn organizer(&self) -> Option<Line<'a>> {
        let mut events = self.events.values();
        events.find_map(|event| event.line("ORGANIZER")).cloned()
    }

    /// Changes the guests of one component, or with no position, of all.
    pub(super) fn change_guests(
        &mut self,
        guests: &Guests,
        only: Option<usize>,
    ) -> Result<(), EditError> {
        if *guests == Guests::default() {
            return Ok(());
        }
        let organizer = match self.organizer() {
            Some(organizer) => organizer,
            None => new_organizer(self.time_writer.context)?,
        };
        let host = Person::read(&organizer).address;
        let is_meant = |position: &usize| only.is_none_or(|only| only == *position);
        for address in &guests.removed {
            let mut meant = self
                .events
                .iter()
                .filter(|(position, _)| is_meant(position));
            if address.eq_ignore_ascii_case(&host) {
                return Err(EditError::OrganizerAsGuest);
            } else if !meant.any(|(_, event)| attends(event, address)) {
                return Err(EditError::NoSuchGuest);
            }
        }
        for (position, event) in &mut self.events {
            // A server takes a series for a meeting only if its master has the organizer too.
            if !guests.added.is_empty() && event.line("ORGANIZER").is_none() {
                event.add(organizer.clone());
            }
            if is_meant(position) {
                invite(event, &guests.added, &host)?;
                event.replace("ATTENDEE", |line| {
                    (!is_among(&Person::read(&line).address, &guests.removed)).then_some(line)
                });
            }
        }
        // ORGANIZER stays when the last guest goes, or the server would not tell that guest.
        let has_guest = |event: &Component| event.lines("ATTENDEE").any(|it| !names(it, &host));
        if !self.events.values().any(has_guest) {
            (self.events.values_mut()).for_each(|event| event.remove("ATTENDEE"));
        }
        Ok(())
    }

    /// Asks a component's guests for a new answer, since the old one was for another time.
    pub(super) fn ask_again(&mut self, position: usize) {
        let organizer = self
            .organizer()
            .filter(|_| self.time_writer.context.organizer.is_some());
        let (Some(organizer), Some(event)) = (organizer, self.events.get_mut(&position)) else {
            return;
        };
        let host = Person::read(&organizer).address;
        event.replace("ATTENDEE", |line| {
            Some(if names(&line, &host) {
                line
            } else {
                with_answer(&line, Answer::NeedsAction).with_parameter("RSVP", "TRUE")
            })
        });
    }
}

/// Makes a new event a meeting, if it has guests.
pub(super) fn invite_first(
    event: &mut Component,
    guests: &[Person],
    context: &Context,
) -> Result<(), EditError> {
    if guests.is_empty() {
        return Ok(());
    }
    let organizer = new_organizer(context)?;
    let host = Person::read(&organizer).address;
    event.add(organizer);
    invite(event, guests, &host)
}

fn new_organizer(context: &Context) -> Result<Line<'static>, EditError> {
    let address = context.organizer.as_ref().ok_or(EditError::NoOrganizer)?;
    Ok(Line::new("ORGANIZER", &format!("mailto:{address}")))
}

/// With the first guest, the `host` becomes an attendee too: apps list only those as coming.
fn invite(event: &mut Component, guests: &[Person], host: &str) -> Result<(), EditError> {
    if !guests.is_empty() && event.line("ATTENDEE").is_none() {
        let head = "ATTENDEE;ROLE=CHAIR;PARTSTAT=ACCEPTED";
        event.add(Line::new(head, &format!("mailto:{host}")));
    }
    for guest in guests {
        if guest.address.eq_ignore_ascii_case(host) {
            return Err(EditError::OrganizerAsGuest);
        }
        if !attends(event, &guest.address) {
            let name = guest
                .name
                .as_deref()
                .map(name_parameter)
                .unwrap_or_default();
            let head =
                format!("ATTENDEE{name};ROLE=REQ-PARTICIPANT;PARTSTAT=NEEDS-ACTION;RSVP=TRUE");
            event.add(Line::new(&head, &format!("mailto:{}", guest.address)));
        }
    }
    Ok(())
}

/// Parsers disagree on the escapes in a parameter, so a name keeps no character that needs one.
fn name_parameter(name: &str) -> String {
    let mut name = name.replace('"', "'");
    name.retain(|letter| {
        !letter.is_control() && !matches!(letter, '\\' | '^' | '\u{fffe}' | '\u{ffff}')
    });
    format!(";CN=\"{name}\"")
}

fn with_answer<'a>(attendee: &Line<'a>, answer: Answer) -> Line<'a> {
    attendee.with_parameter("PARTSTAT", &answer.to_string().to_ascii_uppercase())
}

fn attends(event: &Component, address: &str) -> bool {
    event.lines("ATTENDEE").any(|line| names(line, address))
}

fn names(line: &Line, address: &str) -> bool {
    Person::read(line).address.eq_ignore_ascii_case(address)
}
