//! `events`: one page of occurrences.

use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;

use orga_api::calendar::{EventList, Events};
use orga_api::value::invalid;
use orga_api::{Error, MIB, Result};
use orga_caldav::ItemName;
use orga_daemon::Call;
use orga_ical::{Details, Occurrence};
use sha2::{Digest, Sha256};

use crate::Calendars;
use crate::account::{View, Wanted};
use crate::present::{Judged, Screen, Source, shown_texts};
use crate::warnings::Expander;
use crate::window::Window;

/// A page ends early past this much text, which a series repeats for each occurrence.
const MAX_PAGE_BYTES: usize = 8 * MIB;

pub(crate) async fn events(service: &Calendars, call: &Call, asked: Events) -> Result<EventList> {
    let (start, end) = (asked.start.as_ref(), asked.end.as_ref());
    let page = Page {
        window: Window::new(&call.now, start, end, asked.timezone.as_ref())?,
        term: (asked.text).map(|term| orga_screen::plain_line(&term).to_lowercase()),
        after: asked.cursor.map(|cursor| cursor.parse()).transpose()?,
        limit: asked.limit.get(),
        screen: service.screen(),
    };
    let wanted = Wanted::Shown(&asked.collection);
    let (account, window) = (asked.account.as_ref(), Some(&page.window.range));
    let views = service.views(call, account, wanted, window).await?;
    call.compute(move || page.fill(&views)).await
}

struct Page {
    window: Window,
    term: Option<String>,
    after: Option<Position>,
    limit: usize,
    screen: Screen,
}

/// An occurrence's place in the order, which no change to another item moves.
///
/// That of a page's last event is the cursor, which so says nothing of what was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    start: i64,
    item: u64,
    /// Among the item's occurrences with that start.
    nth: usize,
}

type Found<'a> = BTreeMap<Position, (Source<'a>, Occurrence<'a>)>;

impl Page {
    fn fill(&self, views: &[View]) -> EventList {
        let mut expander = Expander::new(&self.window, &self.screen, views);
        let mut found = Found::new();
        for view in views {
            for (name, entry) in view.entries.iter() {
                let occurrences = expander.expand(view, entry);
                if !occurrences.is_empty() {
                    let positions = self.positions(view, name, &occurrences);
                    let sourced = (occurrences.into_iter())
                        .map(|occurrence| (Source::of(view, entry, &occurrence), occurrence));
                    self.offer(&mut found, positions.into_iter().zip(sourced));
                }
            }
        }

        let mut list = self.present(&found);
        list.warnings = expander.into_warnings();
        list
    }

    fn positions(&self, view: &View, name: &ItemName, all: &[Occurrence<'_>]) -> Vec<Position> {
        let hash = Sha256::digest([&view.account, &*view.path, name.as_str()].join("\n"));
        let item = (hash.iter().take(8)).fold(0, |number, byte| number << 8 | u64::from(*byte));
        let mut positions: Vec<Position> = Vec::with_capacity(all.len());
        for occurrence in all {
            let start = occurrence.start.timestamp(&self.window.zone).as_second();
            let twin = positions.last().filter(|previous| previous.start == start);
            let nth = twin.map_or(0, |twin| twin.nth + 1);
            positions.push(Position { start, item, nth });
        }
        positions
    }

    /// Keeps the earliest hits: a page, and one more to know that there is another page.
    fn offer<'a>(
        &self,
        found: &mut Found<'a>,
        in_order: impl Iterator<Item = (Position, (Source<'a>, Occurrence<'a>))>,
    ) {
        let mut verdicts = Verdicts::default();
        for (position, hit) in in_order.filter(|(position, _)| Some(*position) > self.after) {
            let last = found.last_key_value().map(|(last, _)| *last);
            if found.len() > self.limit && Some(position) > last {
                return;
            }
            let term = self.term.as_deref();
            if term.is_none_or(|term| verdicts.of(&self.screen, hit.0).shows(term)) {
                found.insert(position, hit);
            }
            if found.len() > self.limit + 1 {
                found.pop_last();
            }
        }
    }

    fn present(&self, found: &Found<'_>) -> EventList {
        let mut verdicts = Verdicts::default();
        let (mut events, mut bytes, mut last) = (Vec::new(), 0, None);
        for (position, (source, occurrence)) in found.iter().take(self.limit) {
            let judged = verdicts.of(&self.screen, *source);
            let event = judged.event(source.view, occurrence, &self.window);
            bytes += shown_texts(&event.content).map(String::len).sum::<usize>();
            events.push(event);
            last = Some(position);
            if bytes > MAX_PAGE_BYTES {
                break;
            }
        }
        let last = last.filter(|_| events.len() < found.len());
        EventList {
            events,
            next_cursor: last.map(Position::to_string),
            warnings: Vec::new(),
        }
    }
}

/// Screens each text once, however many occurrences have it.
#[derive(Default)]
struct Verdicts(HashMap<*const Details, Judged>);

impl Verdicts {
    fn of(&mut self, screen: &Screen, source: Source<'_>) -> &Judged {
        let known = self.0.entry(source.identity());
        known.or_insert_with(|| screen.judge(source))
    }
}

impl std::fmt::Display for Position {
    /// `e1` is the version of the format.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "e1.{}.{:x}.{}", self.start, self.item, self.nth)
    }
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || match text.split('.').collect::<Vec<_>>()[..] {
            ["e1", start, item, nth] => Some(Self {
                start: start.parse().ok()?,
                item: u64::from_str_radix(item, 16).ok()?,
                nth: nth.parse().ok()?,
            }),
            _ => None,
        };
        parse().ok_or_else(|| invalid("cursor: expected the `next_cursor` of an `events` call"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(orga_garble::seeded())]

        #[test]
        fn any_cursor_is_refused_or_reads_back(text in orga_garble::text(["e1.1790000000.5f1c09be72d04a6e.0"])) {
            if let Ok(position) = text.parse::<Position>() {
                assert_eq!(position.to_string().parse(), Ok(position));
            }
        }
    }
}
