//! `orga held`

use orga_api::mail_read::HeldForOwner;
use orga_api::status::StatusReply;
use orga_api::{Capability, Code, Result, calendar, mail_read, wire};
use orga_client::parse_reply;
use orga_client::pretty::{held, remarks};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Context;
use crate::relay::ask;

#[derive(clap::Args, Serialize)]
pub struct Arguments {
    /// Only this message, with its text and what it hides.
    #[arg(long, value_name = "REF", conflicts_with_all = ["since", "folder", "limit", "cursor"])]
    show: Option<String>,
    /// From this time on. `7d` is seven days ago.
    #[arg(long, value_name = "TIME", default_value = "30d")]
    since: String,
    /// Only mail in this folder.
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

#[derive(Serialize)]
struct Report {
    trust: &'static str,
    messages: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    events: Value,
    /// What could not be looked at.
    warnings: Vec<String>,
}

/// Either daemon's reply to `held`. Its items are passed on as they came.
#[derive(Default, Deserialize)]
struct Listed {
    #[serde(rename = "messages", alias = "events")]
    items: Vec<Value>,
    next_cursor: Option<String>,
    more: Option<usize>,
    warning: Option<String>,
}

/// Shows what it can: an owner who has only mail, or whose calendar is down, still gets the rest.
pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let list = |what, capability, asked| context.output.waiting(what, || list(capability, asked));
    let mail = list("Screening mail", &mail_read::CAPABILITY, json!(arguments));
    let is_only_mail =
        arguments.show.is_some() || arguments.cursor.is_some() || !arguments.folder.is_empty();
    let events = if is_only_mail {
        Ok(None)
    } else {
        let asked = json!({"since": arguments.since, "account": arguments.account});
        list("Screening events", &calendar::CAPABILITY, asked)
    };
    let failure = match (&mail, &events) {
        (Err(error), Ok(None) | Err(_)) | (Ok(None), Err(error)) => return Err(error.clone()),
        (Ok(None), Ok(None)) => return Err(Code::NotFound.because("there is no such account")),
        (Err(error), _) => Some(format!("Mail was not looked at: {error}")),
        (_, Err(error)) => Some(format!("Events were not looked at: {error}")),
        (Ok(_), Ok(_)) => None,
    };
    let [mail, events] = [mail, events].map(|listed| listed.ok().flatten().unwrap_or_default());
    let more = (events.more).map(|more| format!("{more} more events are held."));
    let report = Report {
        trust: wire::UNTRUSTED,
        messages: mail.items.into(),
        next_cursor: mail.next_cursor,
        events: events.items.into(),
        warnings: [more, mail.warning, failure]
            .into_iter()
            .flatten()
            .collect(),
    };

    let messages: Vec<HeldForOwner> = parse_reply(&report.messages)?;
    let events: Vec<calendar::Event> = parse_reply(&report.events)?;
    context.output.report(&report, |page| {
        remarks::untrusted(page);
        held::list(page, &messages, &events, None);
        for warning in &report.warnings {
            remarks::warning(page, warning);
        }
        if let Some(cursor) = &report.next_cursor {
            remarks::next_page(page, cursor);
        }
    })
}

/// `None` if this daemon has no account, or not the one that is asked for.
fn list(capability: &Capability, asked: Value) -> Result<Option<Listed>> {
    let status: StatusReply = ask(capability, "status", json!({}))?;
    let is_meant = |one: &Value| asked["account"].is_null() || asked["account"] == one["name"];
    if !status.accounts.iter().any(is_meant) {
        return Ok(None);
    }
    ask(capability, "held", asked).map(Some)
}
