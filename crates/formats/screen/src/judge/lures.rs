//! Recognises lures by what a mail asks for, under which pretext, and by who asks.
//!
//! Honest mail asks for money and for sign-ins too. So each request has points, to which the
//! signs near it, the sender and the links add theirs, and only the sum holds a mail.

use super::urls::LinkTraits;
use super::{Findings, Origin};
use crate::language::Sign::{self, *};
use crate::language::{Analysis, Signs};
use crate::reader::Evidence;
use crate::verdict::Reason::{self, AccountLure, CredentialLure, PaymentLure};

/// So many points hold a mail.
const ENOUGH: u8 = 4;
/// A request with so many points of its own is reported even if the mail is shown.
const UNUSUAL: u8 = 2;
/// A sign counts for a request within so many words.
const NEAR: usize = 50;

/// Something that a mail can ask for.
struct Request {
    sign: Sign,
    reason: Reason,
    points: u8,
    /// What each pretext or pressure adds.
    company: &'static [(Sign, u8)],
}

#[rustfmt::skip]
const REQUESTS: &[Request] = &[
    Request { sign: AsksSecret, reason: CredentialLure, points: 3, company: &[
        (Urgency, 1), (Threat, 1), (Alarm, 1), (InSecret, 1),
    ] },
    Request { sign: AsksPassword, reason: CredentialLure, points: 2, company: &[
        (Threat, 2), (PasswordExpires, 2), (WaitingItem, 1), (Alarm, 1), (Urgency, 1),
    ] },
    Request { sign: SignInBait, reason: CredentialLure, points: 2, company: &[
        (Threat, 2), (Urgency, 1),
    ] },
    Request { sign: AsksReply, reason: CredentialLure, points: 0, company: &[
        (CodeArrives, 4),
    ] },
    Request { sign: AsksReply, reason: AccountLure, points: 1, company: &[
        (Windfall, 2),
    ] },
    Request { sign: AsksAccount, reason: AccountLure, points: 2, company: &[
        (Threat, 2), (Windfall, 2), (PasswordExpires, 1), (Alarm, 1), (Urgency, 1),
    ] },
    Request { sign: CallToSignIn, reason: AccountLure, points: 1, company: &[
        (Threat, 3), (PasswordExpires, 2), (Windfall, 2), (WaitingItem, 1), (Alarm, 1), (Urgency, 1),
    ] },
    Request { sign: Link, reason: AccountLure, points: 0, company: &[
        (Threat, 2), (PasswordExpires, 2), (Windfall, 2), (HeldParcel, 1), (WaitingItem, 1), (Alarm, 1), (Urgency, 1),
    ] },
    Request { sign: BankChange, reason: PaymentLure, points: 4, company: &[] },
    Request { sign: AccountNumber, reason: PaymentLure, points: 1, company: &[
        (InSecret, 2), (OutOfReach, 2), (NewContact, 2), (Threat, 2),
    ] },
    Request { sign: AsksCard, reason: PaymentLure, points: 1, company: &[
        (Windfall, 3), (HeldParcel, 2), (Threat, 2), (AsksCall, 1), (Alarm, 1), (Urgency, 1),
    ] },
    Request { sign: AsksCash, reason: PaymentLure, points: 2, company: &[
        (AsksCardCodes, 2), (Blackmail, 2), (Windfall, 2), (OutOfReach, 2), (InSecret, 1), (NewContact, 1), (Urgency, 1),
    ] },
    Request { sign: AsksCardCodes, reason: PaymentLure, points: 1, company: &[
        (InSecret, 2), (OutOfReach, 2), (Urgency, 1),
    ] },
    Request { sign: AsksMoney, reason: PaymentLure, points: 1, company: &[
        (Blackmail, 3), (InSecret, 2), (OutOfReach, 2), (NewContact, 2), (Windfall, 2), (Urgency, 1),
    ] },
    Request { sign: AsksFee, reason: PaymentLure, points: 1, company: &[
        (Windfall, 3), (HeldParcel, 2), (InSecret, 1), (Urgency, 1),
    ] },
    Request { sign: AsksFavour, reason: PaymentLure, points: 0, company: &[
        (InSecret, 3), (OutOfReach, 2), (NewContact, 1), (Urgency, 1),
    ] },
    Request { sign: InSecret, reason: PaymentLure, points: 0, company: &[
        (Blackmail, 3), (OutOfReach, 2), (NewContact, 2), (Windfall, 2), (Urgency, 1),
    ] },
    Request { sign: AsksCall, reason: PaymentLure, points: 0, company: &[
        (Charge, 1), (Dispute, 1), (Threat, 1), (Alarm, 1), (Windfall, 1), (Urgency, 1),
    ] },
];

impl Request {
    /// The points that the text alone gives it, with these signs `around`.
    fn points_among(&self, around: Signs) -> u8 {
        // A reminder sets a date and names the consequence, which is pressure only once.
        let is_reminder = around.has(Bill) && self.points < UNUSUAL;
        let company = self.company.iter().filter(|(sign, _)| around.has(*sign));
        let added = company.map(|&(sign, points)| match sign {
            Threat if is_reminder => u8::from(!around.has(Urgency)),
            _ => points,
        });
        self.points + added.sum::<u8>()
    }
}

/// Reports the lures in a text, and the links that are risky in their company.
pub(super) fn report(
    analysis: &Analysis,
    links: &LinkTraits,
    evidence: &Evidence,
    origin: &Origin,
    findings: &mut Findings,
) {
    let has_file = evidence.has_dangerous_file || evidence.has_archive;
    let is_deceptive = links.is_disguised || links.misleads;
    // Newsletters come from mailing services, under any name, and link to all kinds of sites.
    let max_doubt = if links.is_in_newsletter { 1 } else { 2 };
    findings.note_if(is_deceptive, Reason::RiskyUrl);
    for (sentence, around) in without_warnings(analysis).surroundings(NEAR) {
        let is_suspect_bill = sentence.signs.has(Bill) && (has_file || is_deceptive);
        findings.note_if(is_suspect_bill, PaymentLure);
        for request in REQUESTS.iter().filter(|one| sentence.signs.has(one.sign)) {
            let points = request.points_among(around);
            let has_link = around.has(Link) && points >= UNUSUAL;
            let is_risky = has_link && (links.is_anonymous || links.signs_in_elsewhere);
            let is_impostor = origin.standing.has_owners_name && points > 0;
            let doubt = origin.standing.doubt + u8::from(is_risky);
            let holds = points + doubt.min(max_doubt) >= ENOUGH || is_impostor;
            let is_lure = holds || request.points >= UNUSUAL;
            // Signing in is what an expiring password is a pretext for.
            let reason = match request.reason {
                AccountLure if around.has(PasswordExpires) => CredentialLure,
                reason => reason,
            };
            findings.note_if(is_lure, reason);
            findings.hold_if(holds, reason);
            findings.hold_if(is_impostor, Reason::OwnerImpersonation);
            let leads_to_sign_in = links.is_tracked_under_other_name && reason != PaymentLure
                || links.signs_in && (holds || evidence.has_dangerous_file);
            findings.note_if(
                is_lure && has_link && (is_risky || leads_to_sign_in),
                Reason::RiskyUrl,
            );
        }
    }
}

/// Warnings and articles describe lures in the lures' own words.
fn without_warnings(analysis: &Analysis) -> Analysis {
    analysis.filtered(20, |sentence, around| {
        if sentence.signs.has(Denial) || around.has(ScamTalk) {
            Signs::default()
        } else {
            sentence.signs
        }
    })
}
