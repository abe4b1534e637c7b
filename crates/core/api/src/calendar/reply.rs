//! What `orga-calendar` answers. What is false, empty or absent is left out on the wire.

use serde::{Deserialize, Serialize};

/// The reply to `events`.
#[derive(Debug, Serialize, Deserialize)]
pub struct EventList {
    pub events: Vec<Event>,
    pub next_cursor: Option<String>,
    pub warnings: Vec<Warning>,
}

/// One occurrence of an event.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    pub account: Option<String>,
    pub collection: String,
    /// A placeholder, `withheld-HEX`, if the real one is not fit to be shown or is private.
    pub uid: String,
    /// Its original start in the series (`RECURRENCE-ID`), which is how calendar-write names it.
    pub occurrence: Option<String>,
    pub start: String,
    pub end: String,
    pub all_day: bool,
    /// Empty for a held or private event.
    #[serde(flatten)]
    pub content: Content,
    /// Whether `max_chars`, or the limit on a rule or on reminders, left something out.
    pub truncated: bool,
    pub status: Option<String>,
    pub transparent: bool,
    /// Only its times are shown.
    pub private: bool,
    /// Only for a held event.
    pub disposition: Option<String>,
    pub reasons: Vec<String>,
    /// Only in `held`: the name of this text for `release`.
    pub digest: Option<String>,
}

/// The fields that a held event does not show.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    pub summary: String,
    pub location: String,
    pub description: String,
    /// Its CONFERENCE or URL.
    pub url: String,
    /// The owner's own answer, such as `declined`.
    pub response: Option<String>,
    pub organizer: String,
    pub attendees: Vec<String>,
    /// Those of the attendees who said no.
    pub declined: Vec<String>,
    pub rrule: Option<String>,
    /// How long before the start.
    pub reminders: Vec<String>,
    pub etag: Option<String>,
}

/// An item that could not be read in full.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Warning {
    pub account: Option<String>,
    /// Absent for a collection that is never shown.
    pub collection: Option<String>,
    pub uid: Option<String>,
    pub message: String,
}

/// The reply to `free`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Slots {
    pub slots: Vec<Slot>,
    /// The caller's waiting proposals, whose times were kept free for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<String>,
    pub warnings: Vec<Warning>,
}

/// A whole gap.
#[derive(Debug, Serialize, Deserialize)]
pub struct Slot {
    pub start: String,
    pub end: String,
}

/// The reply to `held`: the first occurrence of each held text, with control and invisible
/// characters made visible.
#[derive(Debug, Serialize, Deserialize)]
pub struct HeldList {
    pub events: Vec<Event>,
    /// How many more there are than fit in the reply.
    pub more: Option<usize>,
}

/// The reply to `release`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Released {
    pub released: String,
}
