//! `orga-mailbox`: messages between the agents on one host.

use crate::status::Status;
use crate::{Capability, Definition, KIB};

/// The system user of the HTTP bridge.
pub const BRIDGE_USER: &str = "orga-mailbox-bridge";

/// The operations of `orga-mailbox`.
pub const CAPABILITY: Capability = Capability {
    name: "mailbox",
    summary: "Exchange messages with the other agents on this host. It is not e-mail.",
    never: &["reach the network"],
    max_request_bytes: 256 * KIB,
    default_operation: None,
    operations: &[Definition::of::<Status>()],
};
