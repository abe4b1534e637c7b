//! One connection: request lines in, reply lines out, each bounded in size and time.
//!
//! Every bound is per user, so that a caller who misbehaves slows only itself.

use std::io;
use std::rc::Rc;
use std::time::Duration;

use orga_api::{Code, KIB, Result};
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

/// Takes the bulk out of a large request as it arrives. It lives until the request is answered.
pub trait Intake {
    /// Gets the next bytes of the request, and adds what is to be parsed in their place to `line`.
    fn take(&mut self, bytes: &[u8], line: &mut Vec<u8>) -> Result<()>;
}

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
        let read = timeout(patience, read_line(&mut stream, peer, &daemon.service)).await;
        let too_slow = |_| {
            Ok(Err(
                Code::Unavailable.because("the request did not arrive in time")
            ))
        };
        let (line, _large) = match read.unwrap_or_else(too_slow)? {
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

/// What a large request holds until it is answered.
struct Large<'a> {
    intake: Option<Box<dyn Intake>>,
    _turn: MutexGuard<'a, ()>,
}

async fn read_line<'a, S: Service>(
    stream: &mut BufReader<UnixStream>,
    peer: &'a Peer,
    service: &S,
) -> io::Result<Result<(Vec<u8>, Option<Large<'a>>)>> {
    let mut room = S::CAPABILITY.max_request_bytes;
    let (mut piece, mut is_last) = read_piece(stream, room).await?;
    if is_last {
        return Ok(Ok((piece, None)));
    }
    let mut large = Large {
        _turn: peer.large_request.lock().await,
        intake: service.intake(),
    };
    let (mut line, mut taken) = (Vec::new(), Ok(()));
    loop {
        if !is_last && piece.len() > room {
            return Ok(Err(S::CAPABILITY.request_too_large()));
        }
        match &mut large.intake {
            // After a failure the rest is still read, so that the caller gets to hear of it.
            Some(intake) => taken = taken.and_then(|()| intake.take(&piece, &mut line)),
            None => line.extend(&piece),
        }
        if is_last {
            return Ok(taken.map(|()| (line, Some(large))));
        }
        room -= piece.len();
        (piece, is_last) = read_piece(stream, room).await?;
    }
}

/// Reads on, and says whether the line has ended. It reads at most one byte more than `room`.
async fn read_piece(
    stream: &mut BufReader<UnixStream>,
    room: usize,
) -> io::Result<(Vec<u8>, bool)> {
    let (most, mut piece) = (room.min(LARGE_REQUEST) + 1, Vec::new());
    stream
        .take(most as u64)
        .read_until(b'\n', &mut piece)
        .await?;
    let is_last = piece.len() < most || piece.ends_with(b"\n");
    Ok((piece, is_last))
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
