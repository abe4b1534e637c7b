//! A create with `--key`, which saves its draft once however often it is repeated.

use orga_api::mail_draft::{Create, DraftId, Revision};
use orga_api::value::{Key, hex};
use orga_api::{Code, Result, wire};
use orga_daemon::{Call, Claim, Keys, Named, WritePermit};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::account::Account;
use crate::commands::in_doubt;
use crate::message::{Composed, Salt};
use crate::uid::MessageUid;

/// What is stored with a key.
#[derive(Clone, Serialize, Deserialize)]
struct Record {
    draft: Revision,
    /// If the draft arrived, then here or later.
    not_before: MessageUid,
    /// Kept so that a second attempt saves the very same revision. Format 1 had none.
    #[serde(default = "Salt::random")]
    salt: Salt,
}

/// Its request must hold [`Keys::lock`].
pub(crate) struct KeyedCreate<'a> {
    pub(crate) keys: &'a Keys,
    pub(crate) key: &'a Key,
    pub(crate) fingerprint: &'a str,
}

impl KeyedCreate<'_> {
    /// The draft that this create has already saved in this account, and whether it is gone by now.
    pub(crate) async fn earlier(
        &self,
        call: &Call,
        account: &Named<Account>,
    ) -> Result<Option<(Revision, bool)>> {
        let done = (self.keys).done(call, &account.name, self.key, self.fingerprint)?;
        let Some(Record { draft, .. }) = done else {
            return Ok(None);
        };
        call.touch(&draft.id);
        let is_gone = account.list(Some(&draft.id)).await?.lacks(&draft.id);
        Ok(Some((draft, is_gone)))
    }

    /// Gives the draft of this key, and whether it is gone by now. `id` is used if the key is new.
    pub(crate) async fn save(
        self,
        call: &Call,
        account: &Named<Account>,
        permit: &WritePermit<'_>,
        composed: Composed,
        id: DraftId,
    ) -> Result<(Revision, bool)> {
        let (keys, key, salt) = (self.keys, self.key, Salt::random());
        let fresh = Record {
            not_before: account.next_uid(&id).await?,
            draft: Revision {
                id,
                revision: 1,
                content_hash: composed.content_hash(&salt),
            },
            salt,
        };
        let claim = |fingerprint| keys.claim(call, &account.name, key, fingerprint, fresh.clone());
        let claim = match claim(self.fingerprint) {
            // A key that was stored beside a draft of format 1 has that draft's hash instead.
            Err(error) if error.code == Code::Conflict => claim(&composed.unsalted_hash),
            claimed => claimed,
        }?;
        let is_new = matches!(claim, Claim::New(_));
        let (Claim::New(record) | Claim::Unfinished(record) | Claim::Done(record)) = &claim;
        let (mut record, id) = (record.clone(), &record.draft.id);
        call.touch(id);

        if !is_new {
            let listing = account.list(Some(id)).await?;
            if matches!(claim, Claim::Done(_)) || listing.with_id(id).next().is_some() {
                keys.finish(call, &account.name, key, &record);
                return Ok((record.draft, listing.lacks(id)));
            }
            // Whatever has left the folder may have been this draft, sent by the owner.
            if !listing.has_all_since(record.not_before) {
                return Err(in_doubt(id).hint(
                    "If it was saved, it has since been sent or deleted. For another, use a new key.",
                ));
            }
        }
        let numbered = composed.number(id.clone(), 1, &record.salt);
        record.draft = numbered.revision.clone();
        // A new key is freed if nothing was saved, also if this request is dropped before it writes.
        let mut is_refused = scopeguard::guard(false, |is_refused| {
            if is_new && (is_refused || !permit.has_begun()) {
                keys.forget(call, &account.name, key);
            }
        });
        let saved = account.save(call, permit, numbered).await;
        saved.inspect_err(|error| *is_refused = error.code != Code::OutcomeUnknown)?;
        keys.finish(call, &account.name, key, &record);
        Ok((record.draft, false))
    }
}

/// Takes the key out of the arguments, and gives it with the fingerprint of the others.
pub(crate) fn take_key(mut asked: Create) -> (Create, Option<(Key, String)>) {
    // A key belongs to one account, whether or not that was named.
    let (key, account) = (asked.key.take(), asked.account.take());
    let keyed = key.map(|key| (key, fingerprint(&asked)));
    (Create { account, ..asked }, keyed)
}

/// A hash of the arguments that were given. One of the content would let a caller test guesses at
/// an original, by whether the key then conflicts. Leaving out what was not given keeps a stored
/// fingerprint valid when `create` gains an argument.
fn fingerprint(asked: &Create) -> String {
    let unset = serde_json::json!(Create::default());
    let mut given = serde_json::json!(asked);
    if let Some(arguments) = given.as_object_mut() {
        arguments.retain(|name, value| *value != unset[name]);
        arguments.sort_keys();
    }
    hex(&Sha256::digest(wire::line(&given)))
}
