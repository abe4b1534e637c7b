//! An owner's command that a daemon answers.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use orga_api::{Capability, Code, Result};
use orga_client::{parse_reply, pretty};
use orga_terminal::Page;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Calls an operation with the fields of `arguments` that are set. Gives its reply, less `ok`.
pub fn ask<R: DeserializeOwned>(
    capability: &Capability,
    operation: &str,
    arguments: impl Serialize,
) -> Result<R> {
    let mut arguments = object(json!(arguments));
    arguments.retain(|_, value| !value.is_null());
    let mut reply = object(orga_client::call(capability, operation, &arguments)?);
    reply.shift_remove("ok");
    parse_reply(&reply.into())
}

/// [`ask`], for a daemon that may hang. After `timeout` its thread is abandoned.
pub fn ask_within<R: DeserializeOwned + Send + 'static>(
    timeout: Duration,
    capability: &'static Capability,
    operation: &'static str,
    arguments: Value,
) -> Result<R> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(ask(capability, operation, arguments)).is_ok());
    receiver.recv_timeout(timeout).map_err(|_| {
        let seconds = timeout.as_secs();
        Code::Unavailable.because(format!("the daemon did not answer within {seconds} s"))
    })?
}

/// Writes a reply as the capability's own client would, with `--pretty`.
pub fn show(page: &mut Page, capability: &str, operation: &str, reply: &Value) {
    let request = pretty::Request {
        capability,
        operation,
        arguments: &orga_client::Arguments::new(),
    };
    if let Err(error) = pretty::reply(page, request, reply) {
        pretty::failure(page, &error);
    }
}

fn object(value: Value) -> orga_client::Arguments {
    match value {
        Value::Object(fields) => fields,
        _ => orga_client::Arguments::new(),
    }
}
