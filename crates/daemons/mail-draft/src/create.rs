//! `create`

use orga_api::mail_draft::{Create, DraftId, Revision, Saved};
use orga_api::value::Key;
use orga_api::{Code, Result};
use orga_daemon::{Call, Claim, Named, WritePermit};
use serde::{Deserialize, Serialize};

use crate::MailDraft;
use crate::account::Account;
use crate::commands::in_doubt;
use crate::content::Content;
use crate::message::Composed;
use crate::plan::{self, Standing};
use crate::survey::Position;

/// What is stored with a key.
#[derive(Serialize, Deserialize)]
struct Record {
    draft: Revision,
    /// If the draft arrived, then here or later.
    not_before: Position,
}

pub(crate) async fn create(daemon: &MailDraft, call: &Call, mut asked: Create) -> Result<Saved> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    let key = asked.key.take();
    let content = Content::new(asked, &account.senders, &daemon.stand_ins.borrow())?;
    let permit = call.permit_write()?;
    let (id, now) = (
        DraftId::from_number(uuid::Uuid::new_v4().as_u128()),
        call.now.timestamp(),
    );
    let composed = call
        .compute(move || Composed::new(content, id, 1, now))
        .await??;

    let draft = match key {
        Some(key) => save_once(daemon, call, account, &permit, &key, composed).await?,
        None => {
            let draft = composed.revision.clone();
            account.save(&permit, composed).await?;
            draft
        }
    };
    if account.keeps_marker.get().is_none() || account.is_untidy.get() {
        call.if_time_allows(read_back(account, &permit, &draft.id))
            .await;
    }
    let warning = (account.keeps_marker.get() == Some(false)).then_some(
        "This server drops the header that marks a draft as Orga's. The owner will find the \
         draft, but it cannot be listed, shown, updated or deleted.",
    );
    Ok(Saved {
        draft,
        account: daemon.accounts.label(call, account),
        warning: warning.map(str::to_owned),
    })
}

async fn save_once(
    daemon: &MailDraft,
    call: &Call,
    account: &Named<Account>,
    permit: &WritePermit<'_>,
    key: &Key,
    mut composed: Composed,
) -> Result<Revision> {
    let _turn = account.turn.lock().await;
    let not_before = account.next_position(&composed.revision.id).await?;
    let fresh = Record {
        draft: composed.revision.clone(),
        not_before,
    };
    let fingerprint = &composed.revision.content_hash;

    let record = match daemon
        .keys
        .claim(call, &account.name, key, fingerprint, fresh)?
    {
        Claim::Done(record) => return Ok(record.draft),
        Claim::New(record) => {
            account.save(permit, composed).await.inspect_err(|error| {
                if error.code != Code::OutcomeUnknown {
                    daemon.keys.forget(call, &account.name, key);
                }
            })?;
            record
        }
        Claim::Unfinished(record) => {
            if !has_arrived(account, &record).await? {
                composed.rename(record.draft.id.clone());
                account.save(permit, composed).await?;
            }
            record
        }
    };
    daemon.keys.finish(call, &account.name, key, &record);
    Ok(record.draft)
}

/// Whether an earlier call saved the draft. If it is not there and something has left the folder
/// since, that may have been the owner sending it, and it is not made again.
async fn has_arrived(account: &Account, record: &Record) -> Result<bool> {
    let id = &record.draft.id;
    let survey = account.survey(Some(id)).await?;
    let is_there = survey.copies.iter().any(|copy| copy.id == *id);
    if is_there || survey.has_all_since(record.not_before) {
        return Ok(is_there);
    }
    Err(in_doubt(id)
        .hint("If it was saved, it has since been sent or deleted. For another, use a new key."))
}

/// Learns whether the server keeps our marker, and clears leftovers. The draft is saved whatever
/// happens here, so a failure only means that the next create tries again.
async fn read_back(account: &Account, permit: &WritePermit<'_>, id: &DraftId) -> Result<()> {
    let _turn = account.turn.lock().await;
    let survey = account.survey(Some(id)).await?;
    match plan::standing(&survey.copies, id) {
        Standing::Ours(_) => account.keeps_marker.set(Some(true)),
        // A create that was repeated with its key tells nothing: the owner has had time to edit.
        Standing::Edited if permit.has_begun() => account.keeps_marker.set(Some(false)),
        Standing::Edited | Standing::Missing => {}
    }
    if let Ok(uid_plus) = account.uid_plus().await {
        account
            .remove(permit, id, &plan::leftovers(&survey.copies), &uid_plus)
            .await?;
    }
    account.is_untidy.set(false);
    Ok(())
}
