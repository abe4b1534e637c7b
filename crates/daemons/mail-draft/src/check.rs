//! `check`

use orga_api::Result;
use orga_api::check::{CheckDrafts, DraftsChecked};
use orga_daemon::Call;
use orga_imap::Pipeline;

use crate::daemon::MailDraft;

pub(crate) async fn check(
    daemon: &MailDraft,
    call: &Call,
    asked: CheckDrafts,
) -> Result<DraftsChecked> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    let checking = account.run(async |session, drafts| {
        session.run_pipeline(Pipeline::new(drafts)).await?;
        Ok(DraftsChecked {
            folder: drafts.decoded(),
            uidplus: session.has("UIDPLUS"),
        })
    });
    checking.await
}
