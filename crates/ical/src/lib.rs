//! Reads, expands and edits iCalendar events.
//!
//! This crate does no I/O and reads no clock. Its errors and warnings never quote a calendar's
//! text, which a stranger may have written. The text in [`Details`] is that stranger's own: screen
//! it before showing it.
//!
//! To read, parse each stored item once with [`Item::parse`], keep it, and ask it for
//! [`Item::occurrences`] in any window. [`invitation`] reads the calendar part of a mail.

mod budget;
mod details;
mod document;
mod error;
mod expand;
mod invitation;
mod item;
mod line;
mod rule;
mod series;
mod time;
mod timing;
mod zone;

pub use details::{Details, Participation, Person, Reminder, Status};
pub use error::{ExpandError, ReadError, Warning};
pub use expand::{MAX_OCCURRENCES, Occurrence};
pub use invitation::{Invitation, invitation};
pub use item::Item;
pub use time::Moment;
