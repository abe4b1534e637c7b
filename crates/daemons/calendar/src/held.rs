//! What owners can do about held events: see them, and let them through.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use jiff::{Timestamp, ToSpan};
use orga_api::calendar::{Event, HeldList, ListHeld, Release, Released};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_daemon::{Call, Setup, State};
use orga_screen::Verdict;
use rusqlite::params;

use crate::Calendars;
use crate::account::{View, Wanted};
use crate::copy::Entry;
use crate::present::{Fingerprint, Screen, Source, stand_in};
use crate::window::Window;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE releases (
        fingerprint BLOB PRIMARY KEY,
        owner INTEGER NOT NULL,
        released INTEGER NOT NULL
    ) WITHOUT ROWID;
"];

/// The texts that owners have let through.
pub(crate) struct Releases {
    state: State,
    all: RefCell<Arc<HashSet<Fingerprint>>>,
}

impl Releases {
    pub(crate) fn open(setup: &Setup) -> Result<Self> {
        let state = setup.state("releases.sqlite", MIGRATIONS)?;
        let all = state.read(|db| {
            let mut query = db.prepare("SELECT fingerprint FROM releases")?;
            query.query_map([], |row| row.get(0))?.collect()
        })?;
        let all = RefCell::new(Arc::new(all));
        Ok(Self { state, all })
    }

    pub(crate) fn all(&self) -> Arc<HashSet<Fingerprint>> {
        self.all.borrow().clone()
    }

    fn add(&self, call: &Call, fingerprints: Vec<Fingerprint>) -> Result<()> {
        let (owner, now) = (call.principal_id().0, call.now.timestamp().as_second());
        self.state.write(|db| {
            let mut insert = db.prepare("INSERT OR IGNORE INTO releases VALUES (?, ?, ?)")?;
            (fingerprints.iter())
                .try_for_each(|one| insert.execute(params![one, owner, now]).map(drop))
        })?;
        Arc::make_mut(&mut self.all.borrow_mut()).extend(fingerprints);
        Ok(())
    }
}

pub(crate) async fn held(service: &Calendars, call: &Call, asked: ListHeld) -> Result<HeldList> {
    let window = Window::longest(&match asked.since {
        Some(since) => since.0.instant(&call.now)?,
        None => call.now.saturating_sub(30.days()),
    });
    let (screen, account) = (service.screen(), asked.account.as_ref());
    let views = service
        .views(call, account, Wanted::Shown(&[]), None)
        .await?;

    call.compute(move || {
        let mut found = Vec::new();
        for view in &views {
            for entry in view.entries.values() {
                found.extend(held_in(view, entry, &screen, &window));
            }
        }
        found.sort_by_key(|(start, _)| *start);
        let more = found.len().saturating_sub(asked.limit.get());
        let events = found.into_iter().take(asked.limit.get());
        HeldList {
            events: events.map(|(_, event)| event).collect(),
            more: (more > 0).then_some(more),
        }
    })
    .await
}

/// The first occurrence of each held text of an item.
fn held_in(
    view: &View,
    entry: &Entry,
    screen: &Screen,
    window: &Window,
) -> Vec<(Timestamp, Event)> {
    let Ok(item) = &entry.item else {
        return Vec::new();
    };
    let occurrences = item.occurrences(window.range.clone(), &window.zone);
    let first = |_| Vec::from_iter(item.overview(&window.zone).map(|overview| overview.main));
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for occurrence in occurrences.unwrap_or_else(first) {
        let source = Source::of(view, entry, &occurrence);
        let judged = seen.insert(source.identity()).then(|| screen.judge(source));
        if let Some(judged) = judged.filter(|one| matches!(one.verdict, Verdict::Held { .. })) {
            let mut event = judged.event(view, &occurrence, window);
            event.content = source.reveal();
            found.push((occurrence.start.timestamp(&window.zone), event));
        }
    }
    found
}

pub(crate) async fn release(service: &Calendars, call: &Call, asked: Release) -> Result<Released> {
    let wanted = Wanted::Shown(std::slice::from_ref(&asked.collection));
    let views = service
        .views(call, asked.account.as_ref(), wanted, None)
        .await?;
    let mut found = views.iter().map(|view| fingerprints(view, &asked.uid));
    let Some(fingerprints) = found.find(|found| !found.is_empty()) else {
        return Err(Code::NotFound
            .because("there is no event with this UID")
            .hint("`held` lists the held events."));
    };
    if found.any(|other| !other.is_empty()) {
        return Err(invalid("several accounts have such an event").hint("Give --account."));
    }
    service.releases.add(call, fingerprints)?;
    let released = asked.uid.to_string();
    Ok(Released { released })
}

/// Of each text that the event has now. `name` is its UID, or what stands in for that.
fn fingerprints(view: &View, name: &str) -> Vec<Fingerprint> {
    let mut found = Vec::new();
    for entry in view.entries.values() {
        let Ok(item) = &entry.item else { continue };
        let uid = item.uid().unwrap_or_default();
        if uid == name || stand_in(uid) == name {
            let source = |details| Source {
                view,
                entry,
                uid,
                details,
            };
            found.extend(item.details().map(|details| source(details).fingerprint()));
        }
    }
    found
}
