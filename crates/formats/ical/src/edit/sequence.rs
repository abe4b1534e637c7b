//! `SEQUENCE`, by which a guest's calendar tells the newer of two versions (RFC 5546, 2.1.4).

use jiff::Timestamp;

use super::EditError;
use super::stored::Stored;
use crate::document::Component;
use crate::line::Line;
use crate::series::sequence;
use crate::time::Time;

/// An earlier version of a meeting, marked as newer than the `current` one so that guests take it.
/// Without a current one, it is newer than its cancellation, which counts as a version too.
///
/// It keeps the current organizer, without whom a server would not tell the guests that it drops.
pub fn reissue(
    earlier: &[u8],
    current: Option<&[u8]>,
    uid: &str,
    now: Timestamp,
) -> Result<Vec<u8>, EditError> {
    let earlier = Stored::open(earlier, uid)?;
    let current = current
        .map(|current| Stored::open(current, uid))
        .transpose()?;
    let mut current_events = current.iter().flat_map(Stored::events);
    let organizer = current_events.find_map(|(_, event)| event.line("ORGANIZER"));
    let last_sent = match &current {
        Some(current) => sequences(current).max(),
        None => sequences(&earlier).max().map(|last| last.saturating_add(1)),
    };
    let lowest = sequences(&earlier).min().unwrap_or_default();
    let behind = last_sent.unwrap_or_default().saturating_sub(lowest);
    // All rise by as much, so that an outdated version in the item stays outdated.
    let rise = behind.max(0).saturating_add(1);
    Ok(earlier.print(earlier.calendar_with(|position, child| {
        Some(match child.component() {
            Some(event) if earlier.positions.contains(&position) => {
                let mut event = event.clone();
                if let (None, Some(organizer)) = (event.line("ORGANIZER"), organizer) {
                    event.add(organizer.clone());
                }
                raise_sequence(&mut event, rise);
                stamp(&mut event, now);
                event.into()
            }
            _ => child.clone(),
        })
    })))
}

pub(super) fn raise_sequence(event: &mut Component, rise: i64) {
    let next = sequence(event).unwrap_or_default().saturating_add(rise);
    event.set("SEQUENCE", Line::new("SEQUENCE", &next.to_string()));
}

pub(super) fn stamp(event: &mut Component, now: Timestamp) {
    for name in ["DTSTAMP", "LAST-MODIFIED"] {
        event.set(name, Line::new(name, &Time::utc(now).text()));
    }
}

fn sequences(item: &Stored) -> impl Iterator<Item = i64> {
    (item.events()).map(|(_, event)| sequence(event).unwrap_or_default())
}
