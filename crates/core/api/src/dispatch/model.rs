//! `orga-dispatch-model-daemon`: the one way from a ticket to the model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Noted, Reason, TicketId};
use crate::check::CheckSecret;
use crate::status::Status;
use crate::{About, Capability, Definition, Effect, KIB, MIB, Operation, Result};

/// The system user of the daemon.
pub const USER: &str = "orga-dispatch-model";

/// The operations of `orga-dispatch-model-daemon`.
pub const CAPABILITY: Capability = Capability {
    name: "dispatch-model",
    summary: "Call the model for tickets, and count their tokens.",
    never: &[
        "give anyone the model's key",
        "let a ticket choose the model, its address or a tool of the provider's",
        "begin a call that a ticket's budget or the day's does not cover",
    ],
    max_request_bytes: 4 * MIB,
    default_operation: None,
    operations: &[
        Definition::of::<Complete>(),
        Definition::of::<CheckSecret>(),
        Definition::of::<Status>(),
    ],
};

/// The most characters in a conversation.
const MAX_CONTEXT_CHARS: usize = 400_000;
/// The most bytes of text and arguments in one answer: a whole file, with its escapes.
pub const MAX_ANSWER_BYTES: usize = 2 * MIB + 64 * KIB;

/// Have the model go on with a conversation. An error's `reason` says why its ticket fails.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Complete {
    /// The instructions.
    pub system: String,
    /// The order.
    pub prompt: String,
    /// What the model has answered so far.
    pub turns: Vec<Turn>,
    /// What it may call.
    pub tools: Vec<Tool>,
}

impl Operation for Complete {
    const ABOUT: About = About::new("complete", Effect::Remembers, "").for_tickets();
    type Reply = Turn;
}

/// One answer of the model's.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<ToolCall>,
}

/// A call of a tool.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which need not be JSON.
    pub arguments: String,
    /// The worker fills this in.
    pub result: String,
    pub failed: bool,
}

/// A tool, as the model is told of it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
}

impl Complete {
    /// Fails once the conversation is too long to go on with.
    pub fn check_size(&self) -> Result<()> {
        if self.chars() > MAX_CONTEXT_CHARS {
            return Err(Reason::MaxContext.because(format!(
                "the conversation has more than {MAX_CONTEXT_CHARS} characters"
            )));
        }
        Ok(())
    }

    fn chars(&self) -> usize {
        let calls = self.turns.iter().flat_map(|turn| &turn.calls);
        let texts = [&self.system, &self.prompt]
            .into_iter()
            .chain(self.turns.iter().map(|turn| &turn.text))
            .chain(calls.flat_map(|call| [&call.id, &call.name, &call.arguments, &call.result]));
        texts.map(|text| text.chars().count()).sum()
    }
}

/// Tell the router of a ticket's tokens, and of the model's text as it comes.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Progress {
    /// The ticket.
    pub ticket: TicketId,
    /// All that it has used.
    pub tokens: Option<u32>,
    /// What the model has said since the last of these.
    pub text: String,
}

impl Operation for Progress {
    const ABOUT: About = About::new("progress", Effect::Remembers, "")
        .only_for(USER)
        .routine();
    type Reply = Noted;
}
