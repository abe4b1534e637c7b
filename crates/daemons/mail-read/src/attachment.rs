//! `attachment`: as screened text, or as raw bytes in chunks.

use orga_api::mail_read::{Attachment, AttachmentContent, check_attachment_size};
use orga_api::value::{Bytes, Page};
use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_screen::{Document, Verdict};

use crate::daemon::MailRead;
use crate::document;
use crate::index::{Packed, entries};
use crate::judging::Depth;
use crate::location::Location;
use crate::part::Part;
use crate::screened::{Opened, Screened, names, withheld};
use crate::store::HeldAttachment;

pub(crate) async fn attachment(
    daemon: &MailRead,
    call: &Call,
    asked: Attachment,
) -> Result<AttachmentContent> {
    if asked.raw && !call.permit.allows_raw_bytes {
        return Err(Code::Denied
            .because("you may not have an attachment's bytes, which no screen has read")
            .hint("Read it as text, or an operator can set `raw_attachments` for you."));
    }
    let account = asked.account.as_ref();
    let location = Location::find(&daemon.accounts, call, &asked.reference, account).await?;
    if asked.raw {
        let message = daemon.open(call, &location, Depth::Whole).await?;
        return raw(daemon, call, &message, &asked).await;
    }

    let locations = daemon.check_if_indexed(call, vec![location]).await?;
    let indexed = (daemon.recall(call, &locations).await?)
        .take(&locations[0])
        .await?;
    if let Some(message) = &indexed
        && let Some(Some(verdict)) = message
            .kept_document(call, &listed(message, &asked.part)?.part)
            .await
    {
        return page(daemon, call, message, verdict, &asked).await;
    }
    let message = daemon.open(call, &locations[0], Depth::Whole).await?;
    let verdict = fetch(daemon, call, &message, &asked.part).await?;
    let same = indexed.filter(|indexed| indexed.context == message.context);
    if let Some(kept) = same.and_then(|indexed| indexed.kept) {
        let (part, verdict) = (asked.part.to_string(), verdict.clone());
        let packed = call.compute(move || Packed::new(&verdict)).await?;
        let add = move |db: &_| entries::add_document(db, kept.entry, &part, &packed);
        kept.database.run(call, add).await;
    }
    page(daemon, call, &message, verdict, &asked).await
}

async fn raw(
    daemon: &MailRead,
    call: &Call,
    message: &Opened<'_>,
    asked: &Attachment,
) -> Result<AttachmentContent> {
    let (listed, part) = find(message, &asked.part)?;
    message.unless_held_or_masked(call)?;
    document::check_for_codes(daemon, call, message, &listed.part).await?;
    let (bytes, next_offset) = part.chunk(call, asked.offset).await?;
    Ok(AttachmentContent {
        screened: Some(false),
        data: Some(Bytes(bytes)),
        charset: part.entity.charset(),
        next_offset,
        ..described(listed)
    })
}

async fn fetch(
    daemon: &MailRead,
    call: &Call,
    message: &Opened<'_>,
    number: &str,
) -> Result<Verdict<Document>> {
    let media_type = &find(message, number)?.0.media_type;
    let verdict = document::screen(daemon, call, &message.stored, number, message.context);
    verdict.await?.ok_or_else(|| {
        let cause = format!("an attachment of type {media_type} cannot be read as text");
        (Code::Unsupported.because(cause))
            .hint("Save it with --output, if you have `raw_attachments`.")
    })
}

async fn page(
    daemon: &MailRead,
    call: &Call,
    message: &Screened<'_>,
    verdict: Verdict<Document>,
    asked: &Attachment,
) -> Result<AttachmentContent> {
    let (listed, reasons) = (listed(message, &asked.part)?, names(verdict.reasons()));
    let Verdict::Shown { mut content, .. } = verdict else {
        let part = listed.part.clone();
        let held = HeldAttachment { part, reasons };
        (daemon.store).hold_attachment(message.location().reference(), &held)?;
        return Err(withheld(
            "this attachment",
            verdict.disposition(),
            verdict.reasons(),
        ));
    };
    let (offset, max_chars) = (asked.offset, asked.max_chars.get());
    let mask = message.document_mask();
    let page = call.compute(move || {
        let is_masked = mask(&mut content);
        (
            Page::of(&content.text, offset, max_chars),
            is_masked,
            content,
        )
    });
    let (page, is_masked, content) = page.await?;
    Ok(AttachmentContent {
        text: Some(page.text),
        next_offset: page.next_offset,
        truncated: content.truncated.then_some(true),
        masked_until: is_masked.then(|| message.end_of_masks(call)),
        hidden_text_removed: content.hidden_text_removed.then_some(true),
        reasons: Some(reasons).filter(|reasons| !reasons.is_empty()),
        ..described(listed)
    })
}

fn described(listed: &orga_screen::Attachment) -> AttachmentContent {
    AttachmentContent {
        name: listed.name.clone(),
        media_type: listed.media_type.clone(),
        ..AttachmentContent::default()
    }
}

pub(crate) fn listed<'m>(
    message: &'m Screened<'_>,
    number: &str,
) -> Result<&'m orga_screen::Attachment> {
    let mut all = message.unless_held()?.attachments.iter();
    all.find(|one| one.part == number)
        .ok_or_else(|| no_such_part(message, number))
}

fn find<'a>(
    message: &'a Opened<'a>,
    number: &str,
) -> Result<(&'a orga_screen::Attachment, Part<'a>)> {
    let listed = listed(message, number)?;
    let part = Part::of(&message.stored, number).ok_or_else(|| no_such_part(message, number))?;
    // The size of a part that was not fetched is an estimate, so refuse only what is surely over.
    let at_least = match &*part.entity.transfer_encoding {
        "quoted-printable" => listed.size / 3,
        _ => listed.size.saturating_sub(8),
    };
    check_attachment_size(at_least)?;
    Ok((listed, part))
}

fn no_such_part(message: &Screened<'_>, number: &str) -> orga_api::Error {
    if message.facts.has_unknown_parts {
        return Code::NotFound
            .because(format!(
                "attachment {number} is not in the start of this message"
            ))
            .hint("Only that could be read. The owner's mail program shows the rest.");
    }
    Code::NotFound
        .because(format!("this message has no attachment {number}"))
        .hint("`show` lists the `part` of each.")
}
