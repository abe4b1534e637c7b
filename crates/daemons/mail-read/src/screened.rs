//! A message after the screen.

use std::sync::Arc;

use derive_more::Deref;
use orga_api::outbox::neighbours::Arrival;
use orga_api::{Code, Error, KIB, Result};
use orga_daemon::Call;
use orga_imap::Flags;
use orga_screen::{Codes, Context, Disposition, Document, Mail, Reason, Verdict};

use crate::entry::{Facts, Judgement};
use crate::fingerprint::Fingerprint;
use crate::index::{Database, EntryId, entries};
use crate::judging::Judging;
use crate::location::Location;
use crate::stored::{Stored, masked_until};

/// Going over a text of this size takes about as long as handing it to another thread.
const SHORT_TEXT: usize = 32 * KIB;

pub(crate) struct Screened<'a> {
    pub(crate) fingerprint: Fingerprint<'a>,
    pub(crate) flags: Flags,
    /// With its one-time codes masked. Shared with the threads that work on it.
    pub(crate) verdict: Arc<Verdict<Mail>>,
    pub(crate) facts: Facts,
    pub(crate) context: Context,
    pub(crate) is_draft: bool,
    /// Only its start was judged, which is enough for a summary without a preview.
    pub(crate) is_partial: bool,
    /// Set if it came from the index.
    pub(crate) kept: Option<Kept>,
}

/// Where the index has a message, and what else it keeps of it.
pub(crate) struct Kept {
    pub(crate) database: Database,
    pub(crate) entry: EntryId,
    pub(crate) signals: Arrival,
    pub(crate) is_partly_read: bool,
}

/// A message that came from the server, and so has its bytes.
#[derive(Deref)]
pub(crate) struct Opened<'a> {
    pub(crate) stored: Stored<'a>,
    #[deref]
    pub(crate) screened: Screened<'a>,
}

impl<'a> Opened<'a> {
    /// The next message if it is that one, and may be read.
    pub(crate) async fn next_at(
        call: &Call,
        judging: &mut Judging<'a, '_>,
        location: &Location<'a>,
    ) -> Result<Option<Self>> {
        let Some(mut one) = judging.next_at(location).await? else {
            return Ok(None);
        };
        // The text that was not read may show that a number in the subject is a code.
        if let Verdict::Shown { content, .. } = &mut one.judgement.verdict
            && one.is_partial
            && location.folder.account().policy.enforce
            && !one.judgement.provenance.context.released
        {
            orga_screen::mask_every_shape(&mut content.subject);
        }
        let stored = one.stored;
        let mut screened =
            Screened::new(call, one.fingerprint, stored.flags, one.judgement).await?;
        screened.is_partial = one.is_partial;
        Ok((screened.may_be_read().await?).then_some(Self { stored, screened }))
    }
}

impl<'a> Screened<'a> {
    /// Masks the message's codes, unless it is old enough by now.
    pub(crate) async fn new(
        call: &Call,
        fingerprint: Fingerprint<'a>,
        flags: Flags,
        judgement: Judgement,
    ) -> Result<Self> {
        let (mut verdict, context) = (judgement.verdict, judgement.provenance.context);
        if let Verdict::Shown { content, .. } = &mut verdict {
            if !context.masks_codes(&fingerprint.location.folder.account().policy) {
                content.codes = Codes::default();
            } else if !content.codes.is_empty() {
                let mut mail = std::mem::take(content);
                let mask = move || {
                    mail.mask();
                    mail
                };
                *content = call.compute(mask).await?;
            }
        }
        Ok(Self {
            fingerprint,
            flags,
            verdict: Arc::new(verdict),
            facts: judgement.facts,
            context,
            is_draft: judgement.provenance.is_draft,
            is_partial: false,
            kept: None,
        })
    }

    pub(crate) fn location(&self) -> &Location<'a> {
        &self.fingerprint.location
    }

    /// False for a draft that the operator has not opened.
    pub(crate) async fn may_be_read(&self) -> Result<bool> {
        let folder = &self.location().folder;
        Ok(!self.is_draft || folder.account().shows_drafts_in(folder.listed()).await?)
    }

    /// What an agent may see of it. `None` if it is held.
    pub(crate) fn mail(&self) -> Option<&Mail> {
        self.verdict.content()
    }

    /// The same, with the refusal for one that is held.
    pub(crate) fn unless_held(&self) -> Result<&Mail> {
        let verdict = &self.verdict;
        (self.mail())
            .ok_or_else(|| withheld("this message", verdict.disposition(), verdict.reasons()))
    }

    /// The same for a use that passes on its real content, which no mask covers.
    pub(crate) fn unless_held_or_masked(&self, call: &Call) -> Result<&Mail> {
        let mail = self.unless_held()?;
        self.masked_until(call)
            .map_or(Ok(mail), |until| Err(masked(&until)))
    }

    /// `None` if nothing in it is masked.
    pub(crate) fn masked_until(&self, call: &Call) -> Option<String> {
        let is_masked = self.mail().is_some_and(|mail| !mail.codes.is_empty());
        is_masked.then(|| self.end_of_masks(call))
    }

    pub(crate) fn end_of_masks(&self, call: &Call) -> String {
        call.format(masked_until(self.fingerprint.arrived))
    }

    /// The verdict on one of its attachments, if the index has that. `None` if the index cannot say.
    pub(crate) async fn kept_document(
        &self,
        call: &Call,
        part: &str,
    ) -> Option<Option<Verdict<Document>>> {
        let (kept, part) = (self.kept.as_ref()?, part.to_owned());
        let entry = kept.entry;
        let load = move |db: &_| entries::document(db, entry, &part);
        kept.database.run(call, load).await
    }

    /// Masks its codes, and an attachment's own, in that attachment, and says whether there were any.
    pub(crate) fn document_mask(&self) -> impl Fn(&mut Document) -> bool + Send + use<> {
        let masks = (self.context).masks_codes(&self.location().folder.account().policy);
        let codes = self
            .mail()
            .map(|mail| mail.codes.clone())
            .unwrap_or_default();
        move |one| masks && one.mask(&codes)
    }

    /// Runs work that goes over all of its text, off the main thread unless that is short. `None`
    /// if it is held.
    pub(crate) async fn compute<T: Send + 'static>(
        &self,
        call: &Call,
        work: impl FnOnce(&Mail) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let is_long = |mail: &Mail| mail.text.len() > SHORT_TEXT || mail.calendar.is_some();
        if !self.mail().is_some_and(is_long) {
            return Ok(self.mail().map(work));
        }
        let verdict = self.verdict.clone();
        call.compute(move || verdict.content().map(work)).await
    }
}

pub(crate) fn names(reasons: &[Reason]) -> Vec<String> {
    reasons
        .iter()
        .map(|reason| reason.as_str().to_owned())
        .collect()
}

/// The refusal for content that is held.
pub(crate) fn withheld(what: &str, disposition: Disposition, reasons: &[Reason]) -> Error {
    let (disposition, reasons) = (disposition.as_str(), names(reasons).join(", "));
    Code::Denied
        .because(format!("{what} is held ({disposition}: {reasons})"))
        .hint("Tell the owner, who can let the message through with `orga release REF`.")
}

/// The refusal to pass on content that is masked.
pub(crate) fn masked(until: &str) -> Error {
    let cause = format!("this message may have a one-time code, and is masked until {until}");
    let hint = "Wait until then, or tell the owner, who can unmask it with `orga release REF`.";
    Code::Denied.because(cause).hint(hint)
}
