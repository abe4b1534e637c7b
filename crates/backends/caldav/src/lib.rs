//! CalDAV sessions, and the requests that read.
//!
//! It never defines a request that writes: calendar-write does that, on [`Collection::send`], which
//! reaches items and never a collection. It never follows a redirect, and every request goes
//! to a path below the account's `url`. No error quotes the server.

mod body;
mod check;
mod collection;
mod copy;
mod multistatus;
mod name;
mod session;
mod spare;

pub use collection::{Collection, Description, Stored};
pub use copy::{Copied, Copies};
pub use name::{Etag, ItemName};
pub use session::{Failure, Session, refusal};

use session::nonsense;
