//! Parses mail as it is really sent: every parser here takes what it can and fails on nothing.
//!
//! Nothing that comes out of this crate has been screened.

pub mod address;
mod charset;
mod entity;
pub mod flowed;
pub mod header;
mod message;
pub mod parameters;
pub mod transfer;
mod tree;
pub mod uuencode;

pub use entity::Entity;
pub use message::{Identifiers, Message};

/// How deep parts and attached mails may nest.
pub const MAX_DEPTH: usize = 32;
/// A message with more parts than this is not read to its end.
pub const MAX_PARTS: usize = 2000;
