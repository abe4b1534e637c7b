//! `original`: what a reply or a forward needs of a message that the caller may read. It goes to
//! mail-draft, and never to the caller.

use std::collections::BTreeMap;

use orga_api::mail_draft::{MAX_ATTACHED_BYTES, check_attached_bytes, check_attachment_count};
use orga_api::mail_read::{GetOriginal, Original, OriginalPart, Purpose};
use orga_api::value::{Bytes, size_in_words};
use orga_api::{Code, Error, KIB, Result};
use orga_daemon::Call;
use orga_imap::{Item, Section};
use orga_mime::Entity;

use crate::daemon::MailRead;
use crate::document;
use crate::judging::{Depth, MEMORY_PER_BYTE};
use crate::location::Location;
use crate::part::Part;
use crate::screened::Opened;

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
    let header = Original {
        account: Some(stored.location.folder.account().name.clone()),
        message_id: mail.message_id.clone(),
        references: mail.references.clone(),
        written: written.strftime("%F %R").to_string(),
        from: mail.from.clone(),
        to: mail.to.clone(),
        cc: mail.cc.clone(),
        reply_to: mail.reply_to.clone(),
        followup_to: mail.followup_to.clone(),
        subject: match mail.codes.is_empty() {
            true => orga_screen::original_subject(&stored.message),
            false => mail.subject.clone(),
        },
        ..Original::default()
    };
    if asked.purpose == Purpose::Reply {
        return Ok(header);
    }
    message.unless_held_or_masked(call)?;

    call.reserve(stored.size.saturating_mul(MEMORY_PER_BYTE))
        .await;
    let source = stored.message.clone();
    let policy = stored.location.folder.account().policy.clone();
    let body = call
        .compute(move || orga_screen::original(&source, &policy))
        .await?;
    let body = (body.filter(|_| !stored.has_unknown_parts)).ok_or_else(not_whole)?;
    let text_bytes = body.text.len() + body.html.as_ref().map_or(0, String::len);
    let parts = parts(call, &message, asked.purpose, &body.pictures).await?;
    let part_bytes: usize = parts.iter().map(|part| part.data.0.len()).sum();
    check_attached_bytes(part_bytes)?;
    // The text counts too, but a short one does not keep the largest attachments out.
    if text_bytes + part_bytes > MAX_ATTACHED_BYTES + orga_api::mail_draft::MAX_BODY_BYTES {
        return Err(too_large());
    }
    for part in &parts {
        document::check_for_codes(daemon, call, &message, &part.part).await?;
    }
    Ok(Original {
        text: body.text,
        html: body.html,
        parts,
        ..header
    })
}

/// The pictures that the body shows, and for a forward all other attachments too.
async fn parts(
    call: &Call,
    message: &Opened<'_>,
    purpose: Purpose,
    pictures: &BTreeMap<String, String>,
) -> Result<Vec<OriginalPart>> {
    let (mut wanted, mut items, mut encoded_bytes) = (Vec::new(), Vec::new(), 0);
    for listed in &message.unless_held()?.attachments {
        let part = Part::of(&message.stored, &listed.part).ok_or_else(not_whole)?;
        let content_id = pictures.get(&listed.part).cloned();
        if purpose != Purpose::Forward && content_id.is_none() {
            continue;
        }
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
            content_id,
            data: Bytes::default(),
        };
        wanted.push((described, part.entity.clone(), part.is_fetched()));
    }
    check_attachment_count(wanted.len())?;
    // Only decoding tells the exact size. Base64 adds over a third, so this leaves room to spare.
    if encoded_bytes > 3 * MAX_ATTACHED_BYTES as u64 / 2 {
        return Err(too_large());
    }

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
