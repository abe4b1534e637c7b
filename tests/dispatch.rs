//! Dispatch, from an event to its result. The model is scripted, and the mail and calendar servers are real.

mod demo;
mod driver;
mod events;
mod files;
mod gate;
mod hook;
mod kills;
mod llama;
mod mandate;
mod model;
mod orders;
mod policies;
mod pull_request;
mod queue;
mod running;
mod services;
mod shell;
mod stand_in;
mod write_back;

use orga_testbed::{Conversation, Move, Port, ScriptedModel};
use serde_json::{Value, json};

use crate::support::*;

pub const DAEMONS: [&str; 5] = [
    "dispatch-model",
    "dispatch-deliver",
    "dispatch-worker",
    "dispatch",
    "dispatch-hook",
];

/// A world with dispatch in the mode `auto`. Adjust it, and then [start](Self::start) it.
pub struct Desk {
    pub world: World,
    pub model: ScriptedModel,
    /// The hook's.
    pub port: Port,
}

/// A script that makes these calls, one at a step, and then says "Done.".
pub fn calling<const N: usize>(
    calls: [(&'static str, Value); N],
) -> impl Fn(&Conversation) -> Move + Send + Sync {
    move |asked| match calls.get(asked.step()) {
        Some((tool, arguments)) => Move::call(tool, arguments.clone()),
        None => Move::Say("Done.".into()),
    }
}

impl Desk {
    /// A policy that does not say otherwise is for the source `owner`, and in the mode `auto`.
    pub fn new(
        policies: impl IntoIterator<Item = Value>,
        script: impl Fn(&Conversation) -> Move + Send + Sync + 'static,
    ) -> Self {
        let (mut world, model, port) = (
            World::new(),
            ScriptedModel::start(script).unwrap(),
            Port::reserve().unwrap(),
        );
        let policies = policies.into_iter().map(|mut policy| {
            for (key, usual) in [("source", "owner"), ("mode", "auto")] {
                policy
                    .as_object_mut()
                    .unwrap()
                    .entry(key)
                    .or_insert(usual.into());
            }
            policy
        });
        world.set("dispatch.policy", Vec::from_iter(policies));
        world.set("dispatch.mode", "auto");
        world.set("dispatch.listen", format!("127.0.0.1:{}", port.number()));
        world.set("dispatch.model.url", model.url());
        world.set("dispatch.model.name", "scripted");
        Self { world, model, port }
    }

    /// Starts these daemons of the core, and then dispatch's own.
    pub fn start(&self, core: &[&str]) {
        core.iter()
            .chain(&DAEMONS)
            .for_each(|name| self.world.start(name));
    }

    /// Gives the ticket's id.
    pub fn submit(&self, task: &str) -> String {
        text(&self.world.ok("dispatch", &["submit", task])["id"]).to_owned()
    }

    pub fn show(&self, id: &str) -> Value {
        self.world.wire("dispatch", "show", json!({"id": id})).ok()["ticket"].take()
    }

    /// Waits until the ticket has ended, and nothing waits to be written back.
    pub fn ended(&self, id: &str) -> Value {
        eventually("the ticket has ended", || {
            let ticket = self.show(id);
            ["done", "failed", "cancelled"].contains(&text(&ticket["state"]))
                && !each(&ticket["write_back"], "state").contains(&json!("pending"))
        });
        self.show(id)
    }

    /// What the tools gave, as the model last saw it.
    pub fn results(&self) -> Vec<Value> {
        self.model.asked().last().unwrap().results()
    }
}
