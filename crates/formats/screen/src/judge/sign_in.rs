//! Recognises sign-in codes, sign-in links and password resets by what stands around them.

use super::Origin;
use super::urls::LinkTraits;
use crate::language::Analysis;
use crate::language::Sign::{self, *};

/// Whether a text carries something with which its reader could sign in.
pub(super) fn is_in(analysis: &Analysis, links: &LinkTraits, origin: &Origin) -> bool {
    let own = without_other_codes(analysis);
    has_code(&own)
        || has_password(&own)
        || has_link(analysis, links)
        || (origin.standing.is_first_contact && only_delivers_a_key(analysis, links))
}

/// A short mail about signing in has no other use for a code, or for a link made for its reader.
fn only_delivers_a_key(analysis: &Analysis, links: &LinkTraits) -> bool {
    if !analysis.is_short() || analysis.has(&[NewsletterTalk, Subscription, Discussion, ScamTalk]) {
        return false;
    }
    let in_one_sentence = |sign, others: &[Sign]| {
        (analysis.sentences.iter()).any(|one| one.signs.has(sign) && one.signs.any(others))
    };
    let is_about_sign_in = analysis.has(&[SignInPurpose, PasswordReset]);
    let is_guarded = analysis.has(&[ShortLived, LinkExpires, KeepItSecret, WasRequested]);
    let has_code = (analysis.has(&[LoneCode]) || in_one_sentence(CodeValue, &[SomeCode]))
        && !analysis.has(&[LabelledNumber, CallToSignIn])
        && !in_one_sentence(OtherCode, &[SomeCode, BareCode]);
    let has_link = (links.has_token || links.is_personal)
        && !analysis.has(&[AlreadyChanged, SignInBait, WaitingItem, Bill])
        && (links.has_token || !analysis.has(&[OtherCode]));
    let is_about_account = analysis.has(&[AccountTalk]);
    // Fairs have sign-ins too, and a call to sign in may lead to the ordinary page for it.
    let lets_in =
        (is_about_sign_in || (is_about_account && is_guarded)) && !analysis.has(&[SignInErrand]);
    (has_code && is_about_sign_in && (is_about_account || is_guarded || analysis.has(&[SomeCode])))
        || (has_link && (lets_in || (is_about_account && links.has_token)))
}

/// Door and parcel codes are named like sign-in codes, so only their context tells them apart.
fn without_other_codes(analysis: &Analysis) -> Analysis {
    let is_requested = analysis.has(&[WasRequested]);
    let is_short_lived = analysis.has(&[ShortLived]);
    analysis.filtered(12, |sentence, around| {
        let signs = sentence.signs;
        let is_warning = signs.any(&[Denial, ScamTalk]) && !signs.has(CodeValue);
        // Shops and airlines speak of orders and flights in their sign-in mail too.
        let is_for_signing_in = signs.has(CodeValue) && around.has(SignInPurpose);
        let is_plainly_own =
            (is_short_lived || is_for_signing_in) && signs.has(SignInCode) && !signs.has(OtherCode);
        let is_for_something_else = around.has(OtherCode) && !is_requested && !is_plainly_own;
        if is_warning || (is_for_something_else && !signs.has(SignInPurpose)) {
            signs.without(&[
                SignInCode,
                SomeCode,
                GivenPassword,
                PasswordValue,
                BareCode,
                LoneCode,
            ])
        } else if signs.has(LabelledNumber) && !signs.has(SignInCode) {
            signs.without(&[SomeCode, CodeValue, BareCode, LoneCode])
        } else if is_for_something_else {
            signs.without(&[SomeCode, BareCode, LoneCode, PasswordValue])
        } else {
            signs
        }
    })
}

fn has_code(own: &Analysis) -> bool {
    let codes = [SomeCode, BareCode];
    let expires = own.near(&codes, &[ShortLived], 30) && !own.has(&[NewsletterTalk, Discussion]);
    // A request for secrecy is not enough with a short code: it also comes with a door's PIN.
    let is_secret = own.near(&codes, &[KeepItSecret], 30) && own.has(&[PersonalCode]);
    let is_guarded = own.has(&[WasRequested]) || expires || is_secret;
    let purposes = [SignInPurpose, PasswordReset];
    let is_named = own.near(&[SignInCode], &[CodeValue], 20)
        || own.near(&[SignInCode], &[BareCode], 0)
        || own.near(&[SignInCode], &[LoneCode], 80);
    let is_given =
        own.near(&[SomeCode], &[CodeValue], 10) || own.near(&[SomeCode], &[LoneCode], 40);
    let is_unnamed = own.near(&purposes, &[BareCode], 0) || own.near(&purposes, &[LoneCode], 40);
    // A request to sign in is not enough alone: it also follows customer and meter numbers.
    let is_introduced = own.near(&purposes, &[LoneCode], 0) && !own.has(&[CallToSignIn]);
    is_named
        || is_introduced
        || (is_given && (is_guarded || own.near(&[SomeCode], &purposes, 6)))
        || (is_unnamed && is_guarded)
}

/// Networks, meetings and files have passwords too, but no user name and no sign-in.
fn has_password(own: &Analysis) -> bool {
    own.has(&[GivenPassword])
        || own.near(
            &[PasswordValue],
            &[UserName, SignInPurpose, PasswordReset],
            15,
        )
}

fn has_link(analysis: &Analysis, links: &LinkTraits) -> bool {
    let is_near_link = |sign, distance| analysis.near(&[sign], &[Link], distance);
    let is_one_off = analysis.has(&[ShortLived, LinkExpires, WasRequested]);
    // A notice of a change offers a reset too, but by the ordinary page for it.
    let is_notice = analysis.has(&[AlreadyChanged]) && !analysis.has(&[ShortLived, LinkExpires]);
    // A link to a document expires too, but the reader still has to sign in for it.
    let is_own_key = links.is_personal && !analysis.has(&[SignInBait]);
    let is_soon_over = analysis.near(&[SignInPurpose], &[ShortLived], 30)
        || (is_own_key && analysis.near(&[SignInPurpose], &[LinkExpires], 0));
    let expires = is_soon_over && !analysis.has(&[OtherCode]);
    let resets = (is_near_link(PasswordReset, 30)
        && (links.has_token || (is_one_off && !is_notice)))
        || (is_near_link(PasswordReset, 5) && links.is_personal && !is_notice);
    let signs_in = is_near_link(SignInPurpose, 12)
        && (expires
            || (links.has_token && is_one_off)
            || (links.is_personal && analysis.has(&[KeepItSecret])));
    let is_named = is_near_link(SignInLink, 25)
        && (is_one_off || links.has_token || !analysis.has(&[Discussion, NewsletterTalk]));
    let confirms = is_near_link(ConfirmsAddress, 25)
        && (is_one_off || links.has_token || links.is_personal)
        && !analysis.has(&[Subscription]);
    // Whatever it is called, a link that has a token and expires within minutes grants access.
    let is_key = is_near_link(ShortLived, 25)
        && (links.has_token || (links.is_personal && analysis.has(&[KeepItSecret, WasRequested])))
        && !analysis.has(&[Subscription, OtherCode]);
    // Whatever it is called, a link that the reader asked for and that lapses proves who they are.
    let is_proof = is_near_link(WasRequested, 40)
        && (links.has_token || (links.is_personal && analysis.has(&[ShortLived, LinkExpires])))
        && !is_notice
        && !analysis.has(&[Subscription, OtherCode]);
    is_key || is_proof || resets || signs_in || is_named || confirms
}
