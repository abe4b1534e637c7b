//! `orga-write-preview`: says what a write would mean, and can do nothing else.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use strum::{IntoStaticStr, VariantNames};

use crate::calendar_write::{Create, Delete, Update};
use crate::mail_draft::{Body, Recipients, Subject};
use crate::status::Status;
use crate::value::{for_serde, invalid};
use crate::{About, Capability, Definition, Effect, MIB, Operation, Result, wire};

/// The operations of `orga-write-preview`.
pub const CAPABILITY: Capability = Capability {
    name: "write-preview",
    summary: "Check a write, and get its canonical form and hash. Nothing executes a preview.",
    never: &["execute a request", "contact a server", "hold a secret"],
    max_request_bytes: 2 * MIB,
    default_operation: Some("preview"),
    operations: &[Definition::of::<Preview>(), Definition::of::<Status>()],
};

/// An `action` with the arguments of that write.
#[derive(Debug, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Preview {
    CalendarCreate(Create),
    CalendarUpdate(Update),
    CalendarDelete(Delete),
    MailSend(MailSend),
}

/// A mail that someone else might send.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MailSend {
    #[serde(default)]
    pub to: Recipients,
    #[serde(default)]
    pub cc: Recipients,
    #[serde(default)]
    pub bcc: Recipients,
    pub subject: Option<Subject>,
    pub body: Body,
}

impl Preview {
    /// Its `action`.
    pub fn action(&self) -> &'static str {
        self.into()
    }

    /// Not serde's tagged enum, whose errors would not name the argument.
    fn parse(json: &str) -> Result<Self> {
        let mut fields = wire::strict_object(json)?;
        let action = fields.shift_remove("action").unwrap_or_default();
        let rest = Value::Object(fields).to_string();
        match action.as_str() {
            Some("calendar-create") => wire::arguments(&rest).map(Self::CalendarCreate),
            Some("calendar-update") => wire::arguments(&rest).map(Self::CalendarUpdate),
            Some("calendar-delete") => wire::arguments(&rest).map(Self::CalendarDelete),
            Some("mail-send") => wire::arguments(&rest).map(Self::MailSend),
            _ => Err(invalid(format!(
                "action: expected one of {}",
                Self::VARIANTS.join(", ")
            ))),
        }
    }
}

impl<'de> Deserialize<'de> for Preview {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        Self::parse(json.get()).map_err(for_serde)
    }
}

impl JsonSchema for Preview {
    fn schema_name() -> Cow<'static, str> {
        "Preview".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Check a write without doing it. Give its arguments beside `action`; \
                            mail-send takes to, cc, bcc, subject and body.",
            "type": "object",
            "properties": {
                "action": {"description": "The write.", "type": "string", "enum": Self::VARIANTS},
            },
            "required": ["action"],
        })
    }
}

impl Operation for Preview {
    const ABOUT: About = About::new("preview", Effect::None, "--input request.json");
    type Reply = Previewed;
}

/// The reply to `preview`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Previewed {
    /// Always false.
    pub executable: bool,
    pub action: String,
    /// The same for requests that mean the same, and itself a valid request.
    pub canonical: Value,
    /// Of the RFC 8785 form of `canonical`, in hex.
    pub sha256: String,
}
