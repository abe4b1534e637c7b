//! `thread`: a conversation in the order in which it was written, each quote only once.

mod finder;
mod links;

use orga_api::mail_read::{Message, Messages, Thread};
use orga_api::{KIB, Result};
use orga_daemon::Call;

use crate::MailRead;
use crate::judged::Page;
use crate::reference::Ref;
use crate::search::BATCH;
use crate::stored::Depth;

/// How much of each text is kept, to recognise copies and quotes of it.
const REMEMBERED: usize = 32 * KIB;

pub(crate) async fn thread(
    daemon: &MailRead,
    call: &Call,
    asked: Thread,
) -> Result<Messages<Message>> {
    let reference: Ref = asked.reference.parse()?;
    let location = reference
        .locate(daemon, call, asked.account.as_ref())
        .await?;
    let seed = daemon
        .read(&[location], Depth::Glance)
        .await?
        .next()
        .await?;
    let (members, warning) = finder::find(&seed.ok_or_else(|| reference.stale())?).await?;

    let (mut messages, mut earlier) = (Vec::new(), Vec::<(Option<String>, String)>::new());
    for batch in members.chunks(BATCH) {
        let mut reading = daemon.read(batch, Depth::Whole).await?;
        while let Some(member) = reading.next().await? {
            let gist = member.mail().map(|mail| {
                let start = &mail.text[..mail.text.floor_char_boundary(REMEMBERED)];
                (mail.message_id.clone(), start.to_owned())
            });
            if gist.as_ref().is_some_and(|gist| earlier.contains(gist)) {
                continue;
            }
            let texts: Vec<_> = earlier.iter().map(|(_, text)| &**text).collect();
            messages.push(member.message(daemon, call, |text| {
                page(text, &texts, asked.max_chars.get())
            }));
            earlier.extend(gist);
        }
    }
    Ok(Messages {
        warning,
        ..Messages::new(messages)
    })
}

/// `next_offset` is for `show`, so it is valid only in a text that begins as `show`'s does.
fn page(text: &str, earlier: &[&str], max_chars: usize) -> Page {
    let trimmed = Page::of(&orga_screen::trim_quotes(text, earlier), 0, max_chars);
    match trimmed.next_offset {
        Some(_) => Page::of(text, 0, max_chars),
        None => trimmed,
    }
}
