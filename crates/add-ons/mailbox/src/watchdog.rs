//! Tells everyone when the bridge stops answering, and when it is back.
//!
//! The daemon has no network to ask it over. But a bridge always has a request for events under
//! way, made by the one thread that also answers HTTP. One that dies hangs up, and one that is stuck
//! does not ask again.

use std::cell::Cell;
use std::time::Duration;

use orga_api::mailbox::{EVERYONE, MessageType, Priority, Readership};
use tokio::time::Instant;

use crate::Mailbox;
use crate::names::{Envelope, Party, WATCHDOG};
use crate::store::Draft;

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

/// Counts a request until it is answered or given up.
struct UnderWay<'a>(&'a Cell<usize>);

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        self.0.update(|count| count - 1);
    }
}

impl Mailbox {
    /// Takes a request as a sign of life for as long as it lasts.
    pub(crate) async fn while_bridge_waits<T>(&self, request: impl Future<Output = T>) -> T {
        let watchdog = &self.watchdog;
        if watchdog.is_up.get() != Some(true) {
            self.announce(true);
        }
        watchdog.requests.update(|count| count + 1);
        let _under_way = UnderWay(&watchdog.requests);
        let answer = request.await;
        watchdog.last_answer.set(Instant::now());
        answer
    }

    pub(crate) fn look_after_bridge(&self) {
        let watchdog = &self.watchdog;
        let is_silent =
            watchdog.requests.get() == 0 && watchdog.last_answer.get().elapsed() > GRACE;
        if is_silent && watchdog.is_up.get() == Some(true) {
            self.announce(false);
        }
    }

    /// After a failure it is tried again at the next look.
    fn announce(&self, is_up: bool) {
        let (subject, body) = if is_up { UP } else { DOWN };
        let draft = Draft {
            envelope: Envelope {
                account: Party::daemon().account,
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
        let is_news = self.watchdog.is_up.get().is_some();
        let announced = self.work(|work| {
            if is_news {
                work.send(&draft)?;
            }
            work.set_bridge_up(is_up)
        });
        match announced {
            Ok(()) => self.watchdog.is_up.set(Some(is_up)),
            Err(error) => tracing::warn!(%error, is_up, "cannot tell of the bridge"),
        }
    }
}
