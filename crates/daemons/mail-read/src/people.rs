//! `people`, `new_recipients`, and whether a sender is `known`.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use orga_api::Result;
use orga_api::mail_read::{NewRecipientList, NewRecipients, People, PeopleList, Person};
use orga_daemon::Call;
use orga_imap::Role;
use orga_screen::Reason;
use orga_text::plain_line;

use crate::account::Account;
use crate::daemon::MailRead;
use crate::folder::AllowedFolder;
use crate::index::{self, people};
use crate::indexing::{Patience, require_index};
use crate::screened::Screened;
use crate::text::{address_key, fold};

pub(crate) async fn people(daemon: &MailRead, call: &Call, asked: People) -> Result<PeopleList> {
    let (mut found, mut warning) = (HashMap::new(), None);
    for account in daemon.accounts.for_read(call, asked.account.as_ref())? {
        let mut folders = daemon.check_all(call, account, Patience::Long).await?;
        folders.retain(|folder| folder.role() != Some(Role::Junk) && folder.is_permitted(call));
        warning = require_index(&folders)?.or(warning);
        let indexed = Vec::from_iter(folders.iter().filter_map(AllowedFolder::indexed));
        let Some(first) = indexed.first() else {
            continue;
        };
        let ids = HashSet::from_iter(indexed.iter().map(|folder| folder.id));
        let words = Vec::from_iter(plain_line(&asked.term).split_whitespace().map(fold));
        let now = call.now.timestamp();
        let find = move |db: &_| people::find(db, &words, &ids, now, &mut found).map(|()| found);
        found = first
            .database
            .run(call, find)
            .await
            .ok_or_else(index::lost)?;
    }
    let mut found = Vec::from_iter(found);
    found.sort_by_cached_key(|(address, one)| {
        (
            Reverse((one.sent.len(), one.received.len(), one.last)),
            address.clone(),
        )
    });
    let more = (found.len() > asked.limit.get()).then_some(true);
    let people = found.into_iter().take(asked.limit.get());
    let people = people.map(|(address, one)| Person {
        name: one.name.2,
        address,
        sent: one.sent.len(),
        received: one.received.len(),
        last: call.format(one.last),
    });
    Ok(PeopleList {
        people: people.collect(),
        more,
        warning,
    })
}

/// Those whom the owner has written to from none of the caller's accounts.
pub(crate) async fn new_recipients(
    daemon: &MailRead,
    call: &Call,
    asked: NewRecipients,
) -> Result<NewRecipientList> {
    let mut new = Vec::from_iter(asked.recipients.iter().map(|one| address_key(one)));
    let mut seen = HashSet::new();
    new.retain(|address| seen.insert(address.clone()));
    let mut has_all_of_sent = true;
    for account in daemon.accounts.for_read(call, None)? {
        // The answer tells whom the owner has written to.
        let may_tell = !call.principal_id().is_ticket()
            || (AllowedFolder::sent(account).await?).is_some_and(|sent| sent.is_permitted(call));
        if may_tell && let Some(rest) = never_written_to(call, account, new.clone()).await {
            new = rest;
        } else {
            has_all_of_sent = false;
        }
    }
    Ok(NewRecipientList {
        new_recipients: (has_all_of_sent || new.is_empty()).then_some(new),
    })
}

/// `None` unless the index has all of Sent.
async fn never_written_to(
    call: &Call,
    account: &Account,
    addresses: Vec<String>,
) -> Option<Vec<String>> {
    let database = account.index.as_ref()?.database();
    let folders = database.folders();
    let sent = (folders.values()).find(|one| one.kind.role.as_deref() == Some(Role::Sent.as_str()));
    sent.filter(|sent| sent.is_listed() && sent.pending + sent.unreadable == 0)?;
    let owners = account.owner_keys();
    let find = move |db: &_| {
        let mut new = Vec::new();
        for address in addresses {
            if !owners.contains(&address) && !people::was_written_to(db, &address)? {
                new.push(address);
            }
        }
        Ok(new)
    };
    database.run(call, find).await
}

/// Whether the owner has written to a message's sender, and no authentication failed.
pub(crate) async fn is_known(message: &Screened<'_>) -> bool {
    use Reason::*;
    let is_doubt = |reason: &Reason| {
        matches!(
            reason,
            AuthTripleFail | ProtectedDomainUnverified | MalformedSender
        )
    };
    let index = message.location().folder.account().index.as_ref();
    match index.zip(message.mail()) {
        Some((index, mail))
            if !mail.has_failed_authentication
                && !message.verdict.reasons().iter().any(is_doubt) =>
        {
            let (database, address) = (index.database(), address_key(&mail.from));
            database
                .look_up(|db| people::was_written_to(db, &address))
                .await
                == Some(true)
        }
        _ => false,
    }
}
