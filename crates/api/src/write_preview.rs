//! `orga-write-preview`

use crate::status::Status;
use crate::{Capability, Definition, KIB};

/// The operations of `orga-write-preview`.
pub const CAPABILITY: Capability = Capability {
    name: "write-preview",
    summary: "",
    never: &[],
    max_request_bytes: 2048 * KIB,
    default_operation: None,
    operations: &[Definition::of::<Status>()],
};
