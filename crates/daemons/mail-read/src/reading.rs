//! From fetched bytes to verdicts, a few messages at a time, so that memory does not grow with
//! the text of all the messages that a request touches.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::try_join;
use orga_api::{MIB, Result};
use orga_daemon::Call;
use orga_mime::Message;
use orga_screen::{Context, Mail, Policy, Verdict};
use tokio_util::sync::CancellationToken;

use crate::daemon::MailRead;
use crate::location::Location;
use crate::provenance::{self, Provenance};
use crate::screened::Screened;
use crate::stored::{self, Stored};

/// Missing text is fetched for several messages at once, up to about this size.
const BATCH_BYTES: usize = 2 * MIB;
/// Fetching and screening a text takes up to about this many times its size.
pub(crate) const MEMORY_PER_BYTE: usize = 8;
/// For a summary, no more than this is fetched of a message's missing text. Otherwise a few huge
/// messages from a stranger would stall every list.
const SUMMARY_BYTES: usize = MIB;

/// How much of a message to judge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// All of its text, unless that is very long.
    Summary,
    /// All of its text.
    Whole,
}

/// A message that is still to be screened.
struct Waiting<'a> {
    stored: Stored<'a>,
    provenance: Provenance,
    /// Only its start is judged.
    is_partial: bool,
}

impl Waiting<'_> {
    fn missing_bytes(&self) -> usize {
        if self.is_partial {
            0
        } else {
            self.stored.missing_bytes()
        }
    }
}

/// Messages on their way through the screen.
pub(crate) struct Reading<'a, 'c> {
    call: &'c Call,
    waiting: VecDeque<Waiting<'a>>,
    screened: VecDeque<Screened<'a>>,
}

impl MailRead {
    /// Begins to read messages, in this order. Those that are gone are left out, and so are drafts
    /// that may not be read.
    pub(crate) async fn read<'a, 'c>(
        &self,
        call: &'c Call,
        locations: &[Location<'a>],
        depth: Depth,
    ) -> Result<Reading<'a, 'c>> {
        let stored = stored::fetch(locations).await?;
        let stored = stored.into_iter().flatten().collect();
        Reading::new(self, call, stored, depth).await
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
    pub(crate) async fn new(
        daemon: &MailRead,
        call: &'c Call,
        stored: Vec<Stored<'a>>,
        depth: Depth,
    ) -> Result<Self> {
        let provenances = provenance::of(&daemon.store, call, &stored).await?;
        let mut waiting = VecDeque::new();
        for (stored, provenance) in stored.into_iter().zip(provenances) {
            let folder = &stored.location.folder;
            if !provenance.is_draft || folder.account().shows_drafts_in(folder.listed()).await? {
                waiting.push_back(Waiting {
                    is_partial: depth == Depth::Summary && stored.missing_bytes() > SUMMARY_BYTES,
                    stored,
                    provenance,
                });
            }
        }
        let screened = VecDeque::new();
        Ok(Self {
            call,
            waiting,
            screened,
        })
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

    async fn next_batch(&mut self) -> Result<Vec<Waiting<'a>>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(one) = (self.waiting)
            .pop_front_if(|next| batch.is_empty() || bytes + next.missing_bytes() <= BATCH_BYTES)
        {
            bytes += one.missing_bytes();
            batch.push(one);
        }
        self.call.reserve(bytes * MEMORY_PER_BYTE).await;
        let whole = batch.iter_mut().filter(|one| !one.is_partial);
        stored::complete(self.call, whole.map(|one| &mut one.stored).collect()).await?;
        Ok(batch)
    }

    async fn screen(&self, batch: Vec<Waiting<'a>>) -> Result<Vec<Screened<'a>>> {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        let cases = Vec::from_iter(batch.iter().map(|one| {
            let policy = one.stored.location.folder.account().policy.clone();
            (
                one.stored.message.clone(),
                policy,
                one.provenance.context,
                one.is_partial,
            )
        }));
        // This future is dropped when its caller hangs up, and the guard then tells the thread.
        let abandoned = CancellationToken::new();
        let _guard = abandoned.clone().drop_guard();
        let screen_all = move || {
            Vec::from_iter(
                cases
                    .into_iter()
                    .map(|case| screen(case, abandoned.clone())),
            )
        };
        let verdicts = self.call.compute(screen_all).await?;

        let screened = batch
            .into_iter()
            .zip(verdicts)
            .map(|(one, verdict)| Screened {
                stored: one.stored,
                verdict: Arc::new(verdict),
                context: one.provenance.context,
                is_draft: one.provenance.is_draft,
                is_partial: one.is_partial,
            });
        Ok(screened.collect())
    }
}

fn screen(
    (message, policy, context, is_partial): (Arc<Message>, Arc<Policy>, Context, bool),
    abandoned: CancellationToken,
) -> Verdict<Mail> {
    let is_wanted = move || !abandoned.is_cancelled();
    let mut verdict = orga_screen::screen_mail_while(&message, &policy, context, is_wanted);
    // The text that was not read may show that a number in the subject is a code.
    if let Verdict::Shown { content, .. } = &mut verdict
        && is_partial
        && policy.enforce
        && !context.released
    {
        orga_screen::mask_every_shape(&mut content.subject);
    }
    verdict
}
