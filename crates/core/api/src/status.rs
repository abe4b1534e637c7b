//! `status`, which every daemon answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{About, Effect, Operation};

/// Show your accounts, what is allowed in them, and the limits. Contacts no server.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    /// Show only this account.
    pub account: Option<crate::value::AccountName>,
}

impl Operation for Status {
    const ABOUT: About = About::new("status", Effect::None, "");
    type Reply = StatusReply;
}

/// The reply to [`Status`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StatusReply {
    pub capability: String,
    pub version: String,
    /// The Unix user that the daemon takes the caller for.
    pub caller: String,
    pub owner: bool,
    pub timezone: String,
    /// As in `Tuesday 2026-09-01`.
    pub today: String,
    /// Changes when the grants, the limits or the screening that the daemon started with do.
    pub rules: String,
    /// Whether the stop file refuses writes.
    pub stopped: bool,
    /// The caller's accounts: each has a `name`, and what its daemon allows in it.
    pub accounts: Vec<serde_json::Value>,
    pub limits: Limits,
    pub sandbox: Sandbox,
}

/// The limits that a caller can run into.
#[derive(Debug, Serialize, Deserialize)]
pub struct Limits {
    pub requests_per_minute: u32,
    pub writes_per_hour: u32,
    pub timeout_seconds: u64,
    pub request_bytes: usize,
}

/// Which of the kernel's confinements the daemon has applied to itself.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sandbox {
    pub landlock: bool,
    pub seccomp: bool,
}
