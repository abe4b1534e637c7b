//! `orga-calendar-write`

use crate::status::Status;
use crate::{Capability, Definition, KIB};

/// The operations of `orga-calendar-write`.
pub const CAPABILITY: Capability = Capability {
    name: "calendar-write",
    summary: "",
    never: &[],
    max_request_bytes: 256 * KIB,
    default_operation: None,
    operations: &[Definition::of::<Status>()],
};
