//! Confinement that a process applies to itself, before it reads any outside byte.
//!
//! It never widens anything: whatever systemd or a parent has applied stays in force.

mod filter;
mod pipes;

pub use pipes::confine_to_pipes;
