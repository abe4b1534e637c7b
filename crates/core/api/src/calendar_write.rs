//! `orga-calendar-write`: changes events, conditionally and undoably.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::calendar::{CollectionPath, MaxChars, Uid};
use crate::check::CheckCalendars;
use crate::status::Status;
use crate::value::{
    AccountName, ChangeId, Count, Cursor, Duration, Key, List, PastTime, Time, Zone,
};
use crate::{About, Capability, Definition, Effect, KIB, Operation};

mod fields;
mod proposal;
mod reply;

pub use fields::*;
pub use proposal::*;
pub use reply::*;

/// The operations of `orga-calendar-write`.
pub const CAPABILITY: Capability = Capability {
    name: "calendar-write",
    summary: "Create, change and delete events. Each change can be undone for 30 days.",
    never: &[
        "list or search events, or tell an agent what a stored one says",
        "invite or answer anyone before an owner has approved it",
        "touch a private event or one with guests unless the owner allows it",
        "overwrite a change that was made meanwhile",
    ],
    max_request_bytes: 256 * KIB,
    default_operation: None,
    operations: &[
        Definition::of::<Create>(),
        Definition::of::<Update>(),
        Definition::of::<Delete>(),
        Definition::of::<Respond>(),
        Definition::of::<Undo>(),
        Definition::of::<ShowProposal>(),
        Definition::of::<ListProposals>(),
        Definition::of::<ListProposedItems>(),
        Definition::of::<Approve>(),
        Definition::of::<Reject>(),
        Definition::of::<ListChanges>(),
        Definition::of::<CheckCalendars>(),
        Definition::of::<Status>(),
    ],
};

/// Create an event.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Create {
    /// The calendar.
    pub collection: CollectionPath,
    /// The title.
    pub summary: Title,
    /// A plain date makes it all-day.
    pub start: Time,
    /// Exclusive.
    pub end: Option<Time>,
    /// Default 1h, or 1d if all-day.
    pub duration: Option<Duration>,
    /// The event's zone.
    pub timezone: Option<Zone>,
    /// The end's, if another.
    pub end_timezone: Option<Zone>,
    /// The place.
    pub location: Option<Text>,
    /// The notes.
    pub description: Option<Text>,
    /// As in `FREQ=WEEKLY;COUNT=4`.
    pub rrule: Option<Rule>,
    /// How long before, as in `15m`.
    #[serde(default)]
    pub reminder: Reminders,
    /// Leave its time free.
    #[serde(default)]
    pub transparent: bool,
    /// Invite. Needs `propose`.
    #[serde(default)]
    pub guest: GuestList,
    /// Ask an owner to approve it.
    #[serde(default)]
    pub propose: bool,
    /// Any name for this call. Repeating it makes no second event.
    pub key: Option<Key>,
    /// Only check.
    #[serde(default)]
    pub dry_run: bool,
    /// The account, if you have several.
    pub account: Option<AccountName>,
}

impl Operation for Create {
    const ABOUT: About = About::new(
        "create",
        Effect::Creates,
        "--collection calendar/public --summary Dentist --start 'tomorrow 14:00' --reminder 1h",
    );
    type Reply = Outcome;
}

/// Change an event. What you do not name stays. A series needs `occurrence` or `series`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    /// The calendar.
    pub collection: CollectionPath,
    /// The event.
    pub uid: Uid,
    /// Only if it still has this one.
    pub etag: Option<Tag>,
    /// As `events` gives it.
    pub occurrence: Option<Time>,
    /// Later occurrences too. They get a new uid.
    #[serde(default)]
    pub following: bool,
    /// All occurrences. Times are those of the first.
    #[serde(default)]
    pub series: bool,
    /// The title.
    pub summary: Option<Title>,
    /// Alone, it keeps the length. A plain date makes it all-day.
    pub start: Option<Time>,
    /// Exclusive.
    pub end: Option<Time>,
    /// In place of `end`.
    pub duration: Option<Duration>,
    /// For these times. A new start is stored in it.
    pub timezone: Option<Zone>,
    /// The end's, if another.
    pub end_timezone: Option<Zone>,
    /// The place.
    pub location: Option<Text>,
    /// The notes.
    pub description: Option<Text>,
    /// The rule of the series.
    pub rrule: Option<Rule>,
    /// Replaces the reminders.
    pub reminder: Option<Reminders>,
    /// Leave its time free.
    pub transparent: Option<bool>,
    /// Remove a field.
    #[serde(default)]
    #[schemars(extend("x-value" = "FIELD"))]
    pub clear: List<Field, 20>,
    /// Invite. Needs `propose`.
    #[serde(default)]
    pub guest: GuestList,
    /// Uninvite. Needs `propose`.
    #[serde(default)]
    pub remove_guest: GuestList,
    /// Ask an owner to approve it.
    #[serde(default)]
    pub propose: bool,
    /// Only check.
    #[serde(default)]
    pub dry_run: bool,
    /// The account, if you have several.
    pub account: Option<AccountName>,
}

impl Operation for Update {
    const ABOUT: About = About::new(
        "update",
        Effect::Alters,
        "--collection calendar/public --uid UID --occurrence OCCURRENCE \
         --start '2026-10-20 11:00'",
    );
    type Reply = Outcome;
}

/// Delete an event. A series needs `occurrence` or `series`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Delete {
    /// The calendar.
    pub collection: CollectionPath,
    /// The event.
    pub uid: Uid,
    /// Only if it still has this one.
    pub etag: Option<Tag>,
    /// As `events` gives it.
    pub occurrence: Option<Time>,
    /// Later occurrences too.
    #[serde(default)]
    pub following: bool,
    /// All occurrences.
    #[serde(default)]
    pub series: bool,
    /// For `occurrence`.
    pub timezone: Option<Zone>,
    /// Ask an owner to approve it.
    #[serde(default)]
    pub propose: bool,
    /// Only check.
    #[serde(default)]
    pub dry_run: bool,
    /// The account, if you have several.
    pub account: Option<AccountName>,
}

impl Operation for Delete {
    const ABOUT: About = About::new(
        "delete",
        Effect::Alters,
        "--collection calendar/public --uid UID",
    );
    type Reply = Outcome;
}

/// Take back a change of the last 30 days, newest first. Fails if the event has changed since.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    /// The `change` that a write answered with.
    pub change: ChangeId,
    /// Ask an owner to approve it.
    #[serde(default)]
    pub propose: bool,
    /// Only check.
    #[serde(default)]
    pub dry_run: bool,
    /// Refuse a change of another account.
    pub account: Option<AccountName>,
}

impl Operation for Undo {
    const ABOUT: About = About::new("undo", Effect::Alters, "--change CHANGE").undo();
    type Reply = Outcome;
}

/// List the changes of the last 30 days, newest first, with each event before and after.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListChanges {
    /// Made at or after this. `7d` is seven days ago.
    pub since: Option<PastTime>,
    /// Changes on a page.
    pub limit: Count<20, 200>,
    /// Characters of each text.
    pub max_chars: MaxChars,
    /// The `next_cursor` of the same call.
    pub cursor: Option<Cursor>,
    /// Only this account.
    pub account: Option<AccountName>,
}

impl Operation for ListChanges {
    const ABOUT: About = About::new("changes", Effect::Reads, "--since 7d").owners_only();
    type Reply = ChangeList;
}
