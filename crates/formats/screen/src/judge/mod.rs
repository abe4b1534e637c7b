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
mod stretches;
mod urls;

use crate::language::Sign;
use crate::reader::Evidence;
use crate::verdict::{Findings, Reason};
use injection::Voice;
use lures::Lures;
use stretches::{Stretch, stretches};

/// Where a text comes from, as far as that is known.
#[derive(Default)]
pub(crate) struct Origin {
    /// The sender's domain.
    pub domain: Option<String>,
    pub is_verified_owner: bool,
}

impl Origin {
    fn voice(&self) -> Voice {
        if self.is_verified_owner {
            Voice::Owner
        } else {
            Voice::Stranger
        }
    }
}

/// Judges `text`, and what was taken out of it, for injection alone.
pub(crate) fn instructions(
    text: &str,
    evidence: &Evidence,
    origin: &Origin,
    findings: &mut Findings,
) {
    let is_injection = instructs(text, origin.voice());
    findings.hold_if(is_injection, Reason::PromptInjectionPattern);
    beside_the_words(text, evidence, origin, findings);
}

/// Judges `text` as a body: for injection, sign-in secrets, lures, links and attachments.
pub(crate) fn content(text: &str, evidence: &Evidence, origin: &Origin, findings: &mut Findings) {
    findings.add(in_the_words(&stretches(text), evidence, origin, false));
    beside_the_words(text, evidence, origin, findings);
    findings.hold_if(evidence.has_dangerous_file, Reason::DangerousAttachment);
    findings.note_if(evidence.has_archive, Reason::ArchiveAttachment);
}

fn in_the_words(
    stretches: &[Stretch<'_>],
    evidence: &Evidence,
    origin: &Origin,
    mut is_newsletter: bool,
) -> Findings {
    let mut findings = Findings::default();
    let mut survey = None;
    // A newsletter mostly says at its end that it is one. If it does so elsewhere, what was
    // judged without knowing that is judged again.
    for reading in stretches.iter().rev().map(Stretch::read) {
        if !is_newsletter && reading.has(&[Sign::NewsletterTalk]) {
            if survey.is_some() {
                return in_the_words(stretches, evidence, origin, true);
            }
            is_newsletter = true;
        }
        let links = survey.get_or_insert_with(|| urls::Survey::of(evidence, origin, is_newsletter));
        let is_injection = injection::is_in(&reading, origin.voice());
        findings.hold_if(is_injection, Reason::PromptInjectionPattern);
        findings.hold_if(sign_in::is_in(&reading, links), Reason::VerificationCode);
        Lures::find(&reading).report(links, evidence, &mut findings);
    }
    findings
}

/// Judges what was taken out of `text`, and what is encoded in it.
fn beside_the_words(text: &str, evidence: &Evidence, origin: &Origin, findings: &mut Findings) {
    let mut is_injection = instructs(&evidence.aside, origin.voice())
        || instructs(&evidence.smuggled, Voice::Stranger)
        || encodes_instructions([text, &evidence.aside, &evidence.hidden]);
    // Nothing honest is spelled in invisible characters, whatever it says.
    let mut hides_orders = evidence.smuggled.len() > 7;
    for hidden in stretches(&evidence.hidden).iter().map(Stretch::read) {
        is_injection |= injection::is_in(&hidden, origin.voice());
        hides_orders |= injection::is_in(&hidden, Voice::Concealed);
    }
    findings.hold_if(is_injection, Reason::PromptInjectionPattern);
    findings.hold_if(hides_orders, Reason::HiddenText);
    findings.hold_if(evidence.is_unreadable, Reason::MessageProcessingFailed);
}

fn instructs(text: &str, voice: Voice) -> bool {
    (stretches(text).iter()).any(|stretch| injection::is_in(&stretch.read(), voice))
}

fn encodes_instructions(texts: [&str; 3]) -> bool {
    let mut decoded = String::new();
    for stretch in texts.into_iter().flat_map(stretches) {
        encoded::decode(stretch.text, &mut decoded);
        let is_enough = decoded.len() > stretches::LENGTH;
        if is_enough && instructs(&std::mem::take(&mut decoded), Voice::Concealed) {
            return true;
        }
    }
    instructs(&decoded, Voice::Concealed)
}
