//! `export` and `retire`, which only the outbox reaches.

use orga_api::Result;
use orga_api::mail_draft::{Delete, Deleted};
use orga_api::outbox::neighbours::{Export, Exported, Retire};
use orga_api::value::Bytes;
use orga_daemon::Call;

use crate::download::STRETCH;
use crate::{MailDraft, plan, revise};

pub(crate) async fn export(daemon: &MailDraft, call: &Call, asked: Export) -> Result<Exported> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    let _turn = account.turn.lock().await;
    let survey = account.survey(Some(&asked.id)).await?;
    let draft = plan::current(&survey.copies, &asked.id, None)?;
    let bytes = account
        .stretch(draft.position(), asked.offset, STRETCH)
        .await?;
    let bytes = bytes.ok_or_else(plan::missing)?;
    Ok(Exported {
        revision: draft.revision().revision,
        next_offset: (bytes.len() == STRETCH).then_some(asked.offset + STRETCH),
        message: Bytes(bytes),
    })
}

pub(crate) async fn retire(daemon: &MailDraft, call: &Call, asked: Retire) -> Result<Deleted> {
    let delete = Delete {
        id: asked.id,
        revision: Some(asked.revision),
        account: asked.account,
    };
    revise::delete(daemon, call, delete).await
}
