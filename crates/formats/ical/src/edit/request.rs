//! What a caller can ask for, and what comes back.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use thiserror::Error;

use crate::budget::Exhausted;
use crate::details::Person;
use crate::error::ReadError;
use crate::rule::RuleError;
use crate::time::Moment;

/// Where and when a change is made.
#[derive(Clone, Debug)]
pub struct Context {
    /// The zone in which new timed events are stored, and in which floating times are read.
    pub zone: TimeZone,
    /// The zone in which a new end is stored, if that is not the start's, as for a flight.
    pub end_zone: Option<TimeZone>,
    /// For `DTSTAMP` and `LAST-MODIFIED`.
    pub now: Timestamp,
    /// Whether someone else organizes the event. Only the organizer raises `SEQUENCE`.
    pub is_attendee: bool,
    /// The owner's address, for a change to the owner's own meeting that guests will hear of. An
    /// event with no `ORGANIZER` gets it with its first guest, and a new time voids guests' answers.
    pub organizer: Option<String>,
}

/// Where an event ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Exclusive, and of the same kind as the start.
    At(Moment),
    /// This long after the start. For an all-day event, a multiple of 24 hours.
    After(SignedDuration),
}

/// An event to [`create`](crate::create).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewEvent {
    /// Its UID.
    pub uid: String,
    /// The title.
    pub summary: String,
    /// A date makes it all-day.
    pub start: Moment,
    /// By default one hour, or one day, after the start.
    pub end: Option<End>,
    /// Where it takes place.
    pub location: Option<String>,
    /// The notes.
    pub description: Option<String>,
    /// An `RRULE` value that the start matches. See [`normalize_rule`](crate::normalize_rule).
    pub rrule: Option<String>,
    /// How long before the start to show each reminder.
    pub reminders: Vec<SignedDuration>,
    /// Whether it leaves its time free.
    pub transparent: bool,
    /// Whom to invite.
    pub guests: Vec<Person>,
}

/// Whom to invite, and whom no longer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Guests {
    /// Their addresses must be fit for a `mailto:` URI. One who is a guest already stays as is.
    pub added: Vec<Person>,
    /// Addresses.
    pub removed: Vec<String>,
}

/// What to do with a field that an event need not have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Change {
    /// Leave it.
    #[default]
    Keep,
    /// Give it this value.
    Set(String),
    /// Remove it.
    Clear,
}

/// What to [`update`](crate::update). The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// The title.
    pub summary: Option<String>,
    /// Alone, it keeps the length. A date makes a timed event all-day, for as many days as it
    /// lasted, and an instant makes an all-day event one hour long.
    pub start: Option<Moment>,
    /// The end or the length.
    pub end: Option<End>,
    /// Store a new start in the context's zone. Otherwise an event keeps the zone it has, except
    /// that an all-day event, one in an unknown zone and a single one in UTC take the context's.
    pub rezone: bool,
    /// Where it takes place.
    pub location: Change,
    /// The notes.
    pub description: Change,
    /// The rule. Clearing it leaves a single event, without the series' exceptions and overrides.
    pub rrule: Change,
    /// How long before the start to show each reminder. All other alarms go, so empty clears them.
    pub reminders: Option<Vec<SignedDuration>>,
    /// Whether it leaves its time free.
    pub transparent: Option<bool>,
    /// Who is invited. In a series, this reaches every changed occurrence too.
    pub guests: Guests,
}

/// What part of an event a change is for. An occurrence is named by its
/// [`original_start`](crate::Occurrence::original_start).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// An event that does not recur.
    Single,
    /// One occurrence of a series.
    Occurrence(Moment),
    /// One occurrence and all later ones.
    Following(Moment),
    /// All of a series.
    Series,
}

/// What to store after an update.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Updated {
    /// Replaces the stored item. It is the same bytes if all fields had their values already.
    pub item: Vec<u8>,
    /// After a split, a second item to create, which has the new UID.
    pub following: Option<Vec<u8>>,
}

/// What to do with the stored item after a deletion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deleted {
    /// Nothing is left: delete it.
    Item,
    /// Replace it with this.
    Leaving(Vec<u8>),
}

/// Why an event cannot be written. No message holds any of the calendar's or the caller's text.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum EditError {
    /// The stored item cannot be read at all.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The stored item has a fault that a change could make worse.
    #[error("the stored event is too damaged to change in this way")]
    Damaged,
    /// The item has no event with that UID.
    #[error("there is no event with this UID")]
    NoSuchEvent,
    /// No occurrence has that original start, or it was deleted.
    #[error("the series has no occurrence with this original start")]
    NoSuchOccurrence,
    /// [`Scope::Single`] on a series.
    #[error("the event recurs, so an occurrence or the whole series must be named")]
    ScopeNeeded,
    /// Any other scope on a single event.
    #[error("the event does not recur, so it has no occurrence or series to name")]
    NotASeries,
    /// The changes are empty.
    #[error("no change was given")]
    NoChanges,
    /// The end is at or before the start.
    #[error("the end is not after the start")]
    EndNotAfterStart,
    /// One of start and end is a date and the other an instant.
    #[error("the start and the end must both be dates or both be times")]
    MixedKinds,
    /// An all-day event's length is not whole days.
    #[error("an all-day event must last whole days")]
    PartialDay,
    /// A time or a reminder is beyond what calendars hold.
    #[error("times must lie in the years 1 to 9998, and reminders within ten years of the start")]
    OutOfRange,
    /// A series' start has no wall-clock time of its own.
    #[error("a series cannot start in the second pass of an hour that the clock repeats")]
    RepeatedHour,
    /// The named field has a control character other than a tab or a line break.
    #[error("the {0} has a control character, which a calendar cannot hold")]
    ControlCharacter(&'static str),
    /// The UID to write is empty or has white space.
    #[error("a UID must not be empty or have white space")]
    BadUid,
    /// The given rule is invalid.
    #[error("the recurrence rule is invalid: {0}")]
    Rule(#[from] RuleError),
    /// Calendar programs disagree on what such a series means.
    #[error("the start does not match the recurrence rule; give a start and a rule that agree")]
    StartOffRule,
    /// A series that has begun would start after its second occurrence.
    #[error("the start of a series is that of its first occurrence, so this would remove its past")]
    RemovesPast,
    /// An end without a start would make each occurrence run into the next.
    #[error(
        "the end of a series is that of its first occurrence, and this is after the next one starts"
    )]
    EndsAfterNext,
    /// A rule was set or cleared with [`Scope::Occurrence`].
    #[error("one occurrence has no recurrence rule of its own to change")]
    RuleOnOccurrence,
    /// Several `RRULE`s cannot be moved or split together.
    #[error("the series has several recurrence rules, so it cannot be moved or split")]
    SeveralRules,
    /// The item has occurrences of a series but not the series.
    #[error("only single occurrences of this series are stored, so they must be moved one by one")]
    NoMaster,
    /// A `THISANDFUTURE` override would move the new rule's occurrences to other days.
    #[error("part of this series was moved to other days, so its rule cannot be replaced")]
    MovedRange,
    /// The context has an end zone, and the start has no zone.
    #[error("an end can have a zone of its own only if the start has a time of day and a zone")]
    EndZoneAlone,
    /// The context has no organizer.
    #[error("an invitation needs the owner's mail address, and none is known")]
    NoOrganizer,
    /// The organizer was named as a guest.
    #[error("the organizer cannot be added or removed as a guest")]
    OrganizerAsGuest,
    /// Someone who is to be removed is not there.
    #[error("an address that is to be removed is not among the guests")]
    NoSuchGuest,
    /// The owner is to answer, and is no attendee, or there is nobody to answer to.
    #[error("this event is no invitation to any of the owner's addresses")]
    NotInvited,
    /// The owner is to answer, and is the organizer.
    #[error("the owner organizes this event, so there is no invitation to answer")]
    OwnMeeting,
}

impl From<Exhausted> for EditError {
    fn from(exhausted: Exhausted) -> Self {
        Self::Read(exhausted.into())
    }
}
