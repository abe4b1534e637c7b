//! Why an event cannot be written, as an error for the caller.

use orga_api::{Code, Error};
use orga_ical::EditError;

/// The error for a caller, with what to do next.
pub fn explain(error: EditError) -> Error {
    let (code, hint) = match error {
        EditError::NoSuchEvent => (Code::NotFound, "Take `collection` and `uid` from `events`."),
        EditError::NoSuchOccurrence => (
            Code::NotFound,
            "Give the `occurrence` that `events` shows, which stays the same when it is moved.",
        ),
        EditError::ScopeNeeded => (
            Code::InvalidRequest,
            "Give --occurrence, with or without --following, or --series.",
        ),
        EditError::NotASeries => (Code::InvalidRequest, "Leave --occurrence out."),
        EditError::RemovesPast => (
            Code::InvalidRequest,
            "To move it from a later occurrence on, give that as --occurrence, with --following. \
             To move all of it, give the new start of its first occurrence.",
        ),
        EditError::EndsAfterNext => (
            Code::InvalidRequest,
            "To make each occurrence longer, give --duration. To end the series, use `delete` with \
             --occurrence and --following.",
        ),
        EditError::NoChanges => (
            Code::InvalidRequest,
            "Give a field such as --start, or --clear.",
        ),
        EditError::EndNotAfterStart => (
            Code::InvalidRequest,
            "With two zones, each time is on its own clock. An all-day event of one day ends on the next.",
        ),
        EditError::NoOrganizer => (
            Code::Unsupported,
            "An operator can add it to `owner_addresses` under [screening].",
        ),
        EditError::NoSuchGuest => (Code::NotFound, "`events` lists them as `attendees`."),
        EditError::NotInvited => (
            Code::InvalidRequest,
            "If it went to an alias, an operator can add that to `owner_addresses` under [screening].",
        ),
        EditError::Read(_)
        | EditError::Damaged
        | EditError::SeveralRules
        | EditError::MovedRange => (
            Code::Unsupported,
            "Ask the owner to make this change in a calendar app.",
        ),
        _ => return Code::InvalidRequest.because(error.to_string()),
    };
    code.because(error.to_string()).hint(hint)
}
