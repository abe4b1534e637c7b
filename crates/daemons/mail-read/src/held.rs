//! `held` and `release`, which only owners reach.

use orga_api::Result;
use orga_api::mail_read::{HeldForOwner, HeldList, ListHeld, Release, Released, Search};
use orga_daemon::Call;
use orga_screen::Disposition;

use crate::daemon::MailRead;
use crate::location::Location;
use crate::search::{self, Filter};
use crate::store::HeldAttachment;
use crate::stored::Depth;

pub(crate) async fn held(daemon: &MailRead, call: &Call, asked: ListHeld) -> Result<HeldList> {
    let asked = Search {
        folder: asked.folder,
        since: Some(asked.since.map_or_else(|| "30d".parse(), Ok)?),
        limit: asked.limit,
        cursor: asked.cursor,
        account: asked.account,
        ..Search::default()
    };
    let attachments = daemon.store.held_attachments()?;
    let filter = Filter::new(&asked, &call.now)?.only_held(attachments.keys().copied().collect());
    let found = search::find(daemon, call, &asked, &filter, |one, _| {
        let (from, subject) = one.stored.message.for_owner();
        let account = daemon
            .accounts
            .label(call, one.stored.location.folder.account());
        let attachment = attachments.get(&one.stored.location.reference());
        let (held, part) = match attachment.filter(|_| one.mail().is_some()).cloned() {
            Some(HeldAttachment { part, reasons }) => (
                one.as_held(call, Disposition::Quarantine, reasons),
                Some(part),
            ),
            None => (one.held(call), None),
        };
        HeldForOwner {
            held,
            account,
            from,
            subject,
            part,
        }
    });
    let found = found.await?;
    Ok(HeldList {
        messages: found.items,
        next_cursor: found.next_cursor,
    })
}

/// A message that passes the screen can be released too, since one of its attachments may not.
pub(crate) async fn release(daemon: &MailRead, call: &Call, asked: Release) -> Result<Released> {
    let account = asked.account.as_ref();
    let location = Location::find(&daemon.accounts, call, &asked.reference, account).await?;
    let reference = location.reference();
    let message = daemon.read_one(call, location, Depth::Summary).await?;
    daemon.store.release(&message.stored.location)?;
    daemon.new_mail.notify_waiters();
    Ok(Released {
        released: reference.to_string(),
    })
}
