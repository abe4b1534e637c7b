//! `export` and `retire`, which only the outbox reaches.

use orga_api::mail_draft::{Delete, Deleted};
use orga_api::outbox::neighbours::{Export, Exported, Retire};
use orga_api::value::Bytes;
use orga_api::{MIB, Result};
use orga_daemon::Call;

use crate::daemon::MailDraft;
use crate::look::Intent;
use crate::{plan, revise};

/// Bytes of a draft in one reply.
const CHUNK: usize = 2 * MIB;

pub(crate) async fn export(daemon: &MailDraft, call: &Call, asked: Export) -> Result<Exported> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    let _lock = call.lock(account.lock.lock()).await;
    call.touch(&asked.id);
    let (copies, _) = account.look(call, &asked.id, Intent::Check).await?;
    let draft = plan::current(&copies, &asked.id, None)?;
    let fetched = account.bytes(&[draft.at()], asked.offset, CHUNK).await?;
    let (_, bytes) = fetched.into_iter().next().ok_or_else(plan::missing)?;
    Ok(Exported {
        revision: draft.revision().revision,
        next_offset: (bytes.len() == CHUNK).then_some(asked.offset + CHUNK),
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
