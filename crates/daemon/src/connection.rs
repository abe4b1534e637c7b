//! One connection: request lines in, reply lines out, each bounded in size and time.
//!
//! Every bound is per user, so that a caller who misbehaves slows only itself.

use std::io;
use std::rc::Rc;
use std::time::Duration;

use orga_api::{Capability, Code, KIB, Result};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Interest};
use tokio::net::UnixStream;
use tokio::sync::{Mutex, MutexGuard, Notify, Semaphore, SemaphorePermit};
use tokio::time::{sleep, timeout};

use crate::dispatch::Daemon;
use crate::{Caller, Service};

const CONNECTIONS_PER_USER: usize = 128;
const IDLE_TIME: Duration = Duration::from_secs(300);
/// A user's requests that are longer than this are read and answered one at a time.
const LARGE_REQUEST: usize = 256 * KIB;

/// What the connections of one user share.
pub(crate) struct Peer {
    caller: Rc<Caller>,
    places: Semaphore,
    make_room: Notify,
    large_request: Mutex<()>,
}

impl Peer {
    pub(crate) fn new(caller: Caller) -> Self {
        Self {
            caller: Rc::new(caller),
            places: Semaphore::new(CONNECTIONS_PER_USER),
            make_room: Notify::new(),
            large_request: Mutex::new(()),
        }
    }

    /// A place for one more connection, if need be that of the longest idle one.
    async fn admit(&self) -> Result<SemaphorePermit<'_>> {
        if self.places.available_permits() == 0 {
            self.make_room.notify_one();
        }
        let place = timeout(Duration::from_millis(50), self.places.acquire()).await;
        place.ok().and_then(Result::ok).ok_or_else(|| {
            Code::RateLimited
                .because(format!(
                    "you have {CONNECTIONS_PER_USER} requests under way"
                ))
                .hint("Wait for some of them to finish.")
        })
    }
}

/// Serves a connection until it ends. A caller that goes away is nothing to report.
pub(crate) async fn serve<S: Service>(daemon: Rc<Daemon<S>>, peer: Rc<Peer>, stream: UnixStream) {
    let _ = converse(&daemon, &peer, BufReader::new(stream)).await;
}

async fn converse<S: Service>(
    daemon: &Daemon<S>,
    peer: &Peer,
    mut stream: BufReader<UnixStream>,
) -> io::Result<()> {
    let patience = daemon.rules.limits.timeout();
    // Nothing is read from a user who has no grant.
    let admitted = match peer.caller.check_grant(S::CAPABILITY) {
        Ok(()) => peer.admit().await,
        Err(denied) => Err(denied),
    };
    let _place = match admitted {
        Ok(place) => place,
        Err(error) => {
            return send(&mut stream, &daemon.refuse(&peer.caller, error), patience).await;
        }
    };

    loop {
        tokio::select! {
            biased;
            () = daemon.rules.shutdown.cancelled() => return Ok(()),
            waiting = stream.fill_buf() => if waiting?.is_empty() { return Ok(()) },
            () = peer.make_room.notified() => return Ok(()),
            () = sleep(IDLE_TIME) => return Ok(()),
        }
        let read = timeout(patience, read_line(&mut stream, peer, S::CAPABILITY)).await;
        let too_slow = |_| {
            Ok(Err(
                Code::Unavailable.because("the request did not arrive in time")
            ))
        };
        let (line, _turn) = match read.unwrap_or_else(too_slow)? {
            Ok(read) => read,
            // Where the next line would begin is unknown, so the connection ends here.
            Err(error) => {
                return send(&mut stream, &daemon.refuse(&peer.caller, error), patience).await;
            }
        };
        let reply = daemon
            .answer(&peer.caller, line, hung_up(stream.get_ref()))
            .await;
        send(&mut stream, &reply, patience).await?;
    }
}

/// A request line, and for a large one the turn that it holds.
type Line<'a> = (Vec<u8>, Option<MutexGuard<'a, ()>>);

async fn read_line<'a>(
    stream: &mut BufReader<UnixStream>,
    peer: &'a Peer,
    capability: &Capability,
) -> io::Result<Result<Line<'a>>> {
    let limit = capability.max_request_bytes;
    let mut line = Vec::new();
    if read_up_to(stream, &mut line, limit.min(LARGE_REQUEST)).await? {
        return Ok(Ok((line, None)));
    }
    let turn = peer.large_request.lock().await;
    if read_up_to(stream, &mut line, limit).await? {
        return Ok(Ok((line, Some(turn))));
    }
    Ok(Err(capability.request_too_large()))
}

/// Reads on, and says whether the line ended within `limit` bytes.
async fn read_up_to(
    stream: &mut BufReader<UnixStream>,
    line: &mut Vec<u8>,
    limit: usize,
) -> io::Result<bool> {
    let room = (limit + 1).saturating_sub(line.len());
    stream.take(room as u64).read_until(b'\n', line).await?;
    Ok(line.len() <= limit || line.ends_with(b"\n"))
}

async fn send(
    stream: &mut BufReader<UnixStream>,
    reply: &Value,
    patience: Duration,
) -> io::Result<()> {
    let mut line = serde_json::to_vec(reply)?;
    line.push(b'\n');
    timeout(patience, stream.write_all(&line)).await?
}

/// Ends when the caller can no longer receive. One that only stopped sending, as `socat` does,
/// still gets its answer, so the end of its input says nothing.
async fn hung_up(stream: &UnixStream) {
    loop {
        sleep(Duration::from_secs(1)).await;
        let state = stream.ready(Interest::WRITABLE).await;
        if !state.is_ok_and(|state| !state.is_write_closed()) {
            return;
        }
    }
}
