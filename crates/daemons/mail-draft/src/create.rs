//! `create`

use jiff::Timestamp;
use orga_api::mail_draft::{Create, DraftId, Saved, attached_bytes};
use orga_api::mail_read::{GetOriginal, Original, Purpose};
use orga_api::{Code, Result};
use orga_daemon::{Call, WritePermit};

use crate::account::Account;
use crate::content::{Content, Senders, check_create};
use crate::daemon::MailDraft;
use crate::keyed::{self, KeyedCreate};
use crate::message::{Composed, MAX_DRAFT_BYTES, Salt, memory_for};
use crate::original;
use crate::plan::{self, Ownership};

const MARKER_DROPPED: &str = "This server drops the header that marks a draft as Orga's. The \
    owner will find the draft, but it cannot be listed, shown, updated or deleted.";

pub(crate) async fn create(daemon: &MailDraft, call: &Call, asked: Create) -> Result<Saved> {
    check_create(&asked)?;
    let permit = call.permit_write()?;
    let _key_lock = match &asked.key {
        Some(key) => Some(daemon.keys.lock(call, key).await),
        None => None,
    };
    // The size of an original is not known until it is here.
    let takes_body = asked.quote || asked.forward.is_some();
    let size = if takes_body {
        MAX_DRAFT_BYTES
    } else {
        attached_bytes(&asked.attachments)
    };
    call.reserve(memory_for(size)).await;
    let (asked, key) = match asked.key {
        Some(_) => call.compute(|| keyed::take_key(asked)).await?,
        None => (asked, None),
    };
    let keyed = key.as_ref().map(|(key, fingerprint)| KeyedCreate {
        keys: &daemon.keys,
        key,
        fingerprint,
    });

    let original = match (get_original(daemon, call, &asked).await, &keyed) {
        (Err(error), Some(keyed)) if error.code == Code::NotFound => {
            return repeat(daemon, call, &asked, keyed).await?.ok_or(error);
        }
        (original, _) => original?,
    };
    let of_original = original.as_ref().and_then(|one| one.account.as_ref());
    let account = (daemon.accounts).for_write(call, asked.account.as_ref().or(of_original))?;

    let (senders, now) = (account.senders.clone(), call.now.timestamp());
    let prepared = call.compute(move || prepare(asked, original, &senders, now));
    let Prepared {
        composed,
        recipients,
        mut warnings,
    } = prepared.await??;

    let id = DraftId::from_number(uuid::Uuid::new_v4().as_u128());
    let (draft, is_gone) = match keyed {
        Some(keyed) => keyed.save(call, account, &permit, composed, id).await?,
        None => {
            call.touch(&id);
            let numbered = composed.number(id, 1, &Salt::random());
            let draft = numbered.revision.clone();
            account.save(call, &permit, numbered).await?;
            (draft, false)
        }
    };
    if account.keeps_marker.get().is_none() || account.may_have_leftovers.get() {
        call.if_time_allows(read_back(call, account, &permit, &draft.id))
            .await;
    }
    warnings.extend((account.keeps_marker.get() == Some(false)).then_some(MARKER_DROPPED));
    Ok(Saved {
        draft,
        account: daemon.accounts.label(call, account),
        recipients,
        gone: is_gone.then_some(true),
        warning: (!warnings.is_empty()).then(|| warnings.join(" ")),
    })
}

/// The answer to a repeated create whose original has since been moved or deleted.
async fn repeat(
    daemon: &MailDraft,
    call: &Call,
    asked: &Create,
    keyed: &KeyedCreate<'_>,
) -> Result<Option<Saved>> {
    for account in daemon.accounts.for_read(call, asked.account.as_ref())? {
        if let Some((draft, is_gone)) = keyed.earlier(call, account).await? {
            return Ok(Some(Saved {
                draft,
                account: daemon.accounts.label(call, account),
                recipients: None,
                gone: is_gone.then_some(true),
                warning: None,
            }));
        }
    }
    Ok(None)
}

/// A create, as far as it can be done without the server.
struct Prepared {
    composed: Composed,
    /// Only for a reply.
    recipients: Option<Vec<String>>,
    warnings: Vec<&'static str>,
}

fn prepare(
    asked: Create,
    original: Option<Original>,
    senders: &Senders,
    now: Timestamp,
) -> Result<Prepared> {
    let (is_reply, mut warnings) = (asked.reply.is_some(), Vec::new());
    let content = match original {
        Some(original) => original::content(asked, original, senders, &mut warnings)?,
        None => Content::new(asked, senders)?,
    };
    let content = content.checked().map_err(|mut error| {
        // What was left out may be the very cause.
        let causes = warnings
            .iter()
            .map(|one| format!(". {}", one.trim_end_matches('.')));
        error.message.extend(causes);
        error
    })?;
    Ok(Prepared {
        recipients: is_reply.then(|| content.recipients().map(|one| one.email().into()).collect()),
        composed: Composed::new(content, now)?,
        warnings,
    })
}

/// The message that the draft answers or forwards, if there is one.
async fn get_original(daemon: &MailDraft, call: &Call, asked: &Create) -> Result<Option<Original>> {
    // A reply stays in the account of its original. A forward may go to another.
    let (reference, purpose, account) = match (&asked.reply, &asked.forward) {
        (Some(reference), _) if asked.quote => (reference, Purpose::Quote, &asked.account),
        (Some(reference), _) => (reference, Purpose::Reply, &asked.account),
        (None, Some(reference)) => (reference, Purpose::Forward, &None),
        (None, None) => return Ok(None),
    };
    let request = GetOriginal {
        reference: reference.clone(),
        purpose,
        account: account.clone(),
    };
    let original = call.delegate(&daemon.mail_read, &request).await?;
    call.touch(reference);
    Ok(Some(original))
}

/// Learns whether the server keeps our marker, and clears leftovers. The draft is saved whatever
/// happens here, so a failure only means that the next create tries again.
async fn read_back(
    call: &Call,
    account: &Account,
    permit: &WritePermit<'_>,
    id: &DraftId,
) -> Result<()> {
    let _lock = call.lock(account.lock.lock()).await;
    let copies = account.copies(call, Some(id)).await?;
    match plan::ownership(&copies, id) {
        Ownership::Ours(_) => account.keeps_marker.set(Some(true)),
        // A create that was repeated with its key tells nothing: the owner has had time to edit.
        Ownership::Edited if permit.has_begun() => account.keeps_marker.set(Some(false)),
        Ownership::Edited | Ownership::Missing => {}
    }
    if let Ok(uid_plus) = account.uid_plus().await {
        let leftovers = plan::leftovers(&copies);
        account.remove(permit, id, &leftovers, &uid_plus).await?;
    }
    account.may_have_leftovers.set(false);
    Ok(())
}
