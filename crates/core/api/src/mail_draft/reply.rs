//! What `orga-mail-draft` answers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::DraftId;
use crate::value::Address;

/// One revision of a draft.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub id: DraftId,
    pub revision: u32,
    pub content_hash: String,
}

/// The reply to `create` and `update`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Saved {
    pub draft: Revision,
    /// Where it is, for a caller who has several accounts.
    pub account: Option<String>,
    /// For a reply or an unsubscription: whom it goes to, since a stranger may have chosen them.
    pub recipients: Option<Vec<String>>,
    /// The recipients whom the owner has never written to. `None` if the index cannot tell.
    pub new_recipients: Option<Vec<String>>,
    /// For a repeated key: the draft has since been sent or deleted.
    pub gone: Option<bool>,
    /// What the caller should know although the draft was saved.
    pub warning: Option<String>,
}

/// A draft that is still Orga's, or all that is said of one that the owner has edited.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Draft<T> {
    Ours {
        #[serde(flatten)]
        revision: Revision,
        account: Option<String>,
        #[serde(flatten)]
        content: T,
    },
    Edited {
        id: DraftId,
        account: Option<String>,
        edited_by_owner: bool,
    },
}

/// The reply to `show`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shown {
    pub draft: Draft<Details>,
}

/// What a draft says.
#[derive(Debug, Serialize, Deserialize)]
pub struct Details {
    pub from: Address,
    pub to: Vec<Address>,
    pub cc: Vec<Address>,
    pub bcc: Vec<Address>,
    pub subject: String,
    /// The text as it was given, which is what `update` replaces.
    pub body: String,
    /// The body also goes as HTML, made from Markdown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub markdown: bool,
    pub signature: Option<String>,
    /// Screened, if it came from an original.
    pub quoted: Option<String>,
    /// Where the quote goes on.
    pub next_offset: Option<usize>,
    pub in_reply_to: Option<String>,
    pub attachments: Vec<AttachedFile>,
}

/// An attachment as a draft lists it.
#[derive(Debug, Serialize, Deserialize)]
pub struct AttachedFile {
    #[serde(default)]
    pub name: String,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    pub size: usize,
}

/// The reply to `list`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Drafts {
    pub drafts: Vec<Draft<Heading>>,
}

/// A line of `list`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    #[serde(default)]
    pub to: Vec<Address>,
    #[serde(default)]
    pub subject: String,
    #[serde(default)]
    pub date: String,
}

/// The reply to `replies`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Replies {
    /// Each draft's id, by the Message-ID that it answers, without its brackets.
    pub replies: BTreeMap<String, DraftId>,
}

/// The reply to `delete`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Deleted {
    pub id: DraftId,
}
