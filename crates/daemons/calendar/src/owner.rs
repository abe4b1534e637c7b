//! The owner among an event's attendees.

use std::sync::Arc;

use orga_ical::{Answer, Details};

/// The addresses under which the owner is invited.
#[derive(Clone)]
pub(crate) struct Owner(Arc<[String]>);

impl Owner {
    pub(crate) fn new(addresses: Vec<String>) -> Self {
        Self(addresses.into())
    }

    /// `None` if the owner is not invited. One who is under several addresses has declined only if
    /// all of them have, the one that organizes included.
    pub(crate) fn answer(&self, details: &Details) -> Option<Answer> {
        let is_own = |address: &str| self.0.iter().any(|own| own.eq_ignore_ascii_case(address));
        let invited = (details.attendees.iter()).filter(|person| is_own(&person.address));
        let answers = invited.map(|person| person.answer.unwrap_or(Answer::NeedsAction));
        let answer = answers
            .min_by_key(|answer| (*answer == Answer::Declined, *answer == Answer::NeedsAction));
        let only_organizes = details.organizer.as_ref().is_some_and(|organizer| {
            let mut attendees = details.attendees.iter();
            is_own(&organizer.address)
                && !attendees.any(|one| one.address.eq_ignore_ascii_case(&organizer.address))
        });
        answer.filter(|answer| *answer != Answer::Declined || !only_organizes)
    }
}
