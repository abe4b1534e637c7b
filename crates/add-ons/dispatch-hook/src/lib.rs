//! `orga-dispatch-hook-daemon`: checks the signatures of webhooks, and passes their events to the
//! router. It listens, and never connects to the network.

mod feishu;
mod github;
mod queue;
mod routes;

use std::cell::Cell;
use std::sync::Arc;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use orga_api::check::CheckSecret;
use orga_api::dispatch::{self, intake};
use orga_api::{Capability, Result};
use orga_config::Dispatch;
use orga_daemon::{Background, Call, Secrets, Service, Setup, Table};
use orga_http_server::Port;
use serde_json::Value;

use queue::Courier;
use routes::Receiver;

/// Connections that have shown no signature yet.
const MAX_UNAUTHENTICATED: usize = 1024;

/// The daemon.
pub struct Hook {
    receiver: Arc<Receiver>,
    port: Port,
    /// Until it begins to serve.
    courier: Cell<Option<Courier>>,
}

impl Service for Hook {
    const CAPABILITY: &'static Capability = &intake::CAPABILITY;

    fn start(setup: &Setup) -> Result<Self> {
        let table = Dispatch::of(&setup.config)?.clone();
        let listener = setup.listen(table.listen)?;
        // GitHub never sends an event again, so a burst must find room.
        let room = nix::sys::socket::listen(&listener, nix::sys::socket::Backlog::MAXCONN)
            .and_then(|()| getrlimit(Resource::RLIMIT_NOFILE))
            .and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most, most));
        if let Err(error) = room {
            tracing::warn!(%error, "a burst of events may be turned away");
        }
        let (queue, courier) = queue::new(setup.client(&dispatch::CAPABILITY));
        let receiver = Receiver::new(table, Secrets::load(setup)?, queue);
        Ok(Self {
            receiver: Arc::new(receiver),
            port: Port::new(listener, MAX_UNAUTHENTICATED),
            courier: Cell::new(Some(courier)),
        })
    }

    fn operations() -> Table<Self> {
        Table::default().with(async |hook: &Self, _: &Call, asked: CheckSecret| {
            hook.receiver.secrets.check(&asked)
        })
    }

    fn accounts(&self, _: &Call) -> Vec<Value> {
        self.receiver.secrets.describe()
    }

    async fn upkeep(&self, _: &Background<'_>) {
        if let Some(courier) = self.courier.take() {
            tokio::spawn(courier.run());
        }
        if let Err(error) = self.port.serve(routes::all(self.receiver.clone())).await {
            tracing::error!(%error, "no webhook can be received");
        }
    }
}
