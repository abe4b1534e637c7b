//! A create with `--key`, which saves its draft once however often it is repeated.

use orga_api::mail_draft::{Create, DraftId, Revision};
use orga_api::value::{AccountName, Key, hex};
use orga_api::{Code, Result, wire};
use orga_daemon::{Call, Claim, Named, WritePermit};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::account::Account;
use crate::commands::in_doubt;
use crate::daemon::MailDraft;
use crate::message::{Composed, Salt};
use crate::prepare::FromOriginal;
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
    #[serde(default)]
    from_original: FromOriginal,
}

/// A draft that was saved, just now or by an earlier create with the same key.
pub(crate) struct Created<'a> {
    pub(crate) account: &'a Named<Account>,
    pub(crate) draft: Revision,
    pub(crate) from_original: FromOriginal,
    pub(crate) is_gone: bool,
}

/// Its request must hold [`orga_daemon::Keys::lock`].
#[derive(Clone, Copy)]
pub(crate) struct KeyedCreate<'a> {
    pub(crate) daemon: &'a MailDraft,
    pub(crate) call: &'a Call,
    pub(crate) key: &'a Key,
    pub(crate) fingerprint: &'a str,
}

impl<'a> KeyedCreate<'a> {
    /// The draft that this create has already saved. `None` means that it is safe to save one.
    pub(crate) async fn earlier(self, asked: Option<&AccountName>) -> Result<Option<Created<'a>>> {
        let Some((account, record, is_done)) = self.find(asked)? else {
            return Ok(None);
        };
        let (call, id) = (self.call, &record.draft.id);
        call.touch(id);
        let listing = account.list(Some(id)).await?;
        if is_done || listing.with_id(id).next().is_some() {
            (self.daemon.keys).finish(call, &account.name, self.key, &record);
            return Ok(Some(Created {
                account,
                is_gone: listing.lacks(id),
                draft: record.draft,
                from_original: record.from_original,
            }));
        }
        // Whatever has left the folder may have been this draft, sent by the owner.
        if !listing.has_all_since(record.not_before) {
            return Err(in_doubt(id).hint(
                "If it was saved, it has since been sent or deleted. For another, use a new key.",
            ));
        }
        Ok(None)
    }

    /// The record of this key and these arguments, and whether its create is known to be done.
    fn find(
        self,
        asked: Option<&AccountName>,
    ) -> Result<Option<(&'a Named<Account>, Record, bool)>> {
        let (call, MailDraft { accounts, keys, .. }) = (self.call, self.daemon);
        for account in accounts.for_read(call, asked)? {
            let found = keys.find::<Record>(call, &account.name, self.key, self.fingerprint);
            let (record, is_done) = match found {
                Ok(Some(found)) => found,
                Err(error) if error.code != Code::Conflict => return Err(error),
                // `save` reports a conflict, once it is known which account is meant.
                _ => continue,
            };
            let meant = accounts.for_write(call, asked.or(record.from_original.account.as_ref()));
            if meant.is_ok_and(|meant| meant.name == account.name) {
                return Ok(Some((account, record, is_done)));
            }
        }
        Ok(None)
    }

    /// Saves the draft, unless the key has done so in this account. `id` is used if the key is new.
    pub(crate) async fn save(
        self,
        account: &'a Named<Account>,
        permit: &WritePermit<'_>,
        id: DraftId,
        composed: Composed,
        from_original: FromOriginal,
    ) -> Result<Created<'a>> {
        // It looks again, since only the original may have told which account is meant. A key that
        // was stored beside a draft of format 1 has that draft's hash as its fingerprint.
        for fingerprint in [self.fingerprint, &composed.unsalted_hash] {
            let keyed = KeyedCreate {
                fingerprint,
                ..self
            };
            if let Some(Created { draft, is_gone, .. }) = keyed.earlier(Some(&account.name)).await?
            {
                return Ok(Created {
                    account,
                    draft,
                    from_original,
                    is_gone,
                });
            }
        }
        let (call, keys, key, salt) = (self.call, &self.daemon.keys, self.key, Salt::random());
        let fresh = Record {
            not_before: account.next_uid(&id).await?,
            draft: Revision {
                id,
                revision: 1,
                content_hash: composed.content_hash(&salt),
            },
            salt,
            from_original: from_original.clone(),
        };
        let claim = |fingerprint| keys.claim(call, &account.name, key, fingerprint, fresh.clone());
        let claim = match claim(self.fingerprint) {
            Err(error) if error.code == Code::Conflict => claim(&composed.unsalted_hash),
            claimed => claimed,
        };
        let (mut record, is_new) = match claim? {
            Claim::New(record) => (record, true),
            Claim::Unfinished(record) => (record, false),
            Claim::Done(_) => return Err(Code::Conflict.because("this key has made its draft")),
        };
        call.touch(&record.draft.id);
        let numbered = composed.number(record.draft.id, 1, &record.salt);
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
        Ok(Created {
            account,
            draft: record.draft,
            from_original,
            is_gone: false,
        })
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
