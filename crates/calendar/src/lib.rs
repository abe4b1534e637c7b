//! The daemon that reads calendars.
