//! The fields of an event, and their limits.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::value::{Address, Duration, List, check_line, check_text};
use crate::{KIB, checked_string};

/// How long before its start an event reminds.
pub type Reminders = List<Duration, 20>;

/// The people whom one request invites, or no longer invites.
pub type GuestList = List<Address, 50>;

checked_string! {
    /// An event's title.
    Title, "TEXT", |text| check_line(text, 10_000)
}

checked_string! {
    /// An event's place or notes, with `\n` between lines.
    Text, "TEXT", |text| check_text(text, 256 * KIB)
}

checked_string! {
    /// An `RRULE` value, whose parts are checked together with the event's start.
    Rule, "RULE", |text| check_line(text, 2000)
}

checked_string! {
    /// An entity tag without its quotes, which a shell may or may not have left on it.
    Tag, "ETAG", |text| Ok(Tag::unquoted(&check_line(text, 300)?).to_owned())
}

impl Tag {
    /// Whether a server's entity tag is this one.
    pub fn matches(&self, etag: &str) -> bool {
        self.0 == Self::unquoted(etag)
    }

    fn unquoted(etag: &str) -> &str {
        etag.trim().trim_start_matches("W/").trim_matches('"')
    }
}

checked_string! {
    /// A change that waits for an owner, or did.
    ProposalId, "ID", |text| check_line(text.trim(), 64)
}

/// What `--clear` can remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Location,
    Description,
    Rrule,
    #[serde(alias = "reminder")]
    Reminders,
    Transparent,
}
