//! Text for people, and JSON for programs.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use orga_api::{Code, Error, Result, wire};
pub use orga_terminal::shell_word;
use orga_terminal::{Page, Progress};
use serde::Serialize;

/// The form that this run prints in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Text,
    Json,
}

/// What has a form for people. All of it goes through a [`Page`], which makes it harmless.
pub trait ForPeople {
    fn write(&self, page: &mut Page);
}

impl<T: Display> ForPeople for T {
    fn write(&self, page: &mut Page) {
        page.verbatim(&self.to_string());
    }
}

#[derive(Serialize)]
struct Success<'a, R> {
    ok: bool,
    #[serde(flatten)]
    report: &'a R,
}

impl Output {
    /// By the flags, or else by whether stdout is a terminal.
    pub fn choose(json: bool, pretty: bool) -> Self {
        if !json && (pretty || io::stdout().is_terminal()) {
            Self::Text
        } else {
            Self::Json
        }
    }

    /// Prints a success: `report` as text, or its fields after `"ok":true`.
    pub fn report(self, report: &(impl Serialize + ForPeople)) -> Result<()> {
        self.either(report, &Success { ok: true, report })
    }

    /// Prints one of several results: as text, or as a line of JSON with its fields alone.
    pub fn line(self, result: &(impl Serialize + ForPeople)) -> Result<()> {
        self.either(result, result)
    }

    fn either(self, text: &impl ForPeople, json: &impl Serialize) -> Result<()> {
        match self {
            Self::Text => show(text),
            Self::Json => {
                let line = serde_json::to_string(json);
                print(line.map_err(|error| Code::Internal.because(error.to_string()))?)
            }
        }
    }

    /// Prints text that only people need.
    pub fn narrate(self, text: impl ForPeople) -> Result<()> {
        match self {
            Self::Text => show(&text),
            Self::Json => Ok(()),
        }
    }

    /// Does `work`, with a spinner for people if it takes long.
    pub fn waiting<T>(self, what: &str, work: impl FnOnce() -> T) -> T {
        let _progress = (self == Self::Text).then(|| Progress::start(what));
        work()
    }

    /// Prints a failure, and gives the exit code that goes with it.
    pub fn fail(self, error: &Error) -> ExitCode {
        // If even this cannot be printed, the exit code is all that is left.
        match self {
            Self::Json => drop(print(wire::failure(error))),
            Self::Text => {
                let mut page = Page::suiting(&io::stderr());
                orga_client::pretty::failure(&mut page, error);
                let _ = page.print(io::stderr());
            }
        }
        error.code.exit_status().into()
    }
}

fn show(text: &impl ForPeople) -> Result<()> {
    let mut page = Page::suiting(&io::stdout());
    text.write(&mut page);
    page.print(io::stdout()).map_err(cannot_print)
}

/// Unlike `println!`, this does not panic on a closed pipe, as after `head`.
fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_print(error)),
        _ => Ok(()),
    }
}

fn cannot_print(error: io::Error) -> Error {
    crate::unavailable(error).within("cannot print")
}
