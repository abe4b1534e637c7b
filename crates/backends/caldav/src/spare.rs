//! Connections that are opened ahead of need, for a server that closes each after one answer.
//!
//! reqwest cannot be asked for a connection without a request. So a second client is given one, and
//! its connector keeps the connection back: nothing is ever sent by that client.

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
    places: Arc<Semaphore>,
    spoiled: Arc<Notify>,
}

/// Asks for one spare, and takes the way to hand it over. It is void once the spare is gone.
type Ticket<C> = oneshot::Sender<oneshot::Sender<C>>;

/// Oldest first, which is the order in which a server with few workers serves them.
struct Queue<C>(Mutex<VecDeque<Ticket<C>>>);

impl Spares {
    /// A client that takes a spare where it would connect, and the spares, of which there are none
    /// yet and never more than `most`.
    pub(crate) fn with_client(
        builder: impl Fn() -> ClientBuilder,
        server: Url,
        most: usize,
    ) -> reqwest::Result<(Client, Arc<Self>)> {
        let queue = Arc::new(Queue(Mutex::default()));
        let (places, spoiled) = (Arc::new(Semaphore::new(most)), Arc::new(Notify::new()));

        let shared = (queue.clone(), places.clone(), spoiled.clone());
        let keep_back = layer_fn(move |connector| {
            let shared = (connector, shared.clone());
            service_fn(move |target| {
                let (connector, (queue, places, spoiled)) = Clone::clone(&shared);
                async move {
                    let _place = places.try_acquire()?;
                    let opening = ServiceExt::oneshot(connector, target);
                    queue.keep(opening, &spoiled).await?;
                    Err(BoxError::from("the connection was kept back"))
                }
            })
        });
        let spares = Arc::new(Self {
            opener: builder().connector_layer(keep_back).build()?,
            server,
            places,
            spoiled,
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
                    // Its handshakes take longer than the request that is about to be sent.
                    spares.top_up();
                    Ok(connection)
                }
            })
        });
        Ok((builder().connector_layer(take_spare).build()?, spares))
    }

    /// Opens spares if the connection ends with this answer, and the server has no complaint.
    pub(crate) fn after(&self, answer: &Response) {
        let says = |word: &str| {
            let values = answer.headers().get_all(CONNECTION).iter();
            let mut words = values.flat_map(|value| value.to_str().unwrap_or_default().split(','));
            words.any(|one| one.trim().eq_ignore_ascii_case(word))
        };
        let ends = says("close") || (answer.version() == Version::HTTP_10 && !says("keep-alive"));
        if ends && answer.status().is_success() {
            self.top_up();
        }
    }

    /// Closes them all: what broke one connection has most likely broken the others.
    pub(crate) fn discard(&self) {
        self.spoiled.notify_waiters();
    }

    fn top_up(&self) {
        for _ in 0..self.places.available_permits() {
            tokio::spawn(self.opener.head(self.server.clone()).send());
        }
    }
}

impl<C> Queue<C> {
    /// Opens a connection, and holds it until it is taken, closed by the server, spoiled or old.
    async fn keep(
        &self,
        opening: impl Future<Output = Result<C, BoxError>>,
        spoiled: &Notify,
    ) -> Result<(), BoxError>
    where
        TokioIo<C>: AsyncRead + Unpin,
    {
        let (ticket, wanted) = oneshot::channel();
        self.with(|tickets| tickets.push_back(ticket));
        let spoiled = spoiled.notified();
        let mut connection = TokioIo::new(timeout(LONGEST_OPENING, opening).await??);
        tokio::select! {
            biased;
            () = spoiled => {}
            // A server that was asked nothing has nothing to say but that it hangs up.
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
