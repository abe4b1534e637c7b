//! `search`: the server finds candidates, and a candidate is a hit only if it matches in what the
//! caller would be shown.

mod cursor;
mod filter;
mod newest;
mod page;
mod scan;

use orga_api::Result;
use orga_api::mail_read::{FolderName, Messages, Search, Summary};
use orga_api::value::invalid;
use orga_daemon::{Call, Named};

use crate::account::Account;
use crate::daemon::MailRead;
use crate::folder::{AllowedFolder, named_anywhere, warn_of_refused};
use crate::reading::Reading;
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
    let found = find(daemon, call, &asked, &filter, |one, several| {
        one.summary(daemon, call, several)
    });
    let found = found.await?;
    Ok(Messages {
        messages: found.items,
        next_cursor: found.next_cursor,
        more: None,
        warning: found.warning,
    })
}

/// Finds a page. `present` gets each hit, and whether several folders were searched.
pub(crate) async fn find<T>(
    daemon: &MailRead,
    call: &Call,
    asked: &Search,
    filter: &Filter,
    present: impl Fn(&Screened<'_>, bool) -> T,
) -> Result<Found<T>> {
    let accounts = daemon.accounts.for_read(call, asked.account.as_ref())?;
    let cursor: Cursor = asked
        .cursor
        .as_deref()
        .map(str::parse)
        .transpose()?
        .unwrap_or_default();
    let folders = folders(&accounts, asked).await?;
    cursor.check_belongs_to(&folders)?;
    let several = asked.all_folders || folders.iter().any(|one| one.name() != folders[0].name());
    let mut page = Page::new(call, filter, asked.limit.get(), cursor, |one| {
        present(one, several)
    });

    if let ([only], true) = (&folders[..], filter.is_empty() && page.cursor().is_empty()) {
        let (stored, is_all) = newest::fetch(only, BATCH.min(page.wanted())).await?;
        let reading = Reading::new(daemon, call, stored, filter.depth()).await?;
        if page.fill(reading, &[]).await? || is_all {
            return Ok(page.finish(None));
        }
    }

    let mut labels = Vec::new();
    for folder in &folders {
        if several && folder.account().has_labels().await? {
            labels.push(folder.clone());
        }
    }
    let (mut scan, refused) =
        Scan::begin(folders, filter, page.cursor(), asked.all_folders).await?;
    let mut batch_size = BATCH.min(page.wanted());
    loop {
        let batch = scan.next(batch_size).await?;
        let reading = daemon.read(call, &batch, filter.depth()).await?;
        if batch.is_empty() || page.fill(reading, &labels).await? {
            return Ok(page.finish(warn_of_refused(&refused)));
        }
        batch_size = BATCH;
    }
}

async fn folders<'a>(
    accounts: &[&'a Named<Account>],
    asked: &Search,
) -> Result<Vec<AllowedFolder<'a>>> {
    if asked.all_folders && !asked.folder.is_empty() {
        return Err(invalid("give --folder or --all-folders, not both"));
    }
    let mut folders = Vec::new();
    if asked.all_folders {
        for account in accounts {
            folders.extend(AllowedFolder::all(account).await?);
        }
        return Ok(folders);
    }
    let inbox: [FolderName; 1] = ["INBOX".parse()?];
    for name in if asked.folder.is_empty() {
        &inbox
    } else {
        &*asked.folder
    } {
        for folder in named_anywhere(accounts, name).await? {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    folders.sort_by_key(|folder| &folder.account().name);
    Ok(folders)
}
