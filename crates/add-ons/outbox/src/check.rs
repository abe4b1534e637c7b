//! `check`

use orga_api::check::{CheckOutbox, OutboxChecked};
use orga_api::mail_draft::DraftId;
use orga_api::outbox::neighbours::Inbound;
use orga_api::{Code, Result};
use orga_daemon::Call;

use crate::daemon::Outbox;
use crate::draft;

pub(crate) async fn check(daemon: &Outbox, call: &Call, _: CheckOutbox) -> Result<OutboxChecked> {
    daemon.server.log_in().await?.quit().await;
    // No mail is that new, so this only shows whether every folder can be searched.
    let new_mail = Inbound {
        since: Some(call.now.timestamp().as_second() + 7 * 86_400),
        ..daemon.inbound()
    };
    // `not_found` shows that mail-draft accepts the outbox, and has reached its server.
    let refusal = draft::export(daemon, call, &DraftId::from_number(0))
        .await
        .err();
    let refusal = refusal.filter(|error| error.code != Code::NotFound);
    Ok(OutboxChecked {
        neighbour_error: daemon.mail.ask(&new_mail).await.err().or(refusal),
        filing_error: daemon.ledger.filing_error()?,
    })
}
