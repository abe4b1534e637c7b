//! From a draft's content to the bytes of a mail, less the header fields that make it ours.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use lettre::address::Envelope;
use lettre::message::header::{
    self, ContentTransferEncoding, ContentType, HeaderName, HeaderValue,
};
use lettre::message::{Attachment, Body, Mailbox, Mailboxes, MultiPart, SinglePart};
use orga_api::value::Address;
use orga_api::{Code, Error, Result};

use super::Shell;
use crate::blob::StandIns;
use crate::content::{self, Content};

const OPAQUE: &str = "application/octet-stream";

pub(super) fn compose(content: Content, now: Timestamp) -> Result<Shell> {
    let from = mailbox(&content.from)?;
    // A draft has no envelope. Given none, lettre would derive one by parsing the headers again.
    let envelope = Envelope::new(None, vec![from.email.clone()]).map_err(cannot_compose)?;
    let mut builder = lettre::Message::builder()
        .envelope(envelope)
        .keep_bcc()
        .date(SystemTime::UNIX_EPOCH + Duration::from_secs(now.as_second().unsigned_abs()))
        .from(from);

    // Each list is set whole: adding to one makes lettre parse it again, and that can drop some.
    if let Some(list) = mailboxes(&content.to)? {
        builder = builder.header(header::To::from(list));
    }
    if let Some(list) = mailboxes(&content.cc)? {
        builder = builder.header(header::Cc::from(list));
    }
    if let Some(list) = mailboxes(&content.bcc)? {
        builder = builder.header(header::Bcc::from(list));
    }
    if let Some(text) = &content.subject {
        builder = builder.raw_header(subject(text));
    }
    if let Some(parent) = &content.in_reply_to {
        builder = builder.raw_header(folded("In-Reply-To", [parent.to_string()].into()));
    }
    if !content.references.is_empty() {
        let ids = content.references.iter().map(ToString::to_string);
        builder = builder.raw_header(folded("References", ids.collect()));
    }

    let body = content.body.as_deref().unwrap_or_default();
    let text = SinglePart::plain(match &content.quoted {
        Some(quoted) => format!("{body}\n\n{quoted}"),
        None => body.to_owned(),
    });
    let mut stand_ins = StandIns::default();
    let message = if content.attachments.is_empty() {
        builder.singlepart(text)
    } else {
        let mut files = content
            .attachments
            .into_iter()
            .map(|file| attachment(file, &mut stand_ins));
        let parts = MultiPart::mixed().singlepart(text);
        builder.multipart(files.try_fold(parts, |parts, file| Ok(parts.singlepart(file?)))?)
    };
    Ok(Shell {
        bytes: message.map_err(cannot_compose)?.formatted(),
        stand_ins,
    })
}

fn mailboxes(addresses: &[Address]) -> Result<Option<Mailboxes>> {
    let list = addresses
        .iter()
        .map(mailbox)
        .collect::<Result<Mailboxes>>()?;
    Ok(Some(list).filter(|_| !addresses.is_empty()))
}

fn mailbox(address: &Address) -> Result<Mailbox> {
    let address = address.in_ascii()?;
    let (local, domain) = address.parts();
    // `Address` has checked every character. lettre's own check also refuses the long tokens that
    // ticket systems put before the `@`.
    let email = lettre::Address::new_dangerous(local, domain);
    Ok(Mailbox::new(address.name().map(str::to_owned), email))
}

/// lettre would leave `=?…?=` as it is, and the owner's app would then show what that decodes to.
fn subject(text: &str) -> HeaderValue {
    if !text.contains("=?") {
        return HeaderValue::new(HeaderName::new_from_ascii_str("Subject"), text.to_owned());
    }
    let chars: Vec<char> = text.chars().collect();
    let word =
        |chars: &[char]| format!("=?utf-8?b?{}?=", STANDARD.encode(String::from_iter(chars)));
    folded("Subject", chars.chunks(10).map(word).collect())
}

/// A field of words that are printable ASCII, one on each line.
fn folded(name: &'static str, words: Vec<String>) -> HeaderValue {
    let name = HeaderName::new_from_ascii_str(name);
    HeaderValue::dangerous_new_pre_encoded(name, words.join(" "), words.join("\r\n "))
}

/// Always base64, so that every byte stays. MIME forbids that for mail and multiparts, which
/// therefore go as plain files.
fn attachment(file: content::Attachment, stand_ins: &mut StandIns) -> Result<SinglePart> {
    let guessed = mime_guess::from_path(&*file.name).first_raw();
    let media_type = (file.media_type.as_deref().or(guessed))
        .filter(|given| !given.starts_with("message/") && !given.starts_with("multipart/"))
        .unwrap_or(OPAQUE);
    let charset = match &file.charset {
        Some(given) => format!("; charset={given}"),
        None if media_type.starts_with("text/") && file.data.is_utf8()? => "; charset=utf-8".into(),
        None => String::new(),
    };
    let content_type =
        ContentType::parse(&format!("{media_type}{charset}")).map_err(cannot_compose)?;
    let bytes = match file.data.size() {
        0 => Vec::new(),
        _ => stand_ins.add(file.data).to_vec(),
    };
    let body =
        Body::new_with_encoding(bytes, ContentTransferEncoding::Base64).map_err(cannot_compose)?;
    Ok(Attachment::new(file.name.to_string()).body(body, content_type))
}

fn cannot_compose<E>(_: E) -> Error {
    Code::Internal.because("the draft cannot be composed")
}
