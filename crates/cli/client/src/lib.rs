//! Orga's thin clients: arguments, then a Unix socket, then one line of JSON.
//!
//! A client is the agent's code, and nothing depends on its honesty. It never has tokio, TLS, a
//! configuration or a secret.

mod capabilities;
mod command;
mod files;
pub mod help;
mod local;
mod offer;
pub mod pretty;
mod program;
mod socket;

use orga_api::{Code, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use command::command;
pub use offer::Offer;
pub use program::main;
pub use socket::{call, socket_folder, socket_path};

/// The arguments of an operation, as `--input` and the wire have them.
pub type Arguments = Map<String, Value>;

/// Reads a daemon's reply into its type.
pub fn parse_reply<T: DeserializeOwned>(reply: &Value) -> Result<T> {
    T::deserialize(reply).map_err(|error| {
        Code::Internal
            .because(format!("the daemon's reply does not parse: {error}"))
            .hint("Check that this program and the daemon are of the same version.")
    })
}
