//! The check of a request to change a calendar, as far as it goes without the stored event.
//!
//! calendar-write carries out what passes, and write-preview shows its canonical form, so the two
//! cannot disagree. This crate never does I/O and never reads the clock.

mod canonical;
mod create;
mod edit;
mod error;
mod guests;
mod respond;
mod times;

pub use canonical::moment as format_moment;
pub use create::Creation;
pub use edit::{Edit, Target};
pub use error::explain;
pub use respond::Response;
