//! The skeleton of every Orga daemon: socket, authorisation, turns, limits, credentials, state,
//! audit and shutdown. A daemon adds a [`Service`]: a closed table of operations and their handlers.
//!
//! This crate never knows what mail or a calendar is.
//!
//! Handlers run on one thread. They mostly wait for a server, and so need neither `Send` nor locks.
//! Work that can take long goes through [`Call::compute`], and work that can take much memory
//! first calls [`Call::reserve`].

mod accounts;
mod audit;
mod background;
mod call;
mod connection;
mod dispatch;
mod keys;
mod listener;
mod logging;
mod rules;
mod secrets;
mod server;
mod service;
mod setup;
mod start;
mod state;
mod stop_file;
mod tickets;
mod turn;
mod worker;

pub use accounts::{Accounts, Named};
pub use audit::AUDIT_TARGET;
pub use background::Background;
pub use call::{Call, WritePermit};
pub use keys::{Claim, Keys};
pub use orga_credential::{
    Backoff, Credential, ExposeSecret, Secret, SecretString, TokenMechanism, parse_secret,
};
pub use orga_ipc::Client;
pub use orga_policy::{Permit, Principal, PrincipalId, outside_mandate};
pub use secrets::Secrets;
pub use service::{Service, Table};
pub use setup::Setup;
pub use start::{command, main, main_without_service};
pub use state::{State, state_error};
pub use stop_file::StopFile;
