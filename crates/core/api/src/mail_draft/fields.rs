//! The fields of a draft, and their limits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::value::{Address, Bytes, List, check_line, check_text, invalid};
use crate::{Code, MIB, Result, checked_string};

/// Recipients of a draft, in To, Cc and Bcc together.
pub const MAX_RECIPIENTS: usize = 100;
/// Bytes of a body, and of a quote that the caller gives.
pub const MAX_BODY_BYTES: usize = MIB;
/// Attachments of a draft.
pub const MAX_ATTACHMENTS: usize = 100;
/// Bytes of a draft's attachments together.
pub const MAX_ATTACHED_BYTES: usize = 25 * MIB;
/// Links that a body takes from messages.
pub const MAX_LINKS: usize = 100;
/// Message-IDs in a draft's References.
pub const MAX_REFERENCES: usize = 50;

const ID_DOMAIN: &str = "@orga-mail-draft.internal";

/// The addresses of one header.
pub type Recipients = List<Address, MAX_RECIPIENTS>;
/// The attachments of one request.
pub type Files = List<File, MAX_ATTACHMENTS>;

checked_string! {
    /// A draft's Message-ID, in angle brackets. It stays the same across updates.
    DraftId, "ID", |text| {
        let text = text.trim();
        let bare = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(text);
        let is_hex = |hex: &str| {
            (1..=64).contains(&hex.len()) && hex.bytes().all(|b| b.is_ascii_hexdigit())
        };
        match bare.strip_suffix(ID_DOMAIN) {
            Some(hex) if is_hex(hex) => Ok(format!("<{}>", bare.to_ascii_lowercase())),
            _ => Err(invalid(format!("expected the `id` of a draft: <HEX{ID_DOMAIN}>"))),
        }
    }
}

impl DraftId {
    /// The id with this random number.
    pub fn from_number(number: u128) -> Self {
        Self(format!("<{number:032x}{ID_DOMAIN}>"))
    }
}

checked_string! {
    /// Another message's Message-ID, in angle brackets.
    MessageId, "MESSAGE-ID", |text| {
        let bare = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(text);
        let is_plain = |b: u8| b.is_ascii_graphic() && !b"<>".contains(&b);
        if bare.is_empty() || bare.len() > 900 || !bare.bytes().all(is_plain) {
            return Err(invalid("expected a Message-ID such as <1@example.org>"));
        }
        Ok(format!("<{bare}>"))
    }
}

checked_string! {
    /// A subject. Its blanks are folded, as a trip through a header would fold them.
    Subject, "TEXT", |text| match text.trim_matches(' ') {
        "" => Ok(String::new()),
        text => {
            let line = check_line(text, Subject::MAX_CHARS)?;
            Ok(line.split_whitespace().collect::<Vec<_>>().join(" "))
        }
    }
}

impl Subject {
    /// The longest subject.
    pub const MAX_CHARS: usize = 500;
}

checked_string! {
    /// The text of a draft, with `\n` between lines and none at the end.
    Body, "TEXT", |text| {
        Ok(check_text(text, MAX_BODY_BYTES)?.trim_end_matches('\n').to_owned())
    }
}

checked_string! {
    /// An attachment's name. It has no folder in it.
    FileName, "NAME", |text| {
        let name = check_line(text.trim(), 255)?;
        if name.contains(['/', '\\', '\t']) || name.contains("=?") {
            return Err(invalid("an attachment's name has no `/`, `\\`, tab or `=?`"));
        }
        Ok(name)
    }
}

checked_string! {
    /// A media type without parameters, such as `application/pdf`.
    MediaType, "TYPE", |text| {
        match text.split_once('/') {
            Some((kind, subtype)) if is_token(kind, 100) && is_token(subtype, 100) => {
                Ok(text.to_ascii_lowercase())
            }
            _ => Err(invalid("expected a media type such as application/pdf")),
        }
    }
}

checked_string! {
    /// The name of a charset, such as `iso-8859-2`.
    Charset, "CHARSET", |text| {
        if !is_token(text, 40) {
            return Err(invalid("expected a charset such as iso-8859-2"));
        }
        Ok(text.to_ascii_lowercase())
    }
}

/// Whether it can stand in a Content-Type without quotes, and has at most `max_bytes`.
pub fn is_token(text: &str, max_bytes: usize) -> bool {
    let is_plain = |b: u8| b.is_ascii_alphanumeric() || b"+-._".contains(&b);
    (1..=max_bytes).contains(&text.len()) && text.bytes().all(is_plain)
}

/// A file to attach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub name: FileName,
    /// Guessed from the name if it is absent.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub media_type: Option<MediaType>,
    pub data: Bytes,
    /// That of a text. Without it, one that is valid UTF-8 is labelled so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub charset: Option<Charset>,
}

/// What `--clear` can empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    To,
    Cc,
    Bcc,
    Subject,
    Body,
    Quote,
    Attachments,
    Markdown,
}

/// The owner's answer to an invitation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rsvp {
    Accept,
    Tentative,
    Decline,
}

/// Checks that a mail has from 1 to [`MAX_RECIPIENTS`] recipients.
pub fn check_recipients(to: &[Address], cc: &[Address], bcc: &[Address]) -> Result<()> {
    match to.len() + cc.len() + bcc.len() {
        0 => Err(invalid("a mail needs a recipient").hint("Give --to, --cc or --bcc.")),
        1..=MAX_RECIPIENTS => Ok(()),
        _ => Err(Code::TooLarge.because(format!("a mail has at most {MAX_RECIPIENTS} recipients"))),
    }
}

/// The bytes of these files together.
pub fn attached_bytes(files: &[File]) -> usize {
    files.iter().map(|file| file.data.0.len()).sum()
}

/// Checks that so many attachments fit in a draft.
pub fn check_attachment_count(count: usize) -> Result<()> {
    if count > MAX_ATTACHMENTS {
        let cause = format!("a draft has at most {MAX_ATTACHMENTS} attachments");
        return Err(Code::TooLarge.because(cause));
    }
    Ok(())
}

/// Checks that attachments of this many bytes together fit in a draft.
pub fn check_attached_bytes(bytes: usize) -> Result<()> {
    if bytes > MAX_ATTACHED_BYTES {
        let limit = crate::value::size_in_words(MAX_ATTACHED_BYTES);
        return Err(Code::TooLarge.because(format!("a draft has at most {limit} of attachments")));
    }
    Ok(())
}
