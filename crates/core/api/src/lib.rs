//! Each of Orga's operations, defined once: its arguments, its reply and its errors.
//!
//! Flags, `--input`, the wire, help, `capabilities` and the command reference all come from these
//! definitions. This crate never does I/O and never reads the clock.

pub mod calendar;
pub mod calendar_write;
pub mod check;
pub mod mail_draft;
pub mod mail_read;
pub mod mailbox;
pub mod outbox;
pub mod status;
pub mod text_file;
pub mod value;
pub mod wire;
pub mod write_preview;

mod error;
mod operation;
mod parameter;

pub use error::{Code, Error, Result};
pub use operation::{About, Audience, Capability, Definition, Effect, Operation};
pub use parameter::{Kind, Parameter};
use value::{checked_string, parsed_from_string};

/// The version of Orga.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Every capability, in the order in which the manual lists them.
pub const CAPABILITIES: &[&Capability] = &[
    &mail_read::CAPABILITY,
    &mail_draft::CAPABILITY,
    &calendar::CAPABILITY,
    &calendar_write::CAPABILITY,
    &write_preview::CAPABILITY,
    &outbox::CAPABILITY,
    &mailbox::CAPABILITY,
];

/// Those that every installation has.
pub const CORE: &[&Capability] = CAPABILITIES.split_at(5).0;

/// Those whose programs only a Cargo feature of their name builds. Their definitions are in every
/// build, since the core reads the same configuration and may be installed beside them.
pub const ADD_ONS: &[&Capability] = CAPABILITIES.split_at(CORE.len()).1;

/// 1,024 bytes.
pub const KIB: usize = 1024;
/// 1,024 KiB.
pub const MIB: usize = 1024 * KIB;
