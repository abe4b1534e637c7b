//! A create, as far as it can be done without the Drafts folder.

use orga_api::Result;
use orga_api::mail_draft::Create;
use orga_api::mail_read::{GetOriginal, Original, Purpose};
use orga_api::value::AccountName;
use orga_daemon::Call;
use serde::{Deserialize, Serialize};

use crate::content::{Content, Senders};
use crate::daemon::MailDraft;
use crate::message::Composed;
use crate::original;

/// What a create learns from mail-read. It is stored with a key, so that a repeat needs no original.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FromOriginal {
    pub(crate) account: Option<AccountName>,
    /// Only for a reply.
    pub(crate) recipients: Option<Vec<String>>,
    pub(crate) new_recipients: Option<Vec<String>>,
    pub(crate) warnings: Vec<String>,
}

/// Also gives the draft's recipients.
pub(crate) fn prepare(
    asked: Create,
    original: Option<Original>,
    senders: &Senders,
    now: jiff::Timestamp,
) -> Result<(Composed, FromOriginal, Vec<String>)> {
    let (is_reply, mut warnings) = (asked.reply.is_some(), Vec::new());
    let account = original.as_ref().and_then(|one| one.account.clone());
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
    let recipients = content.bare_recipients();
    let from_original = FromOriginal {
        account,
        recipients: is_reply.then(|| recipients.clone()),
        new_recipients: None,
        warnings: warnings.into_iter().map(String::from).collect(),
    };
    Ok((Composed::new(content, now)?, from_original, recipients))
}

/// The message that the draft answers or forwards, if there is one.
pub(crate) async fn get_original(
    daemon: &MailDraft,
    call: &Call,
    asked: &Create,
) -> Result<Option<Original>> {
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
