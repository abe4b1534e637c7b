//! What a request does before it uses the index.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::try_join_all;
use orga_api::{Code, Error, Result};
use orga_daemon::{Call, Named};
use tokio::time::timeout;

use super::batch;
use super::sync::{Scope, Sync};
use crate::account::Account;
use crate::daemon::MailRead;
use crate::folder::{AllowedFolder, unless_refused, warn_of_refused};
use crate::index::{Current, Database, Index, Standing, entries, messages};
use crate::location::Location;

/// A caller waits for the filler only if that has no more than this to read.
const SMALL_BACKLOG: u32 = 300;

/// How long a request waits for the index.
#[derive(Clone, Copy)]
pub(crate) enum Patience {
    /// The server can answer too.
    Short,
    /// Only the index can, or it is about to open.
    Long,
}

impl Patience {
    /// Waits that long at most, without counting against the request's time or turn.
    async fn wait(self, call: &Call, event: impl Future) {
        let limit = Duration::from_secs(match self {
            Self::Short => 2,
            Self::Long => 10,
        });
        call.extend(limit);
        let _ = call.idle(timeout(limit, event)).await;
    }
}

impl MailRead {
    /// Every folder of an account that may be opened, checked against the server.
    pub(crate) async fn check_all<'a>(
        &self,
        call: &Call,
        account: &'a Named<Account>,
        patience: Patience,
    ) -> Result<Vec<AllowedFolder<'a>>> {
        let standings = self.standings(call, account, Scope::All, patience).await?;
        if standings.is_empty() {
            return AllowedFolder::all(account).await;
        }
        let mut folders = AllowedFolder::among(account, &account.last_list().await?);
        apply(&standings, &mut folders);
        Ok(folders)
    }

    /// The same for some folders, which must be in the order of their accounts.
    pub(crate) async fn check<'a>(
        &self,
        call: &Call,
        mut folders: Vec<AllowedFolder<'a>>,
        patience: Patience,
    ) -> Result<Vec<AllowedFolder<'a>>> {
        let accounts =
            folders.chunk_by_mut(|one, other| one.account().name == other.account().name);
        try_join_all(accounts.map(async |folders| {
            let names = Vec::from_iter(folders.iter().map(|one| one.listed().name.clone()));
            let standings =
                self.standings(call, folders[0].account(), Scope::Only(&names), patience);
            apply(&standings.await?, folders);
            Ok::<_, Error>(())
        }))
        .await?;
        Ok(folders)
    }

    /// Checks the folders of these messages, unless one has to be fetched anyway.
    pub(crate) async fn check_if_indexed<'a>(
        &self,
        call: &Call,
        mut locations: Vec<Location<'a>>,
    ) -> Result<Vec<Location<'a>>> {
        let mut folders: Vec<AllowedFolder<'a>> = Vec::new();
        for location in &locations {
            if is_indexed(location).await != Some(true) {
                return Ok(locations);
            }
            if !folders.contains(&location.folder) {
                folders.push(location.folder.clone());
            }
        }
        folders.sort_by_key(|folder| &folder.account().name);
        for folder in self.check(call, folders, Patience::Short).await? {
            let here = locations.iter_mut().filter(|one| one.folder == folder);
            here.for_each(|location| location.folder = folder.clone());
        }
        Ok(locations)
    }

    /// By the folder's name on the wire. Empty if the index cannot be used.
    async fn standings(
        &self,
        call: &Call,
        account: &Named<Account>,
        scope: Scope<'_>,
        patience: Patience,
    ) -> Result<HashMap<String, Standing>> {
        let Some(index) = &account.index else {
            return Ok(HashMap::new());
        };
        let database = index.database();
        if !database.is_open() {
            await_filler(call, index, Patience::Long, || database.is_open()).await;
            if !database.is_open() {
                return Ok(HashMap::new());
            }
        }
        let is_filling = index.obstacle.borrow().is_none();
        let sync = match Sync::run(call, account, &database, scope, is_filling).await {
            // The server may still answer what a search needs.
            Err(error) if error.code == Code::UpstreamError => return Ok(HashMap::new()),
            outcome => outcome?,
        };
        if !self
            .follow_releases(call, account, index, &database)
            .await?
        {
            return Ok(HashMap::new());
        }
        batch::add_arrivals(self, call, index, &database, sync.arrivals).await;

        let status = index.status();
        if sync.has_changed || !status.complete {
            index.has_work.notify_one();
        }
        let is_read = || {
            let folders = database.folders();
            let mut given = sync.done.iter().filter(|(_, is_given)| **is_given);
            given.all(|(name, _)| folders.get(name).is_none_or(|row| row.pending == 0))
        };
        if !is_read() && status.pending <= Some(SMALL_BACKLOG) {
            await_filler(call, index, patience, is_read).await;
        }
        Ok(standings(&database, &sync.done))
    }

    /// Has the index forget the verdicts that a release has outdated. False if that fails.
    pub(super) async fn follow_releases(
        &self,
        call: &Call,
        account: &Named<Account>,
        index: &Index,
        database: &Database,
    ) -> Result<bool> {
        let count = Some(self.store.release_count());
        if index.release_count.get() != count {
            let releases = self.store.releases(&account.name)?;
            let follow = move |db: &_| entries::follow_releases(db, &releases);
            if database.run(call, follow).await.is_none() {
                return Ok(false);
            }
            index.release_count.set(count);
        }
        Ok(true)
    }
}

/// Waits until the filler has got that far, or pauses.
async fn await_filler(call: &Call, index: &Index, patience: Patience, is_done: impl Fn() -> bool) {
    // It is about to try again.
    index.failure.take();
    index.has_work.notify_one();
    let done = async {
        while !is_done() && index.paused().is_none() {
            index.progressed.notified().await;
        }
    };
    patience.wait(call, done).await;
}

async fn is_indexed(location: &Location<'_>) -> Option<bool> {
    let database = location.folder.account().index.as_ref()?.database();
    let key = (
        database
            .folders()
            .get(location.folder.listed().name.wire())?
            .id,
        location.uid,
    );
    database
        .look_up(|db| Ok(messages::find(db, &[key])?[0].is_some()))
        .await
}

fn standings(database: &Database, done: &HashMap<String, bool>) -> HashMap<String, Standing> {
    let folders = database.folders();
    let standings = done.iter().filter_map(|(name, is_given)| {
        let row = folders.get(name).filter(|_| !database.is_discarded())?;
        let standing = match is_given {
            false => Standing::Refused,
            true if !row.is_listed() => Standing::Unknown,
            true => Standing::Current(Rc::new(Current {
                database: database.clone(),
                id: row.id,
                validity: row.status.uid_validity,
                uid_next: row.status.uid_next,
                has_flags: row.status.highest_modseq > 0,
                pending: row.pending,
                unreadable: row.unreadable,
            })),
        };
        Some((name.clone(), standing))
    });
    standings.collect()
}

fn apply(standings: &HashMap<String, Standing>, folders: &mut [AllowedFolder<'_>]) {
    for folder in folders {
        let standing = standings.get(folder.listed().name.wire());
        folder.standing = standing.cloned().unwrap_or(Standing::Unknown);
    }
}

/// Refuses unless the index has these folders, and gives the `warning` for what it cannot have.
pub(crate) fn require_index(folders: &[AllowedFolder<'_>]) -> Result<Option<String>> {
    let (mut refused, mut unreadable) = (Vec::new(), 0);
    for folder in folders {
        let index = folder.account().index.as_ref().ok_or_else(|| {
            Code::Unsupported
                .because(format!("this takes the index, which is off for the account {}", folder.account().name))
                .hint("`search` works with its other options. An operator can remove `index = false`.")
        })?;
        match &folder.standing {
            Standing::Current(current) if current.pending == 0 => unreadable += current.unreadable,
            Standing::Refused => {
                let refusal = Code::UpstreamError.because("the mail server refused to open it");
                unless_refused::<()>(folder.listed(), Err(refusal.within(folder.name())))?;
                refused.push(folder.name());
            }
            _ => return Err(index.incomplete()),
        }
    }
    let unreadable = (unreadable > 0)
        .then(|| format!("The index lacks {unreadable} messages that it could not read."));
    Ok(warn_of_refused(&refused).or(unreadable))
}
