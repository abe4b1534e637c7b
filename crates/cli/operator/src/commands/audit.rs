//! `orga audit`

mod journal;
mod record;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use orga_api::value::{PastTime, format_time, invalid};
use orga_api::{DAEMONS, Result, text_file};
use orga_config::{Config, User};
use orga_daemon::AUDIT_TARGET;
use orga_terminal::Style::{Faint, Literal, Plain, Warning};
use orga_terminal::{Fit, Page, Table};
use serde::Serialize;

use crate::{Context, file_error};
use record::Record;

#[derive(clap::Args)]
pub struct Arguments {
    /// From this time on. `7d` is seven days ago.
    #[arg(long, value_name = "TIME")]
    since: Option<PastTime>,
    /// Up to this time, which is left out.
    #[arg(long, value_name = "TIME")]
    before: Option<PastTime>,
    /// Only this user's requests, by name or uid, or those of `ticket:ID`.
    #[arg(long, value_name = "USER")]
    caller: Option<String>,
    /// Only requests to this daemon.
    #[arg(long, value_parser = PossibleValuesParser::new(DAEMONS.iter().map(|one| one.name())))]
    capability: Vec<String>,
    /// Only requests that failed or were denied.
    #[arg(long)]
    failures: bool,
    /// Show the latest N.
    #[arg(long, value_name = "N", default_value = "100")]
    limit: NonZeroUsize,
    /// Read what a daemon or `orga serve` wrote to stderr, and not the journal. `-` is stdin.
    #[arg(long, value_name = "FILE")]
    log: Vec<PathBuf>,
}

/// The records that were asked for.
struct Filter<'a> {
    since: Option<Timestamp>,
    before: Option<Timestamp>,
    /// The record of a user whom the configuration does not name has only a uid.
    caller_uid: Option<u32>,
    asked: &'a Arguments,
}

#[derive(Serialize)]
struct Report {
    records: Vec<Line>,
    /// Whether earlier ones were left out.
    more: bool,
}

#[derive(Serialize)]
struct Line {
    time: String,
    #[serde(flatten)]
    record: Record,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    // The records must be readable even if the configuration is broken or gone.
    let config = Config::load(&context.config).or_else(|_| Config::parse(""));
    let zone = (config.and_then(|config| config.zone())).unwrap_or(TimeZone::UTC);
    let filter = Filter::new(arguments, &zone)?;

    let limit = arguments.limit.get();
    let one_more = limit.saturating_add(1);
    let mut records = match &arguments.log[..] {
        [] => journal::latest(&filter, one_more)?,
        files => latest_in(files, &filter, one_more)?,
    };
    let more = records.len() > limit;
    records.truncate(limit);
    let lines = records.into_iter().rev().map(|record| Line {
        time: format_time(record.time, &zone),
        record,
    });
    let records = lines.collect();
    let report = Report { records, more };
    context.output.report(&report, |page| report.write(page))
}

impl<'a> Filter<'a> {
    fn new(asked: &'a Arguments, zone: &TimeZone) -> Result<Self> {
        let now = Timestamp::now().to_zoned_datetime(zone.clone());
        let moment = |time: Option<PastTime>| {
            let moment = time.map(|time| Ok(time.0.instant(&now)?.timestamp()));
            moment.transpose()
        };
        Ok(Self {
            since: moment(asked.since)?,
            before: moment(asked.before)?,
            caller_uid: (asked.caller.clone()).and_then(|name| User::Name(name).uid()),
            asked,
        })
    }

    fn keeps(&self, record: &Record) -> bool {
        let is_caller = |name: &String| {
            *name == record.caller || self.caller_uid.map(u64::from) == Some(record.uid)
        };
        let capabilities = &self.asked.capability;
        self.since.is_none_or(|since| since <= record.time)
            && self.before.is_none_or(|before| record.time < before)
            && self.asked.caller.as_ref().is_none_or(is_caller)
            && (capabilities.is_empty()
                || capabilities.iter().any(|name| name == record.capability))
            && !(self.asked.failures && record.outcome == "ok")
    }
}

/// The latest `count` records of all these files, newest first.
fn latest_in(files: &[PathBuf], filter: &Filter, count: usize) -> Result<Vec<Record>> {
    let mut latest = BinaryHeap::new();
    for path in files {
        let log = read(path)?;
        let mut records = log.lines().filter_map(Record::from_log).peekable();
        if records.peek().is_none() && log.contains(AUDIT_TARGET) {
            return Err(invalid("its audit records are not as a daemon writes them")
                .hint(
                    "Each must begin with its time. Remove what a log collector has put before it.",
                )
                .within(path.display()));
        }
        for record in records.filter(|record| filter.keeps(record)) {
            latest.push(Reverse(record));
            if latest.len() > count {
                latest.pop();
            }
        }
    }
    Ok(Vec::from_iter(
        latest.into_sorted_vec().into_iter().map(|one| one.0),
    ))
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let outcome = match path == "-" {
        true => io::stdin().read_to_end(&mut bytes),
        false => File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    outcome.map_err(|error| file_error("read", path, &error))?;
    text_file::decode(&bytes).map_err(|error| error.within(path.display()))
}

impl Report {
    fn write(&self, page: &mut Page) {
        if self.records.is_empty() {
            return page.line("No audit record matches.");
        }
        let columns = [
            ("TIME", Fit::Whole),
            ("CALLER", Fit::Whole),
            ("CAPABILITY", Fit::Whole),
            ("OPERATION", Fit::Whole),
            ("OUTCOME", Fit::Whole),
            ("MS", Fit::Number),
            ("TOUCHED", Fit::Whole),
        ];
        let rows = self.records.iter().map(|Line { time, record }| {
            let via = (record.via.as_ref()).map(|daemon| Faint.of(format!("via {daemon}")));
            let dry_run = if record.dry_run { "(dry run)" } else { "" };
            let style = if record.outcome == "ok" {
                Plain
            } else {
                Warning
            };
            [
                Plain.of(time),
                Plain.of(&record.caller).join(" ", via.unwrap_or_default()),
                Plain.of(record.capability),
                Plain.of(&record.operation).join(" ", Faint.of(dry_run)),
                style.of(&record.outcome),
                Plain.of(record.milliseconds.to_string()),
                Literal.of(record.touched.join(" ")),
            ]
        });
        Table::new(columns, rows).write(page);
        match self.more {
            true => page.line("There are earlier ones: raise --limit, or give --before."),
            false => page.line(format!("{} in all.", self.records.len())),
        }
    }
}
