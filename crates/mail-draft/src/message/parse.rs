//! From a draft that we composed back to its content.

use mail_parser::{HeaderValue, Message, MimeHeaders};
use orga_api::mail_draft::{Body, File, MessageId};
use orga_api::value::{Address, Bytes};

use super::canonical;
use crate::content::Content;

pub(super) fn content(message: &Message<'_>, quote_lines: usize) -> Option<Content> {
    let mut leaves = message.parts.iter().filter(|part| !part.is_multipart());
    let text = canonical::text(leaves.next()?.text_contents()?);
    let lines: Vec<_> = text.split('\n').collect();
    let (body, quoted) = lines.split_at(lines.len().saturating_sub(quote_lines));
    let as_body = |lines: &[&str]| {
        let body: Body = lines.join("\n").parse().ok()?;
        Some(Some(body).filter(|body| !body.is_empty()))
    };
    let attachments = leaves.map(|part| {
        Some(File {
            name: part.attachment_name()?.parse().ok()?,
            media_type: canonical::media_type(part).parse().ok(),
            data: Bytes(canonical::file_bytes(message, part).into_owned()),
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
