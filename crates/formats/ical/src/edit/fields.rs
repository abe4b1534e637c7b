//! Writes an event's text, reminders and transparency.

use jiff::SignedDuration;

use super::{Change, Changes, EditError};
use crate::details::{Details, Reminder};
use crate::document::Component;
use crate::line::Line;
use crate::time::{DAY, duration_text};

const MAX_REMINDER_DAYS: i32 = 3660;

/// A property, and another that duplicates it. Outlook and Apple prefer the duplicate, so it is
/// removed when the property changes.
const DUPLICATES: [(&str, &str); 8] = [
    ("DESCRIPTION", "X-ALT-DESC"),
    ("DESCRIPTION", "STYLED-DESCRIPTION"),
    ("LOCATION", "X-APPLE-STRUCTURED-LOCATION"),
    ("LOCATION", "X-MICROSOFT-LOCATIONS"),
    ("LOCATION", "X-MICROSOFT-LOCATIONDISPLAYNAME"),
    ("TRANSP", "X-MICROSOFT-CDO-BUSYSTATUS"),
    (ALL_DAY, "X-MICROSOFT-CDO-ALLDAYEVENT"),
    (ALL_DAY, "X-MICROSOFT-MSNCALENDAR-ALLDAYEVENT"),
];

/// Stands in [`DUPLICATES`] for being all-day, which has no property of its own.
pub(super) const ALL_DAY: &str = "VALUE=DATE";

/// Removes the lines that would still hold the old value of `changed`.
pub(super) fn remove_duplicates(event: &mut Component, changed: &str) {
    for (_, duplicate) in DUPLICATES.iter().filter(|(name, _)| *name == changed) {
        event.remove(duplicate);
    }
}

/// Validates the changes before any of them is applied.
pub(super) fn check(changes: &Changes) -> Result<(), EditError> {
    let nothing = Changes {
        rezone: changes.rezone,
        ..Changes::default()
    };
    if *changes == nothing {
        return Err(EditError::NoChanges);
    }
    for (name, text) in [
        ("summary", changes.summary.as_deref()),
        ("location", changes.location.wanted()),
        ("description", changes.description.wanted()),
    ] {
        check_text(name, text.unwrap_or_default())?;
    }
    let allowed = DAY * -MAX_REMINDER_DAYS..=DAY * MAX_REMINDER_DAYS;
    if !changes
        .reminders
        .iter()
        .flatten()
        .all(|before| allowed.contains(before))
    {
        return Err(EditError::OutOfRange);
    }
    Ok(())
}

fn check_text(name: &'static str, text: &str) -> Result<(), EditError> {
    // The last two are not allowed in XML, so they would break every CalDAV listing.
    let unfit = |character: char| {
        (character.is_ascii_control() && !matches!(character, '\t' | '\n' | '\r'))
            || matches!(character, '\u{fffe}' | '\u{ffff}')
    };
    if text.contains(unfit) {
        Err(EditError::ControlCharacter(name))
    } else {
        Ok(())
    }
}

pub(super) fn uid_line(uid: &str) -> Result<Line<'static>, EditError> {
    check_text("UID", uid)?;
    if uid.is_empty() || uid.contains(char::is_whitespace) {
        return Err(EditError::BadUid);
    }
    Ok(Line::new("UID", uid))
}

impl Change {
    /// The text to end up with, which is empty for none.
    fn wanted(&self) -> Option<&str> {
        match self {
            Self::Keep => None,
            Self::Set(text) => Some(text),
            Self::Clear => Some(""),
        }
    }
}

/// Applies checked changes. Given the details of a `series`, a field that differs from those stays.
pub(super) fn apply(event: &mut Component, changes: &Changes, series: Option<&Details>) {
    let own = Details::read(event);
    let series = series.unwrap_or(&own);
    if let Some(text) = &changes.summary
        && own.summary == series.summary
    {
        set_text(event, "SUMMARY", text);
    }
    if let Some(text) = changes.location.wanted()
        && own.location == series.location
    {
        set_text(event, "LOCATION", text);
    }
    if let Some(text) = changes.description.wanted()
        && own.description == series.description
    {
        set_text(event, "DESCRIPTION", text);
    }
    if changes.transparent == Some(!own.transparent) && own.transparent == series.transparent {
        let value = if own.transparent {
            "OPAQUE"
        } else {
            "TRANSPARENT"
        };
        event.set("TRANSP", Line::new("TRANSP", value));
        remove_duplicates(event, "TRANSP");
    }
    if let Some(reminders) = &changes.reminders
        && own.reminders == series.reminders
    {
        set_reminders(event, reminders);
    }
}

fn set_text(event: &mut Component, name: &'static str, text: &str) {
    // There is no escape for CR, and left as it is, it would end the line for some parsers.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if text.is_empty() {
        event.remove(name);
    } else if event.text(name).as_ref() == Some(&text) {
        return;
    } else {
        event.set(name, Line::new(name, &text));
    }
    remove_duplicates(event, name);
}

/// An alarm that is wanted already stays as it is, with its sound and its snooze.
fn set_reminders(event: &mut Component, reminders: &[SignedDuration]) {
    let wanted = |alarm: &Component| match Reminder::read(alarm) {
        Some(Reminder::BeforeStart(before)) => reminders.contains(&before),
        _ => false,
    };
    event.children.retain(|child| {
        child
            .component()
            .is_none_or(|inner| !inner.is("VALARM") || wanted(inner))
    });
    let mut present = Details::read(event).reminders;
    for before in reminders {
        if !present.contains(&Reminder::BeforeStart(*before)) {
            present.push(Reminder::BeforeStart(*before));
            let lines = [
                Line::new("ACTION", "DISPLAY"),
                Line::new("DESCRIPTION", "Reminder"),
                Line::new("TRIGGER", &duration_text(-*before)),
            ];
            event.children.push(Component::new("VALARM", lines).into());
        }
    }
}
