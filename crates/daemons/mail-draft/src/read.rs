//! `show` and `list`

use std::collections::BTreeMap;

use jiff::Timestamp;
use orga_api::Result;
use orga_api::mail_draft::{
    AttachedFile, Details, Draft, DraftId, Drafts, Heading, ListDrafts, Show, Shown,
};
use orga_daemon::Call;

use crate::MailDraft;
use crate::content::Content;
use crate::plan::{self, Copy, Standing};

pub(crate) async fn show(daemon: &MailDraft, call: &Call, asked: Show) -> Result<Shown> {
    for account in daemon.accounts.for_read(call, asked.account.as_ref())? {
        let label = daemon.accounts.label(call, account);
        // So that an update does not remove the copy between the look and the read.
        let _turn = account.turn.lock().await;
        let survey = account.survey(Some(&asked.id)).await?;
        let draft = match plan::standing(&survey.copies, &asked.id) {
            Standing::Missing => continue,
            Standing::Edited => edited(asked.id, label),
            Standing::Ours(draft) => Draft::Ours {
                revision: draft.revision().clone(),
                account: label,
                content: details(account.content(draft).await?),
            },
        };
        return Ok(Shown { draft });
    }
    Err(plan::missing())
}

pub(crate) async fn list(daemon: &MailDraft, call: &Call, asked: ListDrafts) -> Result<Drafts> {
    let mut dated = Vec::new();
    for account in daemon.accounts.for_read(call, asked.account.as_ref())? {
        let _turn = account.turn.lock().await;
        let mut by_id = BTreeMap::<DraftId, Vec<Copy>>::new();
        for copy in account.survey(None).await?.copies {
            by_id.entry(copy.id.clone()).or_default().push(copy);
        }
        let label = daemon.accounts.label(call, account);
        dated.extend(
            by_id
                .into_iter()
                .filter_map(|(id, copies)| line(call, id, &copies, label.clone())),
        );
    }
    dated.sort_by_key(|(saved, _)| std::cmp::Reverse(*saved));
    Ok(Drafts {
        drafts: dated.into_iter().map(|(_, draft)| draft).collect(),
    })
}

/// When a draft was saved, and its UID. Of an edited one, not even that is told.
type Saved = Option<(Timestamp, u32)>;

fn line(
    call: &Call,
    id: DraftId,
    copies: &[Copy],
    account: Option<String>,
) -> Option<(Saved, Draft<Heading>)> {
    match plan::standing(copies, &id) {
        Standing::Missing => None,
        Standing::Edited => {
            let kept_marker = copies
                .iter()
                .any(|copy| copy.has_marker && !copy.is_deleted);
            kept_marker.then(|| (None, edited(id, account)))
        }
        Standing::Ours(draft) => {
            let content = Heading {
                to: draft.to.clone(),
                subject: draft.subject.clone(),
                date: call.format(draft.date),
            };
            let revision = draft.revision().clone();
            Some((
                Some((draft.date, draft.position().uid)),
                Draft::Ours {
                    revision,
                    account,
                    content,
                },
            ))
        }
    }
}

fn edited<T>(id: DraftId, account: Option<String>) -> Draft<T> {
    Draft::Edited {
        id,
        account,
        edited_by_owner: true,
    }
}

fn details(content: Content) -> Details {
    let attachments = content.attachments.into_iter().map(|file| AttachedFile {
        name: file.name.to_string(),
        media_type: file.media_type.as_deref().map(str::to_owned),
        size: file.data.size(),
    });
    Details {
        from: content.from,
        to: content.to,
        cc: content.cc,
        bcc: content.bcc,
        subject: content.subject.as_deref().unwrap_or_default().to_owned(),
        body: content.body.as_deref().unwrap_or_default().to_owned(),
        quoted: content.quoted.as_deref().map(str::to_owned),
        in_reply_to: content.in_reply_to.as_deref().map(str::to_owned),
        attachments: attachments.collect(),
    }
}
