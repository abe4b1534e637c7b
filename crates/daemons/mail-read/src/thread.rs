//! `thread`: a conversation in the order in which it was written, each quote only once.

mod finder;
mod links;

use std::sync::Arc;

use orga_api::mail_read::{Message, Messages, Thread};
use orga_api::value::Page;
use orga_api::{KIB, Result};
use orga_daemon::Call;

use crate::daemon::MailRead;
use crate::location::Location;
use crate::stored::{BATCH, Depth};
use crate::view::reply_memory;

/// How much of each text is kept, to recognise copies and quotes of it.
const REMEMBERED: usize = 32 * KIB;

pub(crate) async fn thread(
    daemon: &MailRead,
    call: &Call,
    asked: Thread,
) -> Result<Messages<Message>> {
    let (account, max_chars) = (asked.account.as_ref(), asked.max_chars.get());
    let location = Location::find(&daemon.accounts, call, &asked.reference, account).await?;
    let seed = daemon.read_one(call, location, Depth::Summary).await?;
    let (members, warning) = finder::find(&seed).await?;
    call.reserve(reply_memory(members.len(), max_chars)).await;

    let (mut messages, mut earlier) = (Vec::new(), Vec::<(Option<String>, Arc<str>)>::new());
    for batch in members.chunks(BATCH) {
        let mut reading = daemon.read(call, batch, Depth::Whole).await?;
        while let Some(member) = reading.next().await? {
            let identity = member.mail().map(|mail| {
                let start = &mail.text[..mail.text.floor_char_boundary(REMEMBERED)];
                (mail.message_id.clone(), Arc::from(start))
            });
            if identity.as_ref().is_some_and(|one| earlier.contains(one)) {
                continue;
            }
            let texts: Vec<_> = earlier.iter().map(|(_, text)| text.clone()).collect();
            let page = move |text: &str| page(text, &texts, max_chars);
            messages.push(member.message(daemon, call, max_chars, page).await?);
            earlier.extend(identity);
        }
    }
    Ok(Messages {
        warning,
        ..Messages::new(messages)
    })
}

/// Quotes are trimmed only if the rest fits one page, since `next_offset` counts in `show`'s text.
fn page(text: &str, earlier: &[Arc<str>], max_chars: usize) -> Page {
    let earlier: Vec<&str> = earlier.iter().map(|text| &**text).collect();
    let trimmed = Page::of(&orga_screen::trim_quotes(text, &earlier), 0, max_chars);
    match trimmed.next_offset {
        Some(_) => Page::of(text, 0, max_chars),
        None => trimmed,
    }
}
