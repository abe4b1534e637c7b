//! How reasons add up to a verdict.

use std::collections::BTreeSet;

use crate::verdict::{Context, Disposition, Policy, Reason, Verdict};

/// The reasons found so far, and whether any of them holds the text.
#[derive(Default)]
pub(crate) struct Findings {
    reasons: BTreeSet<Reason>,
    holds: bool,
}

impl Findings {
    /// Records a reason that holds by itself.
    pub fn hold_if(&mut self, found: bool, reason: Reason) {
        self.note_if(found, reason);
        self.holds |= found;
    }

    /// Records a reason that holds only together with another.
    pub fn note_if(&mut self, found: bool, reason: Reason) {
        if found {
            self.reasons.insert(reason);
        }
    }

    pub fn add(&mut self, more: Self) {
        self.reasons.extend(more.reasons);
        self.holds |= more.holds;
    }

    fn has_any(&self, reasons: &[Reason]) -> bool {
        reasons.iter().any(|reason| self.reasons.contains(reason))
    }

    fn disposition(&self) -> Disposition {
        use Reason::*;
        let lure = self.has_any(&[CredentialLure, AccountLure, PaymentLure]);
        let second_sign = self.has_any(&[RiskyUrl, ReplyToMismatch, ArchiveAttachment]);
        let attack = lure && self.has_any(&[DangerousAttachment]) && self.has_any(&[RiskyUrl]);
        if attack && !self.has_any(&[AuthFailure, AuthTripleFail, ProtectedDomainAuthFailure]) {
            Disposition::Trash
        } else if self.holds || (lure && second_sign) {
            Disposition::Quarantine
        } else {
            Disposition::Clean
        }
    }

    /// Decides whether `content` is shown.
    pub fn verdict<T>(self, content: T, policy: &Policy, context: Context) -> Verdict<T> {
        let disposition = self.disposition();
        let reasons = self.reasons.into_iter().collect();
        if disposition == Disposition::Clean || !policy.enforce || context.released {
            Verdict::Shown { content, reasons }
        } else {
            Verdict::Held {
                disposition,
                reasons,
            }
        }
    }
}
