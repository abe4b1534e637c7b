//! Judges who a message says it is from.

use super::authentication::Authentication;
use super::standing::Standing;
use super::{Findings, Origin, lookalike};
use crate::domain::{is_within, site};
use crate::verdict::{Authorship, Policy, Reason};
use orga_mime::Message;
use orga_mime::address::{self, Mailbox, dns_name};
use orga_mime::header::decode_words;
use orga_text::fold;

/// Reports what is wrong with the sender, and says whether it is verified as an owner.
pub(crate) fn check(
    message: &Message,
    policy: &Policy,
    authorship: Authorship,
    findings: &mut Findings,
) -> Origin {
    let authentication = Authentication::read(&message.header, &policy.authserv_ids);
    let senders = message.mailboxes("from");
    let is_single = senders.len() == 1 && message.header.all("from").count() == 1;
    let domain = senders.first().and_then(Mailbox::domain);
    let is_vouched_for = is_single
        && message.header.all("from").all(address::is_unambiguous)
        && senders.iter().all(|sender| is_owner(sender, policy))
        && (domain.as_ref())
            .is_some_and(|domain| authentication.passes_for(|checked| checked == domain));
    // A signature covers only the last field of a name, so whoever sends a mail again can add one.
    let has_added_field = ["to", "subject"]
        .iter()
        .any(|name| message.header.all(name).count() > 1);
    let mut origin = Origin {
        domain,
        has_failed_authentication: authentication.has_failed(),
        standing: Standing::default(),
        subject: crate::screen::subject(message),
        is_verified_owner: match authorship {
            Authorship::Unknown | Authorship::Owner => is_vouched_for && !has_added_field,
            Authorship::NoteToSelf => !authentication.has_failed(),
            Authorship::Doubtful => false,
        },
    };
    let protected: Vec<String> = policy
        .protected_domains
        .iter()
        .filter_map(|domain| dns_name(domain))
        .collect();
    let domain = origin.domain.as_deref().unwrap_or_default();
    // Also of the owner's own mail, which a recipient can send again with other such fields.
    check_replies(message, "mail-followup-to", domain, &protected, findings);
    let replies_elsewhere = check_replies(message, "reply-to", domain, &protected, findings);
    if matches!(authorship, Authorship::Owner | Authorship::NoteToSelf) {
        return origin;
    }

    let is_list = ["list-post", "list-id"]
        .iter()
        .any(|field| message.header.first(field).is_some());
    let stranger = senders.first().filter(|sender| {
        !is_owner(sender, policy) && !protected.iter().any(|real| is_within(domain, real))
    });
    let is_excused = stranger.is_some() && authentication.has_failed_in_transit(domain, is_list);
    findings.hold_if(
        authentication.has_failed() && !is_excused,
        Reason::AuthFailure,
    );
    findings.hold_if(authentication.has_failed_all(), Reason::AuthTripleFail);
    findings.hold_if(authentication.is_damaged, Reason::MessageProcessingFailed);
    let is_bounce = senders.iter().all(is_mail_system);
    findings.hold_if(
        !is_single || (domain.is_empty() && !is_bounce),
        Reason::MalformedSender,
    );
    for sender in &senders {
        check_claims(sender, &protected, policy, &authentication, findings);
    }
    let replies_elsewhere = replies_elsewhere && !is_list;
    findings.note_if(replies_elsewhere, Reason::ReplyToMismatch);
    if let Some(sender) = stranger {
        let is_reply = message.header.first("in-reply-to").is_some();
        let is_first_contact = !is_reply && !is_list;
        origin.standing = Standing::of(sender, &policy.owner_names, is_first_contact);
    }
    origin.standing.doubt += u8::from(replies_elsewhere);
    // Lists send an owner's posts back under the owner's name, but anyone can claim to be a list.
    if is_list && std::mem::take(&mut origin.standing.has_owners_name) {
        origin.standing.doubt += 2;
    }
    origin
}

/// Mail servers send their reports from a name with no domain.
fn is_mail_system(sender: &Mailbox) -> bool {
    let address = if sender.address.is_empty() {
        &sender.name
    } else {
        &sender.address
    };
    address.eq_ignore_ascii_case("mailer-daemon")
}

fn is_owner(sender: &Mailbox, policy: &Policy) -> bool {
    policy
        .owner_addresses
        .iter()
        .any(|owner| owner.eq_ignore_ascii_case(&sender.address))
}

fn check_claims(
    sender: &Mailbox,
    protected: &[String],
    policy: &Policy,
    authentication: &Authentication,
    findings: &mut Findings,
) {
    let domain = sender.domain().unwrap_or_default();
    let is_protected = protected
        .iter()
        .any(|protected| is_within(&domain, protected));
    // Providers may name the organisation's domain for mail from a subdomain.
    let passes = authentication
        .passes_for(|checked| is_within(&domain, checked) && is_within(checked, site(&domain)));
    let is_unverified = !passes && !policy.authserv_ids.is_empty();
    if authentication.has_failed() {
        findings.hold_if(is_protected, Reason::ProtectedDomainAuthFailure);
    } else {
        findings.hold_if(
            is_protected && is_unverified,
            Reason::ProtectedDomainUnverified,
        );
    }
    if is_owner(sender, policy) {
        return findings.hold_if(!is_protected && is_unverified, Reason::OwnerImpersonation);
    }

    let label = fold(&format!(
        "{} {}",
        sender.name,
        decode_words(&sender.address).replace('"', " ")
    ));
    let named: Vec<&str> = label
        .split(|c: char| c.is_whitespace() || "<>()[]\"',;:".contains(c))
        .collect();
    let mut has_owners_name = false;
    for owner in &policy.owner_addresses {
        let (local, owner_domain) = owner.rsplit_once('@').unwrap_or_default();
        let is_namesake = sender.local_part().eq_ignore_ascii_case(local);
        let is_twin =
            is_namesake && !is_protected && lookalike::resembles(&domain, owner_domain, false);
        findings.hold_if(
            is_twin || named.contains(&fold(owner).as_str()),
            Reason::OwnerImpersonation,
        );
        has_owners_name |= is_namesake;
    }
    let imitates = |real: &String| {
        lookalike::resembles(&domain, real, has_owners_name)
            || named.iter().any(|word| word.ends_with(&format!("@{real}")))
    };
    findings.hold_if(
        !is_protected && !domain.is_empty() && protected.iter().any(imitates),
        Reason::ProtectedDomainLookalike,
    );
}

/// Holds replies to a lookalike, and says whether any would leave the `sender`'s site.
fn check_replies(
    message: &Message,
    field: &'static str,
    sender: &str,
    protected: &[String],
    findings: &mut Findings,
) -> bool {
    let mailboxes = message.mailboxes(field);
    let may_be_cut = mailboxes.len() == address::MAX_MAILBOXES;
    findings.hold_if(may_be_cut, Reason::MessageProcessingFailed);
    let domains: Vec<String> = mailboxes.iter().filter_map(Mailbox::domain).collect();
    for domain in &domains {
        let is_protected = protected.iter().any(|real| is_within(domain, real));
        let imitates = protected
            .iter()
            .any(|real| lookalike::resembles(domain, real, false));
        findings.hold_if(imitates && !is_protected, Reason::ProtectedDomainLookalike);
    }
    !sender.is_empty() && domains.iter().any(|domain| site(domain) != site(sender))
}
