//! A message's links: listed for an agent, and in full for a draft.
//!
//! The index has no URL, so both take a message that came from the server.

use orga_api::Result;
use orga_api::mail_read::{Link, LinkId, Message, Reference};
use orga_api::value::{cut, cut_list, invalid};
use orga_daemon::Call;
use orga_screen::ListedLink;

use crate::judging::MEMORY_PER_BYTE;
use crate::screened::Opened;
use crate::view::FIELD_CHARS;

/// So much of a link's text is enough to know it by.
const TEXT_CHARS: usize = 100;

/// Adds its links to a message as it is `shown`, as far as `max_chars` goes.
pub(crate) async fn list(
    call: &Call,
    message: &Opened<'_>,
    max_chars: usize,
    shown: &mut Message,
) -> Result<()> {
    let codes = message.unless_held()?.codes.clone();
    let (all, reference) = (all(call, message).await?, reference(message)?);
    let describe = move |(mut link, ordinal): (ListedLink, usize)| {
        codes.mask(&mut link.host);
        codes.mask(&mut link.text);
        cut(&mut link.text, TEXT_CHARS);
        let reference = reference.clone();
        Link {
            id: LinkId { reference, ordinal }.to_string(),
            host: link.host,
            text: link.text,
        }
    };
    let describe_all = move || all.into_iter().zip(1..).map(describe).collect();
    shown.links = call.compute(describe_all).await?;
    shown.truncated |= cut_list(&mut shown.links, max_chars.max(FIELD_CHARS), |link| {
        link.id.len() + link.host.len() + link.text.chars().count()
    });
    Ok(())
}

/// The URLs of the links with these ordinals.
pub(crate) async fn urls(
    call: &Call,
    message: &Opened<'_>,
    ordinals: &[usize],
) -> Result<Vec<String>> {
    let (all, reference) = (all(call, message).await?, reference(message)?);
    let url = |ordinal: &usize| match ordinal.checked_sub(1).and_then(|at| all.get(at)) {
        Some(link) => Ok(link.url.clone()),
        None => Err(
            invalid(format!("the message {reference} has no link {ordinal}"))
                .hint("`orga-mail-read show --links` lists the `id` of each."),
        ),
    };
    ordinals.iter().map(url).collect()
}

fn reference(message: &Opened<'_>) -> Result<Reference> {
    message.location().reference().to_string().parse()
}

async fn all(call: &Call, message: &Opened<'_>) -> Result<Vec<ListedLink>> {
    let stored = &message.stored;
    call.reserve(stored.size.saturating_mul(MEMORY_PER_BYTE))
        .await;
    let source = stored.message.clone();
    let policy = stored.location.folder.account().policy.clone();
    call.compute(move || orga_screen::listed_links(&source, &policy))
        .await
}
