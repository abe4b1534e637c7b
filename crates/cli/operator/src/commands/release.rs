//! `orga release`

use orga_api::mail_read::{Refs, Released};
use orga_api::{Result, calendar, mail_read};
use serde::Serialize;

use crate::Context;
use crate::relay::ask;

#[derive(clap::Args, Serialize)]
pub struct Arguments {
    /// Messages, as `orga held` or an agent names them.
    #[arg(value_name = "REF", required_unless_present = "uid", conflicts_with_all = ["collection", "uid", "digest"])]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refs: Vec<String>,
    /// The calendar of an event.
    #[arg(long, requires = "uid")]
    collection: Option<String>,
    /// An event, as `orga held` names it.
    #[arg(long, requires = "collection")]
    uid: Option<String>,
    /// The event's text that you read, as `orga held` names it. Default every text that it has now.
    #[arg(long, requires = "uid")]
    digest: Option<String>,
    /// The account, if several have that calendar.
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let capability = match arguments.uid {
        Some(_) => &calendar::CAPABILITY,
        None => &mail_read::CAPABILITY,
    };
    let reply: Released = ask(capability, "release", arguments)?;
    context.output.report(&reply, |page| {
        let released = match &reply.released {
            Refs::One(one) => one.clone(),
            Refs::Several(all) => all.join(", "),
        };
        page.unbroken(format!("Agents can now read {released}."));
    })
}
