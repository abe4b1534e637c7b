//! Who may call.

use orga_api::value::invalid;
use orga_api::{CAPABILITIES, Capability, Error, Result};
use serde::Deserialize;

use crate::Allowlist;

/// A Unix user, by name or by uid.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, derive_more::Display)]
#[serde(untagged, expecting = "expected a user's name or a uid")]
pub enum User {
    /// A TOML number.
    Uid(u32),
    /// A name, or a uid in a string.
    Name(String),
}

impl User {
    /// The uid, unless this system has no user of that name.
    pub fn uid(&self) -> Option<u32> {
        match self {
            Self::Uid(uid) => Some(*uid),
            Self::Name(name) => name.parse().ok().or_else(|| {
                let user = nix::unistd::User::from_name(name).ok()??;
                Some(user.uid.as_raw())
            }),
        }
    }

    /// Whether both name one user.
    pub fn is_same(&self, other: &Self) -> bool {
        self == other || self.uid().is_some_and(|uid| other.uid() == Some(uid))
    }
}

/// An `[agents.USER]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    /// The capabilities that it has.
    pub allow: Vec<CapabilityName>,
    /// The accounts that it may use.
    #[serde(default)]
    pub accounts: Allowlist,
    /// Whether it may have attachments' bytes, which no screen has read.
    #[serde(default)]
    pub raw_attachments: bool,
}

/// The name of a capability that can be granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CapabilityName(pub &'static str);

impl std::str::FromStr for CapabilityName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let (grantable, kept): (Vec<&Capability>, Vec<_>) =
            CAPABILITIES.iter().partition(|one| one.is_for_agents());
        if kept.iter().any(|one| one.name == name) {
            return Err(invalid(format!(
                "`{name}` is for owners only, and cannot be granted"
            )));
        }
        let names: Vec<_> = grantable.iter().map(|one| one.name).collect();
        let found = names.iter().find(|known| **known == name);
        found.map(|name| Self(name)).ok_or_else(|| {
            let names = names.join(", ");
            invalid(format!(
                "there is no capability `{name}`; there are: {names}"
            ))
        })
    }
}

impl<'de> Deserialize<'de> for CapabilityName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        name.parse().map_err(serde::de::Error::custom)
    }
}
