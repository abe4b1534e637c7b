//! Creating, changing and deleting events, from bytes to bytes.

mod editor;
mod fields;
mod guests;
mod occurrence;
mod request;
mod reschedule;
mod rules;
mod sequence;
mod slots;
mod split;
mod stored;
mod times;
mod whole;

pub use guests::respond;
pub use request::{
    Change, Changes, Context, Deleted, EditError, End, Guests, NewEvent, Scope, Updated,
};
pub use sequence::reissue;

use jiff::Timestamp;

use crate::budget::Budget;
use crate::document::Component;
use crate::line::Line;
use crate::rule::{Rule, RuleError};
use crate::time::{Moment, Time};
use editor::Editor;
use stored::Stored;
use times::{StoredTimes, TimeWriter};

/// A new item with one event.
///
/// It always has a `DTEND`. A timed event is stored in the context's zone with a `TZID` and a
/// `VTIMEZONE`. A rule's `UNTIL` is put in the form that the start calls for: a date includes its
/// day, and a time without `Z` is local. In text, CR and CRLF become LF.
pub fn create(event: &NewEvent, context: &Context) -> Result<Vec<u8>, EditError> {
    let set = |text: &Option<String>| text.clone().map_or(Change::Keep, Change::Set);
    let changes = Changes {
        summary: Some(event.summary.clone()),
        location: set(&event.location),
        description: set(&event.description),
        reminders: Some(event.reminders.clone()),
        transparent: Some(event.transparent),
        ..Changes::default()
    };
    fields::check(&changes)?;
    let mut time_writer =
        TimeWriter::new(context, Vec::new(), event.start.timestamp(&context.zone));
    let timing = time_writer.first_timing(event.start, event.end)?;
    let now = Time::utc(context.now).text();
    let stamps = ["DTSTAMP", "CREATED", "LAST-MODIFIED"].map(|name| Line::new(name, &now));
    let mut component = Component::new(
        "VEVENT",
        [fields::uid_line(&event.uid)?].into_iter().chain(stamps),
    );
    time_writer.write_times(&mut component, &timing, &StoredTimes::default());
    if let Some(rule) = &event.rrule {
        time_writer.check_series_start(&timing.start, &time_writer.own_frame())?;
        let rule = rules::for_start(rule, &timing.start, context, &mut Budget::new())?;
        component.add(Line::new("RRULE", &rule.text));
    }
    guests::invite_first(&mut component, &event.guests, context)?;
    fields::apply(&mut component, &changes, None);
    let mut calendar = Component::new(
        "VCALENDAR",
        [
            Line::new("VERSION", "2.0"),
            Line::new("PRODID", "-//Orga//Orga//EN"),
        ],
    );
    calendar.children.push(component.into());
    time_writer.define_zones(&mut calendar);
    Ok(calendar.to_bytes())
}

/// Changes the event with this UID in a stored item.
///
/// Every line that was not asked to change stays byte for byte, except that each changed `VEVENT`
/// gets a higher `SEQUENCE` and a new `DTSTAMP` and `LAST-MODIFIED`, and loses lines such as
/// `X-ALT-DESC` that repeat a changed field. A time that is written brings its `VTIMEZONE` if the
/// item lacks it. A new override or item is a copy, attendees included, so ask
/// [`may_send_mail`](crate::may_send_mail) first.
///
/// If guests are only added, `SEQUENCE` stays. The others are not told, and an organizer's calendar
/// would ignore their answers to what it then took for an outdated version.
///
/// With [`Scope::Series`], the start and end are those of the series' first occurrence (its
/// `DTSTART`, even if that one was deleted or moved), and:
///
/// - An override takes each change to a field in which it did not differ from the series. So an
///   occurrence that was renamed keeps its name, and one that was moved stays where it was put.
/// - Exceptions, added dates, overrides and `UNTIL` move with their occurrences.
/// - A rule part that only repeats the start, such as `BYDAY=MO` on a Monday, moves with it. Where
///   that leaves doubt, as for `BYDAY=MO,WE` and another weekday, the answer is
///   [`EditError::StartOffRule`], and the caller must give the new rule too.
/// - Once the second occurrence is past, a start after it is [`EditError::RemovesPast`].
/// - A new rule removes the overrides of occurrences that it no longer gives.
///
/// With [`Scope::Following`], the series ends before that occurrence, and the rest becomes a new
/// item with `new_uid`, changed as a series is. The start and end are those of the named
/// occurrence, which takes every change. From the first occurrence on there is no split, and
/// `new_uid` is not used.
pub fn update(
    source: impl AsRef<[u8]>,
    uid: &str,
    scope: Scope,
    changes: &Changes,
    new_uid: &str,
    context: &Context,
) -> Result<Updated, EditError> {
    fields::check(changes)?;
    let stored = Stored::open(source.as_ref(), uid)?;
    stored.check_scope(scope)?;
    let mut editor = Editor::of(&stored, context)?;
    if let (Scope::Series, Some(start)) = (scope, changes.start) {
        editor.check_past_is_kept(start)?;
    }
    match scope {
        Scope::Single | Scope::Series => {
            editor.change_series(changes, editor.series, None)?;
            editor.change_guests(&changes.guests, None)?;
        }
        Scope::Occurrence(start) => editor.change_occurrence(start, changes)?,
        Scope::Following(start) => return update_following(editor, start, changes, new_uid),
    }
    let only_inviting = Changes {
        guests: Guests {
            added: changes.guests.added.clone(),
            removed: Vec::new(),
        },
        ..Changes::default()
    };
    editor.raises_sequence &= *changes != only_inviting;
    Ok(Updated {
        item: editor.finish(),
        following: None,
    })
}

fn update_following(
    mut head: Editor,
    start: Moment,
    changes: &Changes,
    new_uid: &str,
) -> Result<Updated, EditError> {
    let slot = head.find(start)?;
    let splits = head.series.occurs_before(slot.key, &mut head.budget)?;
    if let (false, Some(start)) = (splits, changes.start) {
        head.check_past_is_kept(start)?;
    }
    let mut tail = Editor::of(head.stored, head.time_writer.context)?;
    tail.keep_from(slot)?;
    let source = if splits {
        tail.print_alone(&fields::uid_line(new_uid)?)
    } else {
        tail.print()
    };
    let stored = Stored::open(&source, if splits { new_uid } else { &head.series.uid })?;
    let mut tail = Editor::of(&stored, head.time_writer.context)?;
    let named = tail.find(start)?;
    tail.change_series(changes, head.series, Some(named))?;
    tail.change_guests(&changes.guests, None)?;
    if !splits {
        return Ok(Updated {
            item: tail.finish(),
            following: None,
        });
    }
    // To guests, a new UID is a new meeting.
    for position in Vec::from_iter(tail.events.keys().copied()) {
        tail.ask_again(position);
    }
    head.keep_before(slot)?;
    Ok(Updated {
        item: head.finish(),
        following: Some(tail.finish()),
    })
}

/// Deletes the event with this UID, or some of its occurrences, from a stored item.
///
/// What stays is kept as by [`update`]. An event that is too damaged to change can still be
/// deleted whole.
pub fn delete(
    source: impl AsRef<[u8]>,
    uid: &str,
    scope: Scope,
    context: &Context,
) -> Result<Deleted, EditError> {
    let stored = Stored::open(source.as_ref(), uid)?;
    stored.check_scope(scope)?;
    let (Scope::Occurrence(start) | Scope::Following(start)) = scope else {
        return Ok(stored.without_event());
    };
    let mut editor = Editor::of(&stored, context)?;
    let slot = editor.find(start)?;
    match scope {
        Scope::Following(_) => editor.keep_before(slot)?,
        _ => editor.exclude(slot)?,
    }
    let rest = editor.finish();
    let occurs = match Stored::open(&rest, uid) {
        Err(EditError::NoSuchEvent) => false,
        reopened => reopened?
            .series()?
            .occurs_before(Timestamp::MAX, &mut Budget::new())?,
    };
    Ok(if occurs {
        Deleted::Leaving(rest)
    } else {
        stored.without_event()
    })
}

/// Checks an `RRULE` value as far as that is possible without its event.
///
/// It may be in any letter case and begin with `RRULE:`. It comes back in upper case, with `FREQ`
/// first. [`create`] and [`update`] do this themselves.
pub fn normalize_rule(rule: &str) -> Result<String, RuleError> {
    Ok(Rule::parse_strictly(rule)?.text)
}
