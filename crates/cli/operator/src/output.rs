//! Text for people, and JSON for programs.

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

    /// Prints a success: the fields of `report` after `"ok":true`, or what `for_people` writes.
    pub fn report(self, report: &impl Serialize, for_people: impl FnOnce(&mut Page)) -> Result<()> {
        self.line(&Success { ok: true, report }, for_people)
    }

    /// Prints one of several results, whose line of JSON has its fields alone.
    pub fn line(self, result: &impl Serialize, for_people: impl FnOnce(&mut Page)) -> Result<()> {
        match self {
            Self::Text => self.narrate(for_people),
            Self::Json => match serde_json::to_string(result) {
                Ok(line) => print(&format!("{line}\n")),
                Err(error) => Err(Code::Internal.because(error.to_string())),
            },
        }
    }

    /// Prints text that only people need. It goes through a [`Page`], which makes it harmless.
    pub fn narrate(self, for_people: impl FnOnce(&mut Page)) -> Result<()> {
        if self == Self::Json {
            return Ok(());
        }
        let mut page = Page::suiting(&io::stdout());
        for_people(&mut page);
        print(page.text())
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
            Self::Json => drop(print(&format!("{}\n", wire::failure(error)))),
            Self::Text => {
                let mut page = Page::suiting(&io::stderr());
                orga_client::pretty::failure(&mut page, error);
                let _ = io::stderr().write_all(page.text().as_bytes());
            }
        }
        error.code.exit_status().into()
    }
}

/// Unlike `print!`, this does not panic on a closed pipe, as after `head`.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(|error| crate::unavailable(error).within("cannot print")),
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use super::*;

    #[test]
    fn a_path_that_json_cannot_hold_is_a_failure_and_no_panic() {
        let path = Path::new(OsStr::from_bytes(b"/\xff"));
        let error = Output::Json.line(&path, |_| {}).unwrap_err();
        assert_eq!(error.code, Code::Internal);
    }
}
