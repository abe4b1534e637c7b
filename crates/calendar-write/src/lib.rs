//! The daemon that changes events.
