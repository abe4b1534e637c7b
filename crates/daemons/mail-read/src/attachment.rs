//! `attachment`: as screened text, or as raw bytes in chunks.

use orga_api::mail_read::{Attachment, AttachmentContent, check_attachment_size};
use orga_api::value::{Bytes, Page};
use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_screen::Verdict;

use crate::daemon::MailRead;
use crate::document;
use crate::location::Location;
use crate::part::Part;
use crate::reading::Depth;
use crate::screened::{Screened, names, withheld};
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
    let reference = location.reference();
    let message = daemon.read_one(call, location, Depth::Whole).await?;
    let (listed, part) = find(&message, &asked.part)?;
    let described = AttachmentContent {
        name: listed.name.clone(),
        media_type: listed.media_type.clone(),
        ..AttachmentContent::default()
    };

    if asked.raw {
        message.unless_held_or_masked(call)?;
        document::check_for_codes(daemon, call, &message, &listed.part).await?;
        let (bytes, next_offset) = part.chunk(call, asked.offset).await?;
        return Ok(AttachmentContent {
            screened: Some(false),
            data: Some(Bytes(bytes)),
            charset: part.entity.charset(),
            next_offset,
            ..described
        });
    }
    match document::screen(daemon, call, &message, &listed.part, message.context).await? {
        Verdict::Held {
            disposition,
            reasons,
        } => {
            let held = HeldAttachment {
                part: listed.part.clone(),
                reasons: names(&reasons),
            };
            daemon.store.hold_attachment(reference, &held)?;
            Err(withheld("this attachment", disposition, &reasons))
        }
        Verdict::Shown {
            mut content,
            reasons,
        } => {
            let codes = message.unless_held()?.codes.clone();
            let page = call.compute(move || {
                let is_masked = codes.mask(&mut content.text) || content.is_masked;
                (
                    Page::of(&content.text, asked.offset, asked.max_chars.get()),
                    is_masked,
                )
            });
            let (page, is_masked) = page.await?;
            Ok(AttachmentContent {
                text: Some(page.text),
                next_offset: page.next_offset,
                truncated: content.truncated.then_some(true),
                masked_until: is_masked.then(|| call.format(message.stored.masked_until())),
                hidden_text_removed: content.hidden_text_removed.then_some(true),
                reasons: (!reasons.is_empty()).then(|| names(&reasons)),
                ..described
            })
        }
    }
}

fn find<'a>(
    message: &'a Screened<'a>,
    number: &str,
) -> Result<(&'a orga_screen::Attachment, Part<'a>)> {
    let mail = message.unless_held()?;
    let listed = mail.attachments.iter().find(|one| one.part == number);
    let (listed, part) = listed
        .zip(Part::of(&message.stored, number))
        .ok_or_else(|| {
            if message.stored.has_unknown_parts {
                return Code::NotFound
                    .because(format!(
                        "attachment {number} is not in the start of this message"
                    ))
                    .hint("Only that could be read. The owner's mail program shows the rest.");
            }
            Code::NotFound
                .because(format!("this message has no attachment {number}"))
                .hint("`show` lists the `part` of each.")
        })?;
    // The size of a part that was not fetched is an estimate, so refuse only what is surely over.
    let at_least = match &*part.entity.transfer_encoding {
        "quoted-printable" => listed.size / 3,
        _ => listed.size.saturating_sub(8),
    };
    check_attachment_size(at_least)?;
    Ok((listed, part))
}
