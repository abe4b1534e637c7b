//! `update` and `delete`.

use orga_api::calendar_write::{Delete, Outcome, Update};
use orga_api::value::AccountName;
use orga_api::{Code, Result};
use orga_caldav::{ItemName, Scheduling, Stored};
use orga_calendar_request::{Edit, explain};
use orga_daemon::Call;
use orga_ical::{
    Deleted, EditError, Guests, Role, Scope, Updated, is_organized_by_another, role,
    unescape_zone_names,
};

use crate::calendar::Calendar;
use crate::daemon::{CalendarWrite, checked};
use crate::step::Step;

pub(crate) async fn update(service: &CalendarWrite, call: &Call, asked: Update) -> Result<Outcome> {
    call.set_dry_run(asked.dry_run);
    let (edit, asked) = checked(call, asked, Edit::check_update).await?;
    run(service, call, asked.account.as_ref(), edit, asked.dry_run).await
}

pub(crate) async fn delete(service: &CalendarWrite, call: &Call, asked: Delete) -> Result<Outcome> {
    call.set_dry_run(asked.dry_run);
    let (edit, asked) = checked(call, asked, Edit::check_delete).await?;
    run(service, call, asked.account.as_ref(), edit, asked.dry_run).await
}

async fn run(
    service: &CalendarWrite,
    call: &Call,
    account: Option<&AccountName>,
    edit: Edit,
    dry_run: bool,
) -> Result<Outcome> {
    let target = &edit.target;
    let calendar = service.calendar(call, account, &target.collection).await?;
    let scheduling = calendar.scheduling_if(edit.is_proposed).await?;
    if dry_run {
        prepare(&calendar, edit.clone(), scheduling.as_ref()).await?;
        let request = edit.canonical(call.zone());
        return Ok(calendar.dry_run(Some(&target.uid), Some(request)));
    }
    let permit = call.permit_write()?;
    calendar.recover_event(&target.uid, &permit).await?;
    let operation = edit.changes.as_ref().map_or("delete", |_| "update");
    let change = calendar.change(
        operation,
        prepare(&calendar, edit, scheduling.as_ref()).await?,
    );
    match scheduling {
        Some(scheduling) => calendar.propose(change, &scheduling).await,
        None => calendar.commit(change, &permit).await,
    }
}

/// Fetches the event, and plans the writes. A proposal comes with the server's `scheduling`.
async fn prepare(
    calendar: &Calendar<'_>,
    mut edit: Edit,
    scheduling: Option<&Scheduling>,
) -> Result<Vec<Step>> {
    let target = &edit.target;
    calendar.check_kind().await?;
    let seen = target.etag.as_ref();
    let found = calendar.find(&target.uid, seen).await?;
    let (name, stored) = found.ok_or_else(|| explain(EditError::NoSuchEvent))?;
    calendar
        .check_allowed(&stored.bytes, edit.is_proposed)
        .await?;
    if let Some(seen) = seen {
        calendar.check_unchanged(seen, &stored).await?;
    }
    let owner = calendar.account.owner_addresses.clone();
    let (new_uid, is_radicale) = (
        calendar.account.new_uid(),
        calendar.collection.is_radicale(),
    );
    let organizer = scheduling.and_then(|scheduling| calendar.organizer(scheduling));
    let planned = calendar.compute(stored.bytes.len(), move || {
        if !is_organized_by_another(&stored.bytes, &owner) {
            edit.target.context.organizer = organizer;
        } else if (edit.changes.iter()).any(|changes| changes.guests != Guests::default()) {
            return Err(Code::Denied
                .because("someone else organizes this meeting, and only they choose its guests")
                .hint("Ask the organizer, in a draft."));
        }
        edit.target.context.is_attendee = role(&stored.bytes, &owner) == Some(Role::Attendee);
        let mut steps = plan(&edit, name, stored, &new_uid)?;
        if is_radicale {
            for item in steps.iter_mut().filter_map(|step| step.after.as_mut()) {
                *item = unescape_zone_names(&*item);
            }
        }
        Ok(steps)
    });
    planned.await?
}

fn plan(edit: &Edit, name: ItemName, stored: Stored, new_uid: &str) -> Result<Vec<Step>> {
    let scope = edit.target.scope;
    let edited = match apply(edit, scope, &stored.bytes, new_uid) {
        // `--series` on an event that does not recur means that event.
        Err(EditError::NotASeries) if scope == Scope::Series => {
            apply(edit, Scope::Single, &stored.bytes, new_uid)
        }
        edited => edited,
    };
    let (after, following) = match edited.map_err(|error| edit.target.explain(error))? {
        Some(Updated { item, following }) => (Some(item), following),
        None => (None, None),
    };
    let rest = following.map(|item| Step::creating(new_uid, item));
    let own = Step::new(name, &edit.target.uid, Some(stored), after);
    Ok(rest.transpose()?.into_iter().chain([own]).collect())
}

/// `None` if nothing is left of the item.
fn apply(
    edit: &Edit,
    scope: Scope,
    item: &[u8],
    new_uid: &str,
) -> Result<Option<Updated>, EditError> {
    let (uid, context) = (&edit.target.uid, &edit.target.context);
    if let Some(changes) = &edit.changes {
        return orga_ical::update(item, uid, scope, changes, new_uid, context).map(Some);
    }
    Ok(match orga_ical::delete(item, uid, scope, context)? {
        Deleted::Item => None,
        Deleted::Leaving(item) => Some(Updated {
            item,
            following: None,
        }),
    })
}
