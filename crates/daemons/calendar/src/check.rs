//! `check`

use orga_api::Result;
use orga_api::check::{CalendarsChecked, CheckCalendars};
use orga_daemon::Call;

use crate::daemon::{Calendars, too_slow};

pub(crate) async fn check(
    daemon: &Calendars,
    call: &Call,
    asked: CheckCalendars,
) -> Result<CalendarsChecked> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    let mut checked = account.session.check(account.paths()).await?;
    let found = call.if_time_allows(account.session.discover()).await;
    match found.unwrap_or_else(|| Err(too_slow())) {
        Ok(found) => {
            checked.logged_in |= !found.is_empty();
            checked.found = found;
        }
        Err(error) => checked.discovery_error = Some(error),
    }
    Ok(checked)
}
