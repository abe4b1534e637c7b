//! What a ticket may do. Tickets store it, so a change needs a migration.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Target;
use crate::value::invalid;
use crate::{Error, Result, parsed_from_string};

/// The operation that binds a connection to a ticket. Every daemon answers it, and its arguments
/// are a [`Binding`].
pub const BIND: &str = "bind";

/// In `allow`: the tools for the ticket's folder.
pub const FILES: &str = "files";
/// In `allow`: the shell.
pub const SHELL: &str = "shell";
/// In `allow`: one pull request.
pub const PULL_REQUEST: &str = "pull-request";

/// How long a ticket is kept, and so can be run.
pub const KEPT_SECONDS: i64 = 30 * 24 * 3600;

/// A ticket's number, which is also its principal's. It grows with the clock, so none comes again
/// even if the tickets are lost, and none is a uid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TicketId(i64);

impl TicketId {
    /// Below every ticket's, and above every uid.
    pub const LOWEST: Self = Self(1 << 32);

    /// The lowest that a ticket of that second can have.
    pub fn first_at(time: Timestamp) -> Self {
        Self(time.as_second() << 20).max(Self::LOWEST)
    }

    /// `None` unless a ticket can have this number.
    pub fn new(number: i64) -> Option<Self> {
        (number >= Self::LOWEST.0).then_some(Self(number))
    }

    /// As it is stored.
    pub fn number(self) -> i64 {
        self.0
    }
}

impl fmt::Display for TicketId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "t{:x}", self.0)
    }
}

impl FromStr for TicketId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number =
            (text.trim().strip_prefix('t')).and_then(|hex| i64::from_str_radix(hex, 16).ok());
        number
            .and_then(Self::new)
            .ok_or_else(|| invalid("expected the `id` of a ticket"))
    }
}

impl Serialize for TicketId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

parsed_from_string!(TicketId, "ID");

/// Where a ticket came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    GitHub,
    Feishu,
    Mail,
    Schedule,
    Owner,
}

/// A ticket's rights. They come from its policy alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mandate {
    pub source: Source,
    /// The hash of the policy.
    pub policy: String,
    pub scope: Scope,
    pub strength: Strength,
    /// Each is `CAPABILITY`, `CAPABILITY.OPERATION`, or one of the worker's own tools.
    pub allow: Vec<String>,
    pub accounts: Vec<String>,
    pub folders: Vec<String>,
    pub collections: Vec<String>,
    pub writes: u32,
    pub write_back: bool,
    pub webhook: Option<String>,
    pub steps: u32,
    pub tokens: u32,
    pub seconds: u32,
}

/// The thread that a ticket belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Scope {
    /// An issue or a pull request.
    GitHub {
        repository: String,
        number: u64,
        default_branch: String,
    },
    /// A message in a chat.
    Feishu {
        chat: String,
        message: String,
        sender: String,
        is_direct: bool,
    },
    /// A mail of the owner's.
    Mail {
        account: String,
        #[serde(rename = "ref")]
        reference: String,
        to: String,
    },
    /// A schedule has no thread, and neither has `submit`.
    None,
}

impl Scope {
    /// The issue, the chat or the address, as an owner is told of it.
    pub fn place(&self) -> Option<String> {
        match self {
            Self::GitHub {
                repository, number, ..
            } => Some(format!("{repository}#{number}")),
            Self::Feishu { chat: place, .. } | Self::Mail { to: place, .. } => Some(place.clone()),
            Self::None => None,
        }
    }
}

/// Whether the actor addressed Orga.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strength {
    Explicit,
    /// It was not mentioned, and its policy did not ask for that.
    Implicit,
}

/// A ticket, as the router names it to a daemon.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub ticket: TicketId,
    pub mandate: Mandate,
}

impl Mandate {
    /// Whether it has all of a capability, or one of the worker's own tools.
    pub fn has(&self, name: &str) -> bool {
        self.allow.iter().any(|entry| entry == name)
    }

    /// Whether it has an operation.
    pub fn allows(&self, capability: &str, operation: &str) -> bool {
        self.has(capability) || self.has(&format!("{capability}.{operation}"))
    }

    /// Whether it has any operation of a capability.
    pub fn touches(&self, capability: &str) -> bool {
        (self.allow.iter()).any(|entry| entry.split('.').next() == Some(capability))
    }

    /// Whether its folder begins as a copy of a repository.
    pub fn has_repository(&self) -> bool {
        self.source == Source::GitHub
            && [FILES, SHELL, PULL_REQUEST]
                .iter()
                .any(|tool| self.has(tool))
    }

    /// Where its result goes.
    pub fn targets(&self) -> Vec<Target> {
        let own = match self.scope {
            Scope::GitHub { .. } | Scope::Feishu { .. } => Target::Thread,
            Scope::Mail { .. } | Scope::None => Target::Draft,
        };
        let webhook = self.webhook.as_ref().map(|_| Target::Webhook);
        (self.write_back.then_some(own).into_iter())
            .chain(webhook)
            .collect()
    }

    /// Whether it may learn what mail or events say, and so answers only to the owner.
    pub fn reads(&self) -> bool {
        let reads_events = (self.allow.iter())
            .any(|entry| entry.split('.').next() == Some("calendar") && entry != "calendar.free");
        reads_events || self.touches("mail-read") || self.touches("mail-draft")
    }
}
