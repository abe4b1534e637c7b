//! From a draft's content to the bytes of a mail, less the header fields that make it ours.
//!
//! At its fullest a draft is `mixed[alternative[text, related[HTML, pictures]], attachments]`. A
//! multipart that would have one part is left out.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use lettre::address::Envelope;
use lettre::message::header::{
    self, ContentTransferEncoding, ContentType, HeaderName, HeaderValue,
};
use lettre::message::{
    Attachment, Body, Mailbox, Mailboxes, MultiPart, MultiPartBuilder, SinglePart,
};
use orga_api::value::Address;
use orga_api::{Code, Error, Result};

use crate::content::{self, Content};
use crate::quote::Quote;

const OPAQUE: &str = "application/octet-stream";

pub(super) fn compose(content: Content, now: Timestamp) -> Result<Vec<u8>> {
    let from = mailbox(&content.from)?;
    // A draft has no envelope. Given none, lettre would derive one by parsing the headers again.
    let envelope = Envelope::new(None, vec![from.email.clone()]).map_err(cannot_compose)?;
    let mut builder = lettre::Message::builder()
        .envelope(envelope)
        .keep_bcc()
        .date(SystemTime::UNIX_EPOCH + Duration::from_secs(now.as_second().unsigned_abs()))
        .from(from);

    // Each list is set whole: adding to one makes lettre parse it again, and that can drop some.
    if !content.to.is_empty() {
        builder = builder.header(header::To::from(mailboxes(&content.to)?));
    }
    if !content.cc.is_empty() {
        builder = builder.header(header::Cc::from(mailboxes(&content.cc)?));
    }
    if !content.bcc.is_empty() {
        builder = builder.header(header::Bcc::from(mailboxes(&content.bcc)?));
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

    let message = match parts(content)? {
        Part::Single(part) => builder.singlepart(part),
        Part::Multi(parts) => builder.multipart(parts),
    };
    Ok(message.map_err(cannot_compose)?.formatted())
}

enum Part {
    Single(SinglePart),
    Multi(MultiPart),
}

impl Part {
    /// This part followed by `others` in a multipart, or this part alone if there are none.
    fn with(self, others: Vec<Self>, kind: fn() -> MultiPartBuilder) -> Self {
        if others.is_empty() {
            return self;
        }
        let add = |all: MultiPart, part| match part {
            Self::Single(part) => all.singlepart(part),
            Self::Multi(parts) => all.multipart(parts),
        };
        Self::Multi([self].into_iter().chain(others).fold(kind().build(), add))
    }
}

/// RFC 2387 requires the type of the first part as a parameter, which lettre leaves out.
fn related() -> MultiPartBuilder {
    let boundary = uuid::Uuid::new_v4().simple();
    let with_type = format!(r#"multipart/related; type="text/html"; boundary="{boundary}""#);
    ContentType::parse(&with_type).map_or_else(
        |_| MultiPart::related(),
        |it| MultiPart::builder().header(it),
    )
}

fn parts(content: Content) -> Result<Part> {
    let (mut text, _) = content.writing.plain();
    if let Some(quote) = &content.quote {
        text.extend(["\n\n", &quote.text]);
    }
    let html = html(&content)?;
    // lettre would change the line ends too, but in quadratic time.
    let text = Part::Single(SinglePart::plain(text.replace('\n', "\r\n")));
    let (pictures, files): (Vec<_>, Vec<_>) =
        (content.attachments.into_iter()).partition(|file| file.content_id.is_some());
    let encode = |files: Vec<_>| {
        files
            .into_iter()
            .map(attachment)
            .collect::<Result<Vec<_>>>()
    };

    let mut alternatives = Vec::new();
    if let Some(html) = html {
        let html = base64(html.into_bytes())?;
        let html = Part::Single(
            SinglePart::builder()
                .header(ContentType::TEXT_HTML)
                .body(html),
        );
        alternatives.push(html.with(encode(pictures)?, related));
    }
    let readable = text.with(alternatives, MultiPart::alternative);
    Ok(readable.with(encode(files)?, MultiPart::mixed))
}

/// The first line has all that is made from the plain text, so that an update can tell it from an
/// original's own HTML.
fn html(Content { writing, quote, .. }: &Content) -> Result<Option<String>> {
    Ok(match quote.as_ref().and_then(|quote| quote.html.as_ref()) {
        Some(original) => Some(format!("{}\n{original}", writing.html()?)),
        None if writing.is_markdown => {
            let quote = quote.as_ref().map(Quote::text_as_html).unwrap_or_default();
            Some(format!("{}{quote}\n", writing.html()?))
        }
        None => None,
    })
}

fn mailboxes(addresses: &[Address]) -> Result<Mailboxes> {
    addresses.iter().map(mailbox).collect()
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
fn attachment(file: content::Attachment) -> Result<Part> {
    let guessed = mime_guess::from_path(&*file.name).first_raw();
    let media_type = (file.media_type.as_deref().or(guessed))
        .filter(|given| !given.starts_with("message/") && !given.starts_with("multipart/"))
        .unwrap_or(OPAQUE);
    let is_utf8 = || media_type.starts_with("text/") && str::from_utf8(&file.data).is_ok();
    let charset = (file.charset.as_deref()).or_else(|| is_utf8().then_some("utf-8"));
    let charset = charset.map(|charset| ("charset", charset.to_owned()));
    let parameters: String = (charset.into_iter().chain(file.parameters))
        .map(|(name, value)| format!("; {name}={value}"))
        .collect();
    let content_type =
        ContentType::parse(&format!("{media_type}{parameters}")).map_err(cannot_compose)?;
    let name = file.name.to_string();
    let part = match file.content_id {
        Some(id) => Attachment::new_inline_with_name(id.trim_matches(['<', '>']).to_owned(), name),
        None => Attachment::new(name),
    };
    Ok(Part::Single(part.body(base64(file.data)?, content_type)))
}

fn base64(bytes: Vec<u8>) -> Result<Body> {
    Body::new_with_encoding(bytes, ContentTransferEncoding::Base64).map_err(cannot_compose)
}

fn cannot_compose<E>(_: E) -> Error {
    Code::Internal.because("the draft cannot be composed")
}
