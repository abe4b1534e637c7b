//! One request to a daemon.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use orga_api::wire::{self, Request};
use orga_api::{Capability, Code, Effect, Error, Result};
use serde_json::Value;

use crate::Arguments;

/// `$ORGA_SOCKET_DIR`, or else `/run/orga`.
pub fn socket_folder() -> PathBuf {
    wire::socket_folder(std::env::var_os(wire::SOCKET_VARIABLE))
}

/// Where a capability's daemon listens.
pub fn socket_path(capability: &Capability) -> PathBuf {
    socket_folder().join(format!("{}.sock", capability.name))
}

/// Sends wire arguments to the daemon, and returns its reply. They are checked first, so that a
/// mistake is named even while the daemon is down.
pub fn call(capability: &Capability, operation: &str, arguments: &Arguments) -> Result<Value> {
    let definition = capability.operation(operation)?;
    let not_json = |error| Code::Internal.because(format!("the request is not JSON: {error}"));
    let json = serde_json::value::to_raw_value(arguments).map_err(not_json)?;
    definition.check(json.get())?;
    let mut line = serde_json::to_vec(&Request::new(operation, &json)).map_err(not_json)?;
    if line.len() > capability.max_request_bytes {
        return Err(capability.request_too_large());
    }
    line.push(b'\n');

    let path = socket_path(capability);
    let mut stream = connect(&path, arguments).map_err(|e| unreachable(capability, &path, &e))?;
    // A daemon that refuses a caller does not read its request, so look for a reply regardless.
    let was_sent = stream.write_all(&line).is_ok();
    let mut reply = Vec::new();
    let received = BufReader::new(stream).read_until(b'\n', &mut reply).ok();
    received
        .and_then(|_| wire::parse_reply(&reply))
        .unwrap_or_else(|| Err(no_answer(definition.about.effect, was_sent)))
}

fn connect(path: &Path, arguments: &Arguments) -> io::Result<UnixStream> {
    // The daemon keeps the time. This is only for one that hangs.
    let wait = arguments.get("wait").and_then(Value::as_u64).unwrap_or(0);
    let patience = Duration::from_secs(wait.saturating_add(wire::MAX_TIMEOUT_SECONDS as u64 + 10));
    let stream = UnixStream::connect(path)?;
    stream.set_read_timeout(Some(patience))?;
    stream.set_write_timeout(Some(patience))?;
    Ok(stream)
}

fn unreachable(capability: &Capability, path: &Path, error: &io::Error) -> Error {
    let (name, path) = (capability.name, path.display());
    if error.kind() == io::ErrorKind::PermissionDenied {
        return Code::Denied
            .because(format!("you may not open {path}"))
            .hint("An operator must add your user to that socket's group; then log in again.");
    }
    Code::Unavailable
        .because(format!("no {name} daemon answers at {path}: {error}"))
        .hint("Start it, or set ORGA_SOCKET_DIR to the folder of its socket.")
}

fn no_answer(effect: Effect, was_sent: bool) -> Error {
    if effect.writes() && was_sent {
        Code::OutcomeUnknown
            .because("the daemon went away before it answered")
            .hint("The write may have happened. Look before you repeat it, unless it had a --key.")
    } else {
        Code::Unavailable
            .because("the daemon went away before it answered")
            .hint("Try again.")
    }
}
