//! A PDF's text, from a process that has no secret and no network.

use std::path::PathBuf;
use std::process::Stdio;

use orga_api::{Code, Error, Result};
use orga_daemon::{Call, Setup};
use orga_screen::{Document, MAX_DOCUMENT};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, Command};
use tokio::sync::Mutex;

use crate::part::Part;

const PROGRAM: &str = "orga-pdf-text";

pub(crate) struct Reader {
    program: PathBuf,
    /// One at a time, since each may take much memory.
    turn: Mutex<()>,
}

impl Reader {
    /// Uses the program that is installed beside this one.
    pub(crate) fn new(setup: &Setup) -> Self {
        let program = std::env::current_exe()
            .unwrap_or_default()
            .with_file_name(PROGRAM);
        setup.allow_program(&program);
        Self {
            program,
            turn: Mutex::new(()),
        }
    }

    /// The text that a reader sees and the hidden text, not screened yet. A crash or a loop in the
    /// parser costs this one answer: the process is killed when the request's time is up.
    pub(crate) async fn text_of(&self, call: &Call, part: &Part<'_>) -> Result<(Document, String)> {
        let _turn = call.lock(self.turn.lock()).await;
        let mut child = Command::new(&self.program)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| {
                Code::Unsupported
                    .because(format!("cannot start {PROGRAM}: {error}"))
                    .hint("An operator must install it beside the daemon.")
            })?;
        let (input, output) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or_else(unreadable)?;

        feed(call, input, part).await?;
        let mut text = Vec::new();
        output
            .take(MAX_DOCUMENT as u64)
            .read_to_end(&mut text)
            .await
            .map_err(|_| unreadable())?;
        let truncated = text.len() == MAX_DOCUMENT;
        if !truncated && !child.wait().await.is_ok_and(|status| status.success()) {
            return Err(unreadable());
        }
        let (text, hidden) = separate(&String::from_utf8_lossy(&text));
        if text.trim().is_empty() && hidden.trim().is_empty() {
            return Err(Code::Unsupported
                .because("this PDF has no text; it may be a scan")
                .hint("Save it with --output, if you have `raw_attachments`."));
        }
        let document = Document {
            text,
            truncated,
            ..Document::default()
        };
        Ok((document, hidden))
    }
}

/// The program writes each page's visible text and then its hidden text, and a NUL after each.
fn separate(output: &str) -> (String, String) {
    let every_other = |first| {
        let texts = output.split('\0').skip(first).step_by(2);
        let texts = texts.filter(|text| !text.is_empty());
        texts.flat_map(|text| [text, "\n\n"]).collect()
    };
    (every_other(0), every_other(1))
}

async fn feed(call: &Call, mut input: ChildStdin, part: &Part<'_>) -> Result<()> {
    let mut next = Some(0);
    while let Some(offset) = next {
        let bytes;
        (bytes, next) = part.chunk(call, offset).await?;
        input.write_all(&bytes).await.map_err(|_| unreadable())?;
    }
    Ok(())
}

fn unreadable() -> Error {
    Code::Unsupported
        .because("this PDF cannot be read; it may be damaged or have a password")
        .hint("Save it with --output, if you have `raw_attachments`.")
}
