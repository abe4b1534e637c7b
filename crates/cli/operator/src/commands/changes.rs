//! `orga changes`: the journals of the daemons that write, merged by time.
//!
//! Its cursor is `CAPABILITY:CURSOR` for each journal that has more, with commas between them. A
//! cursor alone is calendar-write's.

use std::cmp::Reverse;

use jiff::Timestamp;
use orga_api::value::invalid;
use orga_api::{CAPABILITIES, Capability, Code, Result, calendar_write};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::relay::{self, ask};
use crate::{Context, journals};

#[derive(clap::Args, Clone, Serialize)]
pub struct Arguments {
    /// Made at or after this. `7d` is seven days ago.
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Changes on a page.
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Go on from an earlier page.
    #[arg(long)]
    cursor: Option<String>,
    /// Only this account.
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    changes: Vec<Value>,
    next_cursor: Option<String>,
}

/// How far one journal was read.
struct Position {
    capability: &'static Capability,
    /// `None` at its start.
    cursor: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let pages = first_pages(arguments)?;
    let shares = shares(
        &Vec::from_iter(pages.iter().map(|(_, page)| page)),
        arguments.limit,
    );

    let (mut changes, mut cursors) = (Vec::new(), Vec::new());
    for ((position, page), share) in pages.into_iter().zip(shares) {
        let page = match share {
            _ if share == page.changes.len() => page,
            0 => Page {
                changes: Vec::new(),
                next_cursor: Some(position.cursor.unwrap_or_default()),
            },
            // Only its daemon can give the cursor that follows this many.
            _ => position.read(arguments, share)?,
        };
        let name = position.capability.name;
        cursors.extend(page.next_cursor.map(|cursor| format!("{name}:{cursor}")));
        for mut change in page.changes {
            change["capability"] = name.into();
            changes.push(change);
        }
    }
    changes.sort_by_cached_key(|change| Reverse(time(change)));

    let mut reply = json!({"trust": orga_api::wire::UNTRUSTED, "changes": changes});
    if !cursors.is_empty() {
        reply["next_cursor"] = cursors.join(",").into();
    }
    context.output.report(&reply, |page| {
        relay::show(page, "orga", "changes", &reply);
    })
}

/// A whole page of each journal. `--account` may name an account that only one daemon has.
fn first_pages(arguments: &Arguments) -> Result<Vec<(Position, Page)>> {
    let (mut pages, mut refusal) = (Vec::new(), None);
    for position in positions(arguments.cursor.as_deref())? {
        match position.read(arguments, arguments.limit) {
            Ok(page) => pages.push((position, page)),
            Err(error) if error.code == Code::NotFound => refusal = Some(error),
            Err(error) => return Err(error),
        }
    }
    refusal.filter(|_| pages.is_empty()).map_or(Ok(pages), Err)
}

fn positions(cursor: Option<&str>) -> Result<Vec<Position>> {
    let Some(cursor) = cursor else {
        let at_start = |capability| Position {
            capability,
            cursor: None,
        };
        return Ok(journals::present().into_iter().map(at_start).collect());
    };
    let position = |part: &str| {
        let (name, cursor) = part
            .split_once(':')
            .unwrap_or((calendar_write::CAPABILITY.name, part));
        Some(Position {
            capability: CAPABILITIES.iter().find(|one| one.name == name)?,
            cursor: (!cursor.is_empty()).then(|| cursor.to_owned()),
        })
    };
    let positions: Option<_> = cursor.split(',').map(position).collect();
    positions.ok_or_else(|| invalid("cursor: expected the `next_cursor` of `orga changes`"))
}

impl Position {
    fn read(&self, arguments: &Arguments, limit: usize) -> Result<Page> {
        let arguments = Arguments {
            limit,
            cursor: self.cursor.clone(),
            ..arguments.clone()
        };
        ask(self.capability, "changes", arguments)
    }
}

/// How many changes of each page are among the `limit` newest. A page that ends early, and has a
/// next one, ends the merge too.
fn shares(pages: &[&Page], limit: usize) -> Vec<usize> {
    let mut shares = vec![0; pages.len()];
    for _ in 0..limit {
        let next = |at: usize| Some((Reverse(time(pages[at].changes.get(shares[at])?)), at));
        let Some((_, at)) = (0..pages.len()).filter_map(next).min() else {
            break;
        };
        shares[at] += 1;
        if shares[at] == pages[at].changes.len() && pages[at].next_cursor.is_some() {
            break;
        }
    }
    shares
}

fn time(change: &Value) -> Option<Timestamp> {
    change["time"].as_str()?.parse().ok()
}
