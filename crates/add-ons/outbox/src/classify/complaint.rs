//! Abuse reports: in the standard form (RFC 5965), and from an abuse desk in its own words.

use orga_api::outbox::neighbours::Arrival;

use crate::text::{field, has_any, local_part, recipient, starts_with_any};

const DESKS: &str = "abuse|fbl|feedbackloop|feedback loop|scomp";
const TOPICS: &str = "abuse|complaint|spam|unsolicited|beschwerde|missbrauch";
const SUBJECTS: &str = "complaint about message|abuse report|abuse complaint|spam complaint\
    |email feedback report|spam beschwerde|missbrauchsmeldung|spamcop";
/// The kinds of feedback report that are no complaint.
const HARMLESS: &str = "not spam|auth failure";

pub(super) struct AbuseReport {
    /// Whom the mail went to, unless the report keeps that back.
    pub(super) recipients: Vec<String>,
    /// Whether more than its subject says that it is one.
    pub(super) is_sure: bool,
}

impl AbuseReport {
    /// `None` for any other mail.
    pub(super) fn read(mail: &Arrival) -> Option<Self> {
        let fields = mail.feedback_report.as_deref();
        let is_from_desk =
            has_any(&local_part(&mail.from), DESKS) && has_any(&mail.subject, TOPICS);
        let is_one = match fields {
            Some(fields) => {
                !field(fields, "feedback-type").is_some_and(|kind| has_any(&kind, HARMLESS))
            }
            None if mail.is_list || mail.delivery_status.is_some() => false,
            None => is_from_desk || starts_with_any(&mail.subject, SUBJECTS),
        };
        let named = ["original-rcpt-to", "removal-recipient"].map(|name| field(fields?, name));

        is_one.then(|| Self {
            recipients: named
                .iter()
                .flatten()
                .filter_map(|one| recipient(one))
                .collect(),
            is_sure: fields.is_some() || is_from_desk || !mail.returned.is_empty(),
        })
    }
}
