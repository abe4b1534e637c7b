//! `original`: what a draft needs of a message that the caller may read. It goes to mail-draft,
//! and never to the caller.

use std::collections::BTreeMap;

use orga_api::mail_draft::{
    MAX_ATTACHED_BYTES, MAX_BODY_BYTES, check_attached_bytes, check_attachment_count,
};
use orga_api::mail_read::{GetOriginal, Original, OriginalPart, Purpose};
use orga_api::value::{Bytes, size_in_words};
use orga_api::{Code, Error, KIB, Result};
use orga_daemon::Call;
use orga_imap::{Item, Section};
use orga_mime::Entity;
use orga_screen::Attachment;

use crate::daemon::MailRead;
use crate::judging::{Depth, MEMORY_PER_BYTE};
use crate::location::Location;
use crate::part::Part;
use crate::screened::Opened;
use crate::{attachment, invitation, links, unsubscribe};

pub(crate) async fn original(
    daemon: &MailRead,
    call: &Call,
    asked: GetOriginal,
) -> Result<Original> {
    let account = asked.account.as_ref();
    let location = Location::find(&daemon.accounts, call, &asked.reference, account).await?;
    let message = daemon.open(call, &location, Depth::Whole).await?;
    let (mail, stored) = (message.unless_held()?, &message.stored);
    let written = stored.message.date().unwrap_or(stored.arrived);
    let written = written.to_zoned_datetime(call.zone().clone());
    let mut original = Original {
        account: Some(stored.location.folder.account().name.clone()),
        message_id: mail.message_id.clone(),
        references: mail.references.clone(),
        written: written.strftime("%F %R").to_string(),
        from: mail.from.clone(),
        to: mail.to.clone(),
        cc: mail.cc.clone(),
        reply_to: mail.reply_to.clone(),
        followup_to: mail.followup_to.clone(),
        delivered_to: (["delivered-to", "x-original-to"].into_iter())
            .flat_map(|field| stored.message.mailboxes(field))
            .map(|mailbox| mailbox.address)
            .collect(),
        subject: match mail.codes.is_empty() {
            true => orga_screen::original_subject(&stored.message),
            false => mail.subject.clone(),
        },
        ..Original::default()
    };
    if asked.purpose != Purpose::Reply || asked.invitation {
        message.unless_held_or_masked(call)?;
    }
    if asked.invitation {
        add_invitation(call, &message, &mut original).await?;
    }
    match &asked.purpose {
        Purpose::Reply => {}
        Purpose::Quote => add_body(daemon, call, &message, false, &mut original).await?,
        Purpose::Forward => add_body(daemon, call, &message, true, &mut original).await?,
        Purpose::Unsubscribe => {
            original.unsubscribe = Some(unsubscribe::screened(daemon, &message)?);
        }
        Purpose::Links(ordinals) => original.urls = links::urls(call, &message, ordinals).await?,
        Purpose::Parts(numbers) => {
            let listed = numbers.iter().map(|one| attachment::listed(&message, one));
            let listed = listed.collect::<Result<Vec<_>>>()?;
            original.parts = parts(daemon, call, &message, listed, &BTreeMap::new()).await?;
        }
    }
    Ok(original)
}

async fn add_invitation(call: &Call, message: &Opened<'_>, original: &mut Original) -> Result<()> {
    let policy = message.location().folder.account().policy.clone();
    let (context, zone) = (message.context, call.zone().clone());
    let read = move |mail: &_| invitation::of(mail, &policy, context, &zone);
    original.invitation = message.compute(call, read).await?.flatten();
    original.calendar = message.unless_held()?.calendar.clone().unwrap_or_default();
    Ok(())
}

/// Adds the body with the pictures that it shows, and for a forward all other attachments too.
async fn add_body(
    daemon: &MailRead,
    call: &Call,
    message: &Opened<'_>,
    is_forward: bool,
    original: &mut Original,
) -> Result<()> {
    let stored = &message.stored;
    call.reserve(stored.size.saturating_mul(MEMORY_PER_BYTE))
        .await;
    let source = stored.message.clone();
    let policy = stored.location.folder.account().policy.clone();
    let body = call
        .compute(move || orga_screen::original(&source, &policy))
        .await?;
    let body = (body.filter(|_| !stored.has_unknown_parts)).ok_or_else(not_whole)?;
    let text_bytes = body.text.len() + body.html.as_ref().map_or(0, String::len);
    let listed = message.unless_held()?.attachments.iter();
    let listed = listed.filter(|one| is_forward || body.pictures.contains_key(&one.part));
    let parts = parts(daemon, call, message, listed.collect(), &body.pictures).await?;
    // The text counts too, but a short one does not keep the largest attachments out.
    if text_bytes + bytes_of(&parts) > MAX_ATTACHED_BYTES + MAX_BODY_BYTES {
        return Err(too_large());
    }
    (original.text, original.html, original.parts) = (body.text, body.html, parts);
    Ok(())
}

/// These attachments with their bytes, unless they are too large or one may not be passed on.
async fn parts(
    daemon: &MailRead,
    call: &Call,
    message: &Opened<'_>,
    listed: Vec<&Attachment>,
    pictures: &BTreeMap<String, String>,
) -> Result<Vec<OriginalPart>> {
    let parts = fetch(call, message, listed, pictures).await?;
    check_attached_bytes(bytes_of(&parts))?;
    for part in &parts {
        attachment::check_may_pass_on(daemon, call, message, &part.part, &part.part).await?;
    }
    Ok(parts)
}

fn bytes_of(parts: &[OriginalPart]) -> usize {
    parts.iter().map(|part| part.data.0.len()).sum()
}

async fn fetch(
    call: &Call,
    message: &Opened<'_>,
    attachments: Vec<&Attachment>,
    pictures: &BTreeMap<String, String>,
) -> Result<Vec<OriginalPart>> {
    if message.stored.has_unknown_parts {
        return Err(not_whole());
    }
    let (mut wanted, mut items, mut encoded_bytes) = (Vec::new(), Vec::new(), 0);
    for listed in attachments {
        let part = Part::of(&message.stored, &listed.part).ok_or_else(not_whole)?;
        encoded_bytes += part.entity.encoded_size;
        if !part.is_fetched() {
            items.push(Item::first(
                length_to_ask(part.entity),
                Section::part(&listed.part),
            ));
        }
        let described = OriginalPart {
            part: listed.part.clone(),
            name: listed.name.clone(),
            media_type: listed.media_type.clone(),
            charset: part.entity.charset(),
            parameters: (OriginalPart::PARAMETERS.into_iter())
                .filter_map(|name| Some((name.to_owned(), part.entity.parameter(name)?)))
                .collect(),
            content_id: pictures.get(&listed.part).cloned(),
            data: Bytes::default(),
        };
        wanted.push((described, part.entity.clone(), part.is_fetched()));
    }
    check_attachment_count(wanted.len())?;
    // Only decoding tells the exact size. Base64 adds over a third, so this leaves room to spare.
    if encoded_bytes > 3 * MAX_ATTACHED_BYTES as u64 / 2 {
        return Err(too_large());
    }

    call.reserve(encoded_bytes as usize * MEMORY_PER_BYTE).await;
    let mut sections = BTreeMap::new();
    if !items.is_empty() {
        sections = message.stored.location.fetch(items).await?.sections;
    }
    let decode = move |(described, mut entity, is_fetched): (OriginalPart, Entity, bool)| {
        if !is_fetched {
            let body = sections.remove(&Section::part(&described.part));
            let is_whole = |body: &Vec<u8>| (1..length_to_ask(&entity)).contains(&body.len());
            entity.body = Some(body.filter(is_whole).ok_or_else(|| {
                Code::UpstreamError.because("the mail server did not give an attachment whole")
            })?);
        }
        let data = Bytes(entity.decoded().unwrap_or_default());
        Ok(OriginalPart { data, ..described })
    };
    let decode_all = move || wanted.into_iter().map(decode).collect();
    call.compute(decode_all).await?
}

/// Some servers only estimate a part's size. A reply that is shorter than this is the whole part.
fn length_to_ask(entity: &Entity) -> usize {
    entity.encoded_size as usize * 5 / 4 + 64 * KIB
}

fn too_large() -> Error {
    let limit = size_in_words(MAX_ATTACHED_BYTES);
    Code::TooLarge
        .because(format!(
            "the original has more than the {limit} that fit in a draft"
        ))
        .hint(ASK_THE_OWNER)
}

fn not_whole() -> Error {
    Code::TooLarge
        .because("the original is too long or too intricate to be read whole")
        .hint(ASK_THE_OWNER)
}

const ASK_THE_OWNER: &str =
    "Reply without --quote, or ask the owner to forward it from their mail app.";
