//! `orga changes`: what calendar-write did, as its journal has it.

use orga_api::Result;
use orga_api::calendar_write::CAPABILITY;
use serde::Serialize;

use crate::Context;
use crate::relay::{self, ask};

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

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let changes = ask(&CAPABILITY, "changes", arguments)?;
    context.output.report(&changes, |page| {
        relay::show(page, CAPABILITY.name, "changes", &changes);
    })
}
