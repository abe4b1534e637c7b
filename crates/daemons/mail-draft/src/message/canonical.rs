//! The content hash: SHA-256 of all that the owner could change in a mail app.
//!
//! It covers every address header, the subject, threading and each MIME part, all decoded, so that
//! a server that refolds headers or picks other boundaries changes nothing. Each value is hashed
//! behind its length (8 bytes, big-endian). Stored drafts have this hash, so it never changes.

use std::borrow::Cow;

use mail_parser::{Encoding, HeaderValue, Message, MessagePart, MimeHeaders, PartType};
use orga_api::value::hex;
use sha2::{Digest, Sha256};

const FIELDS: [&str; 9] = [
    "from",
    "sender",
    "reply-to",
    "to",
    "cc",
    "bcc",
    "subject",
    "in-reply-to",
    "references",
];

pub(super) fn hash(message: &Message<'_>) -> String {
    let mut hasher = Hasher(Sha256::new());
    for name in FIELDS {
        // Every field of the name: the parser's getters would give only the last.
        let fields = message
            .headers()
            .iter()
            .filter(|one| one.name().eq_ignore_ascii_case(name));
        let values: Vec<_> = fields.flat_map(|one| values(one.value())).collect();
        hasher.add(format!("{name} {}", values.len()));
        values.iter().for_each(|value| hasher.add(value));
    }
    for part in &message.parts {
        hasher.add(media_type(part));
        hasher.add(part.attachment_name().unwrap_or_default());
        match &part.body {
            PartType::Multipart(children) => hasher.add(children.len().to_string()),
            PartType::Text(body) if part.attachment_name().is_none() => hasher.add(text(body)),
            _ => hasher.add(file_bytes(message, part)),
        }
    }
    hex(&hasher.0.finalize())
}

/// The hash of format 2: of the content's hash, and of the values of our own header fields.
pub(super) fn salted(content_hash: &str, fields: &[&str]) -> String {
    let mut hasher = Hasher(Sha256::new());
    hasher.add(content_hash);
    fields.iter().for_each(|value| hasher.add(value));
    hex(&hasher.0.finalize())
}

struct Hasher(Sha256);

impl Hasher {
    fn add(&mut self, value: impl AsRef<[u8]>) {
        let bytes = value.as_ref();
        self.0.update((bytes.len() as u64).to_be_bytes());
        self.0.update(bytes);
    }
}

fn values<'a>(value: &'a HeaderValue<'_>) -> Vec<&'a str> {
    match value {
        HeaderValue::Address(list) => (list.iter())
            .flat_map(|one| [one.name(), one.address()].map(Option::unwrap_or_default))
            .collect(),
        HeaderValue::Text(text) => vec![text],
        HeaderValue::TextList(texts) => texts.iter().map(|text| &**text).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn media_type(part: &MessagePart<'_>) -> String {
    part.content_type()
        .map_or("text/plain".to_owned(), |given| {
            format!("{}/{}", given.ctype(), given.subtype().unwrap_or_default())
                .to_ascii_lowercase()
        })
}

/// With `\n` between lines and none at the end, which transport may change.
pub(super) fn text(body: &str) -> String {
    body.replace("\r\n", "\n").trim_end_matches('\n').to_owned()
}

/// An attachment's very bytes. The parser's own would be recoded to UTF-8 if the type is text.
pub(super) fn file_bytes<'a>(message: &'a Message<'_>, part: &'a MessagePart<'_>) -> Cow<'a, [u8]> {
    let is_recoded = part.encoding == Encoding::Base64 && part.is_text();
    let raw = message
        .raw_message()
        .get(part.offset_body as usize..part.offset_end as usize);
    let decoded = raw.filter(|_| is_recoded).map(orga_mime::transfer::base64);
    decoded.map_or(part.contents().into(), Cow::Owned)
}
