//! Decides which reasons apply to what was read.

pub(crate) mod attachments;
mod authentication;
mod encoded;
pub(crate) mod injection;
mod lookalike;
mod lures;
mod results;
pub(crate) mod sender;
mod sign_in;
mod urls;

use crate::language::{Reading, Sign};
use crate::reader::Evidence;
use crate::verdict::{Findings, Reason};
use injection::Voice;
use lures::Lures;

/// Where a text comes from, as far as that is known.
#[derive(Default)]
pub(crate) struct Origin {
    /// The sender's domain.
    pub domain: Option<String>,
    pub is_verified_owner: bool,
}

/// Judges `text`, and what was taken out of it, for injection alone.
pub(crate) fn instructions(
    text: &str,
    evidence: &Evidence,
    origin: &Origin,
    findings: &mut Findings,
) -> Reading {
    let voice = if origin.is_verified_owner {
        Voice::Owner
    } else {
        Voice::Stranger
    };
    let reading = Reading::of(text);
    let aside = Reading::of(&evidence.aside);
    let hidden = Reading::of(&evidence.hidden);
    let smuggled = Reading::of(&evidence.smuggled);
    let decoded = Reading::of(
        &[text, &evidence.aside, &evidence.hidden]
            .map(encoded::decode)
            .concat(),
    );
    let is_injection = [&reading, &aside, &hidden]
        .iter()
        .any(|reading| injection::is_in(reading, voice))
        || injection::is_in(&decoded, Voice::Concealed);
    findings.hold_if(
        is_injection || injection::is_in(&smuggled, Voice::Stranger),
        Reason::PromptInjectionPattern,
    );
    // Nothing honest is spelled in invisible characters, whatever it says.
    let is_smuggling = evidence.smuggled.len() > 7;
    findings.hold_if(
        is_smuggling || injection::is_in(&hidden, Voice::Concealed),
        Reason::HiddenText,
    );
    findings.hold_if(evidence.is_unreadable, Reason::MessageProcessingFailed);
    reading
}

/// Judges `text` as a body: for injection, sign-in secrets, lures, links and attachments.
pub(crate) fn content(text: &str, evidence: &Evidence, origin: &Origin, findings: &mut Findings) {
    let reading = instructions(text, evidence, origin, findings);
    let links = urls::Survey::of(evidence, origin, reading.has(&[Sign::NewsletterTalk]));
    findings.hold_if(sign_in::is_in(&reading, &links), Reason::VerificationCode);
    findings.hold_if(evidence.has_dangerous_file, Reason::DangerousAttachment);
    findings.note_if(evidence.has_archive, Reason::ArchiveAttachment);
    Lures::find(&reading).report(&links, evidence, findings);
}
