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
