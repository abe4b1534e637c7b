//! `orga undo`: takes back a change of whichever daemon made it.

use orga_api::{Code, Error, Result};
use serde::Serialize;
use serde_json::Value;

use crate::relay::{self, ask};
use crate::{Context, journals};

#[derive(clap::Args, Serialize)]
pub struct Arguments {
    /// As `orga changes` or an agent names it.
    change: String,
}

/// No two journals have the same id, so asking the wrong daemon changes nothing.
pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let mut refusals = Vec::new();
    for capability in journals::present() {
        match ask::<Value>(capability, "undo", arguments) {
            Ok(reply) => {
                return context.output.report(&reply, |page| {
                    relay::show(page, capability.name, "undo", &reply);
                });
            }
            Err(error) => refusals.push(error),
        }
    }
    refusals
        .into_iter()
        .min_by_key(vagueness)
        .map_or(Ok(()), Err)
}

/// How likely it is that a refusal is from a daemon that does not have the change.
fn vagueness(refusal: &Error) -> u8 {
    match refusal.code {
        Code::NotFound => 2,
        Code::Denied | Code::Unavailable => 1,
        _ => 0,
    }
}
