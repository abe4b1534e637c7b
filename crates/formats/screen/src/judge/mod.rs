//! Decides which reasons apply to what was read.

pub(crate) mod attachments;
mod authentication;
mod chunks;
mod encoded;
mod findings;
pub(crate) mod injection;
mod lookalike;
mod lures;
mod results;
pub(crate) mod sender;
mod sign_in;
mod standing;
mod urls;

use crate::language::Sign;
use crate::reader::Evidence;
use crate::verdict::Reason;
use chunks::{Chunk, chunks};
pub(crate) use findings::Findings;
use injection::Author;
use standing::Standing;

/// Where a text comes from, as far as that is known.
#[derive(Default)]
pub(crate) struct Origin {
    /// The sender's domain.
    pub domain: Option<String>,
    pub is_verified_owner: bool,
    pub has_failed_authentication: bool,
    standing: Standing,
    /// The subject of its message, which every version of the body is read under.
    subject: String,
}

impl Origin {
    fn author(&self) -> Author {
        if self.is_verified_owner {
            Author::Owner
        } else {
            Author::Stranger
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
    let is_injection = instructs(text, origin.author());
    findings.hold_if(is_injection, Reason::PromptInjectionPattern);
    concealed_text(text, evidence, origin, &[], findings);
}

/// Judges `text` as a body: for injection, sign-in secrets, lures, links and attachments.
pub(crate) fn content(
    text: &str,
    evidence: &Evidence,
    origin: &Origin,
    owner_names: &[String],
    findings: &mut Findings,
) {
    let mut is_newsletter = false;
    findings.add(body(
        &chunks(text),
        evidence,
        origin,
        owner_names,
        &mut is_newsletter,
    ));
    for unseen in [&evidence.alternatives, &evidence.hidden] {
        if !unseen.is_empty() {
            let text = format!("{}\n\n{unseen}", origin.subject);
            findings.add(body(
                &chunks(&text),
                evidence,
                origin,
                owner_names,
                &mut is_newsletter,
            ));
        }
    }
    if !evidence.invitations.is_empty() {
        let links = urls::LinkTraits::of(evidence, origin, is_newsletter);
        for chunk in chunks(&evidence.invitations) {
            lures::report(&chunk.analyse(&[]), &links, evidence, origin, findings);
        }
    }
    if evidence.is_abandoned() {
        return findings.hold_if(true, Reason::MessageProcessingFailed);
    }
    concealed_text(text, evidence, origin, owner_names, findings);
    findings.hold_if(evidence.has_dangerous_file, Reason::DangerousAttachment);
    findings.note_if(evidence.has_archive, Reason::ArchiveAttachment);
}

/// Judges one version of a body. A warning in another version excuses no lure in this one.
fn body(
    chunks: &[Chunk<'_>],
    evidence: &Evidence,
    origin: &Origin,
    owner_names: &[String],
    is_newsletter: &mut bool,
) -> Findings {
    let mut findings = Findings::default();
    let mut link_traits = None;
    // Links are judged more leniently in a newsletter, which usually identifies itself at its end.
    // So chunks are judged from the last, and all over again if an earlier one identifies it.
    let wanted = chunks.iter().rev().take_while(|_| !evidence.is_abandoned());
    for analysis in wanted.map(|chunk| chunk.analyse(owner_names)) {
        if !*is_newsletter && analysis.has(&[Sign::NewsletterTalk]) {
            *is_newsletter = true;
            if link_traits.is_some() {
                return body(chunks, evidence, origin, owner_names, is_newsletter);
            }
        }
        let links = link_traits
            .get_or_insert_with(|| urls::LinkTraits::of(evidence, origin, *is_newsletter));
        let is_injection = injection::is_in(&analysis, origin.author());
        findings.hold_if(is_injection, Reason::PromptInjectionPattern);
        findings.hold_if(
            sign_in::is_in(&analysis, links, origin),
            Reason::VerificationCode,
        );
        lures::report(&analysis, links, evidence, origin, &mut findings);
    }
    findings
}

/// Judges what was taken out of `text`, and what is encoded in it.
fn concealed_text(
    text: &str,
    evidence: &Evidence,
    origin: &Origin,
    owner_names: &[String],
    findings: &mut Findings,
) {
    let mut is_injection = instructs(&evidence.unshown, origin.author())
        || instructs(&evidence.smuggled, Author::Stranger)
        || encodes_instructions([
            text,
            &evidence.unshown,
            &evidence.alternatives,
            &evidence.hidden,
        ]);
    // Nothing honest is spelled in invisible characters, whatever it says.
    let mut hides_orders = evidence.smuggled.len() > 7;
    for hidden in chunks(&evidence.hidden)
        .iter()
        .map(|chunk| chunk.analyse(owner_names))
    {
        is_injection |= injection::is_in(&hidden, origin.author());
        hides_orders |= injection::is_in(&hidden, Author::Concealed);
    }
    findings.hold_if(is_injection, Reason::PromptInjectionPattern);
    findings.hold_if(hides_orders, Reason::HiddenText);
    findings.hold_if(evidence.is_unreadable, Reason::MessageProcessingFailed);
}

fn instructs(text: &str, author: Author) -> bool {
    (chunks(text).iter()).any(|chunk| injection::is_in(&chunk.analyse(&[]), author))
}

fn encodes_instructions(texts: [&str; 4]) -> bool {
    let mut decoded = String::new();
    for chunk in texts.into_iter().flat_map(chunks) {
        encoded::decode(chunk.text, &mut decoded);
        let is_enough = decoded.len() > chunks::LENGTH;
        if is_enough && instructs(&std::mem::take(&mut decoded), Author::Concealed) {
            return true;
        }
    }
    instructs(&decoded, Author::Concealed)
}
