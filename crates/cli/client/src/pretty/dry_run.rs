//! What a calendar change would do.
//!
//! calendar-write never says what a stored event holds. So the old values come from the calendar
//! daemon, which shows the caller only what it could have asked for itself.

use orga_api::calendar;
use orga_api::calendar_write::Snapshot;
use orga_api::value::Duration;
use orga_terminal::Style::{Bad, Faint, Good, Literal, Strong, Warning};
use orga_terminal::{Page, Progress};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Asked, diff, is_held, items, text, time, untrusted, words};

/// How many days to each side an event is looked for: first nearby, since that is quick.
const REACHES: [i64; 2] = [45, 3650];

pub fn show(page: &mut Page, asked: Asked<'_>, reply: &Value) {
    let request = &reply["request"];
    let is_stored = request["uid"].is_string();
    let before = is_stored.then(|| look_up(asked, request)).flatten();
    if before.is_some() {
        untrusted(page);
    }
    let (what, collection) = (action(asked.operation, request), text(&reply["collection"]));
    page.line(Strong.of(format!("Would {what} in {collection}")));
    diff::row(page, Literal, ' ', "uid", text(&reply["uid"]));

    let after = (asked.operation != "delete").then(|| apply(request, before.clone()));
    diff::write(page, before.as_ref(), after.as_ref());
    diff::row(page, Faint, ' ', "zone", text(&request["timezone"]));
    if before.is_none() {
        diff::row(page, Bad, '-', "cleared", &words(&request["clear"]));
    }
    if after.is_some_and(|after| after.end.is_empty()) {
        let length = text(&request["duration"]);
        diff::row(page, Good, '+', "length", length);
    }
    if is_stored && before.is_none() {
        page.line(Faint.of("The old values are missing: orga-calendar did not show this event."));
    }
    page.line(Warning.of("This was a dry run. Nothing was changed."));
}

fn action(operation: &str, request: &Value) -> String {
    let verb = if operation == "update" {
        "change"
    } else {
        operation
    };
    let start = time::full(text(&request["occurrence"]));
    match () {
        () if operation == "undo" => "undo that change".to_owned(),
        () if request["series"] == true => format!("{verb} a whole series"),
        () if request["following"] == true => format!("{verb} a series from {start} on"),
        () if start.is_empty() => format!("{verb} an event"),
        () => format!("{verb} the occurrence of {start}"),
    }
}

fn look_up(asked: Asked<'_>, request: &Value) -> Option<Snapshot> {
    let _progress = Progress::start("Looking for the event");
    let now = jiff::Timestamp::now().to_string();
    let around = request["occurrence"].as_str().unwrap_or(&now).get(..10)?;
    for days in REACHES {
        let seconds = days * 24 * 60 * 60;
        let arguments = json!({
            "collection": [request["collection"]],
            "start": time::later(around, -seconds)?,
            "end": time::later(around, seconds)?,
            "limit": 5000,
            "account": asked.arguments.get("account"),
            "timezone": asked.arguments.get("timezone"),
        });
        let reply = crate::call(&calendar::CAPABILITY, "events", arguments.as_object()?).ok()?;
        if let Some(event) = pick(items(&reply["events"]), request) {
            return stored(event, request);
        }
    }
    None
}

/// The event or occurrence that is meant. For a series, one that says what most of them say.
fn pick<'a>(events: &'a [Value], request: &Value) -> Option<&'a Value> {
    let start = |one: &Value| time::seconds(text(&one["occurrence"]));
    let is_meant = |event: &&Value| {
        event["uid"] == request["uid"]
            && (request["series"] == true || start(event) == start(request))
    };
    let meant: Vec<_> = events.iter().filter(is_meant).take(50).collect();
    let says = |one: &'a Value| ["summary", "location", "description"].map(|name| &one[name]);
    let alike = |one: &&'a Value| {
        meant
            .iter()
            .filter(|other| says(other) == says(one))
            .count()
    };
    meant.iter().copied().max_by_key(alike)
}

fn stored(event: &Value, request: &Value) -> Option<Snapshot> {
    let mut before = Snapshot::deserialize(event)
        .ok()
        .filter(|_| !is_held(event))?;
    if request["series"] == true {
        // The times of a series are those of its first occurrence, which this need not be.
        (before.start, before.end) = Default::default();
    } else if request["following"] != true {
        before.rrule = None;
    }
    Some(before)
}

/// The event as the resolved request would leave it.
fn apply(request: &Value, before: Option<Snapshot>) -> Snapshot {
    let mut event = before.unwrap_or_default();
    if let Some(start) = request["start"].as_str() {
        event = diff::moved(&event, start);
    }
    if let Ok(length) = text(&request["duration"]).parse::<Duration>() {
        event.end = time::later(&event.start, length.seconds()).unwrap_or_default();
    }
    let is_cleared = |name: &str| items(&request["clear"]).iter().any(|one| one == name);
    let mut rule = event.rrule.take().unwrap_or_default();
    for (name, field) in [
        ("summary", &mut event.summary),
        ("end", &mut event.end),
        ("location", &mut event.location),
        ("description", &mut event.description),
        ("rrule", &mut rule),
    ] {
        if request[name].is_string() || is_cleared(name) {
            text(&request[name]).clone_into(field);
        }
    }
    event.rrule = Some(rule);
    if request["reminder"].is_array() || is_cleared("reminders") {
        event.reminders = items(&request["reminder"]).iter().map(words).collect();
    }
    event.transparent =
        request["transparent"] == true || (event.transparent && !is_cleared("transparent"));
    event
}
