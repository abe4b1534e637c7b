//! A stored item, parsed in order to change one of its events.

use std::collections::BTreeSet;

use super::{Deleted, EditError, Scope};
use crate::budget::Budget;
use crate::document::{Component, Node};
use crate::error::{ReadError, Warning};
use crate::series::{Reader, Series, group};

pub(super) struct Stored<'a> {
    /// The document with its calendar taken out, and where that was.
    surroundings: Component<'a>,
    place: usize,
    pub(super) calendar: Component<'a>,
    /// Where in the calendar the event's components are, outdated versions included.
    pub(super) positions: BTreeSet<usize>,
    series: Result<Series, EditError>,
    /// Whether every occurrence is known.
    pub(super) complete: bool,
    /// Whether its lines end in a bare LF, as they do once they have been through an XML parser.
    bare_line_ends: bool,
}

impl<'a> Stored<'a> {
    pub(super) fn open(source: &'a [u8], uid: &str) -> Result<Self, EditError> {
        let mut surroundings = Component::parse(source)?;
        let is_calendar =
            |child: &Node| child.component().is_some_and(|child| child.is("VCALENDAR"));
        let place = surroundings
            .children
            .iter()
            .position(is_calendar)
            .ok_or(ReadError::NotCalendar)?;
        let Node::Component(calendar) = surroundings.children.remove(place) else {
            return Err(ReadError::NotCalendar.into());
        };
        if surroundings.children.iter().any(is_calendar) {
            return Err(EditError::Damaged);
        }
        let sources = group(&calendar)
            .remove(&(uid.to_owned(), 0))
            .filter(|_| !uid.is_empty());
        let sources = sources.ok_or(EditError::NoSuchEvent)?;
        let positions = sources.iter().map(|(position, _)| *position).collect();
        let mut budget = Budget::new();
        let mut reader = Reader::new(&calendar, &mut budget);
        let read = reader
            .read(uid.to_owned(), sources)
            .map_err(EditError::from);
        let warnings = reader.into_warnings();
        let sound =
            !warnings.contains(&Warning::Unclosed) && !warnings.contains(&Warning::UnreadableEvent);
        Ok(Self {
            series: read.and_then(|series| series.filter(|_| sound).ok_or(EditError::Damaged)),
            complete: warnings
                .iter()
                .all(|warning| *warning == Warning::UnknownZone),
            bare_line_ends: !source.windows(2).any(|pair| pair == b"\r\n"),
            surroundings,
            place,
            calendar: *calendar,
            positions,
        })
    }

    pub(super) fn series(&self) -> Result<&Series, EditError> {
        self.series.as_ref().map_err(|error| *error)
    }

    /// The event's components with their positions.
    pub(super) fn events(&self) -> impl Iterator<Item = (usize, &Component<'a>)> {
        let event = |position: &usize| {
            Some((
                *position,
                self.calendar.children.get(*position)?.component()?,
            ))
        };
        self.positions.iter().filter_map(event)
    }

    pub(super) fn check_scope(&self, scope: Scope) -> Result<(), EditError> {
        let names = ["RRULE", "RDATE", "RECURRENCE-ID"];
        let recurring = match &self.series {
            Ok(series) => series.recurring,
            Err(_) => self
                .events()
                .any(|(_, event)| names.iter().any(|name| event.line(name).is_some())),
        };
        match (recurring, scope == Scope::Single) {
            (true, true) => Err(EditError::ScopeNeeded),
            (false, false) => Err(EditError::NotASeries),
            _ => Ok(()),
        }
    }

    /// The calendar with each child replaced by what `keep` makes of it.
    pub(super) fn calendar_with(
        &self,
        mut keep: impl FnMut(usize, &Node<'a>) -> Option<Node<'a>>,
    ) -> Component<'a> {
        let children = self.calendar.children.iter().enumerate();
        Component {
            begin: self.calendar.begin.clone(),
            children: children
                .filter_map(|(position, child)| keep(position, child))
                .collect(),
            end: self.calendar.end.clone(),
        }
    }

    /// The item with another calendar in it. New lines end as the old ones do.
    pub(super) fn print(&self, calendar: Component<'a>) -> Vec<u8> {
        let mut document = self.surroundings.clone();
        document.children.insert(self.place, calendar.into());
        let mut bytes = document.to_bytes();
        if self.bare_line_ends {
            let lines = bytes.split_inclusive(|byte| *byte == b'\n');
            let bare = |line: &[u8]| {
                line.strip_suffix(b"\r\n")
                    .map_or(line.to_vec(), |line| [line, b"\n"].concat())
            };
            bytes = lines.flat_map(bare).collect();
        }
        bytes
    }

    pub(super) fn without_event(&self) -> Deleted {
        let rest = self.calendar_with(|position, child| {
            (!self.positions.contains(&position)).then(|| child.clone())
        });
        if rest.children.iter().any(is_entry) {
            Deleted::Leaving(self.print(rest))
        } else {
            Deleted::Item
        }
    }
}

/// Whether a calendar's child is something that its owner put there.
pub(super) fn is_entry(child: &Node) -> bool {
    let kinds = ["VEVENT", "VTODO", "VJOURNAL"];
    child
        .component()
        .is_some_and(|child| kinds.iter().any(|kind| child.is(kind)))
}
