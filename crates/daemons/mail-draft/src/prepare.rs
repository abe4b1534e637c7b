//! A create, as far as it can be done without the Drafts folder.

use orga_api::Result;
use orga_api::mail_draft::Create;
use orga_api::mail_read::{GetOriginal, Original, OriginalPart, Purpose};
use orga_api::value::AccountName;
use orga_daemon::Call;
use serde::{Deserialize, Serialize};

use crate::content::{Content, Senders};
use crate::daemon::MailDraft;
use crate::links::{self, Urls};
use crate::message::Composed;
use crate::{excerpts, original};

pub(crate) const PLACEHOLDER: &str = "The body has a `[link: HOST]`, which stays as it is. For \
    the real link, write `[link: ID]` with an `id` from `orga-mail-read show --links`.";

/// All that a create takes from messages.
pub(crate) struct Taken {
    pub(crate) original: Option<Original>,
    urls: Urls,
    parts: Vec<OriginalPart>,
}

impl Taken {
    pub(crate) async fn get(daemon: &MailDraft, call: &Call, asked: &Create) -> Result<Self> {
        Ok(Self {
            urls: excerpts::urls(daemon, call, asked.body.as_deref(), &Urls::new()).await?,
            original: get_original(daemon, call, asked).await?,
            parts: excerpts::parts(daemon, call, &asked.attach_part).await?,
        })
    }
}

/// What a create learns from mail-read. It is stored with a key, so that a repeat needs no original.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FromOriginal {
    pub(crate) account: Option<AccountName>,
    /// Only if the original chose them.
    pub(crate) recipients: Option<Vec<String>>,
    pub(crate) new_recipients: Option<Vec<String>>,
    pub(crate) warnings: Vec<String>,
}

/// Also gives the draft's recipients.
pub(crate) fn prepare(
    asked: Create,
    Taken {
        original,
        urls,
        parts,
    }: Taken,
    senders: &Senders,
    now: jiff::Timestamp,
) -> Result<(Composed, FromOriginal, Vec<String>)> {
    let is_reply = asked.reply.is_some() || asked.unsubscribe.is_some();
    let has_placeholder = asked.body.as_deref().is_some_and(links::has_placeholder);
    let mut warnings = Vec::new();
    let account = original.as_ref().and_then(|one| one.account.clone());
    let mut content = match original {
        Some(original) => original::content(asked, original, senders, now, &mut warnings)?,
        None => Content::new(asked, senders)?,
    };
    content.writing.urls = urls;
    original::attach(&mut content, parts)?;
    let content = content.checked().map_err(|mut error| {
        // What was left out may be the very cause.
        let causes = warnings
            .iter()
            .map(|one| format!(". {}", one.trim_end_matches('.')));
        error.message.extend(causes);
        error
    })?;
    warnings.extend(has_placeholder.then_some(PLACEHOLDER));
    let recipients = content.bare_recipients();
    let from_original = FromOriginal {
        account,
        recipients: is_reply.then(|| recipients.clone()),
        new_recipients: None,
        warnings: warnings.into_iter().map(String::from).collect(),
    };
    Ok((Composed::new(content, now)?, from_original, recipients))
}

/// The message that the draft answers, forwards or unsubscribes from, if there is one.
async fn get_original(daemon: &MailDraft, call: &Call, asked: &Create) -> Result<Option<Original>> {
    // A reply stays in the account of its original. A forward may go to another.
    let (reference, purpose, account) = match (&asked.reply, &asked.forward, &asked.unsubscribe) {
        (Some(reference), ..) if asked.quote => (reference, Purpose::Quote, &asked.account),
        (Some(reference), ..) => (reference, Purpose::Reply, &asked.account),
        (_, Some(reference), _) => (reference, Purpose::Forward, &None),
        (.., Some(reference)) => (reference, Purpose::Unsubscribe, &asked.account),
        (None, None, None) => return Ok(None),
    };
    let request = GetOriginal {
        reference: reference.clone(),
        purpose,
        invitation: asked.rsvp.is_some(),
        account: account.clone(),
    };
    let original = call.delegate(&daemon.mail_read, &request).await?;
    call.touch(reference);
    Ok(Some(original))
}
