//! Delivery reports: in the standard form (RFC 3464), and in the free text of common servers.

use orga_api::outbox::neighbours::Arrival;

use crate::diagnosis::{Diagnosis, Status, statuses};
use crate::text::{field, has_any, local_part, recipient, starts_with_any};

/// A message of ours has one recipient, who may forward it to a few.
const MOST_RECIPIENTS: usize = 50;

const SENDERS: [&str; 5] = [
    "mailer-daemon",
    "mailerdaemon",
    "mail-daemon",
    "postmaster",
    "microsoftexchange",
];

/// How subjects begin. What follows may be our own subject, and so says nothing.
const DELAYED_SUBJECTS: &str = "delivery status notification delay|delayed mail|delivery delayed\
    |warning message|warning could not send|message delayed|mail delivery delayed\
    |zustellung verzoegert|uebermittlung verzoegert";
const DELIVERED_SUBJECTS: &str = "delivery status notification success|delivered|relayed\
    |successful mail delivery report|zugestellt";
const FAILED_SUBJECTS: &str = "delivery status notification failure|undeliverable|undelivered mail\
    |mail delivery failed|mail delivery failure|delivery failure|delivery has failed|failure notice\
    |returned mail|message not delivered|unzustellbar|nicht zustellbar";

const DELAYED: &str = "will retry|will be retried|still being retried|warning only|only a warning\
    |delivery incomplete|is delayed|has been delayed|will keep trying|will continue|delivered yet\
    |not yet been delivered|verzoegert|weiterhin versucht|bisher nicht|noch nicht zugestellt\
    |versuchen es weiter|nicht erneut senden";
const FAILED: &str = "could not be delivered|couldnt be delivered|wasnt delivered|was not delivered\
    |not delivered|delivery has failed|failed permanently|permanent error|permanent failure\
    |address not found|wasnt found|couldnt be found|does not exist|user unknown|unknown user\
    |no such user|has been blocked|given up|unable to deliver|undeliverable|nicht zugestellt\
    |fehler bei der nachrichtenzustellung|nicht gefunden|unzustellbar|was not sent";

/// Where the copy of our own message begins, in a report that has no parts.
const COPY_FIELDS: [&str; 4] = [
    "received:",
    "return-path:",
    "dkim-signature:",
    "message-id:",
];
const COPY_TITLES: &str = "original message headers|copy of the message|copy of your message\
    |urspruengliche nachrichtenkopfzeilen";

pub(super) struct Report {
    pub(super) entries: Vec<RecipientStatus>,
    /// What the server wrote for people, without our own message.
    pub(super) notice: String,
}

/// What became of the message to one recipient.
pub(super) struct RecipientStatus {
    /// The addresses that the report's fields give for them. There may be none.
    pub(super) recipients: Vec<String>,
    pub(super) action: Action,
    pub(super) blames_sender: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Failed,
    /// Delayed, passed on or delivered.
    NotFailed,
    Unclear,
}

impl Report {
    /// `None` for any other mail. A person whom we wrote to may well be a postmaster.
    pub(super) fn read(mail: &Arrival, is_from_recipient: bool) -> Option<Self> {
        let sender = local_part(&mail.from);
        let looks_like_one = SENDERS.iter().any(|name| sender.starts_with(name))
            || mail.from.is_empty()
            || starts_with_any(&mail.subject, FAILED_SUBJECTS)
            || starts_with_any(&mail.subject, DELAYED_SUBJECTS);
        let has_fields = mail.delivery_status.is_some() || !mail.failed_recipients.is_empty();
        if !has_fields && (!looks_like_one || is_from_recipient && !mail.is_automatic) {
            return None;
        }

        let notice = notice(&mail.text);
        let from_text = Diagnosis::of(&explanation(&notice));
        let action = action_in_text(mail, &notice, from_text.status);
        let entry = |recipients| RecipientStatus {
            recipients,
            action,
            blames_sender: from_text.blames_sender,
        };
        // Some servers put the standard's fields in the text.
        let fields = mail
            .delivery_status
            .as_deref()
            .unwrap_or(&notice)
            .replace("\r\n", "\n");
        let standard = fields
            .split("\n\n")
            .filter_map(|block| by_fields(block, entry));
        let mut entries = Vec::from_iter(standard.take(MOST_RECIPIENTS));
        if entries.is_empty() {
            let listed = mail.failed_recipients.split(',').filter_map(recipient);
            entries.extend(
                listed
                    .take(MOST_RECIPIENTS)
                    .map(|address| entry(vec![address])),
            );
        }
        if entries.is_empty() {
            entries.push(entry(Vec::new()));
        }
        Some(Self { entries, notice })
    }
}

/// One recipient's block of fields. What it leaves open is taken from the free text.
fn by_fields(
    block: &str,
    from_text: impl Fn(Vec<String>) -> RecipientStatus,
) -> Option<RecipientStatus> {
    let named = ["final-recipient", "original-recipient"].map(|name| field(block, name));
    let stated = field(block, "action").map(|action| action.to_ascii_lowercase());
    if named.iter().all(Option::is_none) && stated.is_none() {
        return None;
    }
    let mut entry = from_text(
        named
            .iter()
            .flatten()
            .filter_map(|one| recipient(one))
            .collect(),
    );
    let status = Diagnosis::of(&field(block, "status").unwrap_or_default());
    let diagnostic = field(block, "diagnostic-code").map(|text| Diagnosis::of(&text));
    entry.blames_sender =
        status.blames_sender || diagnostic.map_or(entry.blames_sender, |one| one.blames_sender);
    entry.action = match stated
        .as_deref()
        .and_then(|action| action.split(' ').next())
    {
        Some("failed") => Action::Failed,
        Some("delayed" | "delivered" | "relayed" | "expanded") => Action::NotFailed,
        _ => match status.status {
            Some(Status([5, ..])) => Action::Failed,
            _ => entry.action,
        },
    };
    Some(entry)
}

fn action_in_text(mail: &Arrival, notice: &str, status: Option<Status>) -> Action {
    if starts_with_any(&mail.subject, FAILED_SUBJECTS) {
        Action::Failed
    } else if starts_with_any(&mail.subject, DELAYED_SUBJECTS)
        || starts_with_any(&mail.subject, DELIVERED_SUBJECTS)
        || has_any(notice, DELAYED)
    {
        Action::NotFailed
    } else if has_any(notice, FAILED)
        || matches!(status, Some(Status([5, ..])))
        || !mail.failed_recipients.is_empty()
    {
        Action::Failed
    } else {
        Action::Unclear
    }
}

fn notice(text: &str) -> String {
    let starts_copy = |line: &str| {
        let line = line.trim_start_matches(['>', ' ']).to_lowercase();
        COPY_FIELDS.iter().any(|name| line.starts_with(name))
            || has_any(&line, COPY_TITLES)
            || line.starts_with("--") && has_any(&line, "original message")
    };
    let lines = text.lines().take_while(|line| !starts_copy(line));
    let is_our_subject = |line: &&str| starts_with_any(line, "subject|betreff");
    Vec::from_iter(lines.filter(|line| !is_our_subject(line))).join("\n")
}

/// The paragraphs that have a server's code, or else all. The advice around them speaks of spam
/// whatever the cause was.
fn explanation(notice: &str) -> String {
    let is_code = |word: &str| matches!(word.parse(), Ok(421 | 450..=455 | 550..=554));
    let has_code =
        |text: &&str| statuses(text).next().is_some() || text.split([' ', '-']).any(is_code);
    match Vec::from_iter(notice.split("\n\n").filter(has_code)) {
        coded if coded.is_empty() => notice.to_owned(),
        coded => coded.join("\n"),
    }
}
