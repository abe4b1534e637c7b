//! From fetched bytes to verdicts, a few messages at a time, so that memory does not grow with
//! the text of all the messages that a request touches.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::try_join;
use orga_api::{MIB, Result};
use orga_imap::Role;
use orga_screen::{Context, Message, Policy};

use crate::MailRead;
use crate::judged::Judged;
use crate::stored::{self, Depth, Location, Stored};

/// Missing text is fetched for several messages at once, up to about this size.
const BATCH_BYTES: usize = 2 * MIB;

pub(crate) struct Reading<'a, 'd> {
    daemon: &'d MailRead,
    depth: Depth,
    waiting: VecDeque<Stored<'a>>,
    judged: VecDeque<Judged<'a>>,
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
            judged: VecDeque::new(),
        }
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Judged<'a>>> {
        if self.judged.is_empty() {
            let count = match self.depth {
                Depth::Glance => self.waiting.len(),
                Depth::Whole => batch_length(self.waiting.make_contiguous()),
            };
            let mut batch: Vec<_> = self.waiting.drain(..count).collect();
            if self.depth == Depth::Whole {
                stored::complete(&mut batch).await?;
            }
            // Two threads at once leave the others to other callers.
            let later = batch.split_off(count / 2);
            let (first, later) = try_join(self.judge(batch), self.judge(later)).await?;
            self.judged.extend(first.into_iter().chain(later));
        }
        Ok(self.judged.pop_front())
    }

    async fn judge(&self, mut batch: Vec<Stored<'a>>) -> Result<Vec<Judged<'a>>> {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        let mut cases = Vec::new();
        for stored in &mut batch {
            let place = &stored.location.place;
            let context = Context {
                own_folder: matches!(place.role(), Some(Role::Sent | Role::Drafts)),
                released: self.daemon.memory.is_released(&stored.location)?,
            };
            let policy = place.account().policy.clone();
            cases.push((std::mem::take(&mut stored.message), policy, context));
        }
        let screen = |(message, policy, context): (Message, Arc<Policy>, Context)| {
            let verdict = orga_screen::screen_mail(&message, &policy, context);
            (message, verdict, context)
        };
        let screened: Vec<_> = call
            .compute(move || cases.into_iter().map(screen).collect())
            .await?;

        let judged =
            (batch.into_iter().zip(screened)).map(|(stored, (message, verdict, context))| Judged {
                stored: Stored { message, ..stored },
                verdict,
                context,
            });
        Ok(judged.collect())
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
