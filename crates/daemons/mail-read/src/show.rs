//! `show`

use std::collections::HashMap;

use orga_api::Result;
use orga_api::mail_read::{Item, Message, Messages, Show};
use orga_api::value::Page;
use orga_daemon::Call;

use crate::daemon::MailRead;
use crate::judging::Depth;
use crate::links;
use crate::location::Location;
use crate::view::reply_memory;

pub(crate) async fn show(daemon: &MailRead, call: &Call, asked: Show) -> Result<Messages<Message>> {
    let account = asked.account.as_ref();
    let locations = Location::find_all(&daemon.accounts, call, &asked.refs, account).await?;
    let (offset, max_chars) = (asked.offset, asked.max_chars.get());
    let page = move |text: &str| Page::of(text, offset, max_chars);
    call.reserve(reply_memory(locations.len(), max_chars)).await;

    if asked.links {
        let mut messages = Vec::new();
        for location in &locations {
            let one = daemon.open(call, location, Depth::Whole).await?;
            let mut message = one.message(daemon, call, max_chars, page).await?;
            if let Item::Shown(shown) = &mut message {
                links::list(call, &one, max_chars, shown).await?;
            }
            messages.push(message);
        }
        return Ok(Messages::new(messages));
    }

    let locations = daemon.check_if_indexed(call, locations).await?;
    let mut shown = HashMap::new();
    let mut reading = daemon.read(call, &locations, Depth::Whole).await?;
    while let Some(one) = reading.next().await? {
        let message = one.message(daemon, call, max_chars, page).await?;
        shown.insert(one.location().reference(), message);
    }
    let messages = (locations.iter().map(Location::reference))
        .map(|reference| (shown.get(&reference).cloned()).ok_or_else(|| reference.stale()));
    messages.collect::<Result<_>>().map(Messages::new)
}
