//! Keeping the index up with the server.
//!
//! A request first has the folders that it needs `check`ed, which takes one round trip to `sync`,
//! and another if there are `changes`. New messages are read in `batch`es and stored as `record`s,
//! as the index is `fill`ed in the background within a daily `budget`.

mod batch;
mod budget;
mod changes;
mod check;
mod fill;
mod record;
mod sync;

pub(crate) use check::{Patience, require_index};
pub(crate) use fill::fill;
