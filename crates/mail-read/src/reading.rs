//! From fetched bytes to verdicts, one message at a time, so that memory does not grow with the
//! text of all the messages that a request touches.

use std::collections::VecDeque;

use orga_api::{MIB, Result};
use orga_daemon::compute;
use orga_imap::Role;
use orga_screen::Context;

use crate::MailRead;
use crate::judged::Judged;
use crate::stored::{self, Depth, Location, Stored};

/// Missing text is fetched for several messages at once, up to about this size.
const BATCH_BYTES: usize = 2 * MIB;

pub(crate) struct Reading<'a, 'd> {
    daemon: &'d MailRead,
    depth: Depth,
    waiting: VecDeque<Stored<'a>>,
    /// How many at the front lack nothing.
    ready: usize,
}

impl MailRead {
    /// Begins to read messages, in this order. Those that are gone are left out.
    pub(crate) async fn read<'a>(
        &self,
        locations: &[Location<'a>],
        depth: Depth,
    ) -> Result<Reading<'a, '_>> {
        let stored = stored::fetch(locations, depth).await?;
        Ok(Reading::new(
            self,
            stored.into_iter().flatten().collect(),
            depth,
        ))
    }

    /// Fetches and judges all of one message.
    pub(crate) async fn read_one<'a>(&self, location: Location<'a>) -> Result<Judged<'a>> {
        let mut reading = self
            .read(std::slice::from_ref(&location), Depth::Whole)
            .await?;
        reading
            .next()
            .await?
            .ok_or_else(|| location.reference().stale())
    }
}

impl<'a, 'd> Reading<'a, 'd> {
    pub(crate) fn new(daemon: &'d MailRead, stored: Vec<Stored<'a>>, depth: Depth) -> Self {
        Self {
            daemon,
            depth,
            waiting: stored.into(),
            ready: 0,
        }
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Judged<'a>>> {
        if self.depth == Depth::Whole && self.ready == 0 {
            let waiting = self.waiting.make_contiguous();
            self.ready = batch_length(waiting);
            stored::complete(&mut waiting[..self.ready]).await?;
        }
        self.ready = self.ready.saturating_sub(1);
        let Some(mut stored) = self.waiting.pop_front() else {
            return Ok(None);
        };

        let place = &stored.location.place;
        let context = Context {
            own_folder: matches!(place.role(), Some(Role::Sent | Role::Drafts)),
            released: self.daemon.memory.is_released(&stored.location)?,
        };
        let (message, policy) = (stored.message, place.account().policy.clone());
        let screen = move || {
            (
                orga_screen::screen_mail(&message, &policy, context),
                message,
            )
        };
        let verdict;
        (verdict, stored.message) = compute(screen).await?;
        Ok(Some(Judged {
            stored,
            verdict,
            context,
        }))
    }
}

/// At least one, unless there is none.
fn batch_length(waiting: &[Stored<'_>]) -> usize {
    let mut bytes = 0;
    let fits = |stored: &&Stored<'_>| {
        bytes += stored.missing_bytes();
        bytes <= BATCH_BYTES
    };
    waiting
        .iter()
        .take_while(fits)
        .count()
        .max(1)
        .min(waiting.len())
}
