//! `show`

use std::collections::HashMap;

use orga_api::Result;
use orga_api::mail_read::{Message, Messages, Reference, Show};
use orga_api::value::{AccountName, invalid};
use orga_daemon::Call;

use crate::MailRead;
use crate::judged::Page;
use crate::reference::Ref;
use crate::stored::{Depth, Location};

pub(crate) async fn show(daemon: &MailRead, call: &Call, asked: Show) -> Result<Messages<Message>> {
    let locations = locate_all(daemon, call, &asked.refs, asked.account.as_ref()).await?;
    let page = |text: &str| Page::of(text, asked.offset, asked.max_chars.get());
    let mut shown = HashMap::new();
    let mut reading = daemon.read(&locations, Depth::Whole).await?;
    while let Some(one) = reading.next().await? {
        shown.insert(
            one.stored.location.reference(),
            one.message(daemon, call, page),
        );
    }

    let messages = (locations.iter().map(Location::reference)).map(|reference| {
        shown
            .get(&reference)
            .cloned()
            .ok_or_else(|| reference.stale())
    });
    messages.collect::<Result<_>>().map(Messages::new)
}

/// Where each of at least one ref points.
pub(crate) async fn locate_all<'a>(
    daemon: &'a MailRead,
    call: &Call,
    refs: &[Reference],
    account: Option<&AccountName>,
) -> Result<Vec<Location<'a>>> {
    if refs.is_empty() {
        return Err(invalid("refs: give at least one"));
    }
    let mut locations = Vec::new();
    for reference in refs {
        locations.push(
            reference
                .parse::<Ref>()?
                .locate(daemon, call, account)
                .await?,
        );
    }
    Ok(locations)
}
