//! Reads, expands and edits iCalendar events.
