//! `attachment`: as screened text, or as raw bytes in stretches.

use orga_api::mail_read::{
    Attachment, AttachmentContent, MAX_ATTACHMENT_BYTES, check_attachment_size,
};
use orga_api::value::Bytes;
use orga_api::{Code, MIB, Result};
use orga_daemon::Call;
use orga_imap::Section;
use orga_screen::{Document, Entity, Verdict};

use crate::MailRead;
use crate::judged::{Judged, Page, names, withheld};
use crate::memory::HeldAttachment;
use crate::reference::Ref;
use crate::stored::Location;

/// Encoded bytes in one stretch, so that memory does not grow with the attachment.
const STRETCH: usize = MIB;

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
    let reference: Ref = asked.reference.parse()?;
    let location = reference
        .locate(daemon, call, asked.account.as_ref())
        .await?;
    let message = daemon.read_one(location).await?;
    let (listed, part) = find(&message, &asked.part)?;
    let described = AttachmentContent {
        name: listed.name.clone(),
        media_type: listed.media_type.clone(),
        ..AttachmentContent::default()
    };

    if asked.raw {
        let (bytes, next_offset) = part.decoded_stretch(asked.offset).await?;
        return Ok(AttachmentContent {
            screened: Some(false),
            data: Some(Bytes(bytes)),
            charset: part.entity.charset(),
            next_offset,
            ..described
        });
    }
    match screened_text(daemon, &message, listed, &part).await? {
        Verdict::Held {
            disposition,
            reasons,
        } => {
            let held = HeldAttachment {
                part: listed.part.clone(),
                reasons: names(&reasons),
            };
            daemon.memory.hold_attachment(reference, &held)?;
            Err(withheld("this attachment", disposition, &reasons))
        }
        Verdict::Shown { content, reasons } => {
            let page = Page::of(&content.text, asked.offset, asked.max_chars.get());
            Ok(AttachmentContent {
                text: Some(page.text),
                next_offset: page.next_offset,
                truncated: content.truncated.then_some(true),
                reasons: (!reasons.is_empty()).then(|| names(&reasons)),
                ..described
            })
        }
    }
}

fn find<'a>(
    message: &'a Judged<'a>,
    number: &str,
) -> Result<(&'a orga_screen::Attachment, Part<'a>)> {
    let mail = match &message.verdict {
        Verdict::Shown { content, .. } => content,
        Verdict::Held {
            disposition,
            reasons,
        } => return Err(withheld("this message", *disposition, reasons)),
    };
    let listed = mail.attachments.iter().find(|one| one.part == number);
    let (listed, entity) = listed
        .zip(message.stored.message.part(number))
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
    let at_least = match &*entity.transfer_encoding {
        "quoted-printable" => listed.size / 3,
        _ => listed.size.saturating_sub(8),
    };
    check_attachment_size(at_least)?;
    let whole = entity.body.as_deref().filter(|body| {
        body.len() as u64 >= entity.encoded_size && !message.stored.has_unknown_parts
    });
    Ok((
        listed,
        Part {
            location: &message.stored.location,
            section: Section::part(number),
            entity,
            whole,
        },
    ))
}

async fn screened_text(
    daemon: &MailRead,
    message: &Judged<'_>,
    listed: &orga_screen::Attachment,
    part: &Part<'_>,
) -> Result<Verdict<Document>> {
    let (policy, context) = (
        part.location.place.account().policy.clone(),
        message.context,
    );
    let has_pdf_name = listed
        .name
        .as_ref()
        .is_some_and(|name| name.to_lowercase().ends_with(".pdf"));
    if listed.media_type == "application/pdf" || has_pdf_name {
        let raw = daemon.pdf.text_of(part).await?;
        return call
            .compute(move || orga_screen::screen_document(raw, &policy, context))
            .await;
    }
    let no_text = || {
        Code::Unsupported
            .because(format!(
                "an attachment of type {} cannot be read as text",
                listed.media_type
            ))
            .hint("Save it with --output, if you have `raw_attachments`.")
    };
    let length = orga_screen::readable_length(part.entity).ok_or_else(no_text)?;
    let entity = part.with_body(part.encoded_start(length).await?);
    let verdict = call.compute(move || orga_screen::screen_attachment(entity, &policy, context));
    verdict.await?.ok_or_else(no_text)
}

/// An attachment of a message that passed the screen.
pub(crate) struct Part<'a> {
    location: &'a Location<'a>,
    section: Section,
    entity: &'a Entity,
    /// Its encoded bytes, if they all came with the message.
    whole: Option<&'a [u8]>,
}

impl Part<'_> {
    /// The bytes from `offset` in the encoded form on, decoded, and where the next ones begin.
    pub(crate) async fn decoded_stretch(&self, offset: usize) -> Result<(Vec<u8>, Option<usize>)> {
        let mut encoded = self.encoded(offset, STRETCH).await?;
        let mut next_offset = None;
        if encoded.len() == STRETCH {
            encoded.truncate(decodable_length(&self.entity.transfer_encoding, &encoded));
            next_offset = Some(offset + encoded.len());
        }
        Ok((
            self.with_body(encoded).decoded().unwrap_or_default(),
            next_offset,
        ))
    }

    /// In stretches, since a response is copied on its way here.
    async fn encoded_start(&self, length: usize) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        for offset in (0..length).step_by(STRETCH) {
            start.extend(self.encoded(offset, STRETCH).await?);
            if start.len() < offset + STRETCH {
                break;
            }
        }
        Ok(start)
    }

    async fn encoded(&self, offset: usize, length: usize) -> Result<Vec<u8>> {
        match self.whole {
            Some(whole) => Ok(whole.iter().skip(offset).take(length).copied().collect()),
            None if offset > 4 * MAX_ATTACHMENT_BYTES => {
                Err(Code::TooLarge.because("offset: it is past the end"))
            }
            None => {
                self.location
                    .stretch(self.section.clone(), offset, length)
                    .await
            }
        }
    }

    fn with_body(&self, body: Vec<u8>) -> Entity {
        Entity {
            body: Some(body),
            ..self.entity.clone()
        }
    }
}

/// How much of the start of an encoded stretch decodes without what follows it.
fn decodable_length(encoding: &str, encoded: &[u8]) -> usize {
    let length = match encoding {
        "base64" => {
            let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
            let spare = encoded.iter().filter(|byte| is_digit(byte)).count() % 4;
            let mut digits = encoded
                .iter()
                .enumerate()
                .rev()
                .filter(|(_, byte)| is_digit(byte));
            spare
                .checked_sub(1)
                .and_then(|last| digits.nth(last))
                .map(|(at, _)| at)
        }
        "quoted-printable" => encoded
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map(|at| at + 1),
        _ => None,
    };
    length.filter(|length| *length > 0).unwrap_or(encoded.len())
}

#[cfg(test)]
mod tests {
    use super::decodable_length;

    #[test]
    fn a_stretch_ends_between_two_units_of_its_encoding() {
        assert_eq!(decodable_length("base64", b"QUJD\r\nQU"), 6);
        assert_eq!(decodable_length("base64", b"QUJDQ\r\nUJ"), 4);
        assert_eq!(decodable_length("base64", b"QUJD\r"), 5);
        assert_eq!(decodable_length("quoted-printable", b"a=\r\nGr=C"), 4);
        assert_eq!(decodable_length("8bit", b"abc"), 3);
    }
}
