//! Recognises lures for passwords, accounts and money, and says when they hold a message.

use super::Findings;
use super::urls::LinkTraits;
use crate::language::Sign::*;
use crate::language::{Analysis, Signs};
use crate::reader::Evidence;
use crate::verdict::Reason;

/// The lures in one text.
pub(super) struct Lures {
    credential: bool,
    account: bool,
    /// Asks for money in a way that honest senders rarely do.
    money: bool,
    /// Asks for money as every invoice reminder does.
    payment: bool,
    bank_change: bool,
    /// Threatens, and offers a link to sign in or asks for the password outright.
    threatens: bool,
    /// It is a payment reminder, and asks for no password or account details.
    is_dunning: bool,
    is_urgent: bool,
}

impl Lures {
    pub fn find(analysis: &Analysis) -> Self {
        // Warnings and articles describe lures in the lures' own words.
        let meant = analysis.filtered(20, |sentence, around| {
            let is_described = sentence.signs.has(Denial) || around.has(ScamTalk);
            if is_described {
                Signs::default()
            } else {
                sentence.signs
            }
        });
        let expires_now = meant.near(&[PasswordExpires], &[Urgency, AsksPassword, Threat], 15);
        let asks = [AsksPassword, AsksAccount, CallToSignIn, SignInBait];
        let offers_sign_in = meant.near(&asks, &[Link], 20);
        let threat = meant.near(&[Threat], &asks, 60);
        Self {
            credential: meant.has(&[AsksPassword, SignInBait]) || expires_now,
            account: meant.has(&[AsksAccount])
                || (meant.near(&[Threat], &[Link, CallToSignIn], 40) && !expires_now),
            money: meant.has(&[AsksMoney]),
            payment: meant.has(&[AsksPayment]),
            bank_change: meant.has(&[BankChange]),
            threatens: (offers_sign_in && (threat || expires_now))
                || meant.near(&[Threat], &[AsksPassword], 40),
            is_dunning: meant.has(&[AsksPayment]) && !meant.has(&[AsksPassword, AsksAccount]),
            is_urgent: meant.has(&[Urgency, Threat]),
        }
    }

    /// Reports the lures, and the links that are risky in combination with them.
    pub fn report(&self, links: &LinkTraits, evidence: &Evidence, findings: &mut Findings) {
        let wants_sign_in = self.credential || self.account;
        let has_file = evidence.has_dangerous_file || evidence.has_archive;
        // A reminder from a billing service often has another Reply-To, which must not make it a lure.
        let is_suspect_bill = self.payment
            && (has_file
                || links.is_disguised
                || links.misleads
                || (self.is_urgent && links.signs_in_elsewhere));
        let payment = self.money || self.bank_change || is_suspect_bill;
        let is_strong = self.threatens && (!self.is_dunning || links.leads_elsewhere);
        findings.note_if(self.credential, Reason::CredentialLure);
        findings.note_if(self.account, Reason::AccountLure);
        findings.note_if(payment, Reason::PaymentLure);
        findings.hold_if(
            is_strong,
            if self.credential {
                Reason::CredentialLure
            } else {
                Reason::AccountLure
            },
        );
        findings.hold_if(self.bank_change, Reason::PaymentLure);

        let is_lure = wants_sign_in || payment;
        let is_risky = links.is_disguised
            || (is_lure && (links.is_anonymous || links.signs_in_elsewhere))
            || ((self.credential || self.money) && self.is_urgent && links.leads_elsewhere)
            || (links.signs_in && (is_strong || (is_lure && evidence.has_dangerous_file)));
        findings.note_if(is_risky, Reason::RiskyUrl);
        findings.hold_if(
            links.misleads || (wants_sign_in && links.is_tracked_under_other_name),
            Reason::RiskyUrl,
        );
    }
}
