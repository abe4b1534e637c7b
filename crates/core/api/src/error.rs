//! The one error that every program reports.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A result whose failure can be sent to a caller as it is.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of failure it is. Programs branch on this, and it decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// Bad arguments, or an unknown operation.
    InvalidRequest,
    /// Past a limit.
    TooLarge,
    /// No such folder, message, draft, event or occurrence.
    NotFound,
    /// It changed since the caller read it.
    Conflict,
    /// Not this caller, folder or collection; held content; the stop file.
    Denied,
    /// No daemon, no server, a bad certificate or a time-out. Nothing was changed.
    Unavailable,
    /// The server refused the password. Nothing was changed.
    AuthFailed,
    /// Too often. Nothing was changed.
    RateLimited,
    /// A write may have happened.
    OutcomeUnknown,
    /// The server lacks what is needed.
    Unsupported,
    /// The server refused, or answered nonsense.
    UpstreamError,
    /// Our bug.
    Internal,
}

impl Code {
    /// An error of this kind. The message names the cause, and quotes no server and no secret.
    pub fn because(self, message: impl Into<String>) -> Error {
        Error {
            code: self,
            message: message.into(),
            hint: None,
            leads: BTreeMap::new(),
        }
    }

    /// The exit status of a program that reports this.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Unsupported | Self::UpstreamError | Self::Internal => 1,
            Self::InvalidRequest | Self::TooLarge => 2,
            Self::NotFound => 3,
            Self::Conflict => 4,
            Self::Denied => 5,
            Self::Unavailable | Self::AuthFailed | Self::RateLimited => 6,
            Self::OutcomeUnknown => 7,
        }
    }
}

impl std::fmt::Display for Code {
    /// The name on the wire.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// A failure, as a caller sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The kind of failure.
    pub code: Code,
    /// The cause.
    pub message: String,
    /// What to do next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// What to look for after `outcome_unknown`: an `id`, a `uid`, a `change`.
    #[serde(flatten)]
    pub leads: BTreeMap<String, String>,
}

impl Error {
    /// Adds what to do next.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds something to look for, such as the `id` of a draft that may have been saved.
    #[must_use]
    pub fn lead(mut self, name: &str, value: impl Into<String>) -> Self {
        self.leads.insert(name.to_owned(), value.into());
        self
    }

    /// Says where it happened, in front of the cause.
    #[must_use]
    pub fn within(mut self, place: impl std::fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}
