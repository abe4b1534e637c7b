//! Which of a draft's recipients are new to the owner, and which it may not have.

use std::time::Duration;

use orga_api::Result;
use orga_api::mail_read::{self, NewRecipients};
use orga_daemon::Call;

use crate::daemon::MailDraft;

/// A draft is saved whether or not mail-read answers.
const PATIENCE: Duration = Duration::from_millis(500);

/// `None` if the caller may not know, or mail-read cannot tell.
pub(crate) async fn new_among(
    daemon: &MailDraft,
    call: &Call,
    recipients: Vec<String>,
) -> Option<Vec<String>> {
    if !call.is_granted(&mail_read::CAPABILITY) {
        return None;
    }
    let asked = NewRecipients { recipients };
    let reply = tokio::time::timeout(PATIENCE, call.delegate(&daemon.mail_read, &asked));
    reply.await.ok()?.ok()?.new_recipients
}

pub(crate) fn check_gives_no_order(daemon: &MailDraft, recipients: &[String]) -> Result<()> {
    (daemon.dispatch.iter()).try_for_each(|table| table.check_gives_no_order(recipients))
}
