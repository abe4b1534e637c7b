//! `free`: the gaps between events.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp, ToSpan};
use orga_api::calendar::{Days, Free, Hours, Slot, Slots};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_ical::{Moment, Occurrence, Status};

use crate::Calendars;
use crate::account::Wanted;
use crate::warnings::Expander;
use crate::window::Window;

const MAX_SLOTS: usize = 50_000;

pub(crate) async fn free(service: &Calendars, call: &Call, asked: Free) -> Result<Slots> {
    let (start, end) = (Some(&asked.start), Some(&asked.end));
    let window = Window::new(&call.now, start, end, asked.timezone.as_ref())?;
    let shortest = SignedDuration::from_secs(asked.duration.seconds());
    if shortest.is_zero() {
        return Err(invalid("duration: it must be longer than zero"));
    }
    let (screen, account) = (service.screen(), asked.account.as_ref());
    let views = service
        .views(call, account, Wanted::All, Some(&window.range))
        .await?;

    let find = move || {
        let mut open = Open::new(
            &window,
            asked.hours.unwrap_or_default(),
            asked.days.as_ref(),
        );
        let mut expander = Expander::new(&window, &screen, &views);
        for view in &views {
            for entry in view.entries.values() {
                let occurrences = expander.expand(view, entry);
                let busy = occurrences.iter().filter_map(|one| busy(one, &window));
                busy.for_each(|range| open.remove(range));
            }
        }
        let slots = open.at_least(shortest).map(|gap| Slot {
            start: window.format(Moment::Instant(gap.start)),
            end: window.format(Moment::Instant(gap.end)),
        });
        Slots {
            slots: slots.take(MAX_SLOTS + 1).collect(),
            warnings: expander.into_warnings(),
        }
    };
    let reply = call.compute(find).await?;
    if reply.slots.len() > MAX_SLOTS {
        return Err(Code::TooLarge
            .because(format!("there are more than {MAX_SLOTS} gaps"))
            .hint("Ask for a shorter window, or a longer duration."));
    }
    Ok(reply)
}

/// The time that an occurrence takes, unless it leaves that free.
fn busy(occurrence: &Occurrence<'_>, window: &Window) -> Option<Range<Timestamp>> {
    let details = occurrence.details;
    let end = match occurrence.end {
        // Holiday feeds end a day on itself.
        Moment::Date(date) if occurrence.end == occurrence.start => {
            Moment::Date(date.saturating_add(1.day()))
        }
        end => end,
    };
    (!details.transparent && details.status != Some(Status::Cancelled))
        .then(|| occurrence.start.timestamp(&window.zone)..end.timestamp(&window.zone))
}

/// The time that is still free: the end of each stretch by its start. No two touch.
#[derive(Debug)]
struct Open(BTreeMap<Timestamp, Timestamp>);

impl Open {
    /// These hours of these days. Hours are on the wall clock, also on a day when that changes.
    fn new(window: &Window, hours: Hours, days: Option<&Days>) -> Self {
        let Window { range, zone } = window;
        let at = |date: Date, since_midnight: SignedDuration| {
            let wall = date.at(0, 0, 0, 0).saturating_add(since_midnight);
            let instant = zone.to_timestamp(wall).unwrap_or(Timestamp::MAX);
            instant.clamp(range.start, range.end)
        };
        let [first, last] = [range.start, range.end].map(|edge| zone.to_datetime(edge).date());
        let dates = first.series(1.day()).take_while(|date| *date <= last);

        let mut open = BTreeMap::new();
        for date in dates.filter(|date| days.is_none_or(|days| days.contains(date.weekday()))) {
            let (start, end) = (at(date, hours.from), at(date, hours.until));
            match open.last_entry() {
                _ if start >= end => {}
                Some(mut previous) if *previous.get() >= start => drop(previous.insert(end)),
                _ => drop(open.insert(start, end)),
            }
        }
        Self(open)
    }

    /// An event of no length takes no time, and splits no gap.
    fn remove(&mut self, busy: Range<Timestamp>) {
        while !busy.is_empty()
            && let Some((&start, &end)) = self.0.range(..busy.end).next_back()
            && end > busy.start
        {
            self.0.remove(&start);
            let rests = [(start, busy.start), (busy.end, end)].into_iter();
            self.0.extend(rests.filter(|(start, end)| start < end));
        }
    }

    fn at_least(&self, shortest: SignedDuration) -> impl Iterator<Item = Range<Timestamp>> {
        let gaps = self.0.iter().map(|(start, end)| *start..*end);
        gaps.filter(move |gap| gap.end.duration_since(gap.start) >= shortest)
    }
}

#[cfg(test)]
mod tests;
