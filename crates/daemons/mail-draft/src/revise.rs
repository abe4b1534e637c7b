//! `update` and `delete`

use orga_api::Result;
use orga_api::mail_draft::{Delete, Deleted, Saved, Update, attached_bytes};
use orga_api::value::invalid;
use orga_daemon::Call;

use crate::content::check_update;
use crate::daemon::MailDraft;
use crate::look::Intent;
use crate::message::{Composed, Salt, memory_for};
use crate::replace::Replacement;
use crate::{plan, recipients};

pub(crate) async fn update(daemon: &MailDraft, call: &Call, asked: Update) -> Result<Saved> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    call.touch(&asked.id);
    check_update(&asked)?;
    let permit = call.permit_write()?;
    let _lock = call.lock(account.lock.lock()).await;
    let uid_plus = account.uid_plus().await?;

    let id = asked.id.clone();
    let (copies, listing) = account.look(call, &id, Intent::Read).await?;
    let base = plan::current(&copies, &id, Some(asked.revision))?;
    let next = asked
        .revision
        .checked_add(1)
        .ok_or_else(|| invalid("revision: it is the last"))?;
    call.reserve(memory_for(base.size + attached_bytes(&asked.attachments)))
        .await;
    let content = account.content(call, base, listing).await?;
    let content = content.revised(asked, &account.senders)?;
    let new_recipients = recipients::new_among(daemon, call, content.bare_recipients()).await;
    let now = call.now.timestamp();
    let compose = move || Ok(Composed::new(content, now)?.number(id, next, &Salt::random()));
    let numbered = call.compute(compose).await??;
    let draft = numbered.revision.clone();

    let replacement = Replacement {
        call,
        account,
        permit: &permit,
        uid_plus: &uid_plus,
        base,
        new: &draft,
    };
    replacement.make(numbered).await?;
    Ok(Saved {
        draft,
        account: daemon.accounts.label(call, account),
        recipients: None,
        new_recipients,
        gone: None,
        warning: None,
    })
}

pub(crate) async fn delete(daemon: &MailDraft, call: &Call, asked: Delete) -> Result<Deleted> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    call.touch(&asked.id);
    let permit = call.permit_write()?;
    let _lock = call.lock(account.lock.lock()).await;
    let uid_plus = account.uid_plus().await?;

    let (copies, _) = account.look(call, &asked.id, Intent::Remove).await?;
    let removal = plan::delete(&copies, &asked.id, asked.revision)?;
    account
        .remove(&permit, &asked.id, &removal, &uid_plus)
        .await?;
    Ok(Deleted { id: asked.id })
}
