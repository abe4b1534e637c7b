//! `check`

use orga_api::check::{CheckDrafts, DraftsChecked};
use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_imap::{Command, FolderName, Session};

use crate::daemon::MailDraft;

pub(crate) async fn check(
    daemon: &MailDraft,
    call: &Call,
    asked: CheckDrafts,
) -> Result<DraftsChecked> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    let checking = account.run(async |session, drafts| {
        check_takes_drafts(session, drafts).await?;
        Ok(DraftsChecked {
            folder: drafts.decoded(),
            uidplus: session.has("UIDPLUS"),
        })
    });
    checking.await
}

/// Fails if the server shows, short of an APPEND, that it would refuse one.
async fn check_takes_drafts(session: &mut Session, drafts: &FolderName) -> Result<()> {
    let about_drafts = |name| Command::new(name).string(drafts.wire());
    // EXAMINE would say READ-ONLY of any folder.
    let mut answers = vec![session.run(about_drafts("SELECT")).await?];
    for (capability, name) in [("ACL", "MYRIGHTS"), ("QUOTA", "GETQUOTAROOT")] {
        if session.has(capability) {
            answers.extend(session.exchange(&[about_drafts(name)]).await?);
        }
    }
    if answers.iter().any(|answer| answer.is_read_only) {
        return Err(Code::Unsupported
            .because("the Drafts folder is read-only for this login, so no draft can be saved")
            .hint("The server's administrator must let this login add messages to it."));
    }
    if answers.iter().any(|answer| answer.is_full) {
        return Err(Code::UpstreamError
            .because("the mailbox is full, so no draft can be saved")
            .hint("The owner must make room."));
    }
    Ok(())
}
