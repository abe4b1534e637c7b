//! `held` and `release`, which only owners reach.

use orga_api::Result;
use orga_api::mail_read::{HeldForOwner, HeldList, ListHeld, Release, Released, Search};
use orga_daemon::Call;

use crate::MailRead;
use crate::reference::Ref;
use crate::search::{self, Filter};

pub(crate) async fn held(daemon: &MailRead, call: &Call, asked: ListHeld) -> Result<HeldList> {
    let asked = Search {
        folder: asked.folder,
        since: Some(asked.since.map_or_else(|| "30d".parse(), Ok)?),
        limit: asked.limit,
        cursor: asked.cursor,
        account: asked.account,
        ..Search::default()
    };
    let filter = Filter::new(&asked, &call.now)?.only_held();
    let found = search::find(daemon, call, &asked, &filter, |one, _| {
        let (from, subject) = one.stored.message.for_owner();
        let account = daemon
            .accounts
            .label(call, one.stored.location.place.account());
        one.held(call).map(|held| HeldForOwner {
            held,
            account,
            from,
            subject,
        })
    });
    let found = found.await?;
    Ok(HeldList {
        messages: found.items.into_iter().flatten().collect(),
        next_cursor: found.next_cursor,
    })
}

/// A message that passes the screen can be released too, since one of its attachments may not.
pub(crate) async fn release(daemon: &MailRead, call: &Call, asked: Release) -> Result<Released> {
    let reference: Ref = asked.reference.parse()?;
    let location = reference
        .locate(daemon, call, asked.account.as_ref())
        .await?;
    let message = daemon.read_one(location).await?;
    daemon.memory.release(&message.stored.location)?;
    daemon.news.notify_waiters();
    Ok(Released {
        released: reference.to_string(),
    })
}
