//! The daemons that the console calls.

use std::time::Duration;

use futures_util::future::join_all;
use orga_api::console::CALLS;
use orga_api::status::StatusReply;
use orga_api::wire::Request;
use orga_api::{Capability, Code, Daemon, Error, Protocol, Result};
use orga_daemon::{Client, Setup};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

pub(crate) struct Daemons(Vec<Entry>);

struct Entry {
    daemon: &'static Daemon,
    client: Client,
    is_configured: bool,
}

/// The questions behind one page. All of them have the same deadline.
pub(crate) struct Reader<'a> {
    daemons: &'a Daemons,
    deadline: Instant,
    /// Whether a daemon that misses the deadline has failed, or will be asked again.
    is_last: bool,
}

/// Why a part of a page is missing.
pub(crate) enum Missing {
    /// The page will ask again.
    Late,
    Failed(Error),
}

/// What a daemon said, or `None` if this installation does not use it.
pub(crate) type Part<T> = Option<Result<T, Missing>>;

impl Daemons {
    pub(crate) fn new(setup: &Setup) -> Self {
        let config = &setup.config;
        let has_accounts = |daemon: &Daemon| match daemon.protocol {
            Some(Protocol::Imap) => !config.mail.is_empty(),
            Some(Protocol::CalDav) => !config.calendar.is_empty(),
            _ => true,
        };
        let called = CALLS
            .iter()
            .filter_map(|(name, _)| Daemon::named(name))
            .filter(|daemon| has_accounts(daemon));
        let entries = called.map(|daemon| Entry {
            daemon,
            client: setup.client(daemon.capability),
            is_configured: config.daemons().any(|one| one.name() == daemon.name()),
        });
        Self(entries.collect())
    }

    /// One that is granted to nobody may still have an owner's changes, or those of an earlier grant.
    fn in_use(&self) -> impl Iterator<Item = &Entry> {
        (self.0.iter())
            .filter(|one| one.is_configured || one.daemon.is_opt_in && one.client.socket().exists())
    }

    fn client(&self, capability: &Capability) -> Option<&Client> {
        let found = self
            .in_use()
            .find(|one| one.daemon.name() == capability.name);
        found.map(|one| &one.client)
    }

    pub(crate) fn reader(&self, time: Duration, is_last: bool) -> Reader<'_> {
        Reader {
            daemons: self,
            deadline: Instant::now() + time,
            is_last,
        }
    }

    /// It waits for as long as the daemon takes.
    pub(crate) async fn act<T: DeserializeOwned + Send + 'static>(
        &self,
        capability: &Capability,
        operation: &str,
        arguments: Value,
    ) -> Result<T> {
        let client = self.client(capability);
        let client = client.ok_or_else(|| {
            Code::Unsupported.because(format!("{} is not in use here", capability.name))
        })?;
        send(client, operation, arguments).await
    }
}

impl Reader<'_> {
    pub(crate) async fn read<T: DeserializeOwned + Send + 'static>(
        &self,
        capability: &Capability,
        operation: &str,
        arguments: Value,
    ) -> Part<T> {
        let client = self.daemons.client(capability)?;
        Some(self.ask(client, operation, arguments).await)
    }

    pub(crate) async fn statuses(&self) -> Vec<(&'static Daemon, Result<StatusReply, Missing>)> {
        let mut asking = Vec::new();
        for Entry { daemon, client, .. } in self.daemons.in_use() {
            asking.push(async move { (*daemon, self.ask(client, "status", json!({})).await) });
        }
        join_all(asking).await
    }

    /// Whether a part may be [late](Missing::Late).
    pub(crate) fn is_cut_short(&self) -> bool {
        !self.is_last && Instant::now() >= self.deadline
    }

    async fn ask<T: DeserializeOwned + Send + 'static>(
        &self,
        client: &Client,
        operation: &str,
        arguments: Value,
    ) -> Result<T, Missing> {
        match timeout_at(self.deadline, send(client, operation, arguments)).await {
            Ok(answer) => answer.map_err(Missing::Failed),
            Err(_) if self.is_last => {
                let name = client.capability().name;
                let error = Code::Unavailable
                    .because(format!("the {name} daemon did not answer in time"))
                    .hint("Load the page again. If this stays, `sudo orga doctor` says why.");
                Err(Missing::Failed(error))
            }
            Err(_) => Err(Missing::Late),
        }
    }
}

async fn send<T: DeserializeOwned + Send + 'static>(
    client: &Client,
    operation: &str,
    mut arguments: Value,
) -> Result<T> {
    if let Some(fields) = arguments.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    client.send(&Request::new(operation, &arguments)?).await
}
