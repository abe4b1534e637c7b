//! `folders`

use futures_util::future::try_join_all;
use orga_api::Result;
use orga_api::mail_read::{Folder, FolderList, Folders};
use orga_daemon::{Call, Named};
use orga_imap::Role;

use crate::account::{Account, AllowedFolder};
use crate::daemon::MailRead;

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
    let folders = AllowedFolder::all(account).await?;
    let names: Vec<_> = folders.iter().map(|folder| &folder.listed().name).collect();
    let counts = account
        .pool
        .run(async |session| session.count(&names).await)
        .await?;

    let describe = |(folder, counts): (&AllowedFolder<'_>, Result<orga_imap::Counts>)| {
        let counts = folder.unless_refused(counts)?;
        Ok(Folder {
            account: label.clone(),
            name: folder.name(),
            role: folder.role().map(Role::as_str).map(str::to_owned),
            messages: counts.map(|counts| counts.messages),
            unread: counts.map(|counts| counts.unread),
        })
    };
    folders.iter().zip(counts).map(describe).collect()
}
