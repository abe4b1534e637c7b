//! `original`, with which mail-draft gets a message for its caller. No client has a command for it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Invitation, PartNumber, Reference};
use crate::value::{AccountName, Address, Bytes};
use crate::{About, Effect, Operation, mail_draft};

/// Give a message that the caller may read, with its real links and bytes, to go into a draft.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetOriginal {
    /// The message.
    #[serde(rename = "ref")]
    pub reference: Reference,
    /// What the draft does with it.
    pub purpose: Purpose,
    /// Also give its invitation.
    #[serde(default)]
    pub invitation: bool,
    /// Refuse a ref of another account.
    pub account: Option<AccountName>,
}

impl Operation for GetOriginal {
    const ABOUT: About =
        About::new("original", Effect::Reads, "").delegated_to(mail_draft::USER, "show");
    type Reply = Original;
}

/// What a draft does with its original, which decides how much of that is fetched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// The header is enough.
    Reply,
    /// Also the body, with the pictures in it.
    Quote,
    /// Also the attachments.
    Forward,
    /// The header, and how to leave its list.
    Unsubscribe,
    /// The URLs of the links with these ordinals.
    Links(Vec<usize>),
    /// These attachments.
    Parts(Vec<PartNumber>),
}

/// The reply to [`GetOriginal`]. The subject, the body, the URLs, the calendar and the parts' bytes
/// are **not** screened, and must never be shown to an agent as they are. The rest is as `show`
/// gives it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Original {
    pub account: Option<AccountName>,
    pub message_id: Option<String>,
    pub references: Vec<String>,
    /// When it was written, as in `2026-09-01 09:00` in the configured zone.
    pub written: String,
    pub from: String,
    pub to: Vec<String>,
    pub cc: Vec<String>,
    pub reply_to: Vec<String>,
    pub followup_to: Vec<String>,
    /// The bare addresses in Delivered-To and X-Original-To. They are not screened.
    pub delivered_to: Vec<String>,
    pub subject: String,
    pub text: String,
    /// A fragment without scripts, forms or hidden text.
    pub html: Option<String>,
    /// Whether `text` is only the start of a body that is too long to quote.
    pub truncated: bool,
    pub parts: Vec<OriginalPart>,
    /// In the order in which they were asked for.
    pub urls: Vec<String>,
    pub invitation: Option<Invitation>,
    /// The source of `invitation`.
    pub calendar: String,
    pub unsubscribe: Option<Unsubscribe>,
}

/// The mail that List-Unsubscribe asks for, screened.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unsubscribe {
    pub to: Address,
    /// Empty if it names none, or the screen holds that.
    #[serde(default)]
    pub subject: String,
    /// The screen changed the subject, or held it.
    #[serde(default)]
    pub has_other_subject: bool,
}

/// An attachment, or a picture in the body.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OriginalPart {
    /// Its IMAP part number.
    pub part: String,
    pub name: Option<String>,
    pub media_type: String,
    pub charset: Option<String>,
    /// Those of [`Self::PARAMETERS`] that its Content-Type has.
    pub parameters: BTreeMap<String, String>,
    /// Set if `html` shows it, by this Content-ID.
    pub content_id: Option<String>,
    pub data: Bytes,
}

impl OriginalPart {
    /// The parameters of Content-Type, besides the charset, that tell a program how to read a part.
    pub const PARAMETERS: [&str; 9] = [
        "component",
        "delsp",
        "format",
        "header",
        "method",
        "profile",
        "smime-type",
        "variant",
        "version",
    ];
}
