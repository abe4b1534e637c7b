//! Text for people, and JSON for programs.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use orga_api::{Code, Error, Result, wire};
use serde::Serialize;

/// The form that this run prints in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Text,
    Json,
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
    pub fn report(self, report: &(impl Serialize + Display)) -> Result<()> {
        self.either(report, &Success { ok: true, report })
    }

    /// Prints one of several results: as text, or as a line of JSON with its fields alone.
    pub fn line(self, result: &(impl Serialize + Display)) -> Result<()> {
        self.either(result, result)
    }

    fn either(self, text: &impl Display, json: &impl Serialize) -> Result<()> {
        match self {
            Self::Text => print(text),
            Self::Json => {
                let line = serde_json::to_string(json);
                print(line.map_err(|error| Code::Internal.because(error.to_string()))?)
            }
        }
    }

    /// Prints text that only people need.
    pub fn narrate(self, text: impl Display) -> Result<()> {
        match self {
            Self::Text => print(text),
            Self::Json => Ok(()),
        }
    }

    /// Prints a failure, and gives the exit code that goes with it.
    pub fn fail(self, error: &Error) -> ExitCode {
        // If even this cannot be printed, the exit code is all that is left.
        match self {
            Self::Json => drop(print(wire::failure(error))),
            Self::Text => {
                let hint = error.hint.as_ref().map(|hint| format!("\nhint: {hint}"));
                let _ = writeln!(io::stderr(), "error: {error}{}", hint.unwrap_or_default());
            }
        }
        error.code.exit_status().into()
    }
}

/// Unlike `println!`, this does not panic when the reader has gone, as `head` does.
fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(crate::unavailable(error).within("cannot print"))
        }
        _ => Ok(()),
    }
}

/// A word as one would type it into a shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_+./:@=,".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
