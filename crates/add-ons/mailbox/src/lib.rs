//! The daemon that keeps messages between the agents of one host.
//!
//! It never has a network or a secret. It never takes a local caller's word for who they are, and
//! never shows the bridge a message between local users.

mod events;
mod http;
mod local;
mod names;
mod store;
mod turns;
mod watchdog;

use std::time::Duration;

use orga_api::value::invalid;
use orga_api::{Capability, MIB, Result, mailbox};
use orga_daemon::{Call, Service, Setup, Table};
use serde_json::Value;

use events::Events;
use names::{Party, Users};
use store::{Limits, Store, Work};
use turns::Turns;
use watchdog::Watchdog;

/// `orga-mailbox-daemon`.
pub struct Mailbox {
    users: Users,
    store: Store,
    events: Events,
    turns: Turns,
    watchdog: Watchdog,
}

impl Service for Mailbox {
    const CAPABILITY: &'static Capability = &mailbox::CAPABILITY;
    const UPKEEP_PAUSE: Option<Duration> = Some(Duration::from_secs(15));

    fn start(setup: &Setup) -> Result<Self> {
        let settings = setup.config.mailbox.as_ref().ok_or_else(|| {
            invalid("the mailbox is off").hint("Add the line [mailbox] to the configuration.")
        })?;
        let limits = Limits {
            room: settings.mib_per_sender.get() * MIB,
            keep_days: settings.keep_days.get(),
        };
        let store = Store::new(setup.state("mailbox.sqlite", store::MIGRATIONS)?, limits);
        Ok(Self {
            users: Users::new(&setup.config, &settings.leaders),
            events: Events::default(),
            turns: Turns::default(),
            watchdog: Watchdog::new(store.work(|work| work.bridge_was_up())?.0),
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

    fn accounts(&self, _: &Call) -> Vec<Value> {
        Vec::new()
    }

    async fn upkeep(&self, _: &Call) {
        self.look_after_bridge();
        loop {
            match self.work(|work| work.remove_expired()) {
                // In small steps, so that callers are served meanwhile.
                Ok(true) => tokio::task::yield_now().await,
                Ok(false) => break,
                Err(error) => return tracing::warn!(%error, "cannot remove expired messages"),
            }
        }
    }
}

impl Mailbox {
    /// One transaction. Its events go out once it is on the disk.
    fn work<T>(&self, steps: impl FnOnce(&Work) -> store::Outcome<T>) -> Result<T> {
        let (outcome, events) = self.store.work(steps)?;
        self.events.publish(events);
        Ok(outcome)
    }

    /// The same for one that may go over many messages.
    async fn search<T>(
        &self,
        party: &Party,
        steps: impl FnOnce(&Work) -> store::Outcome<T>,
    ) -> Result<T> {
        self.turns.take(party, || self.work(steps)).await
    }
}
