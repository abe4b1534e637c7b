//! From fetched bytes to verdicts, a few messages at a time, so that memory does not grow with
//! the text of all the messages that a request touches.

use std::collections::VecDeque;

use futures_util::future::try_join;
use orga_api::{MIB, Result};
use orga_daemon::Call;
use tokio_util::sync::CancellationToken;

use crate::entry::{Facts, Judgement, Provenance};
use crate::fingerprint::Fingerprint;
use crate::location::Location;
use crate::store::Store;
use crate::stored::{self, Stored};
use crate::{provenance, signed};

/// Text is fetched, or loaded from the index, for several messages at once, up to about this size.
pub(crate) const BATCH_BYTES: usize = 2 * MIB;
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

/// A message from the server, with its verdict.
pub(crate) struct Judged<'a> {
    pub(crate) stored: Stored<'a>,
    pub(crate) fingerprint: Fingerprint<'a>,
    pub(crate) judgement: Judgement,
    /// Only its start was judged.
    pub(crate) is_partial: bool,
}

/// A message that is still to be judged.
struct Waiting<'a> {
    stored: Stored<'a>,
    fingerprint: Fingerprint<'a>,
    provenance: Provenance,
    is_partial: bool,
}

/// Messages on their way through the screen.
pub(crate) struct Judging<'a, 'c> {
    call: &'c Call,
    waiting: VecDeque<Waiting<'a>>,
    judged: VecDeque<Judged<'a>>,
}

impl<'a, 'c> Judging<'a, 'c> {
    pub(crate) async fn new(
        store: &Store,
        call: &'c Call,
        stored: impl IntoIterator<Item = Stored<'a>>,
        depth: Depth,
    ) -> Result<Self> {
        let messages = Vec::from_iter(stored.into_iter().map(|stored| {
            let fingerprint = Fingerprint::of(&stored);
            (stored, fingerprint)
        }));
        let provenances = provenance::of(store, call, &messages).await?;
        let waiting = messages.into_iter().zip(provenances);
        let waiting = waiting.map(|((stored, fingerprint), provenance)| Waiting {
            is_partial: depth == Depth::Summary && stored.missing_bytes() > SUMMARY_BYTES,
            stored,
            fingerprint,
            provenance,
        });
        Ok(Self {
            call,
            waiting: waiting.collect(),
            judged: VecDeque::new(),
        })
    }

    /// The next message if it is that one, which it is not if that is gone.
    pub(crate) async fn next_at(&mut self, location: &Location<'a>) -> Result<Option<Judged<'a>>> {
        let is_next = |one: &Waiting<'a>| one.stored.location == *location;
        if self.judged.is_empty() && self.waiting.front().is_some_and(is_next) {
            self.judged = self.next_batch().await?.unwrap_or_default().into();
        }
        Ok((self.judged).pop_front_if(|one| one.stored.location == *location))
    }

    /// The next few messages, less those that are gone. `None` at the end.
    pub(crate) async fn next_batch(&mut self) -> Result<Option<Vec<Judged<'a>>>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(one) = (self.waiting)
            .pop_front_if(|next| batch.is_empty() || bytes + next.missing_bytes() <= BATCH_BYTES)
        {
            bytes += one.missing_bytes();
            batch.push(one);
        }
        if batch.is_empty() {
            return Ok(None);
        }
        self.call.reserve(bytes * MEMORY_PER_BYTE).await;
        let whole = batch.iter_mut().filter(|one| !one.is_partial);
        let mut gone =
            stored::complete(self.call, whole.map(|one| &mut one.stored).collect()).await?;
        for one in batch.iter_mut().filter(|one| !one.is_partial) {
            if !signed::unwrap(self.call, &mut one.stored).await? {
                gone.push(one.stored.location.reference());
            }
        }
        batch.retain(|one| !gone.contains(&one.stored.location.reference()));

        // Two threads at once nearly halve the wait for a page of results.
        let later = batch.split_off(batch.len() / 2);
        let (first, later) = try_join(self.judge(batch), self.judge(later)).await?;
        Ok(Some(first.into_iter().chain(later).collect()))
    }

    async fn judge(&self, batch: Vec<Waiting<'a>>) -> Result<Vec<Judged<'a>>> {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        // This future is dropped when its caller hangs up, and the guard then tells the thread.
        let abandoned = CancellationToken::new();
        let _guard = abandoned.clone().drop_guard();
        let work = Vec::from_iter(batch.iter().map(|one| one.work(abandoned.clone())));
        let work = move || Vec::from_iter(work.into_iter().map(|judge| judge()));
        let judgements = self.call.compute(work).await?;

        let judged = batch.into_iter().zip(judgements);
        let judged = judged.map(|(one, judgement)| Judged {
            stored: one.stored,
            fingerprint: one.fingerprint,
            judgement,
            is_partial: one.is_partial,
        });
        Ok(judged.collect())
    }
}

impl Waiting<'_> {
    fn missing_bytes(&self) -> usize {
        if self.is_partial {
            0
        } else {
            self.stored.missing_bytes()
        }
    }

    /// The part of judging it that can run on another thread.
    fn work(&self, abandoned: CancellationToken) -> impl FnOnce() -> Judgement + Send + use<> {
        let (stored, provenance) = (&self.stored, self.provenance);
        let (message, has_unknown_parts) = (stored.message.clone(), stored.has_unknown_parts);
        let policy = stored.location.folder.account().policy.clone();
        let is_from_owner = provenance::is_from_owner(stored);
        move || {
            let is_wanted = move || !abandoned.is_cancelled();
            Judgement {
                verdict: orga_screen::judge_mail(&message, &policy, provenance.context, is_wanted),
                provenance,
                facts: Facts {
                    sender_domain: orga_screen::sender_domain(&message),
                    date: message.date(),
                    is_from_owner,
                    has_unknown_parts,
                },
            }
        }
    }
}
