//! `update` and `delete`

use orga_api::Result;
use orga_api::mail_draft::{Delete, Deleted, Saved, Update, attached_bytes};
use orga_api::value::invalid;
use orga_daemon::Call;

use crate::daemon::MailDraft;
use crate::look::Intent;
use crate::message::{Composed, MAX_DRAFT_BYTES, Salt, memory_for};
use crate::prepare::PLACEHOLDER;
use crate::replace::Replacement;
use crate::request::check_update;
use crate::{excerpts, links, original, plan, recipients};

pub(crate) async fn update(daemon: &MailDraft, call: &Call, asked: Update) -> Result<Saved> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    call.touch(&asked.id);
    daemon.reach.check(call, &asked.id)?;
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
    // The size of a message's attachment is not known until it is here.
    let size = match asked.attach_part.is_empty() {
        true => base.size + attached_bytes(&asked.attachments),
        false => MAX_DRAFT_BYTES,
    };
    call.reserve(memory_for(size)).await;
    let content = account.content(call, base, listing).await?;
    let body = asked.body.as_deref();
    let has_placeholder = body.is_some_and(links::has_placeholder);
    let urls = excerpts::urls(daemon, call, body, &content.writing.urls).await?;
    let parts = excerpts::parts(daemon, call, &asked.attach_part).await?;
    let mut content = content.revised(asked, urls, &account.senders)?;
    original::attach(&mut content, parts)?;
    let content = content.checked()?;
    recipients::check_gives_no_order(daemon, &content.bare_recipients())?;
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
        warning: has_placeholder.then(|| PLACEHOLDER.to_owned()),
    })
}

pub(crate) async fn delete(daemon: &MailDraft, call: &Call, asked: Delete) -> Result<Deleted> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    call.touch(&asked.id);
    daemon.reach.check(call, &asked.id)?;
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
