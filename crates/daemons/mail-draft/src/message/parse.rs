//! From a draft that we composed back to its content.

use mail_parser::{HeaderValue, Message, MimeHeaders};
use orga_api::mail_draft::{Body, MessageId};
use orga_api::value::Address;

use super::canonical;
use super::layout::Layout;
use crate::body::Writing;
use crate::content::{Attachment, Content, type_parameters};
use crate::quote::Quote;

pub(super) fn content(message: &Message<'_>, layout: Layout) -> Option<Content> {
    let leaves = message.parts.iter().filter(|part| !part.is_multipart());
    let mut leaves = leaves.peekable();
    let text = canonical::text(leaves.next()?.text_contents()?);
    let (text, quoted) = split_off_lines(&text, layout.quote_lines)?;
    let (body, signature) = split_off_lines(text, layout.signature_lines)?;
    let signature: Body = signature.parse().ok()?;
    let writing = Writing {
        is_markdown: layout.is_markdown,
        signature: Some(signature).filter(|signature| !signature.is_empty()),
        ..Writing::from_plain(body, layout.links)?
    };
    // Every attachment has a name, so a second part without one is the HTML.
    let html = match leaves.next_if(|part| part.attachment_name().is_none()) {
        Some(part) => Some(part.text_contents()?.split_once('\n')?.1.to_owned()),
        None => None,
    };
    let quote = Quote {
        text: quoted.to_owned(),
        html: html.filter(|html| !html.is_empty()),
        is_original: layout.has_original_quote,
    };
    let attachments = leaves.map(|part| {
        let parameter = |name: &str| part.content_type()?.attribute(name);
        Some(Attachment {
            name: part.attachment_name()?.parse().ok()?,
            media_type: canonical::media_type(part).parse().ok(),
            charset: parameter("charset").and_then(|charset| charset.parse().ok()),
            parameters: type_parameters(parameter),
            content_id: part.content_id().map(str::parse).transpose().ok()?,
            data: canonical::file_bytes(message, part).into_owned(),
        })
    });

    Some(Content {
        from: addresses(message.from())?.pop()?,
        to: addresses(message.to())?,
        cc: addresses(message.cc())?,
        bcc: addresses(message.bcc())?,
        subject: message.subject().map(str::parse).transpose().ok()?,
        has_original_subject: layout.has_original_subject,
        in_reply_to: ids(message.in_reply_to())?.pop(),
        references: ids(message.references())?,
        writing,
        quote: Some(quote).filter(|quote| !quote.text.is_empty()),
        attachments: attachments.collect::<Option<_>>()?,
    })
}

/// What stands before the last `count` lines of `text` and the blank above them, and those lines.
fn split_off_lines(text: &str, count: usize) -> Option<(&str, &str)> {
    let Some(later_lines) = count.checked_sub(1) else {
        return Some((text, ""));
    };
    let (end, _) = text.rmatch_indices('\n').nth(later_lines)?;
    Some((text[..end].trim_end_matches('\n'), &text[end + 1..]))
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
