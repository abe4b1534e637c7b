//! `respond`: the owner's answer to an invitation, which is always a proposal.

use orga_api::Result;
use orga_api::calendar_write::{Outcome, Respond};
use orga_calendar_request::{Response, explain};
use orga_daemon::Call;
use orga_ical::{EditError, unescape_zone_names};

use crate::calendar::Calendar;
use crate::daemon::{CalendarWrite, checked};
use crate::step::Step;

pub(crate) async fn respond(
    service: &CalendarWrite,
    call: &Call,
    asked: Respond,
) -> Result<Outcome> {
    call.set_dry_run(asked.dry_run);
    let (response, asked) = checked(call, asked, Response::check).await?;
    let account = asked.account.as_ref();
    let calendar = service.calendar(call, account, &asked.collection).await?;
    if asked.dry_run {
        let request = response.canonical.clone();
        plan(&calendar, &asked.uid, response).await?;
        return Ok(calendar.dry_run(Some(&asked.uid), Some(request)));
    }
    let permit = call.permit_write()?;
    calendar.recover_event(&asked.uid, &permit).await?;
    let step = plan(&calendar, &asked.uid, response).await?;
    let scheduling = calendar.collection.scheduling().await?;
    let change = calendar.change("respond", vec![step]);
    calendar.propose(change, &scheduling).await
}

async fn plan(calendar: &Calendar<'_>, uid: &str, response: Response) -> Result<Step> {
    calendar.check_kind().await?;
    let found = calendar.find(uid, None).await?;
    let (name, stored) = found.ok_or_else(|| explain(EditError::NoSuchEvent))?;
    calendar.check_allowed(&stored.bytes, true).await?;
    let (uid, owner) = (uid.to_owned(), calendar.account.owner_addresses.clone());
    let is_radicale = calendar.collection.is_radicale();
    let planned = calendar.compute(stored.bytes.len(), move || {
        let mut answered = response.apply(&stored.bytes, &owner)?;
        if is_radicale && answered != stored.bytes {
            answered = unescape_zone_names(&answered);
        }
        Ok(Step::new(name, &uid, Some(stored), Some(answered)))
    });
    planned.await?
}
