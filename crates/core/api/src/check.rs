//! `check`, with which an owner has a daemon try an account. `orga doctor` calls it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::calendar::CollectionPath;
use crate::value::AccountName;
use crate::{About, Effect, Error, Operation};

const ABOUT: About = About::new("check", Effect::Reads, "").owners_only();

/// Log in, open the Drafts folder, and say whether drafts can be replaced.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckDrafts {
    /// The account, if you have several.
    pub account: Option<AccountName>,
}

impl Operation for CheckDrafts {
    const ABOUT: About = ABOUT;
    type Reply = DraftsChecked;
}

/// The reply to [`CheckDrafts`].
#[derive(Debug, Serialize, Deserialize)]
pub struct DraftsChecked {
    pub folder: String,
    /// Without it, `update` and `delete` are `unsupported`.
    pub uidplus: bool,
}

/// Log in, and say whether mail can be moved and where it would be archived.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckTriage {
    /// The account, if you have several.
    pub account: Option<AccountName>,
}

impl Operation for CheckTriage {
    const ABOUT: About = ABOUT;
    type Reply = TriageChecked;
}

/// The reply to [`CheckTriage`].
#[derive(Debug, Serialize, Deserialize)]
pub struct TriageChecked {
    /// Without it, `move` and `archive` are `unsupported`.
    pub has_move: bool,
    /// Where `archive` puts mail, if it can.
    pub archive: Option<String>,
    /// Why it cannot.
    pub archive_error: Option<Error>,
}

/// Log in to the SMTP server and look for new mail, as a send would. Sends nothing.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckOutbox {}

impl Operation for CheckOutbox {
    const ABOUT: About = ABOUT;
    type Reply = OutboxChecked;
}

/// The reply to [`CheckOutbox`]. A refused login, or a server that is down, is a failure instead.
#[derive(Debug, Serialize, Deserialize)]
pub struct OutboxChecked {
    /// Why mail-read or mail-draft does not serve the outbox.
    pub neighbour_error: Option<Error>,
    /// Why a message that was sent has no copy in Sent yet.
    pub filing_error: Option<Error>,
}

/// Log in, and say of each configured collection whether it is a calendar of events.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckCalendars {
    /// The account, if you have several.
    pub account: Option<AccountName>,
}

impl Operation for CheckCalendars {
    const ABOUT: About = ABOUT;
    type Reply = CalendarsChecked;
}

/// The reply to [`CheckCalendars`]. A refused login, or a server that is down, is a failure instead.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CalendarsChecked {
    /// Whether any request succeeded. If not, nothing shows that the password is right.
    pub logged_in: bool,
    pub collections: Vec<CollectionChecked>,
    /// The calendars that the server lists. calendar-write lists none.
    pub found: Vec<FoundCalendar>,
    /// Why the server listed none.
    pub discovery_error: Option<Error>,
}

/// A configured collection.
#[derive(Debug, Serialize, Deserialize)]
pub struct CollectionChecked {
    pub collection: CollectionPath,
    pub error: Option<Error>,
}

/// A calendar of events that could be configured.
#[derive(Debug, Serialize, Deserialize)]
pub struct FoundCalendar {
    pub collection: CollectionPath,
    /// Its title, which whoever shared it may have chosen.
    pub name: Option<String>,
}

/// Say whether the daemon has one of its secrets. Contacts no server.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckSecret {
    /// As in `secret_NAME`.
    pub account: AccountName,
}

impl Operation for CheckSecret {
    const ABOUT: About = ABOUT;
    type Reply = SecretChecked;
}

/// The reply to [`CheckSecret`]. One that is needed and missing is a failure instead.
#[derive(Debug, Serialize, Deserialize)]
pub struct SecretChecked {
    pub present: bool,
}
