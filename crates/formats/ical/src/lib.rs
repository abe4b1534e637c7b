//! Reads, expands and edits iCalendar events.
//!
//! This crate does no I/O and reads no clock. Its errors and warnings never quote a calendar's
//! text, which a stranger may have written. The text in [`Details`] is that stranger's own: screen
//! it before showing it.
//!
//! To read, parse each stored item once with [`Item::parse`], keep it, and ask it for
//! [`Item::occurrences`] in any window. [`invitation`] reads the calendar part of a mail, and
//! [`reply`] answers it.
//!
//! To write, use [`create`], [`update`], [`respond`] and [`delete`], which turn stored bytes into
//! new bytes, and [`mailing`] for whom a server tells of the difference.
//! Before a change, [`has_event`] says whether an item is the one meant, and [`may_send_mail`]
//! whether a server might mail someone about it. [`Item::overview`] shows what a change did.

mod budget;
mod details;
mod document;
mod edit;
mod error;
mod expand;
mod inspect;
mod invitation;
mod item;
mod line;
mod mailing;
mod other_lines;
mod reply;
mod rule;
mod series;
mod time;
mod timing;
mod zone;

pub use details::{Answer, Details, Person, Reminder, Status};
pub use edit::{
    Change, Changes, Context, Deleted, EditError, End, Guests, NewEvent, Scope, Updated, create,
    delete, normalize_rule, reissue, respond, update,
};
pub use error::{ExpandError, ReadError, Warning};
pub use expand::{MAX_OCCURRENCES, Occurrence};
pub use inspect::{
    Role, event_uids, has_event, is_organized_by_another, is_private, may_send_mail, role,
};
pub use invitation::{Invitation, invitation};
pub use item::{Item, Overview};
pub use mailing::{Mailing, Notice, mailing, undelivered};
pub use other_lines::other_lines;
pub use reply::{Reply, ReplyError, reply};
pub use rule::RuleError;
pub use time::Moment;
pub use zone::{EASTERNMOST, WESTERNMOST, unescape_zone_names};
