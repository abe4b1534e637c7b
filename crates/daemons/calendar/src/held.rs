//! `held` and `release`, with which owners see held events and let them through.

use std::collections::HashSet;

use jiff::ToSpan;
use orga_api::calendar::{HeldList, ListHeld, MaxChars, Release, Released};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_ical::Occurrence;

use crate::daemon::{Calendars, Period, Wanted};
use crate::entry::Entry;
use crate::present::{Fingerprint, Judged, Screen, Source, fill_page, page_bytes, placeholder_uid};
use crate::view::{View, Views};
use crate::window::Window;

/// The first occurrence of a held text.
struct Held<'a> {
    source: Source<'a>,
    occurrence: Occurrence<'a>,
    judged: Judged,
}

pub(crate) async fn held(service: &Calendars, call: &Call, asked: ListHeld) -> Result<HeldList> {
    let window = Window::longest(&match asked.since {
        Some(since) => since.0.instant(&call.now)?,
        None => call.now.saturating_sub(30.days()),
    });
    let (screen, account) = (service.screen(), asked.account.as_ref());
    let period = Period::HeldSince(window.range.start);
    let views = service
        .views(call, account, Wanted::Shown(&[]), period)
        .await?;

    let (limit, max_chars) = (asked.limit.get(), asked.max_chars);
    let list = move |views: &Views| list(views, &screen, &window, limit, max_chars);
    views
        .compute(call, page_bytes(limit, max_chars), list)
        .await
}

fn list(
    views: &Views,
    screen: &Screen,
    window: &Window,
    limit: usize,
    max_chars: MaxChars,
) -> HeldList {
    let mut texts = HashSet::new();
    let found = (views.entries())
        .flat_map(|(view, _, entry)| held_in(view, entry, screen, window, &mut texts));
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|held| held.occurrence.start.timestamp(&window.zone));
    let events = fill_page(found.iter().take(limit).map(|held| {
        let mut event = (held.judged).event(held.source.view, &held.occurrence, window, max_chars);
        event.content = held.source.reveal();
        event.truncated = event.content.truncate(max_chars);
        event.digest = Some(held.source.digest());
        event
    }));
    let more = Some(found.len() - events.len()).filter(|more| *more > 0);
    HeldList { events, more }
}

/// `texts` has those that were judged already, since the occurrences of a series can share one.
fn held_in<'a>(
    view: &'a View,
    entry: &'a Entry,
    screen: &Screen,
    window: &Window,
    texts: &mut HashSet<Fingerprint>,
) -> Vec<Held<'a>> {
    let Ok(item) = &entry.item else {
        return Vec::new();
    };
    let occurrences = item.occurrences(window.range.clone(), &window.zone);
    let first = |_| Vec::from_iter(item.overview(&window.zone).map(|overview| overview.main));
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for occurrence in occurrences.unwrap_or_else(first) {
        let source = Source::of(view, entry, &occurrence);
        let is_new = seen.insert(source.identity())
            && !source.is_withheld()
            && texts.insert(source.fingerprint());
        let judged = is_new.then(|| screen.judge(source));
        if let Some(judged) = judged.filter(Judged::is_held) {
            found.push(Held {
                source,
                occurrence,
                judged,
            });
        }
    }
    found
}

pub(crate) async fn release(service: &Calendars, call: &Call, asked: Release) -> Result<Released> {
    let wanted = Wanted::Shown(std::slice::from_ref(&asked.collection));
    let views = service
        .views(call, asked.account.as_ref(), wanted, Period::Releasable)
        .await?;
    let released = asked.uid.to_string();
    let find = move |views: &Views| {
        let mut found = views.all.iter().map(|view| sources(view, &asked.uid));
        let Some(mut sources) = found.find(|found| !found.is_empty()) else {
            return Err(Code::NotFound
                .because("there is no event with this UID")
                .hint("`held` lists the held events."));
        };
        if found.any(|other| !other.is_empty()) {
            return Err(invalid("several accounts have such an event").hint("Give --account."));
        }
        if let Some(digest) = &asked.digest {
            sources.retain(|source| source.digest() == **digest);
        }
        if sources.is_empty() {
            return Err(Code::Conflict
                .because("this event has changed since you read it")
                .hint("Nothing was released. Read what is held now."));
        }
        let fingerprints = sources.iter().map(Source::fingerprint).collect();
        Ok((placeholder_uid(sources[0].uid), fingerprints))
    };
    let (placeholder, fingerprints) = views.compute(call, 0, find).await??;
    // The UID itself is a stranger's text.
    call.touch(&placeholder);
    service.releases.add(call, fingerprints)?;
    Ok(Released { released })
}

/// Each text that the event has now, but for a private one, which no owner was shown.
/// `name` is its UID or its placeholder.
fn sources<'a>(view: &'a View, name: &str) -> Vec<Source<'a>> {
    let mut found = Vec::new();
    for entry in view.entries.values() {
        let Ok(item) = &entry.item else { continue };
        let uid = item.uid().unwrap_or_default();
        if uid == name || placeholder_uid(uid) == name {
            let source = |details| Source {
                view,
                entry,
                uid,
                details,
            };
            found.extend(item.details().map(source).filter(|one| !one.is_withheld()));
        }
    }
    found
}
