//! `update` and `delete`

use orga_api::mail_draft::{Delete, Deleted, Revision, Saved, Update, attached_bytes};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_daemon::{Call, WritePermit};

use crate::account::Account;
use crate::commands::{Appended, UidPlus, in_doubt};
use crate::content::check_update;
use crate::daemon::MailDraft;
use crate::message::{Composed, OwnDraft, Salt, memory_for};
use crate::plan::{self, Outcome};

pub(crate) async fn update(daemon: &MailDraft, call: &Call, asked: Update) -> Result<Saved> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    call.touch(&asked.id);
    check_update(&asked)?;
    let permit = call.permit_write()?;
    let _lock = call.lock(account.lock.lock()).await;
    let uid_plus = account.uid_plus().await?;

    let id = asked.id.clone();
    let copies = account.copies(call, Some(&id)).await?;
    let base = plan::current(&copies, &id, Some(asked.revision))?;
    let next = asked
        .revision
        .checked_add(1)
        .ok_or_else(|| invalid("revision: it is the last"))?;
    call.reserve(memory_for(base.size + attached_bytes(&asked.attachments)))
        .await;
    let content = account.content(call, base).await?;
    let content = content.revised(asked, &account.senders)?;
    let now = call.now.timestamp();
    let compose = move || Ok(Composed::new(content, now)?.number(id, next, &Salt::random()));
    let numbered = call.compute(compose).await??;
    let draft = numbered.revision.clone();

    account.may_have_leftovers.set(true);
    let appended = account.save(call, &permit, numbered).await?;
    match conclude(call, account, &permit, base, &draft, &uid_plus).await {
        // The revision was removed again, but its first APPEND may still arrive.
        Err(_) if appended == Appended::Again => return Err(in_doubt(&draft.id)),
        outcome => outcome?,
    }
    Ok(Saved {
        draft,
        account: daemon.accounts.label(call, account),
        recipients: None,
        gone: None,
        warning: None,
    })
}

/// Looks once more, since the owner may have been at the draft while the new revision was on its
/// way. If not, the update has succeeded, whether or not the old revision can be removed.
async fn conclude(
    call: &Call,
    account: &Account,
    permit: &WritePermit<'_>,
    base: &OwnDraft,
    new: &Revision,
    uid_plus: &UidPlus,
) -> Result<()> {
    let Some(Ok(copies)) = call
        .if_time_allows(account.copies(call, Some(&new.id)))
        .await
    else {
        return Ok(());
    };
    match plan::after_update(&copies, base, new) {
        Outcome::Stands(old) => {
            let removed = call
                .if_time_allows(account.remove(permit, &new.id, &old, uid_plus))
                .await;
            account.may_have_leftovers.set(removed != Some(Ok(())));
            Ok(())
        }
        Outcome::Overtaken(ours) => {
            let removed = account.remove(permit, &new.id, &ours, uid_plus).await;
            removed.map_err(|_| in_doubt(&new.id))?;
            Err(Code::Conflict
                .because("the owner edited, sent or deleted the draft just now")
                .hint("The update was taken back. `show` gives the draft as it is now."))
        }
    }
}

pub(crate) async fn delete(daemon: &MailDraft, call: &Call, asked: Delete) -> Result<Deleted> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    call.touch(&asked.id);
    let permit = call.permit_write()?;
    let _lock = call.lock(account.lock.lock()).await;
    let uid_plus = account.uid_plus().await?;

    let copies = account.copies(call, Some(&asked.id)).await?;
    let removal = plan::delete(&copies, &asked.id, asked.revision)?;
    account
        .remove(&permit, &asked.id, &removal, &uid_plus)
        .await?;
    Ok(Deleted { id: asked.id })
}
