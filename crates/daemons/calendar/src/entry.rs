//! A cached item: its events, or why they cannot be read.

use orga_caldav::{Cache, Cached};
use orga_ical::{Item, ReadError};

/// A calendar's items. A request works on one version of this, while the next is made.
pub(crate) type Entries = Cache<Result<Item, Unreadable>>;

pub(crate) type Entry = Cached<Result<Item, Unreadable>>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Unreadable {
    Malformed(ReadError),
    /// The server listed it, and then did not send it.
    Missing,
}

pub(crate) fn parse(text: Option<String>) -> Result<Item, Unreadable> {
    Item::parse(text.ok_or(Unreadable::Missing)?).map_err(Unreadable::Malformed)
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Malformed(error) => error.fmt(formatter),
            Self::Missing => formatter.write_str("the server lists an item that it does not give"),
        }
    }
}
