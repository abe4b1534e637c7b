//! Connections that are opened ahead of need, for a server that closes each after one answer.
//!
//! reqwest cannot be asked for a connection without a request. So a second client is given a
//! request, and its connector parks the connection and then fails: that client never sends anything.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper_util::rt::TokioIo;
use reqwest::header::CONNECTION;
use reqwest::{Client, ClientBuilder, Response, Version};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::{Notify, Semaphore, oneshot};
use tokio::time::timeout;
use tower::layer::layer_fn;
use tower::{BoxError, ServiceExt, service_fn};
use url::Url;

/// Radicale gives up on a silent connection after 30 seconds.
const LIFETIME: Duration = Duration::from_secs(20);
/// A request waits for a spare that is still being opened, so that must not take long.
const LONGEST_OPENING: Duration = Duration::from_secs(3);

/// Keeps a few connections to one server ready.
pub(crate) struct Spares {
    opener: Client,
    server: Url,
    slots: Arc<Semaphore>,
    discarded: Arc<Notify>,
}

/// Stands for one spare. Whoever wants it sends a channel here, and gets the connection on that.
type Ticket<C> = oneshot::Sender<oneshot::Sender<C>>;

/// Oldest first, which is the order in which a server with few workers serves them.
struct Queue<C>(Mutex<VecDeque<Ticket<C>>>);

impl Spares {
    /// A client that uses a spare instead of connecting, and its spares: none yet, and at most
    /// `most`.
    pub(crate) fn with_client(
        builder: impl Fn() -> ClientBuilder,
        server: Url,
        most: usize,
    ) -> reqwest::Result<(Client, Arc<Self>)> {
        let queue = Arc::new(Queue(Mutex::default()));
        let (slots, discarded) = (Arc::new(Semaphore::new(most)), Arc::new(Notify::new()));

        let shared = (queue.clone(), slots.clone(), discarded.clone());
        let park = layer_fn(move |connector| {
            let shared = (connector, shared.clone());
            service_fn(move |target| {
                let (connector, (queue, slots, discarded)) = Clone::clone(&shared);
                async move {
                    let _slot = slots.try_acquire()?;
                    let opening = ServiceExt::oneshot(connector, target);
                    queue.keep(opening, &discarded).await?;
                    Err(BoxError::from("the connection was parked"))
                }
            })
        });
        let spares = Arc::new(Self {
            opener: builder().connector_layer(park).build()?,
            server,
            slots,
            discarded,
        });

        let shared = (queue, spares.clone());
        let take_spare = layer_fn(move |connector| {
            let shared = (connector, shared.clone());
            service_fn(move |target| {
                let (connector, (queue, spares)) = Clone::clone(&shared);
                async move {
                    let Some(connection) = queue.take().await else {
                        return ServiceExt::oneshot(connector, target).await;
                    };
                    // The replacement is opened now, since its handshakes outlast this request.
                    spares.refill();
                    Ok(connection)
                }
            })
        });
        Ok((builder().connector_layer(take_spare).build()?, spares))
    }

    /// Opens spares if this answer is a success that closes its connection.
    pub(crate) fn after(&self, answer: &Response) {
        let says = |word: &str| {
            let values = answer.headers().get_all(CONNECTION).iter();
            let mut words = values.flat_map(|value| value.to_str().unwrap_or_default().split(','));
            words.any(|one| one.trim().eq_ignore_ascii_case(word))
        };
        let ends = says("close") || (answer.version() == Version::HTTP_10 && !says("keep-alive"));
        if ends && answer.status().is_success() {
            self.refill();
        }
    }

    /// Closes them all: what broke one connection has most likely broken the others.
    pub(crate) fn discard(&self) {
        self.discarded.notify_waiters();
    }

    fn refill(&self) {
        for _ in 0..self.slots.available_permits() {
            tokio::spawn(self.opener.head(self.server.clone()).send());
        }
    }
}

impl<C> Queue<C> {
    /// Opens a connection, and holds it until it is taken, closed by the server, discarded or old.
    async fn keep(
        &self,
        opening: impl Future<Output = Result<C, BoxError>>,
        discarded: &Notify,
    ) -> Result<(), BoxError>
    where
        TokioIo<C>: AsyncRead + Unpin,
    {
        let (ticket, wanted) = oneshot::channel();
        self.with(|tickets| tickets.push_back(ticket));
        let discarded = discarded.notified();
        let mut connection = TokioIo::new(timeout(LONGEST_OPENING, opening).await??);
        tokio::select! {
            biased;
            () = discarded => {}
            // No request was sent, so anything that can be read means that the server hung up.
            _ = connection.read_u8() => {}
            taker = timeout(LIFETIME, wanted) => drop(taker??.send(connection.into_inner())),
        }
        Ok(())
    }

    async fn take(&self) -> Option<C> {
        loop {
            let ticket = self.with(VecDeque::pop_front)?;
            let (taker, handed) = oneshot::channel();
            drop(ticket.send(taker));
            if let Ok(connection) = handed.await {
                return Some(connection);
            }
        }
    }

    fn with<T>(&self, act: impl FnOnce(&mut VecDeque<Ticket<C>>) -> T) -> T {
        act(&mut self.0.lock().unwrap_or_else(|poison| poison.into_inner()))
    }
}
