//! `search`: the index or the server finds candidates, and a candidate is a hit only if it matches in what the
//! caller would be shown.

mod criteria;
mod cursor;
mod filter;
mod page;
mod scan;
mod source;

use futures_util::future::try_join_all;
use orga_api::mail_draft::ListReplies;
use orga_api::mail_read::{FolderName, Item, Messages, Search, Summary};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_daemon::{Call, Named};

use crate::account::Account;
use crate::daemon::MailRead;
use crate::folder::{AllowedFolder, named_anywhere, warn_of_refused};
use crate::indexing::{Patience, require_index};
use crate::screened::Screened;
use crate::stored::BATCH;
use cursor::Cursor;
pub(crate) use filter::Filter;
use page::{Found, Page};
use scan::Scan;

pub(crate) async fn search(
    daemon: &MailRead,
    call: &Call,
    asked: Search,
) -> Result<Messages<Summary>> {
    let filter = Filter::new(&asked, &call.now)?;
    let found = find(daemon, call, &asked, &filter, async |one, several| {
        let message_id = one.fingerprint.hashes.message_id.clone();
        (one.summary(daemon, call, several).await, message_id)
    });
    let mut found = found.await?;
    if asked.needs_reply && !found.items.is_empty() {
        let noted = note_reply_drafts(daemon, call, &mut found.items).await;
        let lack = |error| format!("Waiting drafts are not shown: {error}.");
        found.warning = found.warning.or(noted.err().map(lack));
    }
    Ok(Messages {
        messages: found.items.into_iter().map(|(item, _)| item).collect(),
        next_cursor: found.next_cursor,
        more: None,
        warning: found.warning,
    })
}

/// Drafts is closed to this daemon, so it asks the one that keeps the agents' drafts.
async fn note_reply_drafts(
    daemon: &MailRead,
    call: &Call,
    hits: &mut [(Item<Summary>, Option<String>)],
) -> Result<()> {
    let drafts = call.consult(&daemon.mail_draft, &ListReplies {}).await?;
    let drafts = drafts.unwrap_or_default().replies;
    for hit in hits {
        if let (Item::Shown(summary), Some(message_id)) = hit {
            let draft = drafts.get(message_id.trim_matches(['<', '>']));
            summary.reply_draft = draft.map(ToString::to_string);
        }
    }
    Ok(())
}

/// Finds a page. `present` gets each hit, and whether several folders were searched.
pub(crate) async fn find<'a, T>(
    daemon: &'a MailRead,
    call: &Call,
    asked: &Search,
    filter: &Filter,
    present: impl AsyncFn(&Screened<'a>, bool) -> T,
) -> Result<Found<T>> {
    let accounts = daemon.accounts.for_read(call, asked.account.as_ref())?;
    let cursor: Cursor = asked
        .cursor
        .as_deref()
        .map(str::parse)
        .transpose()?
        .unwrap_or_default();
    let (folders, warning) = checked_folders(daemon, call, &accounts, asked, filter).await?;
    cursor.check_belongs_to(&folders)?;
    let several = asked.all_folders || folders.iter().any(|one| one.name() != folders[0].name());
    let mut labels = Vec::new();
    for folder in &folders {
        if several && folder.account().has_labels().await? {
            labels.push(folder.clone());
        }
    }

    let mut scan = Scan::begin(call, folders, filter, &cursor, asked.all_folders).await?;
    let present = async |one: &Screened<'a>| present(one, several).await;
    let mut page = Page::new(call, filter, asked.limit.get(), cursor, present);
    let mut batch_size = BATCH.min(page.wanted());
    loop {
        let candidates = scan.next(batch_size).await?;
        let is_end = candidates.is_empty();
        let candidates = filter.keep_unanswered(call, candidates).await?;
        let reading = daemon.read(call, &candidates, filter.depth()).await?;
        if is_end || page.fill(reading, &labels).await? {
            let lacks = [warning.or(warn_of_refused(&scan.refused)), filter.warning()];
            let lacks = lacks.into_iter().flatten();
            return Ok(page.finish(lacks.reduce(|one, other| format!("{one} {other}"))));
        }
        batch_size = BATCH;
    }
}

/// The folders to search, and the warning if only the index can answer and it lacks something.
async fn checked_folders<'a>(
    daemon: &MailRead,
    call: &Call,
    accounts: &[&'a Named<Account>],
    asked: &Search,
    filter: &Filter,
) -> Result<(Vec<AllowedFolder<'a>>, Option<String>)> {
    if asked.all_folders && !asked.folder.is_empty() {
        return Err(invalid("give --folder or --all-folders, not both"));
    }
    let patience = if filter.needs_index() {
        Patience::Long
    } else {
        Patience::Short
    };
    let named = match asked.all_folders {
        true => None,
        false => Some(named_folders(call, accounts, asked).await?),
    };
    let mut folders = match &named {
        Some(named) if !filter.needs_conversations() => {
            daemon.check(call, named.clone(), patience).await?
        }
        // An answer may be in any folder.
        _ => {
            let all = accounts
                .iter()
                .map(|account| daemon.check_all(call, account, patience));
            try_join_all(all).await?.concat()
        }
    };
    let warning = match filter.needs_index() {
        true => require_index(&folders)?,
        false => None,
    };
    folders.retain(|folder| folder.is_permitted(call));
    folders.retain(|folder| named.as_ref().is_none_or(|named| named.contains(folder)));
    Ok((folders, warning))
}

async fn named_folders<'a>(
    call: &Call,
    accounts: &[&'a Named<Account>],
    asked: &Search,
) -> Result<Vec<AllowedFolder<'a>>> {
    if asked.awaiting_reply && asked.folder.is_empty() {
        let sent =
            try_join_all(accounts.iter().map(|account| AllowedFolder::sent(account))).await?;
        let sent = Vec::from_iter(
            sent.into_iter()
                .flatten()
                .filter(|one| one.is_permitted(call)),
        );
        return Some(sent).filter(|sent| !sent.is_empty()).ok_or_else(|| {
            Code::NotFound
                .because("there is no Sent folder that may be read")
                .hint("Name the folder of sent mail with --folder.")
        });
    }
    let inbox: [FolderName; 1] = ["INBOX".parse()?];
    let names = if asked.folder.is_empty() {
        &inbox
    } else {
        &*asked.folder
    };
    let mut folders = Vec::new();
    for name in names {
        for folder in named_anywhere(call, accounts, name).await? {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    folders.sort_by_key(|folder| &folder.account().name);
    Ok(folders)
}
