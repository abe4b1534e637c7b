//! Orga's thin clients: arguments, then a Unix socket, then one line of JSON.
//!
//! A client is the agent's code, and nothing depends on its honesty. It never has tokio, TLS, a
//! configuration or a secret.

mod command;
mod files;
mod local;
mod offer;
mod pretty;
mod socket;

use std::io::Write;
use std::process::ExitCode;

use orga_api::{Capability, Result, wire};
use serde_json::{Map, Value, json};

pub use command::command;
pub use offer::Offer;
pub use orga_api::{calendar, calendar_write, mail_draft, mail_read, write_preview};
pub use pretty::render as pretty;
pub use socket::{call, socket_folder, socket_path};

use command::Invocation;

/// The arguments of an operation, as `--input` and the wire have them.
pub type Arguments = Map<String, Value>;

/// The `main` of a capability's client.
pub fn main(capability: &'static Capability) -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    // Looked for by hand, so that it also holds for a usage error.
    let for_people = words.iter().any(|word| word == "--pretty");
    let outcome = command::parse(capability, words).and_then(|invocation| match invocation {
        Invocation::Help(text) => Ok(text),
        Invocation::Capabilities => Ok(render(&capabilities(capability), for_people)),
        Invocation::Operation(name, arguments) => {
            perform(capability, name, arguments).map(|reply| render(&reply, for_people))
        }
    });
    let (text, status) = match outcome {
        Ok(text) => (text, 0),
        Err(error) => (
            render(&wire::failure(&error), for_people),
            error.code.exit_status(),
        ),
    };
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            eprintln!("orga-{}: cannot print the reply: {error}", capability.name);
            status.max(1).into()
        }
        _ => status.into(),
    }
}

/// Does an operation as its client would: the steps on the caller's side, and the call.
pub fn perform(capability: &Capability, operation: &str, arguments: Arguments) -> Result<Value> {
    match local::steps(capability, operation) {
        Some(steps) => steps(arguments),
        None => call(capability, operation, &arguments),
    }
}

fn render(reply: &Value, for_people: bool) -> String {
    if for_people {
        pretty(reply)
    } else {
        format!("{reply}\n")
    }
}

fn capabilities(capability: &Capability) -> Value {
    let operations = capability.operations.iter().map(|definition| {
        let (summary, parameters) = definition.describe();
        let flags = parameters.into_iter().filter(|one| !one.wire_only);
        json!({
            "name": definition.about.name,
            "writes": definition.about.effect.writes(),
            "owners_only": definition.about.audience == orga_api::Audience::Owners,
            "summary": summary,
            "arguments": flags.map(|one| one.name).collect::<Vec<_>>(),
        })
    });
    json!({
        "ok": true,
        "capability": capability.name,
        "version": orga_api::VERSION,
        "operations": operations.collect::<Vec<_>>(),
        "never": capability.never,
    })
}
