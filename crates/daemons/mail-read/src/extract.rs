//! Runs `orga-extract`, which parses an attachment in a process with no secret and no network.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use orga_api::{Code, Error, Result};
use orga_daemon::{Call, Setup};
use orga_extract_protocol::{GREETING, Item, Job, MAX_DEPTH, MAX_FILES, MAX_SECONDS, Request};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use crate::part::Part;

const NAME: &str = "orga-extract";
const MAX_ITEMS: usize = MAX_DEPTH * MAX_FILES;

/// The one that is installed beside this program.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let own = std::env::current_exe().unwrap_or_default();
    own.with_file_name(NAME)
});

/// A daemon that is confined can no longer ask where it is installed.
pub(crate) fn allow(setup: &Setup) {
    setup.allow_program(&PROGRAM);
}

/// The items that the worker wrote before it ended, crashed or ran out of time. They are not
/// screened. It is an error only if the worker or the part cannot be had, which is not the file's
/// fault.
pub(crate) async fn run(call: &Call, part: &Part<'_>, job: Job) -> Result<Vec<Item>> {
    let slot = call.program_slot().await;
    let (child, input, output) = start().await.map_err(cannot_start)?;
    let (limit, name) = (job.max_reply(), part.entity.file_name().unwrap_or_default());
    feed(call, input, &Request { job, name }, part).await?;

    let (mut output, mut reply) = (output.take(limit as u64), Vec::new());
    let time = Duration::from_secs(MAX_SECONDS);
    let _ = timeout(time, output.read_to_end(&mut reply)).await;
    drop((child, slot));
    call.compute(move || items(&reply)).await
}

/// The process is killed when it is dropped.
async fn start() -> std::io::Result<(Child, ChildStdin, ChildStdout)> {
    let mut child = Command::new(&*PROGRAM)
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let mut greeting = [0; GREETING.len()];
    if let Some((input, mut output)) = child.stdin.take().zip(child.stdout.take())
        && output.read_exact(&mut greeting).await.is_ok()
        && greeting == GREETING
    {
        return Ok((child, input, output));
    }
    let cause = "it is of another version, or cannot confine itself";
    Err(std::io::Error::other(cause))
}

fn cannot_start(error: std::io::Error) -> Error {
    Code::Unavailable
        .because(format!("cannot start {NAME}: {error}"))
        .hint("An operator must install it beside the daemon.")
}

/// A worker that stops reading has crashed, which its lack of items shows.
async fn feed(
    call: &Call,
    mut input: ChildStdin,
    request: &Request,
    part: &Part<'_>,
) -> Result<()> {
    let mut bytes = postcard::to_stdvec(request).unwrap_or_default();
    let mut next = Some(0);
    while input.write_all(&bytes).await.is_ok()
        && let Some(offset) = next
    {
        (bytes, next) = part.chunk(call, offset).await?;
    }
    Ok(())
}

fn items(mut reply: &[u8]) -> Vec<Item> {
    let next = || {
        let item;
        (item, reply) = postcard::take_from_bytes(reply).ok()?;
        Some(item)
    };
    std::iter::from_fn(next).take(MAX_ITEMS).collect()
}
