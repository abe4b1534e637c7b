//! `held` and `release`, which only owners reach.

mod files;

use orga_api::Result;
use orga_api::mail_read::{
    HeldForOwner, HeldList, ListHeld, Reference, Refs, Release, Released, Search,
};
use orga_api::value::{AccountName, cut};
use orga_daemon::Call;
use orga_imap::{Fetch, Item, Section};
use orga_mime::Message;
use orga_screen::Disposition;
use orga_text::escape_invisible_in_lines;

use crate::daemon::MailRead;
use crate::fingerprint::Fingerprint;
use crate::judging::Depth;
use crate::location::{Location, fetch_each};
use crate::screened::Screened;
use crate::search::{self, Filter};
use crate::store::HeldAttachment;
use crate::stored::{self, BATCH};

/// The most of a message's text that an owner is shown. Their mail program has the rest.
const MAX_CHARS: usize = 100_000;

pub(crate) async fn held(daemon: &MailRead, call: &Call, asked: ListHeld) -> Result<HeldList> {
    if let Some(reference) = &asked.show {
        return show(daemon, call, reference, asked.account.as_ref()).await;
    }
    let asked = Search {
        all_folders: asked.folder.is_empty(),
        folder: asked.folder,
        since: Some(asked.since.map_or_else(|| "30d".parse(), Ok)?),
        limit: asked.limit,
        cursor: asked.cursor,
        account: asked.account,
        ..Search::default()
    };
    let attachments = daemon.store.held_attachments()?;
    let filter = Filter::new(&asked, &call.now)?.only_held(attachments.keys().copied().collect());
    let found = search::find(daemon, call, &asked, &filter, async |one, _| {
        let attachment = attachments.get(&one.location().reference());
        (
            one.location().clone(),
            describe(daemon, call, one, attachment),
        )
    });
    let found = found.await?;

    // The index keeps no word of held mail.
    let (locations, described): (Vec<_>, Vec<_>) = found.items.into_iter().unzip();
    let fields = |uids| [Fetch::by_uid(uids, vec![Item::Fields("FROM SUBJECT")])];
    let fetched = fetch_each(&locations, fields).await?;
    let messages = described
        .into_iter()
        .zip(fetched)
        .filter_map(|(one, fetched)| {
            let (from, subject) =
                Message::parse(fetched?.sections.get(&Section::Header)?).for_owner();
            Some(HeldForOwner {
                from,
                subject,
                ..one
            })
        });
    Ok(HeldList {
        messages: messages.collect(),
        next_cursor: found.next_cursor,
        warning: found.warning,
    })
}

async fn show(
    daemon: &MailRead,
    call: &Call,
    reference: &Reference,
    account: Option<&AccountName>,
) -> Result<HeldList> {
    let location = Location::find(&daemon.accounts, call, reference, account).await?;
    let attachment = daemon
        .store
        .held_attachments()?
        .remove(&location.reference());
    let policy = location.folder.account().policy.clone();
    let one = daemon.open(call, &location, Depth::Whole).await?;
    let message = one.stored.message.clone();
    let mut text = call
        .compute(move || orga_screen::text_for_owner(&message, &policy))
        .await?;
    let mut held_files = String::new();
    let reading = files::add_held(call, &one, attachment.as_ref(), &mut held_files);
    let has_all_files = call.if_time_allows(reading).await == Some(Ok(true));
    if !held_files.is_empty() {
        // What was held comes first, since the end may be cut.
        text = match one.mail() {
            Some(_) => format!("{held_files}[The message]\n{text}"),
            None => format!("{text}\n\n{}", held_files.trim_end()),
        };
    }
    let (from, subject) = one.stored.message.for_owner();
    let shown = HeldForOwner {
        from,
        subject,
        truncated: cut(&mut text, MAX_CHARS) || one.stored.has_unknown_parts || !has_all_files,
        text: Some(escape_invisible_in_lines(&text)),
        ..describe(daemon, call, &one, attachment.as_ref())
    };
    Ok(HeldList {
        messages: vec![shown],
        next_cursor: None,
        warning: None,
    })
}

/// Without its sender and subject.
fn describe(
    daemon: &MailRead,
    call: &Call,
    one: &Screened<'_>,
    attachment: Option<&HeldAttachment>,
) -> HeldForOwner {
    let attachment = attachment.filter(|_| one.mail().is_some());
    let folder = &one.location().folder;
    HeldForOwner {
        held: match attachment {
            Some(held) => one.as_held(call, Disposition::Quarantine, held.reasons.clone()),
            None => one.held(call),
        },
        account: daemon.accounts.label(call, folder.account()),
        folder: folder.name(),
        from: String::new(),
        subject: String::new(),
        part: attachment.map(|held| held.part.clone()),
        text: None,
        truncated: false,
    }
}

/// A message that passes the screen can be released too, since it may be masked, or one of its
/// attachments held. Nothing is released unless every ref is good.
pub(crate) async fn release(daemon: &MailRead, call: &Call, asked: Release) -> Result<Released> {
    let refs: Vec<_> = asked
        .reference
        .into_iter()
        .chain(asked.refs.into_vec())
        .collect();
    let locations =
        Location::find_all(&daemon.accounts, call, &refs, asked.account.as_ref()).await?;
    let mut hashes = Vec::new();
    for batch in locations.chunks(BATCH) {
        for (location, stored) in batch.iter().zip(stored::fetch(batch).await?) {
            let message = Fingerprint::of(&stored.ok_or_else(|| location.reference().stale())?);
            hashes.push((message.hashes.release_key, message.content(call).await?));
        }
    }
    for (location, (header, content)) in locations.iter().zip(hashes) {
        if let Some(content) = content {
            daemon.store.release_content(location, &header, &content)?;
        }
        daemon.store.release(location)?;
    }
    daemon.new_mail.notify_waiters();
    let released = match &refs[..] {
        [only] => Refs::One(only.to_string()),
        all => Refs::Several(all.iter().map(ToString::to_string).collect()),
    };
    Ok(Released { released })
}
