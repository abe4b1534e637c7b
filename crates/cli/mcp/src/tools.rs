//! One tool for each operation, made from its definition.
//!
//! The list stands in an agent's context for its whole life, so it says nothing twice and leaves
//! out what this caller cannot use.

use orga_api::value::invalid;
use orga_api::{CAPABILITIES, Capability, Code, Definition, Effect, Kind, Parameter, Result};
use orga_client::{Arguments, Offer};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

/// An operation that an agent can call.
pub(crate) struct Callable {
    capability: &'static Capability,
    definition: &'static Definition,
}

pub(crate) fn find(name: &str) -> Option<Callable> {
    let mut all = CAPABILITIES
        .iter()
        .filter(|capability| capability.is_for_agents())
        .flat_map(|capability| callables(capability));
    all.find(|one| one.name().as_deref() == Some(name))
}

pub(crate) fn list(offers: &[Offer]) -> Vec<Tool> {
    let tools = offers.iter().flat_map(|offer| {
        callables(offer.capability).filter_map(|one| one.tool(offer.needs_account()))
    });
    tools.collect()
}

fn callables(capability: &'static Capability) -> impl Iterator<Item = Callable> {
    capability
        .agents_operations()
        .map(move |definition| Callable {
            capability,
            definition,
        })
}

impl Callable {
    /// `None` for an operation that is of no use to an agent.
    fn name(&self) -> Option<String> {
        let operation = self.definition.about.name;
        let prefix = match (self.capability.name, operation) {
            ("mail-read", _) => "mail",
            ("mail-draft", _) => "draft",
            ("calendar-write", "status") => "calendar_write",
            ("calendar-write", _) => "calendar",
            ("write-preview", "status") => return None,
            ("write-preview", _) => "write",
            (name, _) => name,
        };
        Some(format!("{prefix}_{operation}"))
    }

    fn tool(&self, needs_account: bool) -> Option<Tool> {
        let (summary, mut parameters) = self.definition.describe();
        parameters.retain(|one| !one.wire_only && !one.names_a_file());
        parameters.retain(|one| needs_account || one.name != "account");
        let hints = match self.definition.about.effect {
            Effect::None | Effect::Reads => ToolAnnotations::new().read_only(true),
            effect => ToolAnnotations::new()
                .read_only(false)
                .destructive(effect == Effect::Alters),
        };
        let mut schema = schema(&parameters);
        if self.capability.default_operation == Some(self.definition.about.name) {
            // A preview also takes the arguments of whichever write it is for.
            schema.insert("additionalProperties".into(), true.into());
        }
        Some(Tool::new(self.name()?, summary, schema).with_annotations(hints))
    }

    /// Whatever reads an agent's tool calls sees no file in them, so none is opened for one.
    pub(crate) fn call(
        &self,
        mut arguments: Arguments,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Value> {
        // Some MCP clients send null for all that the model left out.
        arguments.retain(|_, value| !value.is_null());
        let (_, parameters) = self.definition.describe();
        let mut files = parameters.iter().filter(|one| one.names_a_file());
        if let Some(file) = files.find(|one| arguments.contains_key(&one.name)) {
            return Err(invalid("no tool takes a path").within(&file.name));
        }
        for parameter in parameters.iter().filter(|one| one.kind == Kind::Text) {
            // Models write `"part": 2`.
            if let Some(number) = arguments
                .get_mut(&parameter.name)
                .filter(|value| value.is_u64())
            {
                *number = number.to_string().into();
            }
        }
        let operation = self.definition.about.name;
        orga_client::wait_first(self.capability, operation, &mut arguments)?;
        if is_cancelled() {
            return Err(Code::Unavailable.because("the call was cancelled"));
        }
        orga_client::perform(self.capability, operation, arguments)
    }
}

fn schema(parameters: &[Parameter]) -> JsonObject {
    let properties: JsonObject = parameters
        .iter()
        .map(|one| (one.name.clone(), property(one)))
        .collect();
    let required: Vec<_> = parameters
        .iter()
        .filter(|one| one.required)
        .map(|one| &*one.name)
        .collect();
    let mut schema = JsonObject::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}

fn property(parameter: &Parameter) -> Value {
    let mut schema = json!({"type": match parameter.kind {
        Kind::Switch => "boolean",
        Kind::Integer => "integer",
        Kind::Text => "string",
        Kind::Object => "object",
    }});
    if !parameter.choices.is_empty() {
        schema["enum"] = json!(parameter.choices);
    }
    if parameter.repeated {
        schema = json!({"type": "array", "items": schema});
    }
    if parameter.name == "account" {
        // Nearly every tool has it, and the server's instructions explain it once.
        return schema;
    }
    let help = parameter.help.trim_end_matches('.');
    schema["description"] = match &parameter.default {
        Some(default) => format!("{help}. Default {default}").into(),
        None => help.into(),
    };
    schema
}
