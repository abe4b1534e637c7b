//! The subcommands. Each is a file with its `Arguments` and a `run`.

mod check_config;
mod demo;
mod serve;

use std::process::ExitCode;

use orga_api::Result;

use crate::Context;

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Try Orga on sample mail and events, in servers of its own.
    Demo(demo::Arguments),
    /// Run the configured daemons as yourself, for a first try on a real account.
    Serve(serve::Arguments),
    /// Check the configuration file, contacting nothing.
    CheckConfig,
}

impl Subcommand {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Demo(arguments) => demo::run(&arguments, context),
            Self::Serve(arguments) => serve::run(&arguments, context),
            Self::CheckConfig => check_config::run(context),
        }
    }
}
