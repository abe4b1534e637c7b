//! Work that no caller asks for.

use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use orga_api::{About, Capability, Code, Effect, Result};
use orga_policy::{Principals, authorize};
use tokio::time::{sleep, timeout};

use crate::Call;
use crate::rules::Rules;
use crate::turn::{Share, Shares, Turn};
use crate::worker::panicked;

/// What such work is authorised as.
const UPKEEP: About = About::new("upkeep", Effect::Alters, "").owners_only();
/// Callers who never pause slow it down, but do not stop it.
const LONGEST_GIVING_WAY: Duration = Duration::from_secs(1);

/// Runs work as requests of the daemon's own user, with a share of the daemon that no caller has.
pub struct Background<'a> {
    pub(crate) capability: &'static Capability,
    pub(crate) principals: &'a Principals,
    pub(crate) rules: Rc<Rules>,
    pub(crate) callers: &'a Shares,
    pub(crate) share: Rc<Share>,
}

impl Background<'_> {
    /// Runs one piece of work under a request's limits. A panic is an error.
    pub async fn run<T>(&self, work: impl AsyncFnOnce(&Call) -> Result<T>) -> Result<T> {
        let itself = self.principals.user(nix::unistd::geteuid().as_raw());
        let permit = authorize(self.principals, &itself, None, self.capability, &UPKEEP)?;
        let call = Call::new(permit, self.rules.clone(), Turn::new(self.share.clone()));
        tokio::select! {
            outcome = AssertUnwindSafe(work(&call)).catch_unwind() => {
                outcome.unwrap_or_else(|_| Err(panicked()))
            }
            () = call.expired() => Err(Code::Unavailable.because("the work was not done in time")),
        }
    }

    /// Runs work now, and again after each pause.
    pub async fn repeat(&self, pause: Duration, work: impl AsyncFn(&Call) -> Result<()>) {
        loop {
            if let Err(error) = self.run(&work).await {
                tracing::warn!(%error, "upkeep failed");
            }
            sleep(pause).await;
        }
    }

    /// Whether the stop file refuses writes.
    pub fn is_stopped(&self) -> bool {
        self.rules.stop_file.is_set()
    }

    /// Waits until no caller's request is running.
    pub async fn give_way(&self) {
        let quiet = async {
            while self.callers.is_any_running() {
                sleep(Duration::from_millis(10)).await;
            }
        };
        let _ = timeout(LONGEST_GIVING_WAY, quiet).await;
    }
}
