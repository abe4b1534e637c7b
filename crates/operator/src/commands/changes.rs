//! `orga changes`: what calendar-write did, as its journal has it.

use std::fmt::{self, Display, Formatter};
use std::process::ExitCode;

use orga_api::Result;
use orga_api::calendar_write::{CAPABILITY, ChangeEntry, ChangeList, ChangedEvent, Snapshot};
use serde::Serialize;

use crate::Context;
use crate::relay::{Relayed, ask};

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

pub fn run(arguments: &Arguments, context: &Context) -> Result<ExitCode> {
    let changes = ask::<ChangeList>(&CAPABILITY, "changes", arguments)?;
    context.output.report(&changes)?;
    Ok(ExitCode::SUCCESS)
}

impl Display for Relayed<ChangeList> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.reply.changes.is_empty() {
            return write!(out, "No changes.");
        }
        for change in &self.reply.changes {
            write_change(out, change)?;
        }
        if let Some(cursor) = &self.reply.next_cursor {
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
