//! `thread`: a conversation in the order in which it was written, each quote only once.

mod finder;
mod links;

use std::sync::Arc;

use orga_api::mail_read::{Item, Message, Messages, Thread};
use orga_api::value::Page;
use orga_api::{KIB, Result};
use orga_daemon::Call;

use crate::daemon::MailRead;
use crate::fingerprint::Fingerprint;
use crate::location::Location;
use crate::reading::Depth;
use crate::stored::BATCH;
use crate::view::reply_memory;
use finder::{MAX_MESSAGES, TOO_LONG};

/// How much of each text is kept, to recognise quotes of it.
const REMEMBERED: usize = 32 * KIB;

/// A message of the reply.
struct Member<'a> {
    fingerprint: Fingerprint<'a>,
    start_of_text: Option<Arc<str>>,
    shown: Item<Message>,
}

pub(crate) async fn thread(
    daemon: &MailRead,
    call: &Call,
    asked: Thread,
) -> Result<Messages<Message>> {
    let (account, max_chars) = (asked.account.as_ref(), asked.max_chars.get());
    let location = Location::find(&daemon.accounts, call, &asked.reference, account).await?;
    let seed = daemon.read_one(call, location, Depth::Summary).await?;
    let (locations, mut warning) = finder::find(&seed).await?;
    call.reserve(reply_memory(locations.len().min(MAX_MESSAGES), max_chars))
        .await;

    let mut members: Vec<Member<'_>> = Vec::new();
    for batch in locations.chunks(BATCH) {
        let mut reading = daemon.read(call, batch, Depth::Whole).await?;
        while let Some(one) = reading.next().await? {
            let (fingerprint, location) = (Fingerprint::of(&one.stored), &one.stored.location);
            let at = position_of_copy(call, &members, &fingerprint).await?;
            // A held copy may be a forger's replay, so one that is shown wins.
            let is_worse_copy = members.get(at).is_some_and(|copy| {
                match (matches!(copy.shown, Item::Shown(_)), one.mail().is_some()) {
                    (true, false) => true,
                    (false, true) => false,
                    _ => !(location.folder).outranks(&copy.fingerprint.location.folder),
                }
            });
            if is_worse_copy || one.is_draft && !seed.is_draft {
                continue;
            }
            let earlier = members[..at]
                .iter()
                .filter_map(|member| member.start_of_text.clone());
            let earlier: Vec<_> = earlier.collect();
            let page = move |text: &str| page(text, &earlier, max_chars);
            let member = Member {
                fingerprint,
                start_of_text: (one.mail())
                    .map(|mail| mail.text[..mail.text.floor_char_boundary(REMEMBERED)].into()),
                shown: one.message(daemon, call, max_chars, page).await?,
            };
            match members.get_mut(at) {
                Some(copy) => *copy = member,
                None => members.push(member),
            }
            if members.len() > MAX_MESSAGES {
                members.remove(0);
                warning = Some(TOO_LONG.to_owned());
            }
        }
    }
    Ok(Messages {
        warning,
        ..Messages::new(members.into_iter().map(|member| member.shown).collect())
    })
}

/// Where a member with the same content is, or else the end.
async fn position_of_copy<'a>(
    call: &Call,
    members: &[Member<'a>],
    new: &Fingerprint<'a>,
) -> Result<usize> {
    for (at, member) in members.iter().enumerate() {
        if member.fingerprint.matches(new, call).await? {
            return Ok(at);
        }
    }
    Ok(members.len())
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
