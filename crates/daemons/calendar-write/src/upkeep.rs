//! What the daemon does between requests: recovery, repair, and expiry of what is kept.

use orga_api::Result;
use orga_daemon::Call;

use crate::change::Change;
use crate::daemon::CalendarWrite;

/// What fails now is tried again at the next run.
pub(crate) async fn run(service: &CalendarWrite, call: &Call) -> Result<()> {
    for change in service.journal.open_changes()? {
        if let Err(error) = follow_up(service, call, &change).await {
            tracing::debug!(change = change.id, code = %error.code, "not recovered yet");
        }
    }
    service.proposals.forget_old(call)?;
    service.journal.forget_old(call)
}

async fn follow_up(service: &CalendarWrite, call: &Call, change: &Change) -> Result<()> {
    let account = Some(&change.account);
    let calendar = service.calendar(call, account, &change.collection).await?;
    let permit = call.permit_write()?;
    if change.progress.is_final() {
        calendar.check_late_writes(&change.id, &permit).await
    } else {
        calendar.recover_event(change.uid(), &permit).await
    }
}
