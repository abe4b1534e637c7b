//! Recognises sign-in codes, sign-in links and password resets by what stands around them.

use crate::language::Reading;
use crate::language::Sign::*;

/// Whether a text carries something with which its reader could sign in.
/// `has_token_link` says that one of its links looks made for that.
pub(super) fn is_in(reading: &Reading, has_token_link: bool) -> bool {
    let meant = reading.narrowed(0, |sentence, _| {
        if sentence.signs.any(&[Denial, ScamTalk]) {
            sentence.signs.without(&[SignInCode, SomeCode])
        } else {
            sentence.signs
        }
    });
    has_code(&meant) || has_link(&meant, has_token_link)
}

fn has_code(reading: &Reading) -> bool {
    // A door's or a parcel's code is called by the same names, and differs in its company.
    let is_requested = reading.has(&[WasRequested]);
    let own = reading.narrowed(12, |sentence, around| {
        let is_for_something_else =
            around.has(OtherCode) && !is_requested && !sentence.signs.has(SignInPurpose);
        let signs = if is_for_something_else {
            sentence.signs.without(&[SignInCode, GivenPassword])
        } else {
            sentence.signs
        };
        if around.has(OtherCode) && !is_requested {
            signs.without(&[SomeCode])
        } else {
            signs
        }
    });
    let is_guarded =
        is_requested || own.has(&[KeepItSecret]) || own.near(&[SomeCode], &[ShortLived], 25);
    let is_for_signing_in = own.near(&[SomeCode], &[SignInPurpose, PasswordReset], 6);
    own.has(&[GivenPassword])
        || own.near(&[SignInCode], &[CodeValue], 20)
        || (own.near(&[SomeCode], &[CodeValue], 10) && (is_guarded || is_for_signing_in))
}

fn has_link(reading: &Reading, has_token_link: bool) -> bool {
    let is_one_off = reading.has(&[ShortLived, WasRequested]);
    let is_notice = reading.has(&[AlreadyChanged]) && !reading.has(&[ShortLived]);
    let resets = reading.near(&[PasswordReset], &[Link], 30)
        && (has_token_link || (is_one_off && !is_notice));
    let signs_in = reading.near(&[SignInPurpose], &[Link], 12)
        && (reading.near(&[SignInPurpose], &[ShortLived], 30) && !reading.has(&[OtherCode])
            || (has_token_link && is_one_off));
    let is_named = reading.near(&[SignInLink], &[Link], 25)
        && (is_one_off || has_token_link || !reading.has(&[Discussion, NewsletterTalk]));
    let confirms = reading.near(&[ConfirmsAddress], &[Link], 25)
        && (is_one_off || has_token_link)
        && !reading.has(&[Subscription]);
    resets || signs_in || is_named || confirms
}
