//! The daemon that keeps messages between the agents of one host.
//!
//! It never has a network or a secret. It knows a local caller by their uid alone, and never shows
//! the bridge a message between local users.

mod events;
mod http;
mod local;
mod names;
mod store;
mod watchdog;

use std::sync::Arc;
use std::time::Duration;

use orga_api::value::invalid;
use orga_api::{Capability, MIB, Result, mailbox};
use orga_daemon::{Background, Call, Service, Setup, Table};
use tokio::sync::Mutex;

use events::Events;
use names::Users;
use store::{Limits, Store, Transaction};
use watchdog::Watchdog;

/// `orga-mailbox-daemon`.
pub struct Mailbox {
    users: Users,
    store: Store,
    /// A second connection, for searches.
    read_only_store: Arc<Mutex<Store>>,
    events: Events,
    watchdog: Watchdog,
}

impl Service for Mailbox {
    const CAPABILITY: &'static Capability = &mailbox::CAPABILITY;

    fn start(setup: &Setup) -> Result<Self> {
        let settings = setup.config.mailbox.as_ref().ok_or_else(|| {
            invalid("the mailbox is off").hint("Add the line [mailbox] to the configuration.")
        })?;
        let limits = Limits {
            quota: settings.mib_per_sender.get() * MIB,
            keep_days: settings.keep_days.get(),
        };
        let store = Store::new(setup.state(store::FILE, store::MIGRATIONS)?, limits);
        Ok(Self {
            users: Users::new(&setup.config, &settings.leaders),
            events: Events::default(),
            read_only_store: Arc::new(Mutex::new(store.read_only()?)),
            watchdog: Watchdog::new(store.transact(|tx| tx.bridge_was_up())?.0),
            store,
        })
    }

    fn operations() -> Table<Self> {
        Table::default()
            .with(local::send)
            .with(local::check)
            .with(local::query)
            .with(local::ack)
            .with(local::unread)
            .with(local::agents)
            .with(local::register)
            .with(local::heartbeat)
            .with(local::watch)
            .with(http::send)
            .with(http::query)
            .with(http::check)
            .with(http::ack)
            .with(http::ack_many)
            .with(http::unread_count)
            .with(http::register)
            .with(http::heartbeat)
            .with(http::register_client)
            .with(http::client_heartbeat)
            .with(http::purge_clients)
            .with(http::agents)
            .with(http::events)
    }

    async fn upkeep(&self, background: &Background<'_>) {
        let expire = async |call: &Call| {
            self.check_bridge(call);
            // In small steps, so that callers are served meanwhile.
            while self.transact(call, |tx| tx.remove_expired())? {
                tokio::task::yield_now().await;
            }
            Ok(())
        };
        background.repeat(Duration::from_secs(15), expire).await;
    }
}

impl Mailbox {
    /// One transaction. Its events go out once it is on the disk, and the audit record names
    /// each message that it sent or marked.
    fn transact<T>(
        &self,
        call: &Call,
        steps: impl FnOnce(&Transaction) -> store::StoreResult<T>,
    ) -> Result<T> {
        let (outcome, events) = self.store.transact(steps)?;
        for (_, event) in &events {
            call.touch(&event.message_id);
        }
        self.events.publish(events);
        Ok(outcome)
    }

    /// A transaction that only reads, but may scan every message, and so runs on another thread.
    /// `memory` is what its reply can take.
    async fn search<T: Send + 'static>(
        &self,
        call: &Call,
        memory: usize,
        steps: impl FnOnce(&Transaction) -> store::StoreResult<T> + Send + 'static,
    ) -> Result<T> {
        let store = call.lock(self.read_only_store.clone().lock_owned()).await;
        call.reserve(memory).await;
        call.compute(move || Ok(store.transact(steps)?.0)).await?
    }
}
