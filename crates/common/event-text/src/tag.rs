//! The tag that callers get in place of an ETag that could come again for other content.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use orga_api::value::hex;
use orga_ical::{Details, Item, Moment, Occurrence};
use orga_screen::{Context, Links, Policy, Verdict};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{links, screen};

/// Begins a tag, and is the version of its format.
const VERSION: &str = "t1.";

/// A hash of an ETag and of what `events` shows of its item, however the server prints that.
///
/// Anyone can compute it, and so test a guess against it. That is why it covers no text that the
/// screen holds or removes, and why no caller may get or try one for a private item.
pub fn content_tag(etag: &str, item: &Item, policy: &Policy) -> String {
    let (links, mut parts) = (links(item), BTreeSet::new());
    for overview in item.overviews(&TimeZone::UTC) {
        let dates = [&overview.listed, &overview.deleted];
        let dates = dates.map(|all| BTreeSet::from_iter(all.iter().copied().map(time)));
        parts.insert(json!(dates).to_string());
        let occurrences = overview.changed.iter().chain([&overview.main]);
        parts.extend(occurrences.map(|one| shown(one, links, policy).to_string()));
    }
    // A proxy may weaken the ETag of one answer and not that of another.
    let etag = etag.trim_start_matches("W/").trim_matches('"');
    let hash = Sha256::digest(json!([etag, parts]).to_string());
    format!("{VERSION}{}", hex(&hash[..16]))
}

/// Lists are sets here, since servers reorder them.
fn shown(occurrence: &Occurrence<'_>, links: Links, policy: &Policy) -> Value {
    let details = occurrence.details;
    let content = match screen(occurrence.uid, details, links, policy, Context::default()) {
        Verdict::Held { .. } => Value::Null,
        Verdict::Shown { content, .. } => {
            let reminders = occurrence.reminders(&TimeZone::UTC).into_iter();
            let reminders = BTreeSet::from_iter(reminders.map(|before| before.as_secs()));
            json!([in_order(&content, details), reminders])
        }
    };
    json!([
        occurrence.original_start.map(time),
        time(occurrence.start),
        time(occurrence.end),
        (occurrence.rrule).map(|rule| BTreeSet::from_iter(rule.split(';'))),
        details.status.map(|status| status.to_string()),
        details.transparent,
        content,
    ])
}

/// The screened [`texts`](crate::texts), with the attendees sorted and each with their answer.
fn in_order(texts: &[String], details: &Details) -> Value {
    let mut texts = texts.iter().map(|text| text.trim());
    let fields = Vec::from_iter(texts.by_ref().take(4));
    let answers = (details.attendees.iter()).map(|one| one.answer.map(|it| it.to_string()));
    let attendees = BTreeSet::from_iter(answers.zip(texts.by_ref()));
    json!([fields, attendees, texts.next()])
}

fn time(moment: Moment) -> (bool, i64) {
    let is_date = matches!(moment, Moment::Date(_));
    (is_date, moment.timestamp(&TimeZone::UTC).as_second())
}
