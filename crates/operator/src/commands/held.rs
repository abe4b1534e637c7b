//! `orga held`

use std::fmt::{self, Display, Formatter};
use std::process::ExitCode;

use orga_api::mail_read::{HeldForOwner, HeldList};
use orga_api::status::StatusReply;
use orga_api::{Capability, Code, Result, calendar, mail_read, wire};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Context;
use crate::output::shell_word;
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
    messages: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    events: Vec<Value>,
    /// What could not be looked at.
    warnings: Vec<String>,
    #[serde(skip)]
    mail: Vec<HeldForOwner>,
}

/// Shows what it can: an owner who has only mail, or whose calendar is down, still gets the rest.
pub fn run(arguments: &Arguments, context: &Context) -> Result<ExitCode> {
    let mut report = Report {
        trust: wire::UNTRUSTED,
        ..Report::default()
    };
    let mail = report.add_mail(arguments);
    let is_only_mail = arguments.cursor.is_some() || !arguments.folder.is_empty();
    let events = if is_only_mail {
        Ok(false)
    } else {
        report.add_events(arguments)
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
        self.messages = items(&held.fields["messages"]);
        (self.mail, self.next_cursor) = (held.reply.messages, held.reply.next_cursor);
        Ok(true)
    }

    fn add_events(&mut self, arguments: &Arguments) -> Result<bool> {
        if !has_account(&calendar::CAPABILITY, arguments.account.as_deref())? {
            return Ok(false);
        }
        let asked = json!({"since": arguments.since, "account": arguments.account});
        let held = ask::<Value>(&calendar::CAPABILITY, "held", asked)?.reply;
        self.events = items(&held["events"]);
        self.warnings.extend(
            held["more"]
                .as_u64()
                .map(|more| format!("{more} more events are held.")),
        );
        Ok(true)
    }
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

/// The daemons have made every control and invisible character of a stranger's text visible.
impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for HeldForOwner {
            held,
            from,
            subject,
            part,
            ..
        } in &self.mail
        {
            writeln!(out, "{}  {}", held.date, held.reasons.join(", "))?;
            writeln!(out, "  From     {from}\n  Subject  {subject}")?;
            if let Some(part) = part {
                writeln!(out, "  Held     only attachment {part}")?;
            }
            writeln!(out, "  Release  orga release {}\n", held.reference)?;
        }
        for event in &self.events {
            let field = |name| event[name].as_str().unwrap_or_default();
            let reasons = items(&event["reasons"]);
            let reasons: Vec<_> = reasons.iter().filter_map(Value::as_str).collect();
            writeln!(out, "{}  {}", field("start"), reasons.join(", "))?;
            writeln!(
                out,
                "  From     {}\n  Event    {}",
                field("organizer"),
                field("summary")
            )?;
            let (collection, uid) = (shell_word(field("collection")), shell_word(field("uid")));
            writeln!(
                out,
                "  Release  orga release --collection {collection} --uid={uid}\n"
            )?;
        }
        for warning in &self.warnings {
            writeln!(out, "warning: {warning}")?;
        }
        match (&self.next_cursor, self.mail.len() + self.events.len()) {
            (Some(cursor), _) => write!(out, "For older mail, add --cursor {cursor}"),
            (None, 0) => write!(out, "Nothing is held."),
            (None, count) => write!(out, "{count} held. Strangers wrote the words above."),
        }
    }
}
