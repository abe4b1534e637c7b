//! CalDAV sessions, and the requests that read.
//!
//! It defines no request that writes: calendar-write does that with [`Collection::send`], which can
//! address an item but not a collection. It never follows a redirect, and every request goes to a
//! path below the account's `url`. No error quotes the server.

mod body;
mod cache;
mod check;
mod collection;
mod condition;
mod error;
mod login;
mod multistatus;
mod name;
mod report;
mod scheduling;
mod session;
mod spare;

pub use cache::{Cache, Update};
pub use collection::{Collection, Description, Query, Stored, Token};
pub use condition::Condition;
pub use error::{is_transient, refusal};
pub use name::{Etag, ItemName};
pub use report::{Cached, Parse};
pub use scheduling::Scheduling;
pub use session::{Failure, Session};
