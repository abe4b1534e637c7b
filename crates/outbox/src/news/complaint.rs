//! Abuse reports: in the standard form (RFC 5965), and from an abuse desk in its own words.

use orga_api::outbox::neighbours::Arrival;
use orga_api::value::hex;
use sha2::{Digest, Sha256};

use super::words::{field, has_any, local_part, recipient, starts_with_any};

const DESKS: &str = "abuse|fbl|feedbackloop|feedback loop|scomp|complaints";
const TOPICS: &str = "abuse|complaint|spam|unsolicited|beschwerde|missbrauch";
const SUBJECTS: &str = "complaint about message|abuse report|abuse complaint|spam complaint\
    |email feedback report|spam beschwerde|missbrauchsmeldung";
/// The kinds of feedback report that are no complaint.
const HARMLESS: &str = "not spam|auth failure";

pub(super) struct AbuseReport {
    /// Whom the mail went to, unless the report keeps that back.
    pub(super) recipients: Vec<String>,
    /// The same for each copy of this report.
    pub(super) digest: String,
}

impl AbuseReport {
    /// `None` for any other mail.
    pub(super) fn read(mail: &Arrival) -> Option<Self> {
        let fields = mail.feedback_report.as_deref();
        let is_one = match fields {
            Some(fields) => {
                !field(fields, "feedback-type").is_some_and(|kind| has_any(&kind, HARMLESS))
            }
            None if mail.is_list || mail.delivery_status.is_some() => false,
            None => {
                starts_with_any(&mail.subject, SUBJECTS)
                    || has_any(&local_part(&mail.from), DESKS) && has_any(&mail.subject, TOPICS)
            }
        };
        let named = ["original-rcpt-to", "removal-recipient"].map(|name| field(fields?, name));
        let id = mail.message_id.as_deref().unwrap_or_default();
        is_one.then(|| Self {
            recipients: named
                .iter()
                .flatten()
                .filter_map(|one| recipient(one))
                .collect(),
            digest: hex(&Sha256::digest([id, &mail.text, &mail.returned].concat())[..4]),
        })
    }
}
