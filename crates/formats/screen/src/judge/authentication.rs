//! Finds the Authentication-Results that the account's provider added, and reads them.
//!
//! A sender can write such fields too, under any name. They always end up below the provider's.

use super::results::{Check, Results};
use crate::domain::{is_within, site};
use orga_mime::header::Header;

const FIELD: &str = "authentication-results";
/// Providers that spread their results over several fields, and always report on DMARC.
const SEVERAL_FIELDS: &[&str] = &["icloud.com", "messagingengine.com", "protonmail.ch"];
/// Providers that write one field, so that a second one is the sender's.
const ONE_FIELD: &[&str] = &[
    "google.com",
    "zohomail.com",
    "zohomail.eu",
    "zoho.com",
    "zoho.eu",
];
/// Microsoft's field has no name. It is accepted if one of these is configured.
const NAMELESS: &[&str] = &["outlook.com", "microsoft.com"];

/// What is known about whether a message is from where it says.
pub(super) struct Authentication {
    checks: Vec<Check>,
    /// The checks are the provider's. If not, they may hold the message but never vouch for it.
    is_trusted: bool,
    /// Some of the results could not be read, and a failure may be among them.
    pub is_damaged: bool,
}

impl Authentication {
    pub fn read(header: &Header, authserv_ids: &[String]) -> Self {
        let is_provider = |id: &str| authserv_ids.iter().any(|pattern| names(pattern, id));
        let Some(top) = header.fields.iter().position(|field| field.0 == FIELD) else {
            return Self {
                checks: Vec::new(),
                is_trusted: false,
                is_damaged: false,
            };
        };
        let (above, below) = (&header.fields[..top], &header.fields[top + 1..]);
        let first = Results::parse(&header.fields[top].1);
        let id = first.authserv_id.clone();
        let is_trusted = is_provider(&id) && !is_from_sender(above, &id);
        let mut is_damaged = first.is_damaged;
        let is_among =
            |providers: &[&str]| providers.iter().any(|provider| is_within(&id, provider));
        // No sender can write above the topmost Received field.
        let is_above_received = !above.iter().any(|field| field.0 == "received")
            && below.iter().any(|field| field.0 == "received");
        let may_continue = |last: &[Check]| {
            is_among(SEVERAL_FIELDS)
                || (is_above_received && last.len() == 1 && !is_among(ONE_FIELD) && !id.is_empty())
        };

        let mut goes_on = may_continue(&first.checks);
        let mut checks = first.checks;
        let block = below
            .iter()
            .take_while(|field| field.0 != "received" && !is_senders_field(&field.0));
        for next in block
            .filter(|field| field.0 == FIELD)
            .map(|field| Results::parse(&field.1))
        {
            let repeats = ["dmarc", "dkim", "spf"]
                .iter()
                .any(|method| has(&next.checks, method) && has(&checks, method));
            if !goes_on || repeats || (is_trusted && !is_provider(&next.authserv_id)) {
                break;
            }
            is_damaged |= next.is_damaged;
            goes_on = may_continue(&next.checks);
            checks.extend(next.checks);
        }
        Self {
            checks,
            is_trusted: is_trusted && !is_damaged,
            is_damaged,
        }
    }

    fn results(&self, method: &str) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(move |check| check.method == method)
    }

    /// Whether the provider reports a DMARC pass, and nothing else, for a domain that `fits`.
    pub fn passes_for(&self, fits: impl Fn(&str) -> bool) -> bool {
        let passes = |check: &Check| {
            check.result == "pass" && matches!(&check.from_domains[..], [domain] if fits(domain))
        };
        self.is_trusted && has(&self.checks, "dmarc") && self.results("dmarc").all(passes)
    }

    /// Of several signatures, one good one is enough.
    fn fails(&self, method: &str) -> bool {
        self.results(method)
            .any(|check| matches!(check.result.as_str(), "fail" | "hardfail"))
            && (method == "dmarc" || self.results(method).all(|check| check.result != "pass"))
    }

    /// Whether DMARC failed, or SPF or DKIM did with no DMARC pass to outweigh it.
    pub fn has_failed(&self) -> bool {
        let is_outweighed = self.results("dmarc").any(|check| check.result == "pass");
        self.fails("dmarc") || (!is_outweighed && (self.fails("spf") || self.fails("dkim")))
    }

    /// Whether a failure is one that honest mail from `domain` suffers on its way.
    ///
    /// Forwarding breaks SPF and leaves the author's signature whole. A list breaks the signature
    /// and passes SPF itself. A forger can claim to be a list, but gains nothing by it: mail with
    /// no signature at all does not fail either.
    pub fn has_failed_in_transit(&self, domain: &str, is_from_list: bool) -> bool {
        let passes = |method| self.results(method).filter(|check| check.result == "pass");
        let is_signed_by_author = passes("dkim").any(|Check { signers, .. }| {
            !signers.is_empty() && signers.iter().all(|signer| site(signer) == site(domain))
        });
        !self.fails("dmarc")
            && (is_signed_by_author || (is_from_list && passes("spf").next().is_some()))
    }

    /// Whether SPF, DKIM and DMARC all failed.
    pub fn has_failed_all(&self) -> bool {
        ["spf", "dkim", "dmarc"]
            .iter()
            .all(|method| self.fails(method))
    }
}

fn has(checks: &[Check], method: &str) -> bool {
    checks.iter().any(|check| check.method == method)
}

/// Whether a configured `pattern` covers a field's `id`.
fn names(pattern: &str, id: &str) -> bool {
    match pattern.strip_prefix("*.") {
        _ if id.is_empty() => NAMELESS.iter().any(|provider| is_within(pattern, provider)),
        Some(domain) => is_within(id, domain) && id.len() > domain.len(),
        None => pattern.eq_ignore_ascii_case(id),
    }
}

fn is_senders_field(name: &str) -> bool {
    matches!(name, "from" | "to" | "subject" | "date")
}

/// Whether the fields `above` show that what follows came with the message: one of the sender's
/// own, or a hop that the message made before it reached the provider.
fn is_from_sender(above: &[(String, String)], id: &str) -> bool {
    let receivers = above
        .iter()
        .filter(|field| field.0 == "received")
        .map(|field| {
            let mut words = field
                .1
                .split_whitespace()
                .skip_while(|word| !word.eq_ignore_ascii_case("by"));
            words.nth(1).unwrap_or_default().trim_end_matches(';')
        });
    let mut earlier_hops =
        receivers.skip_while(|host| id.is_empty() || !host.eq_ignore_ascii_case(id));
    earlier_hops.any(|host| !is_within(host, site(id)) && !host.ends_with(".internal"))
        || above.iter().any(|field| is_senders_field(&field.0))
}
