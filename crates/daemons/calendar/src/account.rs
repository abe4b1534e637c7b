//! An account's calendars, and which of them a request may see.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use orga_api::calendar::CollectionPath;
use orga_api::value::AccountName;
use orga_api::{Code, Error, Result};
use orga_caldav::Session;
use orga_config::{CalendarAccount, Config};
use orga_daemon::{Call, Credential, Named};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::Calendars;
use crate::copy::{Entries, LocalCopy};

/// Calendars that one request refreshes at a time.
const AT_ONCE: usize = 4;
/// Radicale serves eight connections at a time, silent ones too, and the owner's apps need some.
const SPARES_PER_SERVER: usize = 4;

pub(crate) struct Account {
    pub(crate) session: Rc<Session>,
    calendars: Vec<Calendar>,
}

struct Calendar {
    path: CollectionPath,
    is_shown: bool,
    copy: LocalCopy,
}

/// A calendar as it was at some time since the request came.
pub(crate) struct View {
    pub(crate) account: AccountName,
    /// The account as the reply names it.
    pub(crate) label: Option<String>,
    pub(crate) path: CollectionPath,
    pub(crate) is_shown: bool,
    pub(crate) entries: Arc<Entries>,
    /// The entries are only those that the server places near the request's window.
    pub(crate) is_provisional: bool,
}

/// The calendars that a request is about.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    /// These, or with none, all that are shown.
    Shown(&'a [CollectionPath]),
    /// All, those that only count as busy too.
    All,
}

impl Account {
    pub(crate) fn new(
        table: &CalendarAccount,
        credential: Credential,
        config: &Config,
    ) -> Result<Self> {
        let session = Session::new(table, &table.user, credential, spares(table, config))?;
        let timeout = config.limits.timeout();
        let mut calendars: Vec<Calendar> = Vec::new();
        for path in table.read.iter().chain(&table.busy) {
            if calendars.iter().all(|known| known.path != *path) {
                calendars.push(Calendar {
                    path: path.clone(),
                    is_shown: !table.busy.contains(path),
                    copy: LocalCopy::new(session.collection(path), timeout),
                });
            }
        }
        Ok(Self { session, calendars })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &CollectionPath> {
        self.calendars.iter().map(|calendar| &calendar.path)
    }

    pub(crate) fn describe(&self) -> Value {
        let paths = |is_shown| -> Vec<_> {
            let calendars = self.calendars.iter().filter(|one| one.is_shown == is_shown);
            calendars.map(|one| &one.path).collect()
        };
        json!({"read": paths(true), "busy": paths(false)})
    }
}

/// One for each calendar, and one more for a request that follows before they are replaced.
fn spares(table: &CalendarAccount, config: &Config) -> usize {
    let is_there = |other: &&CalendarAccount| other.url.origin() == table.url.origin();
    let accounts = config.calendar.values().filter(is_there).count();
    (table.read.len() + table.busy.len() + 1).min(SPARES_PER_SERVER / accounts.max(1))
}

impl Wanted<'_> {
    fn includes(self, calendar: &Calendar) -> bool {
        match self {
            Self::Shown(paths) => {
                calendar.is_shown && (paths.is_empty() || paths.contains(&calendar.path))
            }
            Self::All => true,
        }
    }
}

impl Calendars {
    /// The wanted calendars, up to date. If one cannot be read, that is the answer. Without a
    /// window, none is provisional.
    pub(crate) async fn views(
        &self,
        call: &Call,
        account: Option<&AccountName>,
        wanted: Wanted<'_>,
        window: Option<&Range<Timestamp>>,
    ) -> Result<Vec<View>> {
        let asked = Instant::now();
        let chosen: Vec<(&Named<Account>, &Calendar)> = (self.accounts.for_read(call, account)?)
            .into_iter()
            .flat_map(|account| account.calendars.iter().map(move |one| (account, one)))
            .filter(|(_, calendar)| wanted.includes(calendar))
            .collect();
        if let Wanted::Shown(paths) = wanted
            && let Some(path) =
                (paths.iter()).find(|path| chosen.iter().all(|(_, one)| one.path != **path))
        {
            return Err(Code::Denied
                .because(format!(
                    "{path} is not among the calendars that may be read"
                ))
                .hint("`status` lists them."));
        }

        let views = stream::iter(chosen).map(async |(account, calendar)| {
            let label = self.accounts.label(call, account);
            let snapshot = call
                .if_time_allows(calendar.copy.since(asked, window))
                .await;
            let snapshot = snapshot.unwrap_or_else(|| Err(too_slow()));
            let snapshot = snapshot.map_err(|error| calendar.blame(error, label.as_deref()))?;
            Ok(View {
                entries: snapshot.entries,
                is_provisional: snapshot.is_provisional,
                account: account.name.clone(),
                label,
                path: calendar.path.clone(),
                is_shown: calendar.is_shown,
            })
        });
        views.buffered(AT_ONCE).try_collect().await
    }
}

impl Calendar {
    fn blame(&self, error: Error, account: Option<&str>) -> Error {
        match account {
            Some(account) => error.within(format!("{} of {account}", self.path)),
            None => error.within(&self.path),
        }
    }
}

pub(crate) fn too_slow() -> Error {
    Code::Unavailable
        .because("the calendar server did not answer in time")
        .hint("Try again. The first reading of a large calendar goes on meanwhile.")
}
