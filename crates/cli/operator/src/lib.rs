//! `orga`, the command for the person who runs Orga.
//!
//! It never speaks to a real account's server itself, and never takes a secret from an argument or
//! the environment.

mod commands;
mod credentials;
mod daemons;
mod demo;
mod help;
mod journals;
mod layout;
mod output;
mod relay;
mod signals;

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{FromArgMatches, Parser};
use orga_api::{Code, Error};

use commands::Subcommand;
use output::Output;

/// Give an AI agent your mail and calendar, without your passwords and without the power to send.
#[derive(Parser)]
#[command(name = "orga", version)]
struct Arguments {
    /// The configuration file.
    #[arg(long, global = true, display_order = 100, value_name = "FILE", env = "ORGA_CONFIG", hide_env_values = true, default_value = orga_config::DEFAULT_PATH)]
    config: PathBuf,
    /// Print JSON, even on a terminal.
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Print text, even into a pipe or a file. `--json` outranks this.
    #[arg(long, global = true, display_order = 100)]
    pretty: bool,
    #[command(subcommand)]
    subcommand: Subcommand,
}

/// What every subcommand is given.
struct Context {
    config: PathBuf,
    output: Output,
    /// For a page that is meant to be saved: text, unless JSON was asked for.
    document_output: Output,
}

/// The command line, for the manual.
pub fn command() -> clap::Command {
    help::with_examples(<Arguments as clap::CommandFactory>::command())
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let parsed = command().try_get_matches();
    let arguments = match parsed.and_then(|matches| Arguments::from_arg_matches(&matches)) {
        Ok(arguments) => arguments,
        Err(error) => return usage(&error),
    };
    let output = Output::choose(arguments.json, arguments.pretty);
    let context = Context {
        config: arguments.config,
        output,
        document_output: Output::choose(arguments.json, true),
    };
    arguments
        .subcommand
        .run(&context)
        .unwrap_or_else(|error| output.fail(&error))
}

/// Help and the version are always text. A mistake is reported like any other failure.
fn usage(error: &clap::Error) -> ExitCode {
    let has = |flag| {
        env::args_os()
            .take_while(|word| word != "--")
            .any(|word| word == flag)
    };
    let output = Output::choose(has("--json"), has("--pretty"));
    if output == Output::Text || !error.use_stderr() {
        error.exit();
    }
    let text = error.to_string();
    let cause = text
        .strip_prefix("error: ")
        .and_then(|text| text.split("\n\n").next());
    let words: Vec<_> = cause
        .unwrap_or("a subcommand is needed")
        .split_whitespace()
        .collect();
    output.fail(
        &Code::InvalidRequest
            .because(words.join(" "))
            .hint("See `orga --help`."),
    )
}

/// For a program or a file of ours that the system would not provide.
fn unavailable(error: std::io::Error) -> Error {
    Code::Unavailable.because(error.to_string())
}

/// For a file that could not be read, written or removed, as `verb` says.
fn file_error(verb: &str, path: &Path, error: &std::io::Error) -> Error {
    let cause = format!("cannot {verb} {}: {error}", path.display());
    match error.kind() {
        std::io::ErrorKind::PermissionDenied => Code::Denied.because(cause).hint("Use sudo."),
        _ => Code::Unavailable.because(cause),
    }
}
