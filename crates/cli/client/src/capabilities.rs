//! `capabilities`, which a client answers without its daemon.

use orga_api::{Audience, Capability, Definition};
use serde::{Deserialize, Serialize};

pub(crate) const NAME: &str = "capabilities";

/// The reply.
#[derive(Serialize, Deserialize)]
pub(crate) struct Capabilities {
    ok: bool,
    pub capability: String,
    pub version: String,
    pub operations: Vec<Operation>,
    pub never: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Operation {
    pub name: String,
    pub writes: bool,
    pub owners_only: bool,
    pub summary: String,
    arguments: Vec<String>,
}

impl Capabilities {
    pub(crate) fn of(capability: &Capability) -> Self {
        Self {
            ok: true,
            capability: capability.name.to_owned(),
            version: orga_api::VERSION.to_owned(),
            operations: capability.commands().map(Operation::of).collect(),
            never: capability.never.iter().map(ToString::to_string).collect(),
        }
    }
}

impl Operation {
    fn of(definition: &Definition) -> Self {
        let (summary, parameters) = definition.describe();
        let flags = parameters.into_iter().filter(|one| !one.wire_only);
        Self {
            name: definition.about.name.to_owned(),
            writes: definition.about.effect.writes(),
            owners_only: definition.about.audience == Audience::Owners,
            summary,
            arguments: flags.map(|one| one.name).collect(),
        }
    }
}
