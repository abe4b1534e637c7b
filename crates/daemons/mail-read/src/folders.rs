//! `folders`

use futures_util::future::try_join_all;
use orga_api::Result;
use orga_api::mail_read::{Folder, FolderList, Folders};
use orga_daemon::{Call, Named};
use orga_imap::Role;

use crate::MailRead;
use crate::account::{Account, Place};

pub(crate) async fn folders(daemon: &MailRead, call: &Call, asked: Folders) -> Result<FolderList> {
    let accounts = daemon.accounts.for_read(call, asked.account.as_ref())?;
    let lists = accounts
        .into_iter()
        .map(|account| list(account, daemon.accounts.label(call, account)));
    Ok(FolderList {
        folders: try_join_all(lists).await?.into_iter().flatten().collect(),
    })
}

async fn list(account: &Named<Account>, label: Option<String>) -> Result<Vec<Folder>> {
    let places = Place::all(account).await?;
    let names: Vec<_> = places.iter().map(|place| &place.folder().name).collect();
    let counts = account
        .pool
        .run(async |session| session.count(&names).await)
        .await?;

    let describe = |(place, counts): (&Place<'_>, Result<orga_imap::Counts>)| {
        let counts = place.unless_foreign(counts)?;
        Ok(Folder {
            account: label.clone(),
            name: place.name(),
            role: place.role().map(Role::as_str).map(str::to_owned),
            messages: counts.map(|counts| counts.messages),
            unread: counts.map(|counts| counts.unread),
        })
    };
    places.iter().zip(counts).map(describe).collect()
}
