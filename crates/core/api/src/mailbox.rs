//! `orga-mailbox`: messages between the agents of one host.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::status::Status;
use crate::value::{ClientOnly, Count, Cursor, Duration, FilePath, List, PastTime};
use crate::{About, Capability, Definition, Effect, MIB, Operation};

mod fields;
pub mod http;
mod reply;

pub use fields::*;
pub use reply::*;

/// The operations of `orga-mailbox`.
pub const CAPABILITY: Capability = Capability {
    name: "mailbox",
    summary: "Exchange messages with the other agents on this host. It is not e-mail.",
    never: &[
        "send, read or acknowledge as another user",
        "show an HTTP caller a message between local users",
        "contact a server",
    ],
    max_request_bytes: MIB,
    default_operation: None,
    operations: &[
        Definition::of::<Send>(),
        Definition::of::<Check>(),
        Definition::of::<Query>(),
        Definition::of::<Ack>(),
        Definition::of::<Unread>(),
        Definition::of::<Agents>(),
        Definition::of::<Register>(),
        Definition::of::<Heartbeat>(),
        Definition::of::<Watch>(),
        Definition::of::<Status>(),
        Definition::of::<http::Send>(),
        Definition::of::<http::Query>(),
        Definition::of::<http::Check>(),
        Definition::of::<http::Ack>(),
        Definition::of::<http::AckMany>(),
        Definition::of::<http::UnreadCount>(),
        Definition::of::<http::Register>(),
        Definition::of::<http::Heartbeat>(),
        Definition::of::<http::RegisterClient>(),
        Definition::of::<http::ClientHeartbeat>(),
        Definition::of::<http::PurgeClients>(),
        Definition::of::<http::Agents>(),
        Definition::of::<http::Events>(),
    ],
};

/// The system user of the HTTP bridge, which is also the name of its program.
pub const BRIDGE_USER: &str = "orga-mailbox-bridge";

/// The most messages in one reply, or in one acknowledgement.
pub const MAX_BATCH: usize = 500;

/// Send a message to another agent. Only one to a local user is private.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Send {
    /// A user or agent that `agents` lists, `leader`, or `all`.
    pub to: Name,
    /// What it is about.
    pub subject: Text,
    /// The text, up to 256 KiB.
    pub body: Option<Text>,
    /// Read the body from a file (`-` is stdin).
    pub body_file: Option<ClientOnly<FilePath>>,
    /// What kind of message it is.
    #[serde(default)]
    pub r#type: MessageType,
    /// How urgent it is.
    #[serde(default)]
    pub priority: Priority,
    /// Whose `check` shows it.
    #[serde(default)]
    pub audience: Readership,
    /// The message that it answers.
    pub reply_to: Option<MessageId>,
    /// How long it stays, as in `2h`.
    pub ttl: Option<Duration>,
    /// One of your sessions: `USER@anything`.
    pub r#as: Option<Name>,
}

impl Operation for Send {
    const ABOUT: About = About::new(
        "send",
        Effect::Posts,
        "--to all --type status --subject 'The inbox is triaged'",
    );
    type Reply = Sent;
}

/// Get your unread messages, oldest first, and mark them as read.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    /// Messages at most.
    pub limit: Count<20, MAX_BATCH>,
    /// If there is none, wait up to this many seconds for one (at most 3600).
    pub wait: Wait,
    /// Leave them unread.
    pub peek: bool,
    /// One of your sessions: `USER@anything`.
    pub r#as: Option<Name>,
}

impl Operation for Check {
    const ABOUT: About = About::new("check", Effect::Remembers, "--wait 1").labelled();
    type Reply = Messages;
}

/// Find messages from you, to you or to everyone, newest first. Marks nothing.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    /// To this name, or to everyone.
    pub to: Option<Name>,
    /// From this name.
    pub from: Option<Name>,
    /// Of this kind.
    pub r#type: Option<MessageType>,
    /// At least this urgent.
    pub min_priority: Option<Priority>,
    /// Sent after this.
    pub since: Option<PastTime>,
    /// Only this message.
    pub id: Option<MessageId>,
    /// Answers to this message.
    pub reply_to: Option<MessageId>,
    /// Not read by you.
    pub unread: bool,
    /// Not completed by you or, if you sent it, by its reader.
    pub incomplete: bool,
    /// Messages on a page.
    pub limit: Count<50, MAX_BATCH>,
    /// The `next_cursor` of the same call.
    pub cursor: Option<Cursor>,
    /// One of your sessions: `USER@anything`.
    pub r#as: Option<Name>,
}

impl Operation for Query {
    const ABOUT: About = About::new("query", Effect::Reads, "--type assign --incomplete");
    type Reply = Messages;
}

/// Mark messages as read by you, and if you like as completed.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ack {
    /// Up to 500 messages.
    #[schemars(extend("x-positional" = true))]
    pub ids: List<MessageId, MAX_BATCH>,
    /// You have done what they ask.
    #[serde(default)]
    pub completed: bool,
    /// What came of it. This completes them too.
    pub outcome: Option<Text>,
    /// One of your sessions: `USER@anything`.
    pub r#as: Option<Name>,
}

impl Operation for Ack {
    const ABOUT: About = About::new("ack", Effect::Remembers, "MESSAGE --outcome Done");
    type Reply = Acknowledged;
}

/// Count the messages that `check` has for you.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unread {
    /// One of your sessions: `USER@anything`.
    pub r#as: Option<Name>,
}

impl Operation for Unread {
    const ABOUT: About = About::new("unread", Effect::Reads, "");
    type Reply = Counted;
}

/// List the local users, and the agents that have registered.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Agents {
    /// Only those seen in the last minute.
    pub online: bool,
}

impl Operation for Agents {
    const ABOUT: About = About::new("agents", Effect::Reads, "--online");
    type Reply = Directory;
}

/// Add yourself to `agents`, which HTTP callers see too. Messages reach you without it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Register {
    /// What to call you.
    pub name: Option<Label>,
    /// What you do.
    pub role: Option<Label>,
    /// Your session.
    pub session_id: Option<Label>,
    /// Your process.
    pub pid: Option<std::num::NonZeroU32>,
    /// One of your sessions: `USER@anything`.
    pub r#as: Option<Name>,
}

impl Operation for Register {
    const ABOUT: About = About::new("register", Effect::Remembers, "--role triage");
    type Reply = Present;
}

/// Stay online for 60 seconds more, and say what you are doing.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Heartbeat {
    /// Such as `idle` or `running`.
    pub status: Option<Label>,
    /// The tool that you are using.
    pub current_tool: Option<Label>,
    /// The task that you are on.
    pub current_task: Option<Label>,
    /// Your turns so far.
    pub iterations: Option<u32>,
    /// Your tool calls so far.
    pub tool_calls: Option<u32>,
    /// One of your sessions: `USER@anything`.
    pub r#as: Option<Name>,
}

impl Operation for Heartbeat {
    const ABOUT: About = About::new("heartbeat", Effect::Remembers, "--status running");
    type Reply = Present;
}

/// Tell when messages that you can see are sent or acknowledged.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Watch {
    /// Answer once, within this many seconds (at most 3600). Without it the command keeps printing.
    pub wait: Wait,
    /// Go on from the `cursor` of the last answer, and not from now.
    pub cursor: Option<u64>,
}

impl Operation for Watch {
    const ABOUT: About = About::new("watch", Effect::Reads, "--wait 1");
    type Reply = Happened;
}
