//! What the bridge asks for its callers: one operation for each route.
//!
//! The arguments are the HTTP request's body, so their keys are in camel case and unknown ones are
//! ignored. The daemon checks them, and the names in them, itself.

use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Agent, Counted, Happened, Label, MAX_BATCH, Message, MessageId, MessageType, Name, Priority,
    Readership, Text, Wait,
};
use crate::value::{Count, List, PastTime};
use crate::{About, Effect, Operation};

const fn about(name: &'static str, effect: Effect) -> About {
    About::new(name, effect, "").only_for(super::BRIDGE_USER)
}

/// `send`
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Send {
    pub from: Name,
    pub to: Name,
    pub r#type: MessageType,
    pub subject: Text,
    pub body: Text,
    pub priority: Option<Priority>,
    pub audience: Option<Readership>,
    pub reply_to: Option<MessageId>,
    pub ttl_ms: Option<NonZeroU64>,
}

impl Operation for Send {
    const ABOUT: About = about("http-send", Effect::Posts);
    type Reply = Message;
}

/// `query`
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    pub to: Option<Name>,
    pub from: Option<Name>,
    pub unread_by: Option<Name>,
    pub r#type: Option<MessageType>,
    pub min_priority: Option<Priority>,
    pub since: Option<PastTime>,
    pub incomplete_only: Option<bool>,
    pub limit: Option<Count<50, MAX_BATCH>>,
    /// From the URL.
    pub since_ms: Option<NonZeroU64>,
}

impl Operation for Query {
    const ABOUT: About = about("http-query", Effect::Reads);
    type Reply = Data<Message>;
}

/// `check`
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub agent_id: Name,
    pub base_id: Option<Name>,
    pub limit: Option<Count<20, MAX_BATCH>>,
    pub mark_read: Option<bool>,
    pub completed: Option<bool>,
    pub outcome: Option<Text>,
    /// From the URL.
    pub since_ms: Option<NonZeroU64>,
}

impl Operation for Check {
    const ABOUT: About = about("http-check", Effect::Remembers).labelled();
    type Reply = Data<Message>;
}

/// `ack`
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ack {
    pub message_id: MessageId,
    pub reader_id: Name,
    pub read: Option<bool>,
    pub completed: Option<bool>,
    pub outcome: Option<Text>,
}

impl Operation for Ack {
    const ABOUT: About = about("http-ack", Effect::Remembers).labelled();
    type Reply = Updated;
}

/// `ack-many`
#[derive(Debug, Deserialize, JsonSchema)]
pub struct AckMany {
    pub acks: List<Ack, MAX_BATCH>,
}

impl Operation for AckMany {
    const ABOUT: About = about("http-ack-many", Effect::Remembers).labelled();
    type Reply = AllUpdated;
}

/// `unread-count`
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UnreadCount {
    pub for_agent_id: Name,
}

impl Operation for UnreadCount {
    const ABOUT: About = about("http-unread-count", Effect::Reads);
    type Reply = Counted;
}

/// `agents/register`
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Register {
    pub agent_id: Name,
    pub name: Label,
    pub pid: NonZeroU32,
    pub session_id: Option<Label>,
    pub role: Option<Label>,
}

impl Operation for Register {
    const ABOUT: About = about("http-register", Effect::Remembers);
    type Reply = Done;
}

/// `agents/heartbeat`
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Heartbeat {
    pub agent_id: Name,
    pub status: Option<Label>,
    pub current_tool: Option<Label>,
    pub current_task: Option<Label>,
    pub iterations: Option<u32>,
    pub tool_calls: Option<u32>,
}

impl Operation for Heartbeat {
    const ABOUT: About = about("http-heartbeat", Effect::Remembers);
    type Reply = Done;
}

/// `register-client`
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RegisterClient {
    pub client_id: Name,
    pub name: Label,
    pub pid: NonZeroU32,
    pub session_id: Option<Label>,
}

impl Operation for RegisterClient {
    const ABOUT: About = about("http-register-client", Effect::Remembers);
    type Reply = Done;
}

/// `heartbeat`
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClientHeartbeat {
    pub client_id: Name,
}

impl Operation for ClientHeartbeat {
    const ABOUT: About = about("http-client-heartbeat", Effect::Remembers);
    type Reply = Done;
}

/// `purge-clients`
#[derive(Debug, Deserialize, JsonSchema)]
pub struct PurgeClients {}

impl Operation for PurgeClients {
    const ABOUT: About = about("http-purge-clients", Effect::Remembers);
    type Reply = Purged;
}

/// `agents` and `agents/online`
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Agents {
    pub online: bool,
}

impl Operation for Agents {
    const ABOUT: About = about("http-agents", Effect::Reads);
    type Reply = Data<Agent>;
}

/// What feeds `events`. A bridge asks all the time, which is also how the daemon knows it is alive.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Events {
    pub cursor: u64,
    pub wait: Wait,
}

impl Operation for Events {
    const ABOUT: About = about("http-events", Effect::Reads).routine();
    type Reply = Happened;
}

/// A list.
#[derive(Debug, Serialize, Deserialize)]
pub struct Data<T> {
    pub data: Vec<T>,
    pub count: usize,
}

impl<T> From<Vec<T>> for Data<T> {
    fn from(data: Vec<T>) -> Self {
        let count = data.len();
        Self { data, count }
    }
}

/// The reply to [`Ack`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Updated {
    pub updated: Option<Message>,
}

/// The reply to [`AckMany`].
#[derive(Debug, Serialize, Deserialize)]
pub struct AllUpdated {
    pub updated: Vec<Message>,
    pub count: usize,
}

/// A success with nothing to tell.
#[derive(Debug, Serialize, Deserialize)]
pub struct Done {
    pub ok: bool,
}

/// The reply to [`PurgeClients`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Purged {
    pub ok: bool,
    pub purged: usize,
}
