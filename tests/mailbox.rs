//! The mailbox between agents, on its socket and through its bridge.

mod bridge;
mod durability;
mod events;
mod guards;
mod limits;
mod local;
pub mod plain_http;
mod privacy;
mod routes;

use serde_json::{Value, json};

use crate::support::*;

const MAILBOX: &str = "mailbox";
/// Two agents that have the mailbox. A uid without a user is its own name.
const ANN: u32 = 62_011;
const BOB: u32 = 62_012;

/// A world with the mailbox and no server.
fn world() -> World {
    let mut world = World::new();
    world.remove("mail");
    world.set("mailbox.keep_days", Value::Null);
    for agent in [ANN, BOB] {
        world.set(&format!("agents.{agent}.allow"), [MAILBOX]);
    }
    world
}

/// The name of the test's own user.
fn me(world: &World) -> String {
    text(&world.ok(MAILBOX, &["status"])["caller"]).to_owned()
}

/// `base` with the fields of `changes`.
fn with(mut base: Value, changes: Value) -> Value {
    let changes = changes.as_object().unwrap().clone();
    base.as_object_mut().unwrap().extend(changes);
    base
}

/// The body of an HTTP `send`.
fn note(from: &str, to: &str, subject: &str) -> Value {
    json!({"from": from, "to": to, "type": "note", "subject": subject, "body": "Text"})
}

fn subjects(messages: &Value) -> Vec<Value> {
    each(messages, "subject")
}
