//! The skeleton of every Orga daemon: socket, caller, grants, limits, credentials, state, audit
//! and shutdown. A daemon adds a [`Service`]: a closed table of operations and their handlers.
//!
//! This crate never knows what mail or a calendar is.
//!
//! A daemon runs on one thread. It mostly waits for a server, and without threads its handlers
//! need neither `Send` nor locks. Work that can take long goes through [`compute`].

mod accounts;
mod allocator;
mod call;
mod caller;
mod connection;
mod credential;
mod dispatch;
mod keys;
mod listener;
mod logging;
mod neighbour;
mod rate;
mod server;
mod service;
mod start;
mod state;

pub use accounts::{Accounts, Named};
pub use call::{Call, WritePermit};
pub use caller::Caller;
pub use connection::Intake;
pub use credential::{Credential, parse_secret};
pub use keys::{Claim, Keys};
pub use neighbour::Neighbour;
pub use secrecy::{ExposeSecret, SecretString};
pub use service::{Service, Setup, Table, compute};
pub use start::{command, main};
pub use state::{State, state_error};

/// The target of the one log record that each request leaves.
pub const AUDIT_TARGET: &str = "orga::audit";
