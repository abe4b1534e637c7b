//! An operation's parameters, read from the JSON Schema of its arguments.
//!
//! Three extensions say what JSON Schema cannot: `x-value` on a type names its value in help,
//! `x-positional` on a field drops the flag, and `x-wire-only` marks what a client fills in.

use schemars::Schema;
use serde_json::Value;

/// One argument of an operation.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The key in `--input` and on the wire.
    pub name: String,
    /// What it means.
    pub help: String,
    /// The JSON type of one value.
    pub kind: Kind,
    /// What help calls its value, such as `TIME`.
    pub value_name: String,
    /// The values that it takes, if there are only a few.
    pub choices: Vec<String>,
    /// The value that it has when it is not given.
    pub default: Option<String>,
    /// Whether it must be given.
    pub required: bool,
    /// Whether the flag can be repeated, and the key takes an array.
    pub repeated: bool,
    /// Whether it is given by position on a command line.
    pub positional: bool,
    /// Whether it has no flag, because a client derives it from others.
    pub wire_only: bool,
}

/// The JSON type of a parameter's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A boolean: a flag without a value.
    Switch,
    /// A whole number.
    Integer,
    /// A string.
    Text,
    /// An object.
    Object,
}

impl Parameter {
    /// The flag, without its dashes.
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
    }

    /// Whether its value is a [`FilePath`](crate::value::FilePath).
    pub fn names_a_file(&self) -> bool {
        self.value_name == "FILE"
    }

    /// What it means, with its choices, its default and whether it is required.
    pub fn full_help(&self) -> String {
        let mut help = self.help.clone();
        if !self.choices.is_empty() {
            help += &format!(" [one of: {}]", self.choices.join(", "));
        }
        if let Some(default) = &self.default {
            help += &format!(" [default: {default}]");
        }
        if self.required {
            help += " [required]";
        }
        help
    }

    fn from_schema(name: &str, field: &Value, required: bool) -> Self {
        let repeated = has_type(field, "array");
        let value = if repeated { &field["items"] } else { field };
        let kind = [
            ("boolean", Kind::Switch),
            ("integer", Kind::Integer),
            ("object", Kind::Object),
        ]
        .into_iter()
        .find_map(|(name, kind)| has_type(value, name).then_some(kind))
        .unwrap_or(Kind::Text);
        let usual_name = if kind == Kind::Integer { "N" } else { "TEXT" };
        let value_name = field["x-value"].as_str().or(value["x-value"].as_str());

        Self {
            name: name.to_owned(),
            help: description(field),
            kind,
            value_name: value_name.unwrap_or(usual_name).to_owned(),
            choices: choices(value),
            default: match &field["default"] {
                Value::Number(number) if number.as_u64() != Some(0) => Some(number.to_string()),
                Value::String(text) if !text.is_empty() => Some(text.clone()),
                _ => None,
            },
            required,
            repeated,
            positional: field["x-positional"] == true,
            wire_only: field["x-wire-only"] == true,
        }
    }
}

pub(crate) fn describe(schema: &Schema) -> (String, Vec<Parameter>) {
    let schema = schema.as_value();
    let required = |name: &str| list(&schema["required"]).any(|listed| listed == name);
    let parameters = (schema["properties"].as_object().into_iter().flatten())
        .map(|(name, field)| Parameter::from_schema(name, field, required(name)))
        .collect();
    (description(schema), parameters)
}

fn description(schema: &Value) -> String {
    (schema["description"].as_str().unwrap_or_default()).replace('\n', " ")
}

fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || list(&schema["type"]).any(|listed| listed == name)
}

/// schemars writes `enum` for plain variants, and `oneOf` for those with a doc comment.
fn choices(schema: &Value) -> Vec<String> {
    list(&schema["enum"])
        .chain(list(&schema["oneOf"]).map(|variant| &variant["const"]))
        .filter_map(|choice| choice.as_str().map(str::to_owned))
        .collect()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
