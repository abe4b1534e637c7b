//! The orga command.
