//! Where a page of a conversation ended: `t1.`, when its last message was written, a dot, and its ref.

use jiff::Timestamp;
use orga_api::value::invalid;
use orga_api::{Error, Result};

use crate::reference::Ref;

const VERSION: &str = "t1.";

pub(super) struct Cursor {
    written: Timestamp,
    /// `None` once it has been passed, or if it is no longer in the conversation.
    last: Option<Ref>,
}

impl Cursor {
    pub(super) fn after(written: Timestamp, last: Ref) -> Self {
        Self {
            written,
            last: Some(last),
        }
    }

    /// If its message was moved, only the time is left. The next page may then repeat a message,
    /// and skips none.
    pub(super) fn check_if_there(&mut self, mut all: impl Iterator<Item = Ref>) {
        self.last.take_if(|last| !all.any(|one| one == *last));
    }

    /// Whether an earlier page had this message. It is asked of each in order.
    pub(super) fn has_given(&mut self, written: Timestamp, message: Ref) -> bool {
        let is_given = written < self.written || written == self.written && self.last.is_some();
        self.last.take_if(|last| *last == message);
        is_given
    }
}

impl std::str::FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (written, last) = text.strip_prefix(VERSION)?.split_once('.')?;
            let written = Timestamp::from_second(written.parse().ok()?).ok()?;
            Some(Self::after(written, last.parse().ok()?))
        };
        parse().ok_or_else(|| {
            invalid("cursor: it is not from `thread`")
                .hint("Repeat the call as it was, with the `next_cursor` that it gave.")
        })
    }
}

impl std::fmt::Display for Cursor {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let last = self.last.map(|last| last.to_string()).unwrap_or_default();
        write!(out, "{VERSION}{}.{last}", self.written.as_second())
    }
}
