//! Changes to stored events.

mod fields;
mod guests;
mod inspecting;
mod occurrences;
mod refusals;
mod sequence;
mod series;
mod times;

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use orga_ical::{
    Change, Changes, Context, Deleted, EditError, End, Item, Role, Scope, Updated, delete,
    event_uids, has_event, is_private, may_send_mail, reissue, role, update,
};

use crate::support::{
    berlin, calendar, context, context_in_utc, describe, moment, short, spans, starts, text, year,
};

const SINGLE: &str = "SUMMARY:a|DTSTART@:20260302T090000|DTEND@:20260302T093000";
const WEEKLY: &str =
    "SUMMARY:a|DTSTART@:20260316T090000|DTEND@:20260316T093000|RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=5";
const RENAMED: &str =
    "SUMMARY:b|RECURRENCE-ID:20260330T070000Z|DTSTART@:20260330T090000|DTEND@:20260330T093000";
const MOVED: &str =
    "SUMMARY:a|RECURRENCE-ID@:20260406T090000|DTSTART@:20260408T150000|DTEND@:20260408T153000";
const REACHING: &str =
    "SUMMARY:r|RECURRENCE-ID;RANGE=THISANDFUTURE@:20260323T090000|DTSTART@:20260324T110000";

fn rich_series() -> String {
    calendar(&[
        &format!("{WEEKLY}|EXDATE:20260323T080000Z|RDATE@:20260501T090000"),
        RENAMED,
        MOVED,
    ])
}

fn starting(start: &str) -> Changes {
    Changes {
        start: Some(moment(start)),
        ..Changes::default()
    }
}

fn named(summary: &str) -> Changes {
    Changes {
        summary: Some(summary.into()),
        ..Changes::default()
    }
}

fn ruled(rule: &str, changes: Changes) -> Changes {
    Changes {
        rrule: Change::Set(rule.into()),
        ..changes
    }
}

fn one(start: &str) -> Scope {
    Scope::Occurrence(moment(start))
}

fn from(start: &str) -> Scope {
    Scope::Following(moment(start))
}

fn try_update(
    source: impl AsRef<[u8]>,
    scope: Scope,
    changes: &Changes,
) -> Result<Updated, EditError> {
    update(source, "u", scope, changes, "new", &context())
}

fn updated(source: impl AsRef<[u8]>, scope: Scope, changes: &Changes) -> Vec<u8> {
    let Updated { item, following } = try_update(source, scope, changes).unwrap();
    assert_eq!(following, None);
    item
}

fn split(source: impl AsRef<[u8]>, start: &str, changes: &Changes) -> [String; 2] {
    let Updated { item, following } = try_update(source, from(start), changes).unwrap();
    let following = following.unwrap();
    assert!(has_event(&item, "u") && has_event(&following, "new") && !has_event(&following, "u"));
    [item, following].map(agenda)
}

fn left(source: impl AsRef<[u8]>, scope: Scope) -> Option<Vec<u8>> {
    match delete(source, "u", scope, &context()).unwrap() {
        Deleted::Item => None,
        Deleted::Leaving(rest) => Some(rest),
    }
}

/// Each start with its summary.
fn agenda(source: impl AsRef<[u8]>) -> String {
    describe(source, year(), |found| {
        short(found.start) + found.details.summary.as_deref().unwrap_or_default()
    })
}
