//! `orga changes`: what calendar-write did, as its journal has it.

use std::fmt::{self, Display, Formatter};
use std::process::ExitCode;

use orga_api::calendar_write::{CAPABILITY, ChangeEntry, ChangeList, ChangedEvent, Snapshot};
use orga_api::{Code, Result};
use serde::Serialize;
use serde_json::Value;

use crate::Context;

#[derive(clap::Args, Serialize)]
pub struct Arguments {
    /// Made at or after this. `7d` is seven days ago.
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Changes on a page.
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,
    /// Go on from an earlier page.
    #[arg(long)]
    cursor: Option<String>,
    /// Only this account.
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
}

/// The daemon's reply: as it came for programs, and parsed for people.
#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    fields: orga_client::Arguments,
    #[serde(skip)]
    list: ChangeList,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<ExitCode> {
    let unexpected = |error: serde_json::Error| Code::Internal.because(error.to_string());
    let arguments = serde_json::to_value(arguments).and_then(serde_json::from_value);
    let reply = orga_client::call(&CAPABILITY, "changes", &arguments.map_err(unexpected)?)?;
    let list = serde_json::from_value(reply.clone()).map_err(unexpected)?;
    let mut fields = match reply {
        Value::Object(fields) => fields,
        _ => orga_client::Arguments::new(),
    };
    fields.shift_remove("ok");
    context.output.report(&Report { fields, list })?;
    Ok(ExitCode::SUCCESS)
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.list.changes.is_empty() {
            return write!(out, "No changes.");
        }
        for change in &self.list.changes {
            write_change(out, change)?;
        }
        if let Some(cursor) = &self.list.next_cursor {
            writeln!(out, "For older ones, add --cursor {cursor}")?;
        }
        write!(
            out,
            "To take one back: orga-calendar-write undo --change ID"
        )
    }
}

fn write_change(out: &mut Formatter<'_>, change: &ChangeEntry) -> fmt::Result {
    write!(out, "{}  {}  ", change.change, change.time)?;
    write!(out, "{}: {}", change.caller, change.operation)?;
    if let Some(undone) = &change.undoes {
        write!(out, " of {undone}")?;
    }
    write!(out, " in {} ({})", change.collection, change.account)?;
    if change.state != "done" {
        write!(out, "  [{}]", change.state.replace('_', " "))?;
    }
    writeln!(out)?;
    for event in &change.events {
        write_event(out, event)?;
    }
    writeln!(out)
}

/// As a diff: `-` for what was, and `+` for what is. Title and start always say which event it is.
fn write_event(out: &mut Formatter<'_>, event: &ChangedEvent) -> fmt::Result {
    let [before, after] = [&event.before, &event.after].map(|side| side.as_ref().map(lines));
    let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
    let mut rows = Vec::new();
    for line in &before {
        match line {
            _ if !after.contains(line) => rows.push(('-', line)),
            ("summary" | "start", _) => rows.push((' ', line)),
            _ => {}
        }
    }
    let added = after.iter().filter(|line| !before.contains(line));
    rows.extend(added.map(|line| ('+', line)));
    rows.sort_by_key(|(sign, _)| *sign != ' ');

    writeln!(out, "    {:12} {}", "uid", event.uid)?;
    for (sign, (name, value)) in rows {
        let value = value.replace('\n', &format!("\n  {sign:15}"));
        writeln!(out, "  {sign} {name:12} {value}")?;
    }
    Ok(())
}

fn lines(event: &Snapshot) -> Vec<(&'static str, String)> {
    let own = fields(event);
    let changed = event.changed.iter().map(|occurrence| {
        let different = fields(occurrence)
            .into_iter()
            .filter(|one| !own.contains(one));
        let different: String =
            (different.map(|(name, value)| format!("\n{name} {value}"))).collect();
        let start = occurrence.occurrence.as_deref().unwrap_or_default();
        ("occurrence", format!("{start} has{different}"))
    });
    let deleted = event.deleted.iter().map(|start| ("without", start.clone()));
    own.iter().cloned().chain(changed).chain(deleted).collect()
}

fn fields(event: &Snapshot) -> Vec<(&'static str, String)> {
    let fields = [
        ("summary", &*event.summary),
        ("start", &event.start),
        ("end", &event.end),
        ("rrule", event.rrule.as_deref().unwrap_or_default()),
        ("location", &event.location),
        ("description", &event.description),
        ("reminders", &event.reminders.join(", ")),
        ("transparent", if event.transparent { "yes" } else { "" }),
    ];
    let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
    given
        .map(|(name, value)| (name, value.to_owned()))
        .collect()
}
