//! Asking the daemon. Each request has a connection of its own, so a restart leaves none stale.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use orga_api::wire::{self, Request};
use orga_api::{Code, Operation, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};

/// How long a daemon that is restarting is waited for.
const RESTART_TIME: Duration = Duration::from_secs(3);
/// For one that hangs.
const ANSWER_TIME: Duration = Duration::from_secs(30);
/// The daemon has one thread, so more would only hold more replies in its memory.
const AT_ONCE: usize = 4;

pub(crate) struct Daemon {
    socket: PathBuf,
    places: Semaphore,
}

impl Daemon {
    pub(crate) fn new(socket: PathBuf) -> Self {
        let places = Semaphore::new(AT_ONCE);
        Self { socket, places }
    }

    /// The arguments are checked first, so that a mistake is named even while the daemon is down.
    pub(crate) async fn ask<O>(&self, arguments: &Value) -> Result<O::Reply>
    where
        O: Operation<Reply: DeserializeOwned>,
    {
        let not_ours =
            |_| Code::Internal.because("the daemon and the bridge are of different versions");
        let request = Request::new(O::ABOUT.name, arguments)?;
        wire::arguments::<O>(request.arguments())?;
        let line = wire::line(&request);

        let patience = Instant::now() + RESTART_TIME;
        let _place = self.places.acquire().await;
        let stream = self.connect(patience).await.map_err(|error| {
            Code::Unavailable
                .because(format!("the mailbox daemon does not answer: {error}"))
                .hint("Nothing was changed. Try again.")
        })?;
        let reply = timeout(ANSWER_TIME, exchange(stream, &line)).await;
        let reply = reply.ok().flatten().ok_or_else(|| {
            Code::OutcomeUnknown
                .because("the mailbox daemon went away before it answered")
                .hint("The request may have been carried out: `query` tells.")
        })??;
        serde_json::from_value(reply).map_err(not_ours)
    }

    async fn connect(&self, patience: Instant) -> io::Result<UnixStream> {
        loop {
            match UnixStream::connect(&self.socket).await {
                Err(_) if Instant::now() < patience => sleep(Duration::from_millis(50)).await,
                connected => return connected,
            }
        }
    }
}

async fn exchange(mut stream: UnixStream, line: &[u8]) -> Option<Result<Value>> {
    // A daemon that refuses a caller does not read its request, so look for a reply regardless.
    let _ = stream.write_all(line).await;
    let mut reply = Vec::new();
    let mut reader = BufReader::new(stream);
    reader.read_until(b'\n', &mut reply).await.ok()?;
    wire::parse_reply(&reply)
}
