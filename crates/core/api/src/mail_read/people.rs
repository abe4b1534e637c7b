//! What the index knows of the owner's correspondents.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PageSize;
use crate::value::{AccountName, Term};
use crate::{About, Effect, Operation, mail_draft};

/// Find an address by part of it or of a name, most written to first.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct People {
    /// Parts of a name or an address.
    #[schemars(extend("x-positional" = true))]
    pub term: Term,
    /// People at most.
    #[serde(default)]
    pub limit: PageSize,
    /// Only this account.
    pub account: Option<AccountName>,
}

impl Operation for People {
    const ABOUT: About = About::new("people", Effect::Reads, "dana");
    type Reply = PeopleList;
}

/// The reply to [`People`].
#[derive(Debug, Serialize, Deserialize)]
pub struct PeopleList {
    pub people: Vec<Person>,
    /// Whether more match than the limit let through.
    pub more: Option<bool>,
    /// What the list lacks, and why.
    pub warning: Option<String>,
}

/// One address.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Person {
    pub name: String,
    pub address: String,
    /// How many messages the owner has sent to it.
    pub sent: usize,
    /// How many have come from it.
    pub received: usize,
    /// When the latest message that names it arrived.
    pub last: String,
}

/// Tell which of a draft's recipients the owner has never written to. Contacts no server.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRecipients {
    /// Each as `a@b` or `Name <a@b>`.
    pub recipients: Vec<String>,
}

impl Operation for NewRecipients {
    const ABOUT: About = About::new("new_recipients", Effect::Reads, "")
        .delegated_to(mail_draft::USER, "people")
        .routine();
    type Reply = NewRecipientList;
}

/// The reply to [`NewRecipients`].
#[derive(Debug, Serialize, Deserialize)]
pub struct NewRecipientList {
    /// Bare addresses. `None` while the index cannot tell.
    pub new_recipients: Option<Vec<String>>,
}

/// How far an account's index is, as `status` gives it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct IndexStatus {
    /// How many messages it has.
    pub messages: u32,
    /// Whether it had all of them when it last asked the server.
    pub complete: bool,
    /// How many it has yet to read.
    pub pending: Option<u32>,
    /// How many it could not read. It tries them again every hour.
    pub unreadable: Option<u32>,
    /// Why it is not being filled.
    pub paused: Option<String>,
}

impl std::fmt::Display for IndexStatus {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let has = self.messages;
        match self.pending {
            _ if self.complete => write!(out, "has all {has} messages")?,
            Some(pending) => write!(out, "has {has} of {} messages", has + pending)?,
            None => write!(out, "has {has} messages, and has yet to look for more")?,
        }
        if let Some(count) = self.unreadable {
            write!(out, ", apart from {count} that it could not read")?;
        }
        match &self.paused {
            Some(cause) => write!(out, ". It is paused: {cause}"),
            None => Ok(()),
        }
    }
}
