//! Accepts connections until the bridge is asked to stop, then lets requests finish.
//!
//! Every user of the host can reach the port. So those without the token get little time and
//! little room, and cannot keep out those who have it.

use std::collections::VecDeque;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use nix::sys::socket::{setsockopt, sockopt};
use orga_api::KIB;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{Bridge, events, routes};

/// Connections that have not shown the token. One more ends the oldest.
const STRANGERS: usize = 256;
/// For a request's head to arrive, which also ends an idle connection.
const HEAD_TIME: Duration = Duration::from_secs(10);
/// For a caller to take any of what is sent to it.
const SEND_MILLISECONDS: u32 = 30_000;
const STOP_TIME: Duration = Duration::from_secs(30);

/// A connection, as its requests know it.
#[derive(Clone, Default)]
pub(crate) struct Link {
    is_trusted: Arc<AtomicBool>,
    closed: CancellationToken,
}

impl Link {
    /// It has shown the token.
    pub(crate) fn trust(&self) {
        self.is_trusted.store(true, Ordering::Relaxed);
    }

    pub(crate) fn close(&self) {
        self.closed.cancel();
    }

    fn is_stranger(&self) -> bool {
        !self.is_trusted.load(Ordering::Relaxed) && !self.closed.is_cancelled()
    }
}

/// Ends on SIGTERM or SIGINT, which are caught from this call on.
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

pub(crate) async fn serve(
    bridge: Bridge,
    listener: std::net::TcpListener,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    // Connections inherit these. With a small buffer, a slow reader shows soon.
    setsockopt(&listener, sockopt::SndBuf, &(128 * KIB))?;
    setsockopt(&listener, sockopt::TcpUserTimeout, &SEND_MILLISECONDS)?;
    setsockopt(&listener, sockopt::TcpNoDelay, &true)?;
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;

    let bridge = Arc::new(bridge);
    let router = routes::router(bridge.clone());
    tokio::spawn(events::follow(bridge.clone()));
    let stopping = CancellationToken::new();
    let (mut connections, mut strangers) = (JoinSet::new(), VecDeque::new());
    let mut stop = pin!(stop);
    loop {
        let accepted = tokio::select! {
            () = &mut stop => break,
            Some(_) = connections.join_next() => continue,
            accepted = listener.accept() => accepted,
        };
        let Ok((stream, _)) = accepted else {
            // Out of descriptors, most likely. Trying again at once would spin.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let link = Link::default();
        make_room(&mut strangers);
        strangers.push_back(link.clone());
        connections.spawn(converse(stream, link, router.clone(), stopping.clone()));
        // Lets it show its token before the next is accepted.
        tokio::task::yield_now().await;
    }

    drop(listener);
    stopping.cancel();
    bridge.streams.end_all();
    let all = async { while connections.join_next().await.is_some() {} };
    let _ = timeout(STOP_TIME, all).await;
    Ok(())
}

fn make_room(strangers: &mut VecDeque<Link>) {
    strangers.retain(Link::is_stranger);
    if strangers.len() == STRANGERS
        && let Some(oldest) = strangers.pop_front()
    {
        oldest.close();
    }
}

/// A caller that goes away, or sends what is not HTTP, is nothing to report.
async fn converse(stream: TcpStream, link: Link, router: Router, stopping: CancellationToken) {
    let service = TowerToHyperService::new(router.layer(Extension(link.clone())));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIME)
        .max_buf_size(64 * KIB)
        .serve_connection(TokioIo::new(stream), service);
    let conversation = async {
        let mut connection = pin!(connection);
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            () = stopping.cancelled() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    };
    link.closed.run_until_cancelled(conversation).await;
    link.close();
}
