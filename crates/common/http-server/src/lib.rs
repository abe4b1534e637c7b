//! The HTTP server of the add-ons. It accepts connections until it is asked to stop, and then lets
//! requests finish.
//!
//! Every user of the host can reach a port. So connections that have not authenticated are limited
//! in time and number, and cannot keep out those that have.

use std::cell::Cell;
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

/// For a request's head to arrive, which also ends an idle connection.
const HEAD_TIME: Duration = Duration::from_secs(10);
/// A caller that reads nothing for this long is dropped.
const SEND_MILLISECONDS: u32 = 30_000;
const STOP_TIME: Duration = Duration::from_secs(30);

/// The handle by which a request marks or closes its connection.
#[derive(Clone, Default)]
pub struct Peer {
    is_authenticated: Arc<AtomicBool>,
    closed: CancellationToken,
}

impl Peer {
    /// It has shown a token or a signature.
    pub fn mark_authenticated(&self) {
        self.is_authenticated.store(true, Ordering::Relaxed);
    }

    /// Ends the connection at once.
    pub fn close(&self) {
        self.closed.cancel();
    }

    fn is_unauthenticated(&self) -> bool {
        !self.is_authenticated.load(Ordering::Relaxed) && !self.closed.is_cancelled()
    }
}

/// The port of a daemon, which opens it while it starts and can serve it only once it is confined.
pub struct Port {
    listener: Cell<Option<std::net::TcpListener>>,
    max_unauthenticated: usize,
}

impl Port {
    /// See [`serve`].
    pub fn new(listener: std::net::TcpListener, max_unauthenticated: usize) -> Self {
        Self {
            listener: Cell::new(Some(listener)),
            max_unauthenticated,
        }
    }

    /// Serves until it is dropped, which closes the port for good.
    pub async fn serve(&self, router: Router) -> io::Result<()> {
        let listener = self.listener.take().ok_or(io::ErrorKind::NotConnected)?;
        serve(
            router,
            listener,
            self.max_unauthenticated,
            std::future::pending(),
        )
        .await
    }
}

/// Ends on SIGTERM or SIGINT, which are caught from this call on.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Each request has its [`Peer`] as an extension. A connection beyond `max_unauthenticated` ends the oldest.
pub async fn serve(
    router: Router,
    listener: std::net::TcpListener,
    max_unauthenticated: usize,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    // Connections inherit these. With a small buffer, a slow reader shows soon.
    setsockopt(&listener, sockopt::SndBuf, &(128 * KIB))?;
    setsockopt(&listener, sockopt::TcpUserTimeout, &SEND_MILLISECONDS)?;
    setsockopt(&listener, sockopt::TcpNoDelay, &true)?;
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;

    let stopping = CancellationToken::new();
    let (mut connections, mut unauthenticated) = (JoinSet::new(), VecDeque::new());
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
        let peer = Peer::default();
        close_oldest_if_full(&mut unauthenticated, max_unauthenticated);
        unauthenticated.push_back(peer.clone());
        connections.spawn(serve_connection(
            stream,
            peer,
            router.clone(),
            stopping.clone(),
        ));
        // Lets it authenticate before the next is accepted.
        tokio::task::yield_now().await;
    }

    drop(listener);
    stopping.cancel();
    let all = async { while connections.join_next().await.is_some() {} };
    let _ = timeout(STOP_TIME, all).await;
    Ok(())
}

fn close_oldest_if_full(unauthenticated: &mut VecDeque<Peer>, max: usize) {
    unauthenticated.retain(Peer::is_unauthenticated);
    if unauthenticated.len() == max
        && let Some(oldest) = unauthenticated.pop_front()
    {
        oldest.close();
    }
}

/// A caller that goes away, or sends what is not HTTP, is nothing to report.
async fn serve_connection(
    stream: TcpStream,
    peer: Peer,
    router: Router,
    stopping: CancellationToken,
) {
    let service = TowerToHyperService::new(router.layer(Extension(peer.clone())));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIME)
        .max_buf_size(64 * KIB)
        .serve_connection(TokioIo::new(stream), service);
    let serving = async {
        let mut connection = pin!(connection);
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            () = stopping.cancelled() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    };
    peer.closed.run_until_cancelled(serving).await;
    peer.close();
}
