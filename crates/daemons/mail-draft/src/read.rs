//! `show`, `list` and `replies`

use std::collections::BTreeMap;

use jiff::Timestamp;
use orga_api::Result;
use orga_api::mail_draft::{
    AttachedFile, Details, Draft, DraftId, Drafts, Heading, ListDrafts, ListReplies, Replies, Show,
    Shown,
};
use orga_api::value::Page;
use orga_daemon::Call;
use orga_screen::{Policy, shown_text};

use crate::account::Account;
use crate::content::Content;
use crate::daemon::MailDraft;
use crate::look::Intent;
use crate::plan::{self, Copy, Ownership};

pub(crate) async fn show(daemon: &MailDraft, call: &Call, asked: Show) -> Result<Shown> {
    call.touch(&asked.id);
    daemon.reach.check(call, &asked.id)?;
    for account in daemon.accounts.for_read(call, asked.account.as_ref())? {
        let label = daemon.accounts.label(call, account);
        // So that an update does not remove the copy between the look and the read.
        let _lock = call.lock(account.lock.lock()).await;
        let (copies, listing) = account.look(call, &asked.id, Intent::Read).await?;
        let draft = match plan::ownership(&copies, &asked.id) {
            Ownership::Missing => continue,
            Ownership::Edited => edited(asked.id, label),
            Ownership::Ours(draft) => {
                let content = account.content(call, draft, listing).await?;
                let policy = daemon.policy.clone();
                let page = move |text: &str| Page::of(text, asked.offset, asked.max_chars.get());
                Draft::Ours {
                    revision: draft.revision().clone(),
                    account: label,
                    content: call
                        .compute(move || details(content, &policy, page))
                        .await?,
                }
            }
        };
        return Ok(Shown { draft });
    }
    Err(plan::missing())
}

pub(crate) async fn list(daemon: &MailDraft, call: &Call, asked: ListDrafts) -> Result<Drafts> {
    let mut dated = Vec::new();
    for account in daemon.accounts.for_read(call, asked.account.as_ref())? {
        let label = daemon.accounts.label(call, account);
        for (id, copies) in copies_by_id(call, account).await? {
            if daemon.reach.has(call, &id) {
                dated.extend(line(daemon, call, id, &copies, label.clone()));
            }
        }
    }
    dated.sort_by_key(|(saved, _)| std::cmp::Reverse(*saved));
    Ok(Drafts {
        drafts: dated.into_iter().map(|(_, draft)| draft).collect(),
    })
}

/// It gives only ids, so a ticket may learn of any draft here, and need not answer a mail twice.
pub(crate) async fn replies(daemon: &MailDraft, call: &Call, _: ListReplies) -> Result<Replies> {
    let mut replies = BTreeMap::new();
    for account in daemon.accounts.for_read(call, None)? {
        for (id, copies) in copies_by_id(call, account).await? {
            if let Ownership::Ours(draft) = plan::ownership(&copies, &id)
                && let Some(answered) = &draft.in_reply_to
            {
                replies.insert(answered.clone(), id);
            }
        }
    }
    Ok(Replies { replies })
}

async fn copies_by_id(call: &Call, account: &Account) -> Result<BTreeMap<DraftId, Vec<Copy>>> {
    let _lock = call.lock(account.lock.lock()).await;
    let mut by_id = BTreeMap::<DraftId, Vec<Copy>>::new();
    let listing = account.list(None).await?;
    for copy in account.verify(call, &listing).await? {
        by_id.entry(copy.id.clone()).or_default().push(copy);
    }
    Ok(by_id)
}

/// When a draft was saved, and its UID. It is `None` for one that the owner has edited.
type Saved = Option<(Timestamp, u32)>;

fn line(
    daemon: &MailDraft,
    call: &Call,
    id: DraftId,
    copies: &[Copy],
    account: Option<String>,
) -> Option<(Saved, Draft<Heading>)> {
    match plan::ownership(copies, &id) {
        Ownership::Missing => None,
        Ownership::Edited => {
            let kept_marker = copies
                .iter()
                .any(|copy| copy.has_marker && !copy.is_deleted);
            kept_marker.then(|| (None, edited(id, account)))
        }
        Ownership::Ours(draft) => {
            let content = Heading {
                to: draft.to.clone(),
                subject: subject(&draft.subject, draft.has_original_subject, &daemon.policy),
                date: call.format(draft.date),
            };
            let revision = draft.revision().clone();
            Some((
                Some((draft.date, draft.at().uid)),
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

fn subject(text: &str, is_original: bool, policy: &Policy) -> String {
    if is_original {
        return shown_text(text, false, policy);
    }
    text.to_owned()
}

fn details(content: Content, policy: &Policy, page: impl FnOnce(&str) -> Page) -> Details {
    let quoted = content.quote.map(|quote| page(&quote.shown(policy)));
    let attachments = content.attachments.into_iter().map(|file| AttachedFile {
        name: file.name.to_string(),
        media_type: file.media_type.as_deref().map(str::to_owned),
        size: file.data.len(),
    });
    Details {
        from: content.from,
        to: content.to,
        cc: content.cc,
        bcc: content.bcc,
        subject: subject(
            content.subject.as_deref().unwrap_or_default(),
            content.has_original_subject,
            policy,
        ),
        body: content.writing.body().to_owned(),
        markdown: content.writing.is_markdown,
        signature: content.writing.signature.as_deref().map(str::to_owned),
        next_offset: quoted.as_ref().and_then(|page| page.next_offset),
        quoted: quoted.map(|page| page.text),
        in_reply_to: content.in_reply_to.as_deref().map(str::to_owned),
        attachments: attachments.collect(),
    }
}
