//! `changes`: the journal, for owners.

use jiff::tz::TimeZone;
use orga_api::Result;
use orga_api::calendar::{MaxChars, format_duration};
use orga_api::calendar_write::{ChangeEntry, ChangeList, ChangedEvent, ListChanges, Snapshot};
use orga_api::value::format_time;
use orga_calendar_request::format_moment;
use orga_daemon::Call;
use orga_ical::{Item, Occurrence, Person};
use orga_journal::{Listing, Page};
use orga_text::{escape_invisible, escape_invisible_in_lines};

use crate::change::Change;
use crate::daemon::CalendarWrite;
use crate::private::{self, Privacy};
use crate::step::Step;

/// An allowance for parsing a page's items, and for the reply.
const MEMORY_FACTOR: usize = 16;

pub(crate) async fn changes(
    service: &CalendarWrite,
    call: &Call,
    asked: ListChanges,
) -> Result<ChangeList> {
    if asked.account.is_some() {
        service.accounts.for_read(call, asked.account.as_ref())?;
    }
    let listing = Listing {
        since: asked.since,
        account: asked.account.as_ref(),
        cursor: asked.cursor.as_ref(),
        limit: asked.limit.get(),
    };
    let Page {
        numbers,
        bytes,
        next_cursor,
    } = service.journal.page(call, listing)?;

    call.reserve(MEMORY_FACTOR * bytes).await;
    let page =
        (numbers.into_iter()).filter_map(|number| service.journal.numbered(number).transpose());
    let page: Vec<Change> = page.collect::<Result<_>>()?;
    let privacy = private::look_up(service, call, &page).await;
    let (zone, max_chars) = (call.zone().clone(), asked.max_chars);
    call.compute(move || ChangeList {
        changes: (page.iter().zip(privacy))
            .map(|(change, privacy)| entry(change, privacy, &zone, max_chars))
            .collect(),
        next_cursor,
    })
    .await
}

fn entry(change: &Change, privacy: Privacy, zone: &TimeZone, max_chars: MaxChars) -> ChangeEntry {
    let private = privacy.applies_to(change);
    let shown = |item: &[u8]| {
        let mut snapshot = snapshot(item, zone);
        if private {
            return Snapshot {
                start: snapshot.start,
                end: snapshot.end,
                private,
                ..Snapshot::default()
            };
        }
        snapshot.truncate(max_chars);
        snapshot
    };
    let event = |step: &Step| ChangedEvent {
        uid: escape_invisible_in_lines(&step.uid),
        before: (step.before.as_ref()).map(|before| shown(&before.bytes)),
        after: step.after.as_deref().map(shown),
    };
    ChangeEntry {
        change: change.id.clone(),
        time: format_time(change.time, zone),
        caller: change.caller_name.clone(),
        operation: change.operation.clone(),
        account: change.account.to_string(),
        collection: change.collection.to_string(),
        state: change.progress.shown().to_owned(),
        undoes: change.undoes.clone(),
        events: change.steps.iter().map(event).collect(),
    }
}

/// Empty for an item that is too damaged to read.
pub(crate) fn snapshot(item: &[u8], zone: &TimeZone) -> Snapshot {
    let item = Item::parse(item).ok();
    let Some(overview) = item.as_ref().and_then(|item| item.overview(zone)) else {
        return Snapshot::default();
    };
    let changed = overview.changed.iter().map(|one| Snapshot {
        occurrence: one.original_start.map(|start| format_moment(start, zone)),
        ..fields(one, zone)
    });
    let deleted = overview.deleted.iter();
    Snapshot {
        rrule: overview.main.rrule.map(str::to_owned),
        changed: changed.collect(),
        deleted: deleted.map(|start| format_moment(*start, zone)).collect(),
        ..fields(&overview.main, zone)
    }
}

fn fields(occurrence: &Occurrence<'_>, zone: &TimeZone) -> Snapshot {
    let text =
        |text: &Option<String>| escape_invisible_in_lines(text.as_deref().unwrap_or_default());
    let (details, reminders) = (occurrence.details, occurrence.reminders(zone));
    Snapshot {
        summary: text(&details.summary),
        start: format_moment(occurrence.start, zone),
        end: format_moment(occurrence.end, zone),
        location: text(&details.location),
        description: text(&details.description),
        reminders: reminders.into_iter().map(format_duration).collect(),
        transparent: details.transparent,
        organizer: details.organizer.as_ref().map(person).unwrap_or_default(),
        attendees: details.attendees.iter().map(person).collect(),
        ..Snapshot::default()
    }
}

fn person(person: &Person) -> String {
    let answer = person.answer.map(|answer| format!(" ({answer})"));
    escape_invisible(&format!("{person}{}", answer.unwrap_or_default()))
}
