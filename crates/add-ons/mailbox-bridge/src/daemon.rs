//! Calls to the mailbox daemon.

use std::time::{Duration, Instant};

use orga_api::wire::Request;
use orga_api::{Operation, Result, mailbox};
use orga_ipc::Client;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;

/// How long a daemon that is restarting is waited for.
const RESTART_TIME: Duration = Duration::from_secs(3);
/// How long a daemon that hangs is waited for.
const TIMEOUT: Duration = Duration::from_secs(30);
/// Each call takes a thread, and its reply can have many megabytes.
const CONCURRENT_CALLS: usize = 4;

pub(crate) struct Daemon {
    client: Client,
    calls: Semaphore,
}

impl Daemon {
    pub(crate) fn new() -> Self {
        let client = Client::new(&orga_ipc::socket_folder(), &mailbox::CAPABILITY);
        Self {
            client: client.with_timeout(TIMEOUT),
            calls: Semaphore::new(CONCURRENT_CALLS),
        }
    }

    pub(crate) async fn ask<O>(&self, arguments: &Value) -> Result<O::Reply>
    where
        O: Operation<Reply: DeserializeOwned>,
    {
        let request = Request::new(O::ABOUT.name, arguments)?;
        let client = (self.client.clone()).reconnecting_until(Instant::now() + RESTART_TIME);
        let _call = self.calls.acquire().await;
        client.send(&request).await
    }
}
