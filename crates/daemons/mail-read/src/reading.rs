//! From fetched bytes to verdicts, a few messages at a time, so that memory does not grow with
//! the text of all the messages that a request touches.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::try_join;
use orga_api::{MIB, Result};
use orga_daemon::Call;
use orga_imap::Role;
use orga_mime::Message;
use orga_screen::{Context, Policy};

use crate::daemon::MailRead;
use crate::location::Location;
use crate::screened::Screened;
use crate::stored::{self, Depth, Stored};

/// Missing text is fetched for several messages at once, up to about this size.
const BATCH_BYTES: usize = 2 * MIB;
/// Fetching and screening a text takes up to about this many times its size.
pub(crate) const MEMORY_PER_BYTE: usize = 8;

/// Messages on their way through the screen.
pub(crate) struct Reading<'a, 'c> {
    daemon: &'c MailRead,
    call: &'c Call,
    depth: Depth,
    waiting: VecDeque<Stored<'a>>,
    screened: VecDeque<Screened<'a>>,
}

impl MailRead {
    /// Begins to read messages, in this order. Those that are gone are left out.
    pub(crate) async fn read<'a, 'c>(
        &'c self,
        call: &'c Call,
        locations: &[Location<'a>],
        depth: Depth,
    ) -> Result<Reading<'a, 'c>> {
        let stored = stored::fetch(locations, depth).await?;
        let stored = stored.into_iter().flatten().collect();
        Ok(Reading::new(self, call, stored, depth))
    }

    /// Fetches and screens one message.
    pub(crate) async fn read_one<'a>(
        &self,
        call: &Call,
        location: Location<'a>,
        depth: Depth,
    ) -> Result<Screened<'a>> {
        let reference = location.reference();
        let screened = self.read(call, &[location], depth).await?.next().await?;
        screened.ok_or_else(|| reference.stale())
    }
}

impl<'a, 'c> Reading<'a, 'c> {
    pub(crate) fn new(
        daemon: &'c MailRead,
        call: &'c Call,
        stored: Vec<Stored<'a>>,
        depth: Depth,
    ) -> Self {
        Self {
            daemon,
            call,
            depth,
            waiting: stored.into(),
            screened: VecDeque::new(),
        }
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Screened<'a>>> {
        if self.screened.is_empty() {
            let mut batch = self.next_batch().await?;
            // Two threads at once nearly halve the wait for a page of results.
            let later = batch.split_off(batch.len() / 2);
            let (first, later) = try_join(self.screen(batch), self.screen(later)).await?;
            self.screened.extend(first.into_iter().chain(later));
        }
        Ok(self.screened.pop_front())
    }

    async fn next_batch(&mut self) -> Result<Vec<Stored<'a>>> {
        if self.depth == Depth::Summary {
            return Ok(self.waiting.drain(..).collect());
        }
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(stored) = (self.waiting)
            .pop_front_if(|next| batch.is_empty() || bytes + next.missing_bytes() <= BATCH_BYTES)
        {
            bytes += stored.missing_bytes();
            batch.push(stored);
        }
        self.call.reserve(bytes * MEMORY_PER_BYTE).await;
        stored::complete(self.call, &mut batch).await?;
        Ok(batch)
    }

    async fn screen(&self, batch: Vec<Stored<'a>>) -> Result<Vec<Screened<'a>>> {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        let mut cases = Vec::new();
        for stored in &batch {
            let folder = &stored.location.folder;
            let context = Context {
                own_folder: matches!(folder.role(), Some(Role::Sent | Role::Drafts)),
                released: self.daemon.store.is_released(&stored.location)?,
            };
            let policy = folder.account().policy.clone();
            cases.push((stored.message.clone(), policy, context));
        }
        let screen = |(message, policy, context): (Arc<Message>, Arc<Policy>, Context)| {
            let verdict = orga_screen::screen_mail(&message, &policy, context);
            (Arc::new(verdict), context)
        };
        let screen_all = move || Vec::from_iter(cases.into_iter().map(screen));
        let verdicts = self.call.compute(screen_all).await?;

        let screened =
            (batch.into_iter().zip(verdicts)).map(|(stored, (verdict, context))| Screened {
                stored,
                verdict,
                context,
            });
        Ok(screened.collect())
    }
}
