//! `thread`: a conversation in the order in which it was written, each quote only once.

mod cursor;
mod finder;
mod links;
mod members;

use std::sync::{Arc, Mutex, PoisonError};

use orga_api::Result;
use orga_api::mail_read::{Message, Messages, Thread};
use orga_api::value::Page;
use orga_daemon::Call;
use orga_screen::Quotes;

use crate::daemon::MailRead;
use crate::location::Location;
use crate::view::reply_memory;
use cursor::Cursor;
use members::Members;

pub(crate) async fn thread(
    daemon: &MailRead,
    call: &Call,
    asked: Thread,
) -> Result<Messages<Message>> {
    let (limit, max_chars) = (asked.limit.get(), asked.max_chars.get());
    let mut cursor: Option<Cursor> = asked.cursor.as_deref().map(str::parse).transpose()?;
    let seed = Location::find(
        &daemon.accounts,
        call,
        &asked.reference,
        asked.account.as_ref(),
    )
    .await?;
    let mut members = Members::find(daemon, call, seed).await?;
    call.reserve(reply_memory(members.len().min(limit), max_chars))
        .await;
    if let Some(cursor) = &mut cursor {
        cursor.check_if_there(members.references());
    }

    // The messages of earlier pages are read too, since later ones quote them.
    let quotes = Arc::new(Mutex::new(Quotes::default()));
    let (mut page, mut last) = (Messages::new(Vec::new()), None);
    while let Some((written, one)) = members.next().await? {
        let (quotes, reference) = (quotes.clone(), one.location().reference());
        if cursor
            .as_mut()
            .is_some_and(|cursor| cursor.has_given(written, reference))
        {
            one.compute(call, move |mail| lock(&quotes).remember(&mail.text))
                .await?;
            continue;
        }
        if page.messages.len() == limit {
            page.next_cursor = last.as_ref().map(Cursor::to_string);
            break;
        }
        let trimmed = move |text: &str| trimmed(text, &mut lock(&quotes), max_chars);
        page.messages
            .push(one.message(daemon, call, max_chars, trimmed).await?);
        last = Some(Cursor::after(written, reference));
    }
    page.warning = members.warning;
    Ok(page)
}

/// Quotes are trimmed only if the rest fits one page, since `next_offset` counts in `show`'s text.
fn trimmed(text: &str, earlier: &mut Quotes, max_chars: usize) -> Page {
    let page = Page::of(&earlier.trim(text), 0, max_chars);
    earlier.remember(text);
    match page.next_offset {
        Some(_) => Page::of(text, 0, max_chars),
        None => page,
    }
}

fn lock(quotes: &Mutex<Quotes>) -> std::sync::MutexGuard<'_, Quotes> {
    quotes.lock().unwrap_or_else(PoisonError::into_inner)
}
