//! `search`: the server proposes, and what the caller would be shown decides.

mod cursor;
mod filter;
mod newest;
mod scan;

use orga_api::mail_read::{FolderName, Messages, Search, Summary};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_daemon::{Call, Named};

use crate::MailRead;
use crate::account::{self, Account, Place};
use crate::judged::Judged;
use crate::reading::Reading;
use cursor::Cursor;
pub(crate) use filter::Filter;
pub(crate) use newest::Top;
use scan::Scan;

/// Messages fetched in one round trip, at most. It bounds memory.
pub(crate) const BATCH: usize = 25;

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
    present: impl Fn(&Judged<'_>, bool) -> T,
) -> Result<Found<T>> {
    let accounts = daemon.accounts.for_read(call, asked.account.as_ref())?;
    let cursor: Cursor = asked
        .cursor
        .as_deref()
        .map(str::parse)
        .transpose()?
        .unwrap_or_default();
    let places = places(&accounts, asked).await?;
    cursor.check_belongs_to(&places)?;
    let several = asked.all_folders || places.iter().any(|one| one.name() != places[0].name());
    let mut page = PageOfHits::new(asked.limit.get(), cursor, |one| present(one, several));

    if let ([only], true) = (&places[..], filter.is_empty() && page.cursor.is_empty()) {
        let (stored, is_all) = newest::fetch(only, BATCH.min(page.wanted())).await?;
        if page
            .fill(Reading::new(daemon, stored, filter.depth()), filter)
            .await?
            || is_all
        {
            return Ok(page.finish(None));
        }
    }

    let (mut scan, shut) = Scan::begin(places, filter, &page.cursor, asked.all_folders).await?;
    let mut batch_size = BATCH.min(page.wanted());
    loop {
        let batch = scan.next(batch_size).await?;
        if batch.is_empty()
            || page
                .fill(daemon.read(&batch, filter.depth()).await?, filter)
                .await?
        {
            return Ok(page.finish(account::warn_of_shut(&shut)));
        }
        batch_size = BATCH;
    }
}

async fn places<'a>(accounts: &[&'a Named<Account>], asked: &Search) -> Result<Vec<Place<'a>>> {
    if asked.all_folders && !asked.folder.is_empty() {
        return Err(invalid("give --folder or --all-folders, not both"));
    }
    let mut places = Vec::new();
    if asked.all_folders {
        for account in accounts {
            places.extend(Place::all(account).await?);
        }
        return Ok(places);
    }
    let inbox: [FolderName; 1] = ["INBOX".parse()?];
    for name in if asked.folder.is_empty() {
        &inbox
    } else {
        &*asked.folder
    } {
        for place in named_anywhere(accounts, name).await? {
            if !places.contains(&place) {
                places.push(place);
            }
        }
    }
    places.sort_by_key(|place| &place.account().name);
    Ok(places)
}

/// The folder of that name in each account that has and allows it. At least one must.
pub(crate) async fn named_anywhere<'a>(
    accounts: &[&'a Named<Account>],
    name: &str,
) -> Result<Vec<Place<'a>>> {
    let (mut places, mut refusal) = (Vec::new(), None);
    for account in accounts {
        match Place::named(account, name).await {
            Ok(place) => places.push(place),
            Err(error) if matches!(error.code, Code::NotFound | Code::Denied) => {
                refusal = Some(error)
            }
            Err(error) => return Err(error),
        }
    }
    refusal
        .filter(|_| places.is_empty())
        .map_or(Ok(places), Err)
}

/// Collects hits. It takes one more than it gives to know that there is a next page, since a
/// cursor that led to nothing would tell of hits that were dropped.
struct PageOfHits<T, F> {
    limit: usize,
    cursor: Cursor,
    present: F,
    items: Vec<T>,
    /// What tells a copy of each item: its arrival, size and Message-ID.
    identities: Vec<(jiff::Timestamp, usize, Option<String>)>,
    has_more: bool,
}

impl<T, F: Fn(&Judged<'_>) -> T> PageOfHits<T, F> {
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
    async fn fill(&mut self, mut reading: Reading<'_, '_>, filter: &Filter) -> Result<bool> {
        while let Some(hit) = reading.next().await? {
            if filter.keeps(&hit) && self.add(&hit) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds a hit, and says whether the page is complete.
    fn add(&mut self, hit: &Judged<'_>) -> bool {
        let stored = &hit.stored;
        let identity = (
            stored.arrived,
            stored.size,
            stored.message.identifiers().message_id,
        );
        if !(stored.location.place.is_view() && self.identities.contains(&identity)) {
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
