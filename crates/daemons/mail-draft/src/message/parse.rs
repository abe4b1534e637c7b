//! From a draft that we composed back to its content.

use mail_parser::{HeaderValue, Message, MimeHeaders};
use orga_api::mail_draft::{Body, MessageId};
use orga_api::value::Address;

use super::canonical;
use crate::blob::StandIns;
use crate::content::{Attachment, Content};

pub(super) fn content(
    message: &Message<'_>,
    stand_ins: &StandIns,
    quote_lines: usize,
) -> Option<Content> {
    let mut leaves = message.parts.iter().filter(|part| !part.is_multipart());
    let text = canonical::text(leaves.next()?.text_contents()?);
    let lines: Vec<_> = text.split('\n').collect();
    let (body, quoted) = lines.split_at(lines.len().saturating_sub(quote_lines));
    let as_body = |lines: &[&str]| {
        let body: Body = lines.join("\n").parse().ok()?;
        Some(Some(body).filter(|body| !body.is_empty()))
    };
    let attachments = leaves.map(|part| {
        let charset = part.content_type().and_then(|it| it.attribute("charset"));
        Some(Attachment {
            name: part.attachment_name()?.parse().ok()?,
            media_type: canonical::media_type(part).parse().ok(),
            charset: charset.and_then(|charset| charset.parse().ok()),
            data: stand_ins.resolve(&canonical::file_bytes(message, part)),
        })
    });

    Some(Content {
        from: addresses(message.from())?.pop()?,
        to: addresses(message.to())?,
        cc: addresses(message.cc())?,
        bcc: addresses(message.bcc())?,
        subject: message.subject().map(str::parse).transpose().ok()?,
        in_reply_to: ids(message.in_reply_to())?.pop(),
        references: ids(message.references())?,
        body: as_body(body)?,
        quoted: as_body(quoted)?,
        attachments: attachments.collect::<Option<_>>()?,
    })
}

pub(super) fn addresses(field: Option<&mail_parser::Address<'_>>) -> Option<Vec<Address>> {
    (field.into_iter().flat_map(mail_parser::Address::iter))
        .map(|one| Address::new(one.name(), one.address()?).ok())
        .collect()
}

fn ids(field: &HeaderValue<'_>) -> Option<Vec<MessageId>> {
    let texts = field.as_text_list().unwrap_or_default();
    texts.iter().map(|text| text.parse().ok()).collect()
}
