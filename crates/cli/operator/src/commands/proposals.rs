//! `orga proposals`, `orga approve` and `orga reject`: calendar changes that would mail someone.

use orga_api::Result;
use orga_api::calendar_write::CAPABILITY;
use serde::Serialize;

use crate::Context;
use crate::relay::{self, ask};

#[derive(clap::Args, Serialize)]
pub struct Arguments {
    /// Only this one, even if it no longer waits.
    #[arg(conflicts_with_all = ["limit", "cursor"])]
    id: Option<String>,
    /// Proposals on a page.
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,
    /// Go on from an earlier page.
    #[arg(long)]
    cursor: Option<String>,
}

#[derive(clap::Args, Serialize)]
pub struct Chosen {
    /// The proposal, as `orga proposals` names it.
    id: String,
}

/// Each of the three is the daemon's operation of the same name.
pub fn run(operation: &str, arguments: impl Serialize, context: &Context) -> Result<()> {
    let reply = ask(&CAPABILITY, operation, arguments)?;
    context.output.report(&reply, |page| {
        relay::show(page, CAPABILITY.name, operation, &reply);
    })
}
