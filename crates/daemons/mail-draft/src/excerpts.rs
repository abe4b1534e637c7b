//! The links and attachments that a request takes from messages.

use std::collections::{BTreeMap, BTreeSet};

use orga_api::mail_draft::check_attached_bytes;
use orga_api::mail_read::{
    GetOriginal, LinkId, Original, OriginalPart, PartId, Purpose, Reference,
};
use orga_api::{Code, Error, Result};
use orga_daemon::Call;

use crate::daemon::MailDraft;
use crate::links::{self, Urls};

/// The URLs of the links that `body` names. Those that are `known` to the draft are not fetched
/// again, since their message may have been moved by now.
pub(crate) async fn urls(
    daemon: &MailDraft,
    call: &Call,
    body: Option<&str>,
    known: &Urls,
) -> Result<Urls> {
    let (mut urls, mut wanted) = (Urls::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for id in links::named_in(body.unwrap_or_default())? {
        if let Some(url) = known.get(&id) {
            urls.insert(id, url.clone());
        } else {
            wanted.entry(id.reference).or_default().insert(id.ordinal);
        }
    }
    for (reference, ordinals) in wanted {
        let purpose = Purpose::Links(ordinals.iter().copied().collect());
        let original = get(daemon, call, &reference, purpose).await;
        let original = original.map_err(|error| match error.code {
            Code::NotFound => Error {
                code: Code::InvalidRequest,
                ..error
            },
            _ => error,
        });
        let original = original.map_err(|error| error.within("a link in the body"))?;
        let ids = ordinals.into_iter().map(|ordinal| LinkId {
            reference: reference.clone(),
            ordinal,
        });
        urls.extend(ids.zip(original.urls));
    }
    Ok(urls)
}

/// These attachments, each once and in this order.
pub(crate) async fn parts(
    daemon: &MailDraft,
    call: &Call,
    ids: &[PartId],
) -> Result<Vec<OriginalPart>> {
    let is_first = |(at, id): &(usize, &PartId)| !ids[..*at].contains(id);
    let distinct = Vec::from_iter(ids.iter().enumerate().filter(is_first).map(|(_, id)| id));
    let mut parts: Vec<OriginalPart> = Vec::new();
    for run in distinct.chunk_by(|one, next| one.reference == next.reference) {
        let purpose = Purpose::Parts(run.iter().map(|id| id.part.clone()).collect());
        let original = get(daemon, call, &run[0].reference, purpose).await;
        let named = format!("--attach-part {}", run[0].reference);
        parts.extend(original.map_err(|error| error.within(named))?.parts);
        check_attached_bytes(parts.iter().map(|part| part.data.0.len()).sum())?;
        run.iter().for_each(|id| call.touch(id));
    }
    Ok(parts)
}

async fn get(
    daemon: &MailDraft,
    call: &Call,
    reference: &Reference,
    purpose: Purpose,
) -> Result<Original> {
    let request = GetOriginal {
        reference: reference.clone(),
        purpose,
        invitation: false,
        account: None,
    };
    let original = call.delegate(&daemon.mail_read, &request).await?;
    call.touch(reference);
    Ok(original)
}
