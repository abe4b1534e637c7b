//! The daemon's state, and which calendars a request may see.

use std::ops::Range;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use orga_api::calendar::{CAPABILITY, CollectionPath, Events};
use orga_api::dispatch::Binding;
use orga_api::value::AccountName;
use orga_api::{Code, Error, Operation, Result};
use orga_daemon::{Accounts, Call, Client, Named, Permit};
use tokio::time::Instant;

use crate::account::{Account, Calendar};
use crate::cache::CalendarCache;
use crate::present::Screen;
use crate::releases::Releases;
use crate::view::{View, Views};

/// Calendars that one request refreshes at a time.
const AT_ONCE: usize = 4;

/// `orga-calendar-daemon`.
pub struct Calendars {
    pub(crate) accounts: Accounts<Account>,
    pub(crate) policy: orga_screen::Policy,
    pub(crate) releases: Releases,
    pub(crate) calendar_write: Client,
    /// The time that one request has.
    pub(crate) timeout: Duration,
}

/// The time that a request is about, for a back end that does not give a whole calendar.
pub(crate) enum Period {
    Window(Range<Timestamp>),
    HeldSince(Timestamp),
    /// Wherever an owner may have seen a held event.
    Releasable,
}

/// The calendars that a request is about.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    /// These, or with none, all that are shown.
    Shown(&'a [CollectionPath]),
    /// All, including those that only count as busy.
    All,
}

impl Wanted<'_> {
    /// A mandate narrows what is shown. Free time that left a calendar out would be wrong.
    fn includes(self, calendar: &Calendar, permit: &Permit) -> bool {
        match self {
            Self::Shown(paths) => {
                is_shown(calendar, permit) && (paths.is_empty() || paths.contains(&calendar.path))
            }
            Self::All => true,
        }
    }
}

impl Calendars {
    pub(crate) fn screen(&self) -> Screen {
        Screen::new(self.policy.clone(), self.releases.all())
    }

    /// The wanted calendars, up to date. It fails if any cannot be read.
    pub(crate) async fn views(
        &self,
        call: &Call,
        account: Option<&AccountName>,
        wanted: Wanted<'_>,
        period: Period,
    ) -> Result<Views> {
        let asked = Instant::now();
        let chosen: Vec<(&Named<Account>, &Calendar)> = (self.accounts.for_read(call, account)?)
            .into_iter()
            .flat_map(|account| account.calendars.iter().map(move |one| (account, one)))
            .filter(|(_, calendar)| wanted.includes(calendar, &call.permit))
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
            let entries = calendar.entries(&period, asked, asked + self.timeout);
            let entries = call.if_time_allows(entries).await;
            let entries = entries.unwrap_or_else(|| Err(out_of_time(calendar)));
            Ok(View {
                entries: entries.map_err(|error| name_in(error, calendar, label.as_deref()))?,
                owner: account.owner.clone(),
                show_private: account.show_private,
                account: account.name.clone(),
                label,
                path: calendar.path.clone(),
                is_shown: is_shown(calendar, &call.permit),
            })
        });
        views.buffered(AT_ONCE).try_collect().await.map(Views::new)
    }
}

/// To a ticket that may not read its events, a calendar is as one under `busy`: even a warning
/// names none of them.
fn is_shown(calendar: &Calendar, permit: &Permit) -> bool {
    let may_read = |ticket: &Binding| ticket.mandate.allows(CAPABILITY.name, Events::ABOUT.name);
    calendar.is_shown
        && permit.collections.allows(&calendar.path)
        && permit.principal.binding().is_none_or(may_read)
}

/// Says in an error which calendar it is about.
fn name_in(error: Error, calendar: &Calendar, account: Option<&str>) -> Error {
    match account {
        Some(account) => error.within(format!("{} of {account}", calendar.path)),
        None => error.within(&calendar.path),
    }
}

fn out_of_time(calendar: &Calendar) -> Error {
    let progress = calendar.cache().and_then(CalendarCache::progress);
    progress.map_or_else(too_slow, |progress| {
        Code::Unavailable
            .because(format!("the calendar is still being read: {progress}"))
            .hint("Try again. The reading goes on meanwhile.")
    })
}

pub(crate) fn too_slow() -> Error {
    Code::Unavailable
        .because("the calendar server did not answer in time")
        .hint("Try again.")
}
