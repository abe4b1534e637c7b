//! `orga-calendar`: reads events, screened, and changes nothing on the server.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::check::CheckCalendars;
use crate::status::Status;
use crate::value::{AccountName, Count, Cursor, Duration, List, PastTime, Term, Time, Zone};
use crate::{About, Capability, Definition, Effect, KIB, Operation};

mod fields;
mod reply;
mod truncate;

pub use fields::*;
pub use reply::*;

/// The system user of the daemon, which calendar-write knows it by.
pub const USER: &str = "orga-calendar";

/// The operations of `orga-calendar`.
pub const CAPABILITY: Capability = Capability {
    name: "calendar",
    summary: "Read the owner's calendars, and find free time. What looks hostile is held back.",
    never: &[
        "change a calendar",
        "show a collection that is not on the allowlist",
        "show the text of a held event to an agent",
    ],
    max_request_bytes: 256 * KIB,
    default_operation: None,
    operations: &[
        Definition::of::<Events>(),
        Definition::of::<Free>(),
        Definition::of::<ListHeld>(),
        Definition::of::<Release>(),
        Definition::of::<CheckCalendars>(),
        Definition::of::<Status>(),
    ],
};

/// List events by start, with each occurrence of a series.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Events {
    /// Default today.
    pub start: Option<Time>,
    /// Exclusive. Default 7 days after the start.
    pub end: Option<Time>,
    /// Only this calendar.
    pub collection: List<CollectionPath, 100>,
    /// In the title, place, notes or people.
    pub text: Option<Term>,
    /// For times going in and out.
    pub timezone: Option<Zone>,
    /// Events on a page.
    pub limit: Count<200, 5000>,
    /// Characters of each text.
    pub max_chars: MaxChars,
    /// The `next_cursor` of the same call.
    pub cursor: Option<Cursor>,
    /// Only this account.
    pub account: Option<AccountName>,
}

impl Operation for Events {
    const ABOUT: About = About::new("events", Effect::Reads, "--start tomorrow --end +14d");
    type Reply = EventList;
}

/// Find the gaps between events.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Free {
    /// From when.
    pub start: Time,
    /// Exclusive.
    pub end: Time,
    /// The shortest gap, as in `90m`.
    pub duration: Duration,
    /// As in `09:00-17:00`.
    pub hours: Option<Hours>,
    /// As in `mon-fri` or `mon,wed`.
    pub days: Option<Days>,
    /// For times going in and out.
    pub timezone: Option<Zone>,
    /// Only this account.
    pub account: Option<AccountName>,
}

impl Operation for Free {
    const ABOUT: About = About::new(
        "free",
        Effect::Reads,
        "--start tomorrow --end +7d --duration 1h --hours 09:00-17:00 --days mon-fri",
    );
    type Reply = Slots;
}

/// List held events with their text, by start.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListHeld {
    /// Taking place at or after this. Default `30d`, which is 30 days ago.
    pub since: Option<PastTime>,
    /// Events at most.
    pub limit: Count<200, 5000>,
    /// Characters of each text.
    pub max_chars: MaxChars,
    /// Only this account.
    pub account: Option<AccountName>,
}

impl Operation for ListHeld {
    const ABOUT: About = About::new("held", Effect::Reads, "--since today").owners_only();
    type Reply = HeldList;
}

/// Let a held event's text through to agents. If that changes, it is screened anew.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Release {
    /// The calendar.
    pub collection: CollectionPath,
    /// The event, as `held` names it.
    pub uid: Uid,
    /// The text that you read, as `held` names it. Default every text that the event has now.
    pub digest: Option<TextDigest>,
    /// The account, if several have that calendar.
    pub account: Option<AccountName>,
}

impl Operation for Release {
    const ABOUT: About = About::new(
        "release",
        Effect::Remembers,
        "--collection calendar/public --uid UID --digest DIGEST",
    )
    .owners_only();
    type Reply = Released;
}
