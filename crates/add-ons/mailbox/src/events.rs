//! The latest events, for those who watch. They are in memory only: the store is the record.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use orga_api::mailbox::{Event, Happened, MAX_BATCH};
use orga_daemon::Call;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::names::{Envelope, Party};

const KEPT: usize = 10_000;

/// Events are numbered by the microsecond. So a cursor holds across a restart, and tells nothing
/// of how much others have written.
#[derive(Default)]
pub(crate) struct Events {
    recent: RefCell<VecDeque<(u64, Envelope, Event)>>,
    last_number: Cell<u64>,
    published: Notify,
}

impl Events {
    pub(crate) fn publish(&self, events: Vec<(Envelope, Event)>) {
        if events.is_empty() {
            return;
        }
        let mut recent = self.recent.borrow_mut();
        for (envelope, event) in events {
            if recent.len() == KEPT {
                recent.pop_front();
            }
            recent.push_back((self.next_number(), envelope, event));
        }
        self.published.notify_waiters();
    }

    /// What `party` may know of the time after `cursor`, as soon as there is something.
    pub(crate) async fn watch(
        &self,
        call: &Call,
        party: &Party,
        cursor: Option<u64>,
        wait: Duration,
    ) -> Happened {
        // One from the future would hide all events, after the clock was set back.
        let mut cursor = cursor.unwrap_or(u64::MAX).min(self.next_number());
        call.extend(wait);
        let deadline = Instant::now() + wait;
        loop {
            let happened = self.after(party, cursor);
            if !happened.events.is_empty() || !self.wait(call, deadline).await {
                return happened;
            }
            cursor = happened.cursor;
        }
    }

    /// Whether anything happened before the deadline. The daemon has one thread, so no event can
    /// come between a read of the store and this wait.
    pub(crate) async fn wait(&self, call: &Call, deadline: Instant) -> bool {
        let event = async {
            tokio::select! {
                () = self.published.notified() => true,
                () = sleep_until(deadline) => false,
                () = call.shutdown() => false,
            }
        };
        Instant::now() < deadline && call.idle(event).await
    }

    fn after(&self, party: &Party, cursor: u64) -> Happened {
        let recent = self.recent.borrow();
        let new = recent.range(recent.partition_point(|(number, ..)| *number <= cursor)..);
        let mut events = Vec::new();
        for (number, _, event) in new.filter(|(_, envelope, _)| party.sees(envelope)) {
            events.push(event.clone());
            if events.len() == MAX_BATCH {
                let cursor = *number;
                return Happened { events, cursor };
            }
        }
        let cursor = self.next_number();
        Happened { events, cursor }
    }

    fn next_number(&self) -> u64 {
        let now = u64::try_from(Timestamp::now().as_microsecond()).unwrap_or_default();
        self.last_number.update(|last| now.max(last + 1));
        self.last_number.get()
    }
}
