//! `orga held`

use std::process::ExitCode;

use orga_api::mail_read::{HeldForOwner, HeldList};
use orga_api::status::StatusReply;
use orga_api::{Capability, Code, Result, calendar, mail_read, wire};
use orga_client::pretty::{held, remarks};
use orga_terminal::Page;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Context;
use crate::output::ForPeople;
use crate::relay::ask;

#[derive(clap::Args, Serialize)]
pub struct Arguments {
    /// From this time on. `7d` is seven days ago.
    #[arg(long, value_name = "TIME", default_value = "30d")]
    since: String,
    /// Mail in this folder, in place of INBOX.
    #[arg(long)]
    folder: Vec<String>,
    /// Messages on a page.
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,
    /// Go on from an earlier page of mail.
    #[arg(long)]
    cursor: Option<String>,
    /// Only this account.
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
}

#[derive(Default, Serialize)]
struct Report {
    trust: &'static str,
    messages: Items<HeldForOwner>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    events: Items<calendar::Event>,
    /// What could not be looked at.
    warnings: Vec<String>,
}

/// A daemon's list: as it came for programs, and parsed for people.
#[derive(Serialize)]
#[serde(transparent)]
struct Items<T> {
    json: Value,
    #[serde(skip)]
    parsed: Vec<T>,
}

impl<T> Default for Items<T> {
    fn default() -> Self {
        Self {
            json: json!([]),
            parsed: Vec::new(),
        }
    }
}

/// Shows what it can: an owner who has only mail, or whose calendar is down, still gets the rest.
pub fn run(arguments: &Arguments, context: &Context) -> Result<ExitCode> {
    let mut report = Report {
        trust: wire::UNTRUSTED,
        ..Report::default()
    };
    let mail = context
        .output
        .waiting("Screening mail", || report.add_mail(arguments));
    let is_only_mail = arguments.cursor.is_some() || !arguments.folder.is_empty();
    let events = if is_only_mail {
        Ok(false)
    } else {
        context
            .output
            .waiting("Screening events", || report.add_events(arguments))
    };

    match (mail, events) {
        (Err(error), Ok(false) | Err(_)) | (Ok(false), Err(error)) => return Err(error),
        (Ok(false), Ok(false)) => return Err(Code::NotFound.because("there is no such account")),
        (Err(error), _) => report
            .warnings
            .push(format!("Mail was not looked at: {error}")),
        (_, Err(error)) => report
            .warnings
            .push(format!("Events were not looked at: {error}")),
        (Ok(_), Ok(_)) => {}
    }
    context.output.report(&report)?;
    Ok(ExitCode::SUCCESS)
}

fn has_account(capability: &Capability, asked: Option<&str>) -> Result<bool> {
    let accounts = ask::<StatusReply>(capability, "status", json!({}))?
        .reply
        .accounts;
    Ok(accounts
        .iter()
        .any(|account| asked.is_none_or(|name| account["name"] == name)))
}

impl Report {
    fn add_mail(&mut self, arguments: &Arguments) -> Result<bool> {
        if !has_account(&mail_read::CAPABILITY, arguments.account.as_deref())? {
            return Ok(false);
        }
        let held = ask::<HeldList>(&mail_read::CAPABILITY, "held", arguments)?;
        self.messages = Items {
            json: held.fields["messages"].clone(),
            parsed: held.reply.messages,
        };
        self.next_cursor = held.reply.next_cursor;
        Ok(true)
    }

    fn add_events(&mut self, arguments: &Arguments) -> Result<bool> {
        if !has_account(&calendar::CAPABILITY, arguments.account.as_deref())? {
            return Ok(false);
        }
        let asked = json!({"since": arguments.since, "account": arguments.account});
        let held = ask::<calendar::HeldList>(&calendar::CAPABILITY, "held", asked)?;
        self.events = Items {
            json: held.fields["events"].clone(),
            parsed: held.reply.events,
        };
        if let Some(more) = held.reply.more {
            self.warnings.push(format!("{more} more events are held."));
        }
        Ok(true)
    }
}

impl ForPeople for Report {
    fn write(&self, page: &mut Page) {
        remarks::untrusted(page);
        held::list(page, &self.messages.parsed, &self.events.parsed, None);
        for warning in &self.warnings {
            remarks::warning(page, warning);
        }
        if let Some(cursor) = &self.next_cursor {
            remarks::next_page(page, cursor);
        }
    }
}
