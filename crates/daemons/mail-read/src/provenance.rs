//! What the mailbox knows of a message that its own header cannot tell: whether the owner wrote
//! it, whether it is an unsent draft, and whether an owner released it.

use std::convert::identity;

use orga_api::Result;
use orga_daemon::Call;
use orga_imap::Role;
use orga_screen::{Authorship, Context};

use crate::copies::{self, Lookup};
use crate::fingerprint::Fingerprint;
use crate::folder::AllowedFolder;
use crate::store::Store;
use crate::stored::Stored;

pub(crate) struct Provenance {
    pub(crate) context: Context,
    pub(crate) is_draft: bool,
}

/// One for each message. Ordinary received mail costs no round trip.
pub(crate) async fn of(
    store: &Store,
    call: &Call,
    messages: &[Stored<'_>],
) -> Result<Vec<Provenance>> {
    let fingerprints: Vec<_> = messages.iter().map(Fingerprint::of).collect();
    let mut accounts = Vec::from_iter(messages.iter().map(|one| one.location.folder.account()));
    accounts.sort_by_key(|account| &account.name);
    accounts.dedup_by_key(|account| &account.name);

    let (mut in_sent, mut in_drafts) = (Vec::new(), Vec::new());
    for account in accounts {
        let those = |test: fn(&Stored<'_>) -> bool| {
            let is_here = |one: &Stored<'_>| one.location.folder.account().name == account.name;
            let pairs = messages.iter().zip(&fingerprints);
            Vec::from_iter(
                pairs
                    .filter(|(one, _)| is_here(one) && test(one))
                    .map(|pair| pair.1),
            )
        };
        let messages =
            those(|one| is_from_owner(one) && authorship(one, false) == Authorship::Unknown);
        if !messages.is_empty()
            && let Some(folder) = AllowedFolder::sent(account).await?
        {
            in_sent.push(Lookup { folder, messages });
        }
        let messages = those(|one| !one.has_results() && !is_marked_as_draft(one));
        if !messages.is_empty()
            && account.has_labels().await?
            && let Some(folder) = AllowedFolder::drafts_to_compare(account).await?
        {
            in_drafts.push(Lookup { folder, messages });
        }
    }
    // Gmail may file a forged mail under Sent, but with its results.
    let sent = copies::with_copy(call, in_sent, &[], |copy| !copy.has_results()).await?;
    let drafts = copies::with_copy(call, in_drafts, &[], |_| true).await?;

    let mut all = Vec::new();
    for (stored, fingerprint) in messages.iter().zip(&fingerprints) {
        let reference = stored.location.reference();
        let context = Context {
            authorship: authorship(stored, sent.contains(&reference)),
            is_recent: call.now.timestamp() < stored.masked_until(),
            released: is_released(store, call, fingerprint).await?,
        };
        let is_draft = is_marked_as_draft(stored) || drafts.contains(&reference);
        all.push(Provenance { context, is_draft });
    }
    Ok(all)
}

pub(crate) fn is_from_owner(stored: &Stored<'_>) -> bool {
    let account = stored.location.folder.account();
    matches!(&stored.message.mailboxes("from")[..], [sender] if account.is_owner(sender))
}

fn authorship(stored: &Stored<'_>, has_copy_in_sent: bool) -> Authorship {
    let (folder, message) = (&stored.location.folder, &stored.message);
    let are_owners = |fields: [&'static str; 2]| {
        let mailboxes = fields
            .into_iter()
            .flat_map(|field| message.mailboxes(field));
        mailboxes.map(|one| folder.account().is_owner(&one))
    };
    // A recipient can send the same content again, with replies going elsewhere.
    let is_note = || {
        are_owners(["to", "cc"]).any(identity)
            && are_owners(["reply-to", "mail-followup-to"]).all(identity)
    };
    // Every server on the way adds a Received field, so only a mail program files mail without.
    let was_delivered = stored.has_results() || message.header.first("received").is_some();
    let is_own_folder = folder.role() == Some(Role::Sent) || folder.listed().has_drafts;
    match folder.role() {
        _ if is_own_folder && stored.has_results() => Authorship::Doubtful,
        _ if is_own_folder => Authorship::Owner,
        Some(Role::Inbox) if has_copy_in_sent && is_note() => Authorship::NoteToSelf,
        _ if has_copy_in_sent => Authorship::Owner,
        Some(Role::Inbox | Role::Junk) => Authorship::Unknown,
        _ if !was_delivered && is_from_owner(stored) => Authorship::Owner,
        _ => Authorship::Unknown,
    }
}

/// A discarded draft keeps its flag in Trash. Some programs leave it on mail that they have sent.
fn is_marked_as_draft(stored: &Stored<'_>) -> bool {
    match stored.location.folder.role() {
        _ if stored.location.folder.listed().has_drafts => true,
        Some(Role::Sent) => false,
        _ => stored.flags.draft && !stored.has_results(),
    }
}

async fn is_released(store: &Store, call: &Call, message: &Fingerprint<'_>) -> Result<bool> {
    if store.is_released(&message.location)? {
        return Ok(true);
    }
    let released = store.released_contents(&message.location, &message.release_key)?;
    Ok(!released.is_empty()
        && (message.content(call).await?).is_some_and(|own| released.contains(&own)))
}
