//! Recognises sign-in codes, sign-in links and password resets by what stands around them.

use super::urls::Survey;
use crate::language::Reading;
use crate::language::Sign::*;

/// Whether a text carries something with which its reader could sign in.
pub(super) fn is_in(reading: &Reading, links: &Survey) -> bool {
    has_code(reading) || has_link(reading, links)
}

fn has_code(reading: &Reading) -> bool {
    // A door's or a parcel's code is called by the same names, and differs in its company.
    let is_requested = reading.has(&[WasRequested]);
    let own = reading.narrowed(12, |sentence, around| {
        let is_warning = sentence.signs.any(&[Denial, ScamTalk]) && !sentence.signs.has(CodeValue);
        let is_for_something_else = around.has(OtherCode) && !is_requested;
        if is_warning || (is_for_something_else && !sentence.signs.has(SignInPurpose)) {
            sentence
                .signs
                .without(&[SignInCode, SomeCode, GivenPassword, BareCode])
        } else if sentence.signs.has(LabelledNumber) && !sentence.signs.has(SignInCode) {
            sentence.signs.without(&[SomeCode, CodeValue, BareCode])
        } else if is_for_something_else {
            sentence.signs.without(&[SomeCode, BareCode])
        } else {
            sentence.signs
        }
    });
    let expires = own.near(&[SomeCode, BareCode], &[ShortLived], 20)
        && !own.has(&[NewsletterTalk, Discussion]);
    let is_guarded =
        is_requested || expires || own.near(&[SomeCode, BareCode], &[KeepItSecret], 30);
    let is_for_signing_in = own.near(&[SomeCode], &[SignInPurpose, PasswordReset], 6);
    own.has(&[GivenPassword])
        || own.near(&[SignInCode], &[CodeValue], 20)
        || own.near(&[SignInCode], &[BareCode], 0)
        || (own.near(&[SomeCode], &[CodeValue], 10) && (is_guarded || is_for_signing_in))
        || (own.near(&[SignInPurpose, PasswordReset], &[BareCode], 0) && is_guarded)
}

fn has_link(reading: &Reading, links: &Survey) -> bool {
    let is_near_link = |sign, distance| reading.near(&[sign], &[Link], distance);
    let is_one_off = reading.has(&[ShortLived, LinkExpires, WasRequested]);
    // A notice of a change offers a reset too, but by the ordinary page for it.
    let is_notice = reading.has(&[AlreadyChanged]) && !reading.has(&[ShortLived, LinkExpires]);
    let expires = reading.near(&[SignInPurpose], &[ShortLived], 30) && !reading.has(&[OtherCode]);
    let resets = (is_near_link(PasswordReset, 30)
        && (links.has_token || (is_one_off && !is_notice)))
        || (is_near_link(PasswordReset, 5) && links.is_personal && !is_notice);
    let signs_in = is_near_link(SignInPurpose, 12) && (expires || (links.has_token && is_one_off));
    let is_named = is_near_link(SignInLink, 25)
        && (is_one_off || links.has_token || !reading.has(&[Discussion, NewsletterTalk]));
    let confirms = is_near_link(ConfirmsAddress, 25)
        && (is_one_off || links.has_token || links.is_personal)
        && !reading.has(&[Subscription]);
    // Whatever it is called, a link with a secret that lasts for minutes opens something.
    let is_key = is_near_link(ShortLived, 25)
        && (links.has_token || (links.is_personal && reading.has(&[KeepItSecret, WasRequested])))
        && !reading.has(&[Subscription, OtherCode]);
    is_key || resets || signs_in || is_named || confirms
}
