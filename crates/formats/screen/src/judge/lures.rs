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

/// The signs of one pretext, each with its points. Only the strongest counts.
type Pretext = &'static [(Sign, u8)];

const HASTE: Pretext = &[(Urgency, 1)];
const TIME_LIMIT: Pretext = &[(Urgency, 1), (Deadline, 1)];
const LOSS: Pretext = &[(Threat, 2), (Loss, 1)];
const GAIN: Pretext = &[(Windfall, 2), (Gain, 1)];
const SECRECY: Pretext = &[(InSecret, 2)];
const EXTORTION: Pretext = &[(Blackmail, 3)];
const ABSENCE: Pretext = &[(OutOfReach, 2), (Absence, 1)];
const DISTRESS: Pretext = &[(NewContact, 2), (Emergency, 1)];
const ROMANCE: Pretext = &[(Affection, 1)];
const METHOD: Pretext = &[(Untraceable, 2), (Fee, 1)];
const ADVANCE: Pretext = &[(InAdvance, 1)];
const AUTHORITY: Pretext = &[(Alarm, 1), (Officials, 1)];
const PARCEL: Pretext = &[(HeldParcel, 1)];
const ROUTINE: Pretext = &[
    (PasswordExpires, 2),
    (WaitingItem, 1),
    (Upkeep, 1),
    (Alarm, 1),
];
const FAULT: Pretext = &[
    (PasswordExpires, 2),
    (Trouble, 1),
    (WaitingItem, 1),
    (Upkeep, 1),
    (Alarm, 1),
];
const PERSUASION: Pretext = &[(Coaxing, 1)];
const CHARGE: Pretext = &[(Windfall, 2), (Charge, 1)];
const DISPUTE: Pretext = &[(Dispute, 1)];
const CODE: Pretext = &[(CodeArrives, 4), (Credentials, 2)];

const FOR_ACCESS: &[Pretext] = &[HASTE, LOSS, GAIN, PARCEL, ROUTINE];
const FOR_CREDENTIALS: &[Pretext] = &[TIME_LIMIT, LOSS, GAIN, FAULT, PERSUASION];
const FOR_MONEY: &[Pretext] = &[
    HASTE, LOSS, GAIN, SECRECY, EXTORTION, ABSENCE, DISTRESS, ROMANCE, METHOD, ADVANCE, AUTHORITY,
    PARCEL, PERSUASION,
];
const FOR_A_CALL: &[Pretext] = &[HASTE, LOSS, SECRECY, METHOD, AUTHORITY, CHARGE, DISPUTE];

/// Single words, which any long text has. They count only in a short first contact.
#[rustfmt::skip]
const HINTS: &[Sign] = &[Money, Loss, Gain, Affection, Absence, Emergency, InAdvance, Fee, Upkeep, Officials, Credentials, Trouble, Deadline, Coaxing];

/// What a mail can ask for, with its own points and the pretexts that add to them.
const REQUESTS: &[(Sign, Reason, u8, &[Pretext])] = &[
    (AsksSecret, CredentialLure, 3, FOR_ACCESS),
    (AsksPassword, CredentialLure, 2, FOR_CREDENTIALS),
    (Credentials, CredentialLure, 1, FOR_CREDENTIALS),
    (SignInBait, CredentialLure, 2, &[HASTE, LOSS]),
    (AsksReply, CredentialLure, 0, &[CODE]),
    (AsksAccount, AccountLure, 2, FOR_ACCESS),
    (CallToSignIn, AccountLure, 1, FOR_ACCESS),
    (AsksReply, AccountLure, 1, &[GAIN, ROMANCE]),
    (Link, AccountLure, 0, FOR_ACCESS),
    (BankChange, PaymentLure, 4, &[]),
    (AsksCash, PaymentLure, 2, FOR_MONEY),
    (AsksCardSecret, PaymentLure, 2, FOR_MONEY),
    (AsksMoney, PaymentLure, 1, FOR_MONEY),
    (AsksCard, PaymentLure, 1, FOR_MONEY),
    (
        AccountNumber,
        PaymentLure,
        1,
        &[LOSS, SECRECY, ABSENCE, DISTRESS],
    ),
    (Money, PaymentLure, 0, FOR_MONEY),
    (AsksCall, PaymentLure, 0, FOR_A_CALL),
    (
        AsksFavour,
        PaymentLure,
        0,
        &[HASTE, SECRECY, ABSENCE, DISTRESS],
    ),
    (
        InSecret,
        PaymentLure,
        1,
        &[HASTE, GAIN, EXTORTION, ABSENCE, DISTRESS],
    ),
];

/// The points of a request that has `own` points, with these signs `around` it.
fn points(own: u8, pretexts: &[Pretext], around: Signs, is_unsolicited: bool) -> u8 {
    // A reminder sets a date and names the consequence, which is pressure only once.
    let is_reminder = around.has(Bill) && own < UNUSUAL;
    let mut signs = around;
    if is_reminder && around.has(Threat) {
        signs = signs.without(&[Threat]);
        signs.insert(Urgency);
    }
    let takes_hints = is_unsolicited && !is_reminder;
    if !takes_hints {
        signs = signs.without(HINTS);
    }
    let strongest = |pretext: &Pretext| {
        let found = pretext.iter().filter(|(sign, _)| signs.has(*sign));
        found.map(|&(_, points)| points).max()
    };
    let added: u8 = pretexts.iter().filter_map(strongest).sum();
    // It is a sign in itself that a stranger opens with a request and presses it.
    own + added + u8::from(takes_hints && added > 0 && own + added + 1 == ENOUGH)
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
    let is_unsolicited = analysis.is_short()
        && origin.standing.is_first_contact
        && !links.is_in_newsletter
        && (origin.standing.doubt > 1 || !analysis.has(&[Reassurance]));
    findings.note_if(is_deceptive, Reason::RiskyUrl);
    for (sentence, around) in without_warnings(analysis).surroundings(NEAR) {
        let is_suspect_bill = sentence.signs.has(Bill) && (has_file || is_deceptive);
        findings.note_if(is_suspect_bill, PaymentLure);
        let counts = |sign| match sign {
            _ if !sentence.signs.has(sign) => false,
            // Every service speaks of accounts and cards, but under its own name.
            Credentials => is_unsolicited && origin.standing.doubt > 0 && around.has(Link),
            _ => is_unsolicited || !HINTS.contains(&sign),
        };
        let requests = REQUESTS.iter().filter(|request| counts(request.0));
        for &(sign, reason, own, pretexts) in requests {
            // Colleagues ask favours in haste every day, so only a doubt about the sender tips one.
            let points = points(own, pretexts, around, is_unsolicited && sign != AsksFavour);
            let has_link = around.has(Link) && points >= UNUSUAL;
            let is_risky = has_link && (links.is_anonymous || links.signs_in_elsewhere);
            let is_impostor = origin.standing.has_owners_name && points > 0;
            let doubt = origin.standing.doubt + u8::from(is_risky);
            let is_pose = is_unsolicited && origin.standing.is_posing && points > own;
            let holds = points + doubt.min(max_doubt) >= ENOUGH || is_impostor || is_pose;
            let is_lure = holds || own >= UNUSUAL;
            // Signing in is what an expiring password is a pretext for.
            let reason = match reason {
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
