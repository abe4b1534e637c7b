//! `orga release`

use orga_api::mail_read::Released;
use orga_api::{Result, calendar, mail_read};
use serde::Serialize;

use crate::Context;
use crate::relay::ask;

#[derive(clap::Args, Serialize)]
pub struct Arguments {
    /// A message, as `orga held` names it.
    #[arg(value_name = "REF", required_unless_present = "uid", conflicts_with_all = ["collection", "uid"])]
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// The calendar of an event.
    #[arg(long, requires = "uid")]
    collection: Option<String>,
    /// An event, as `orga held` names it.
    #[arg(long, requires = "collection")]
    uid: Option<String>,
    /// The account, if several have that calendar.
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let capability = match arguments.reference {
        Some(_) => &mail_read::CAPABILITY,
        None => &calendar::CAPABILITY,
    };
    let reply: Released = ask(capability, "release", arguments)?;
    context.output.report(&reply, |page| {
        page.unbroken(format!("Agents can now read {}.", reply.released));
    })
}
