//! What the mailbox knows of a message that its own header cannot tell: whether the owner wrote
//! it, whether it is an unsent draft, and whether an owner released it.

use std::collections::HashMap;
use std::convert::identity;

use orga_api::Result;
use orga_daemon::Call;
use orga_imap::{Flags, Role};
use orga_screen::{Authorship, Context};

use crate::copies::{self, Lookup};
use crate::entry::Provenance;
use crate::fingerprint::{Fingerprint, REPLY_FIELDS};
use crate::folder::AllowedFolder;
use crate::store::Store;
use crate::stored::{Stored, masked_until};

/// One for each message. Ordinary received mail costs no round trip.
pub(crate) async fn of<'a>(
    store: &Store,
    call: &Call,
    messages: &[(Stored<'a>, Fingerprint<'a>)],
) -> Result<Vec<Provenance>> {
    let (mut for_sent, mut for_drafts) = (HashMap::new(), HashMap::new());
    for (stored, fingerprint) in messages {
        let reference = stored.location.reference();
        if is_from_owner(stored) && authorship(stored, false) == Authorship::Unknown {
            for_sent.insert(reference, fingerprint);
        }
        if !stored.has_results()
            && !is_marked_as_draft(fingerprint, stored.flags)
            && stored.location.folder.account().has_labels().await?
        {
            for_drafts.insert(reference, fingerprint);
        }
    }
    // Gmail may file a forged mail under Sent, but with its results.
    let lookups = Lookup::by_account(for_sent.values().copied(), AllowedFolder::sent).await?;
    let sent = copies::with_copy(call, lookups, |copy, _| !copy.has_results()).await?;
    let lookups = Lookup::by_account(
        for_drafts.values().copied(),
        AllowedFolder::drafts_to_compare,
    );
    let drafts = copies::with_copy(call, lookups.await?, |_, _| true).await?;

    let mut all = Vec::new();
    for (stored, fingerprint) in messages {
        let reference = stored.location.reference();
        let (is_in_sent, is_in_drafts) = (sent.contains(&reference), drafts.contains(&reference));
        all.push(Provenance {
            context: context(store, call, fingerprint, authorship(stored, is_in_sent)).await?,
            is_draft: is_in_drafts || is_marked_as_draft(fingerprint, stored.flags),
            is_in_sent: for_sent.contains_key(&reference).then_some(is_in_sent),
            is_in_drafts: for_drafts.contains_key(&reference).then_some(is_in_drafts),
        });
    }
    Ok(all)
}

/// What was known of a message when it was judged, as it is now. `None` if it has changed so that
/// the verdict may no longer hold. The index itself follows the copies in Sent and Drafts.
pub(crate) async fn renew(
    store: &Store,
    call: &Call,
    then: Provenance,
    message: &Fingerprint<'_>,
    flags: Flags,
) -> Result<Option<Provenance>> {
    let context = context(store, call, message, then.context.authorship).await?;
    let is_draft = then.is_in_drafts == Some(true) || is_marked_as_draft(message, flags);
    let holds = is_draft == then.is_draft
        && context.released == then.context.released
        && (then.context.is_recent || !context.is_recent);
    Ok(holds.then_some(Provenance { context, ..then }))
}

async fn context(
    store: &Store,
    call: &Call,
    message: &Fingerprint<'_>,
    authorship: Authorship,
) -> Result<Context> {
    Ok(Context {
        authorship,
        is_recent: call.now.timestamp() < masked_until(message.arrived),
        released: is_released(store, call, message).await?,
    })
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
    let is_note =
        || are_owners(["to", "cc"]).any(identity) && are_owners(REPLY_FIELDS).all(identity);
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
fn is_marked_as_draft(message: &Fingerprint<'_>, flags: Flags) -> bool {
    let folder = &message.location.folder;
    match folder.role() {
        _ if folder.listed().has_drafts => true,
        Some(Role::Sent) => false,
        _ => flags.draft && !message.has_results(),
    }
}

async fn is_released(store: &Store, call: &Call, message: &Fingerprint<'_>) -> Result<bool> {
    if store.is_released(&message.location)? {
        return Ok(true);
    }
    let released = store.released_contents(&message.location, &message.hashes.release_key)?;
    Ok(!released.is_empty()
        && (message.content(call).await?).is_some_and(|own| released.contains(&own)))
}
