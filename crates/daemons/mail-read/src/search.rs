//! `search`: the server finds candidates, and a candidate is a hit only if it matches in what the
//! caller would be shown.

mod cursor;
mod filter;
mod newest;
mod scan;

use orga_api::Result;
use orga_api::mail_read::{FolderName, Messages, Search, Summary};
use orga_api::value::invalid;
use orga_daemon::{Call, Named};

use crate::account::{Account, AllowedFolder, named_anywhere, warn_of_refused};
use crate::daemon::MailRead;
use crate::reading::Reading;
use crate::screened::Screened;
use crate::stored::BATCH;
use cursor::Cursor;
pub(crate) use filter::Filter;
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

/// A page of hits.
pub(crate) struct Found<T> {
    pub(crate) items: Vec<T>,
    pub(crate) next_cursor: Option<String>,
    pub(crate) warning: Option<String>,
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
    let mut page = PageOfHits::new(asked.limit.get(), cursor, |one| present(one, several));

    if let ([only], true) = (&folders[..], filter.is_empty() && page.cursor.is_empty()) {
        let (stored, is_all) = newest::fetch(only, BATCH.min(page.wanted())).await?;
        if page
            .fill(
                call,
                Reading::new(daemon, call, stored, filter.depth()),
                filter,
            )
            .await?
            || is_all
        {
            return Ok(page.finish(None));
        }
    }

    let (mut scan, refused) = Scan::begin(folders, filter, &page.cursor, asked.all_folders).await?;
    let mut batch_size = BATCH.min(page.wanted());
    loop {
        let batch = scan.next(batch_size).await?;
        if batch.is_empty()
            || page
                .fill(
                    call,
                    daemon.read(call, &batch, filter.depth()).await?,
                    filter,
                )
                .await?
        {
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

/// Collects hits. It takes one more than it gives to know that there is a next page, since a
/// cursor that led to nothing would tell of hits that were dropped.
struct PageOfHits<T, F> {
    limit: usize,
    cursor: Cursor,
    present: F,
    items: Vec<T>,
    /// By which a copy of each item is known: its arrival, size and Message-ID.
    identities: Vec<(jiff::Timestamp, usize, Option<String>)>,
    has_more: bool,
}

impl<T, F: Fn(&Screened<'_>) -> T> PageOfHits<T, F> {
    fn new(limit: usize, cursor: Cursor, present: F) -> Self {
        Self {
            limit,
            cursor,
            present,
            items: Vec::new(),
            identities: Vec::new(),
            has_more: false,
        }
    }

    fn wanted(&self) -> usize {
        self.limit + 1 - self.items.len()
    }

    /// Adds what the filter keeps, and says whether the page is complete.
    async fn fill(
        &mut self,
        call: &Call,
        mut reading: Reading<'_, '_>,
        filter: &Filter,
    ) -> Result<bool> {
        while let Some(hit) = reading.next().await? {
            if filter.keeps(call, &hit).await? && self.add(&hit) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds a hit, and says whether the page is complete.
    fn add(&mut self, hit: &Screened<'_>) -> bool {
        let stored = &hit.stored;
        let identity = (
            stored.arrived,
            stored.size,
            stored.message.identifiers().message_id,
        );
        if !(stored.location.folder.is_view() && self.identities.contains(&identity)) {
            if self.items.len() == self.limit {
                self.has_more = true;
                return true;
            }
            self.items.push((self.present)(hit));
            self.identities.push(identity);
        }
        self.cursor.move_to(&stored.location);
        false
    }

    fn finish(self, warning: Option<String>) -> Found<T> {
        Found {
            items: self.items,
            next_cursor: self.has_more.then(|| self.cursor.to_string()),
            warning,
        }
    }
}
