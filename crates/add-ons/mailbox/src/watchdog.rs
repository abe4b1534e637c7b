//! Tells everyone when the bridge stops answering, and when it is back.
//!
//! The daemon has no network, so it cannot probe the bridge. But a bridge always has a request for
//! events open, which its HTTP thread renews. One that dies hangs up, and one that is stuck does
//! not ask again.

use std::cell::Cell;
use std::time::Duration;

use orga_api::mailbox::{EVERYONE, MessageType, Priority, Readership};
use orga_daemon::Call;
use tokio::time::Instant;

use crate::Mailbox;
use crate::names::{DAEMON, Envelope, WATCHDOG};
use crate::store::NewMessage;

/// For a bridge to ask again, or to find a daemon that has restarted.
const GRACE: Duration = Duration::from_secs(3);

const DOWN: (&str, &str) = (
    "mailbox-bridge-down: the HTTP bridge does not answer",
    "Agents that use HTTP can neither send nor read. Messages to them are kept.",
);
const UP: (&str, &str) = (
    "mailbox-bridge-up: the HTTP bridge is back",
    "Agents that use HTTP can send and read again. If the bridge restarted, its token is new.",
);

pub(crate) struct Watchdog {
    /// What everyone was last told. `None` until there has been a bridge.
    is_up: Cell<Option<bool>>,
    requests: Cell<usize>,
    last_answer: Cell<Instant>,
}

impl Watchdog {
    pub(crate) fn new(was_up: Option<bool>) -> Self {
        Self {
            is_up: Cell::new(was_up),
            requests: Cell::new(0),
            last_answer: Cell::new(Instant::now()),
        }
    }
}

impl Mailbox {
    /// Takes a request as a sign of life for as long as it lasts.
    pub(crate) async fn while_bridge_waits<T>(
        &self,
        call: &Call,
        request: impl Future<Output = T>,
    ) -> T {
        let watchdog = &self.watchdog;
        if watchdog.is_up.get() != Some(true) {
            self.announce(call, true);
        }
        watchdog.requests.update(|count| count + 1);
        scopeguard::defer!(watchdog.requests.update(|count| count - 1));
        let answer = request.await;
        watchdog.last_answer.set(Instant::now());
        answer
    }

    pub(crate) fn check_bridge(&self, call: &Call) {
        let watchdog = &self.watchdog;
        let is_silent =
            watchdog.requests.get() == 0 && watchdog.last_answer.get().elapsed() > GRACE;
        if is_silent && watchdog.is_up.get() == Some(true) {
            self.announce(call, false);
        }
    }

    /// After a failure it is tried again at the next check.
    fn announce(&self, call: &Call, is_up: bool) {
        let (subject, body) = if is_up { UP } else { DOWN };
        let new = NewMessage {
            envelope: Envelope {
                account: DAEMON.to_owned(),
                recipient: EVERYONE.to_owned(),
                holder: None,
            },
            sender: WATCHDOG,
            kind: MessageType::Status,
            priority: Priority::High,
            audience: Readership::All,
            subject,
            body,
            reply_to: None,
            lifetime: None,
        };
        let has_seen_bridge = self.watchdog.is_up.get().is_some();
        let announced = self.transact(call, |tx| {
            if has_seen_bridge {
                tx.send(&new)?;
            }
            tx.set_bridge_up(is_up)
        });
        match announced {
            Ok(()) => self.watchdog.is_up.set(Some(is_up)),
            Err(error) => tracing::warn!(%error, is_up, "cannot tell of the bridge"),
        }
    }
}
