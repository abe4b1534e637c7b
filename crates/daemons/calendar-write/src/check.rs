//! `check`

use orga_api::Result;
use orga_api::calendar::CollectionPath;
use orga_api::check::{CalendarsChecked, CheckCalendars};
use orga_config::{Allowlist, CalendarAccount};
use orga_daemon::Call;

use crate::CalendarWrite;

pub(crate) async fn check(
    daemon: &CalendarWrite,
    call: &Call,
    asked: CheckCalendars,
) -> Result<CalendarsChecked> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    account.session.check(&account.named).await
}

/// The writable calendars that the configuration spells out, since a wildcard cannot be tried.
pub(crate) fn named(table: &CalendarAccount, writable: &Allowlist) -> Vec<CollectionPath> {
    let exact = writable.iter().filter_map(|entry| entry.parse().ok());
    let mut named = Vec::from_iter(table.read.iter().chain(&table.busy).cloned().chain(exact));
    named.retain(|path| writable.allows(path));
    named.sort();
    named.dedup();
    named
}
