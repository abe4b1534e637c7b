//! `orga-mail-draft`: keeps drafts in the real Drafts folder, for the owner to read and send.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::check::CheckDrafts;
use crate::mail_read::{MaxChars, PartId, Reference};
use crate::outbox::neighbours::{Export, FileSent, Retire};
use crate::status::Status;
use crate::value::{AccountName, Address, ClientOnly, FilePath, Key, List};
use crate::{About, Capability, Definition, Effect, MIB, Operation};

mod fields;
mod reply;

pub use fields::*;
pub use reply::*;

/// The system user of the daemon, which mail-read knows it by.
pub const USER: &str = "orga-mail-draft";

/// The operations of `orga-mail-draft`.
pub const CAPABILITY: Capability = Capability {
    name: "mail-draft",
    summary: "Keep drafts in the owner's Drafts folder. The owner reads and sends them.",
    never: &[
        "send mail",
        "open a folder other than Drafts, except to file in Sent what the outbox has sent",
        "list, show, change or delete a draft that the owner wrote or edited",
    ],
    max_request_bytes: 40 * MIB,
    default_operation: None,
    operations: &[
        Definition::of::<Create>(),
        Definition::of::<Update>(),
        Definition::of::<Show>(),
        Definition::of::<ListDrafts>(),
        Definition::of::<Delete>(),
        Definition::of::<CheckDrafts>(),
        Definition::of::<Status>(),
        Definition::of::<ListReplies>(),
        Definition::of::<Export>(),
        Definition::of::<Retire>(),
        Definition::of::<FileSent>(),
        Definition::of::<crate::dispatch::deliver::DraftResult>(),
    ],
};

/// Save a new draft. It needs a recipient and a body, unless a message gives them.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Create {
    /// A recipient: `a@b` or `Name <a@b>`.
    pub to: Option<Recipients>,
    /// A recipient of a copy.
    pub cc: Recipients,
    /// A recipient of a blind copy.
    pub bcc: Recipients,
    /// One of the account's aliases.
    pub from: Option<Address>,
    /// The subject.
    pub subject: Option<Subject>,
    /// The text. `[link: ID]` becomes that link's URL.
    pub body: Option<Body>,
    /// The body is Markdown.
    pub markdown: bool,
    /// Leave out the owner's signature.
    pub no_signature: bool,
    /// Read the text from a file (`-` is stdin).
    #[serde(skip_serializing)]
    pub body_file: Option<ClientOnly<FilePath>>,
    /// A file to attach.
    #[serde(skip_serializing)]
    pub attach: Option<ClientOnly<Vec<FilePath>>>,
    /// Attach `REF:PART` of a message.
    pub attach_part: List<PartId, MAX_ATTACHMENTS>,
    /// Answer this message. Fills in recipients and subject.
    pub reply: Option<Reference>,
    /// With `reply`: to its other recipients too.
    pub all: bool,
    /// With `reply`: quote it, with its real links.
    pub quote: bool,
    /// With `reply`: answer its invitation.
    #[schemars(extend("x-value" = "ANSWER"))]
    pub rsvp: Option<Rsvp>,
    /// Pass this message on whole, with attachments.
    pub forward: Option<Reference>,
    /// Ask to leave this message's list.
    pub unsubscribe: Option<Reference>,
    /// Any name for this call. Repeating it makes no second draft.
    pub key: Option<Key>,
    /// The account, if you have several.
    pub account: Option<AccountName>,
    /// The files to attach: `{name, type?, charset?, data}`, with `data` in base64.
    #[schemars(extend("x-wire-only" = true))]
    pub attachments: Files,
    /// The Message-ID of the message that this answers.
    #[schemars(extend("x-wire-only" = true))]
    pub in_reply_to: Option<MessageId>,
    /// The Message-IDs of the conversation so far.
    #[schemars(extend("x-wire-only" = true))]
    pub references: List<MessageId, MAX_REFERENCES>,
    /// Your own text below the body, which an update of the body keeps.
    #[schemars(extend("x-wire-only" = true))]
    pub quoted: Option<Body>,
}

impl Operation for Create {
    const ABOUT: About = About::new(
        "create",
        Effect::Creates,
        "--reply REF --quote --body 'Thursday at ten suits me.'",
    );
    type Reply = Saved;
}

/// Revise a draft. What you do not name stays. Fails if the owner has edited it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    /// The draft.
    pub id: DraftId,
    /// Its current revision.
    pub revision: u32,
    /// Replaces the recipients.
    pub to: Option<Recipients>,
    /// Replaces the recipients of copies.
    pub cc: Option<Recipients>,
    /// Replaces the recipients of blind copies.
    pub bcc: Option<Recipients>,
    /// One of the account's aliases.
    pub from: Option<Address>,
    /// The subject.
    pub subject: Option<Subject>,
    /// Replaces the text, not the signature or quote.
    pub body: Option<Body>,
    /// The body is Markdown from now on.
    #[serde(default)]
    pub markdown: bool,
    /// Add or renew the signature.
    #[serde(default)]
    pub signature: bool,
    /// Remove the signature.
    #[serde(default)]
    pub no_signature: bool,
    /// Read the text from a file (`-` is stdin).
    pub body_file: Option<ClientOnly<FilePath>>,
    /// One more file to attach.
    pub attach: Option<ClientOnly<Vec<FilePath>>>,
    /// Attach `REF:PART` of a message.
    #[serde(default)]
    pub attach_part: List<PartId, MAX_ATTACHMENTS>,
    /// Remove the attachment of this name.
    #[serde(default)]
    pub detach: List<FileName, MAX_ATTACHMENTS>,
    /// Empty a field.
    #[serde(default)]
    #[schemars(extend("x-value" = "FIELD"))]
    pub clear: List<Field, 20>,
    /// The account, if you have several.
    pub account: Option<AccountName>,
    /// More files to attach, as for `create`.
    #[serde(default)]
    #[schemars(extend("x-wire-only" = true))]
    pub attachments: Files,
}

impl Operation for Update {
    const ABOUT: About = About::new(
        "update",
        Effect::Alters,
        "--id ID --revision 1 --body 'Friday suits me better.'",
    );
    type Reply = Saved;
}

/// Read a draft that Orga saved.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// The draft.
    pub id: DraftId,
    /// Go on in the quote from a `next_offset`.
    #[serde(default)]
    pub offset: usize,
    /// Characters of the quote.
    #[serde(default)]
    pub max_chars: MaxChars,
    /// Only this account.
    pub account: Option<AccountName>,
}

impl Operation for Show {
    const ABOUT: About = About::new("show", Effect::Reads, "--id ID");
    type Reply = Shown;
}

/// List the drafts that Orga saved, newest first.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListDrafts {
    /// Only this account.
    pub account: Option<AccountName>,
}

impl Operation for ListDrafts {
    const ABOUT: About = About::new("list", Effect::Reads, "");
    type Reply = Drafts;
}

/// Delete a draft that Orga saved. Fails if the owner has edited it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delete {
    /// The draft.
    pub id: DraftId,
    /// Only if this is its current revision.
    pub revision: Option<u32>,
    /// The account, if you have several.
    pub account: Option<AccountName>,
}

impl Operation for Delete {
    const ABOUT: About = About::new("delete", Effect::Alters, "--id ID");
    type Reply = Deleted;
}

/// List the drafts that answer a message.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListReplies {}

impl Operation for ListReplies {
    const ABOUT: About = About::new("replies", Effect::Reads, "")
        .delegated_to(crate::mail_read::USER, "list")
        .routine();
    type Reply = Replies;
}
