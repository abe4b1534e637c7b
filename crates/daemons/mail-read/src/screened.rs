//! A message after the screen.

use std::sync::Arc;

use orga_api::{Code, Error, Result};
use orga_daemon::Call;
use orga_screen::{Context, Disposition, Mail, Reason, Verdict};

use crate::stored::Stored;

pub(crate) struct Screened<'a> {
    pub(crate) stored: Stored<'a>,
    /// Shared with the threads that work on it.
    pub(crate) verdict: Arc<Verdict<Mail>>,
    pub(crate) context: Context,
    pub(crate) is_draft: bool,
    /// Only its start was judged, which is enough for a summary without a preview.
    pub(crate) is_partial: bool,
}

impl Screened<'_> {
    /// What an agent may see of it. `None` if it is held.
    pub(crate) fn mail(&self) -> Option<&Mail> {
        shown(&self.verdict)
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
        is_masked.then(|| call.format(self.stored.masked_until()))
    }

    /// Runs work that goes over all of its text, off the main thread. `None` if it is held.
    pub(crate) async fn compute<T: Send + 'static>(
        &self,
        call: &Call,
        work: impl FnOnce(&Mail) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let verdict = self.verdict.clone();
        call.compute(move || shown(&verdict).map(work)).await
    }
}

fn shown(verdict: &Verdict<Mail>) -> Option<&Mail> {
    match verdict {
        Verdict::Shown { content, .. } => Some(content),
        Verdict::Held { .. } => None,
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
