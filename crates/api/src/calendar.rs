//! `orga-calendar`

use crate::status::Status;
use crate::{Capability, Definition, KIB};

/// The operations of `orga-calendar`.
pub const CAPABILITY: Capability = Capability {
    name: "calendar",
    summary: "",
    never: &[],
    max_request_bytes: 256 * KIB,
    default_operation: None,
    operations: &[Definition::of::<Status>()],
};
