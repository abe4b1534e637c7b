//! `create`

use orga_api::Result;
use orga_api::mail_draft::{Create, DraftId, Saved, attached_bytes};
use orga_daemon::{Call, WritePermit};

use crate::account::Account;
use crate::daemon::MailDraft;
use crate::keyed::{Created, KeyedCreate, take_key};
use crate::look::Intent;
use crate::markdown::MAX_HTML;
use crate::message::{MAX_DRAFT_BYTES, Salt, memory_for};
use crate::plan::{self, Ownership};
use crate::prepare::{Taken, prepare};
use crate::recipients;
use crate::request::check_create;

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
    let takes_bytes = asked.quote || asked.forward.is_some() || !asked.attach_part.is_empty();
    let size = if takes_bytes {
        MAX_DRAFT_BYTES
    } else {
        attached_bytes(&asked.attachments) + if asked.markdown { MAX_HTML } else { 0 }
    };
    call.reserve(memory_for(size)).await;
    let (asked, key) = match asked.key {
        Some(_) => call.compute(|| take_key(asked)).await?,
        None => (asked, None),
    };
    let keyed = key.as_ref().map(|(key, fingerprint)| KeyedCreate {
        daemon,
        call,
        key,
        fingerprint,
    });

    let earlier = match &keyed {
        Some(keyed) => keyed.earlier(asked.account.as_ref()).await?,
        None => None,
    };
    let Created {
        account,
        draft,
        from_original,
        is_gone,
    } = match earlier {
        Some(created) => created,
        None => save(daemon, call, &permit, asked, keyed).await?,
    };
    if account.keeps_marker.get().is_none() || account.may_have_leftovers.get() {
        call.if_time_allows(read_back(call, account, &permit, &draft.id))
            .await;
    }
    let mut warnings = from_original.warnings;
    warnings.extend((account.keeps_marker.get() == Some(false)).then(|| MARKER_DROPPED.into()));
    Ok(Saved {
        draft,
        account: daemon.accounts.label(call, account),
        recipients: from_original.recipients,
        new_recipients: from_original.new_recipients,
        gone: is_gone.then_some(true),
        warning: (!warnings.is_empty()).then(|| warnings.join(" ")),
    })
}

async fn save<'a>(
    daemon: &'a MailDraft,
    call: &'a Call,
    permit: &WritePermit<'_>,
    asked: Create,
    keyed: Option<KeyedCreate<'a>>,
) -> Result<Created<'a>> {
    let taken = Taken::get(daemon, call, &asked).await?;
    let of_original = taken.original.as_ref().and_then(|one| one.account.as_ref());
    let account = (daemon.accounts).for_write(call, asked.account.as_ref().or(of_original))?;
    let (senders, now) = (account.senders.clone(), call.now.timestamp());
    let prepared = call.compute(move || prepare(asked, taken, &senders, now));
    let (composed, mut from_original, all) = prepared.await??;
    recipients::check_gives_no_order(daemon, &all)?;
    from_original.new_recipients = recipients::new_among(daemon, call, all).await;

    let id = DraftId::from_number(uuid::Uuid::new_v4().as_u128());
    daemon.reach.add(call, &id);
    if let Some(keyed) = keyed {
        return keyed
            .save(account, permit, id, composed, from_original)
            .await;
    }
    call.touch(&id);
    let numbered = composed.number(id, 1, &Salt::random());
    let draft = numbered.revision.clone();
    account.save(call, permit, numbered).await?;
    Ok(Created {
        account,
        draft,
        from_original,
        is_gone: false,
    })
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
    let (copies, _) = account.look(call, id, Intent::Check).await?;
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
