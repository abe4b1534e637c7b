//! Filing what was sent in the Sent folder.
//!
//! Some providers file a copy by themselves, a moment after they have taken the message. So a copy
//! waits in the ledger, and is filed only if theirs has not come by then.

use orga_api::outbox::neighbours::{FileSent, upload_time};
use orga_api::{Code, Result};
use orga_daemon::Call;

use crate::daemon::{Outbox, in_time};
use crate::ledger::{Claim, SentCopy};
use crate::outgoing::Outgoing;

/// Seconds for the provider to file its own copy.
const FIRST_PAUSE: i64 = 30;
/// Seconds between two tries, at most.
const LONGEST_PAUSE: i64 = 3600;
/// A copy is in memory as a row, as JSON, as that JSON checked, and as a line of the wire.
const MEMORY_PER_BYTE: usize = 4;

/// Refuses a message of which no copy could be filed.
pub(crate) fn check_size(mail: &Outgoing) -> Result<()> {
    if mail.bytes.len() <= FileSent::MAX_BYTES {
        return Ok(());
    }
    let limit = orga_api::value::size_in_words(FileSent::MAX_BYTES);
    Err(Code::TooLarge
        .because(format!("it is larger than {limit}"))
        .hint("Send it from your mail app."))
}

/// Keeps the copy of a message that the SMTP server has just taken.
pub(crate) fn keep(daemon: &Outbox, call: &Call, claim: &Claim, mail: &Outgoing) -> Result<()> {
    let copy = SentCopy {
        message_id: claim.message_id().to_owned(),
        sent: call.now.timestamp().as_second(),
        message: mail.copy_for_sent(claim.message_id(), &call.now),
    };
    let due = jiff::Timestamp::now().as_second() + FIRST_PAUSE;
    daemon.ledger.keep_copy(&copy, due)
}

/// Files the copy that has been due longest. The pause before another try doubles each time.
pub(crate) async fn file_next(daemon: &Outbox, call: &Call) -> Result<()> {
    if call.is_stopped() {
        return Ok(());
    }
    let now = call.now.timestamp().as_second();
    let Some((message_id, size)) = daemon.ledger.due_copy(now)? else {
        return Ok(());
    };
    call.reserve(size * MEMORY_PER_BYTE).await;
    call.extend(upload_time(size));
    let copy = daemon.ledger.copy(message_id)?;
    let asked = FileSent {
        message_id: copy.message_id.parse()?,
        sent: copy.sent,
        data: copy.message,
        account: Some(daemon.account.clone()),
    };
    match in_time(call, daemon.drafts.ask(&asked)).await {
        Ok(_) => daemon.ledger.forget_copy(&copy.message_id),
        Err(error) => {
            let due = now + (now - copy.sent).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            daemon.ledger.postpone_copy(&copy.message_id, due, &error)?;
            Err(error)
        }
    }
}
