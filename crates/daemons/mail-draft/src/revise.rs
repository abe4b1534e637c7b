//! `update` and `delete`

use orga_api::mail_draft::{Delete, Deleted, Revision, Saved, Update};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_daemon::{Call, WritePermit};

use crate::MailDraft;
use crate::account::Account;
use crate::commands::{Appended, UidPlus, in_doubt};
use crate::content::check_update;
use crate::message::{Composed, OwnDraft};
use crate::plan::{self, Outcome};

pub(crate) async fn update(daemon: &MailDraft, call: &Call, asked: Update) -> Result<Saved> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    check_update(&asked)?;
    let permit = call.permit_write()?;
    let _turn = account.turn.lock().await;
    let uid_plus = account.uid_plus().await?;

    let id = asked.id.clone();
    let survey = account.survey(Some(&id)).await?;
    let base = plan::current(&survey.copies, &id, Some(asked.revision))?;
    let next = asked
        .revision
        .checked_add(1)
        .ok_or_else(|| invalid("revision: it is the last"))?;
    let content = account.content(base).await?;
    let content = content.revised(asked, &account.senders, &daemon.stand_ins.borrow())?;
    let now = call.now.timestamp();
    let composed = call
        .compute(move || Composed::new(content, id, next, now))
        .await??;
    let draft = composed.revision.clone();

    account.is_untidy.set(true);
    let appended = account.save(&permit, composed).await?;
    match conclude(call, account, &permit, base, &draft, &uid_plus).await {
        // What was taken back has a twin that may still come.
        Err(_) if appended == Appended::Again => return Err(in_doubt(&draft.id)),
        outcome => outcome?,
    }
    Ok(Saved {
        draft,
        account: daemon.accounts.label(call, account),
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
    let Some(Ok(survey)) = call.if_time_allows(account.survey(Some(&new.id))).await else {
        return Ok(());
    };
    match plan::after_update(&survey.copies, base, new) {
        Outcome::Stands(old) => {
            let removed = call
                .if_time_allows(account.remove(permit, &new.id, &old, uid_plus))
                .await;
            account.is_untidy.set(removed != Some(Ok(())));
            Ok(())
        }
        Outcome::Overtaken(ours) => {
            let removed = account.remove(permit, &new.id, &ours, uid_plus).await;
            removed.map_err(|_| in_doubt(&new.id))?;
            Err(Code::Conflict
                .because("the owner edited, sent or deleted the draft just now")
                .hint("The update was taken back. `show` says how the draft stands."))
        }
    }
}

pub(crate) async fn delete(daemon: &MailDraft, call: &Call, asked: Delete) -> Result<Deleted> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    let permit = call.permit_write()?;
    let _turn = account.turn.lock().await;
    let uid_plus = account.uid_plus().await?;

    let survey = account.survey(Some(&asked.id)).await?;
    let removal = plan::delete(&survey.copies, &asked.id, asked.revision)?;
    account
        .remove(&permit, &asked.id, &removal, &uid_plus)
        .await?;
    Ok(Deleted { id: asked.id })
}
