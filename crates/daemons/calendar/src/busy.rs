//! The time that an item takes. What cannot be placed exactly takes all the time that it might.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use orga_ical::{
    Answer, Details, EASTERNMOST, Item, Moment, Occurrence, Status, WESTERNMOST, Warning,
};

use crate::owner::Owner;
use crate::window::Window;

/// What is wrong with an item whose events could be anywhere, and could be busy.
pub(crate) fn fatal_fault(item: &Item) -> Option<Warning> {
    let mut warnings = item.warnings().iter().copied();
    warnings.find(|warning| matches!(warning, Warning::Unclosed | Warning::UnreadableEvent))
}

/// The window, widened so that it has every occurrence that an unknown zone may put into it.
pub(crate) fn reach(item: &Item, window: &Window) -> Range<Timestamp> {
    let Range { start, end } = window.range;
    if !item.warnings().contains(&Warning::UnknownZone) {
        return start..end;
    }
    shifted(start, WESTERNMOST - EASTERNMOST)..shifted(end, EASTERNMOST - WESTERNMOST)
}

/// The busy time of an item. `occurrences` are those in its [`reach`], or `None` if they are too
/// many or too hard to work out.
pub(crate) fn ranges(
    item: &Item,
    occurrences: Option<&[Occurrence<'_>]>,
    window: &Window,
    owner: &Owner,
) -> Vec<Range<Timestamp>> {
    let has = |warning| item.warnings().contains(&warning);
    let place = |moment: Moment, offset: SignedDuration| match moment {
        // It was read in the viewer's zone, and might be in one with this offset.
        Moment::Instant(read) if has(Warning::UnknownZone) => {
            let assumed = SignedDuration::from_secs(window.zone.to_offset(read).seconds().into());
            shifted(read, assumed - offset)
        }
        exact => exact.timestamp(&window.zone),
    };

    let disputed = item.disputed(&window.zone);
    let known = occurrences.unwrap_or_default().iter().chain(&disputed);
    let mut ranges: Vec<_> = (known.filter(|one| is_busy(one.details, owner)))
        .map(|one| place(one.start, EASTERNMOST)..place(one.end, WESTERNMOST))
        .collect();
    let unknown_from = if has(Warning::UnreadableDate) {
        Some(window.range.start)
    } else if has(Warning::UnreadableRule) || occurrences.is_none() {
        let first = first_start(item, window);
        Some(first.map_or(window.range.start, |first| place(first, EASTERNMOST)))
    } else {
        None
    };
    let may_be_busy = |_: &Timestamp| item.details().any(|details| is_busy(details, owner));
    ranges.extend((unknown_from.filter(may_be_busy)).map(|from| from..window.range.end));
    ranges
}

fn is_busy(details: &Details, owner: &Owner) -> bool {
    !details.transparent
        && details.status != Some(Status::Cancelled)
        && owner.answer(details) != Some(Answer::Declined)
}

/// The start of a series, or of an occurrence that was added or moved before that.
fn first_start(item: &Item, window: &Window) -> Option<Moment> {
    let start = item.overview(&window.zone)?.main.start;
    let before = Timestamp::MIN..start.timestamp(&window.zone);
    let earlier = item.occurrences(before, &window.zone).ok()?;
    Some(earlier.first().map_or(start, |first| first.start))
}

fn shifted(instant: Timestamp, by: SignedDuration) -> Timestamp {
    instant.saturating_add(by).unwrap_or(instant)
}
