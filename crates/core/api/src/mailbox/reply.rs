//! What the mailbox answers. Messages, agents and events have one form on the socket and on HTTP.
//!
//! The wire leaves out what is false or empty in a list's items, and the defaults here bring it
//! back for the bridge.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};

use super::{MessageType, Priority, Readership};

/// A time that is written with milliseconds and `Z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Moment(pub Timestamp);

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.3}", self.0))
    }
}

/// How a message or an agent came in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// On the socket: the name is that of the peer's uid.
    #[default]
    Local,
    /// Through the bridge: the caller chose the name.
    Http,
}

/// A message, with the completion of the reader who asks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub id: String,
    pub from: String,
    pub to: String,
    pub r#type: MessageType,
    pub subject: String,
    pub body: String,
    pub priority: Priority,
    pub read_by: BTreeMap<String, Moment>,
    pub completed: bool,
    pub timestamp: Moment,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audience: Option<Readership>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// Only on a message from an HTTP caller.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

/// An agent that has registered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Agent {
    pub agent_id: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    pub session_id: String,
    pub status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_task: Option<String>,
    pub iterations: u32,
    pub tool_calls: u32,
    pub last_activity_at: Moment,
    pub last_seen_at: Moment,
    pub online: bool,
    /// 0 if a local agent gave none.
    pub pid: u32,
    pub source: Source,
}

/// Something that happened to a message.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub r#type: EventType,
    pub message_id: String,
    pub from: String,
    pub to: String,
    pub timestamp: Moment,
}

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventType {
    #[serde(rename = "message.sent")]
    Sent,
    #[serde(rename = "message.acked")]
    Acked,
}

/// The reply to `send`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sent {
    pub id: String,
    pub from: String,
    pub to: String,
    /// Whether only local users can see it.
    pub private: bool,
    /// Given when the recipient may be a typo.
    pub warning: Option<String>,
}

/// The reply to `check` and `query`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Messages {
    pub messages: Vec<Message>,
    /// Whether another `check` has more.
    pub more: Option<bool>,
    pub next_cursor: Option<String>,
}

/// The reply to `ack`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Acknowledged {
    pub acknowledged: usize,
}

/// The reply to `unread`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Counted {
    pub count: u64,
}

/// The reply to `agents`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Directory {
    /// The local users who have the mailbox.
    pub users: Vec<String>,
    pub agents: Vec<Agent>,
}

/// The reply to `register` and `heartbeat`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Present {
    pub id: String,
}

/// The reply to `watch`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Happened {
    pub events: Vec<Event>,
    /// Where to go on. It holds across a restart of the daemon.
    pub cursor: u64,
}
