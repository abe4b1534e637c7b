//! One request to a daemon, with arguments as a client has them.

use std::path::PathBuf;
use std::time::Duration;

use orga_api::wire::Request;
use orga_api::{Capability, Result};
use orga_ipc::Client;
pub use orga_ipc::socket_folder;
use serde_json::Value;

use crate::Arguments;

/// Where a capability's daemon listens.
pub fn socket_path(capability: &Capability) -> PathBuf {
    Client::new(&socket_folder(), capability).socket().into()
}

/// Sends wire arguments to the daemon, and returns its reply.
pub fn call(capability: &Capability, operation: &str, arguments: &Arguments) -> Result<Value> {
    let wait = arguments.get("wait").and_then(Value::as_u64).unwrap_or(0);
    let client = Client::new(&socket_folder(), capability).waiting(Duration::from_secs(wait));
    client.call(&Request::new(operation, arguments)?)
}
