//! Asking a server, as cheaply as it allows, whether a calendar has changed.

use jiff::Timestamp;
use orga_api::Result;
use orga_caldav::{Collection, Description};

/// Something that changes whenever the calendar does.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Version {
    Modified(Timestamp),
    Token(String),
}

impl Version {
    /// `None` if the server has nothing that can be relied on right now.
    pub(crate) async fn of(
        collection: &Collection,
        previous: Option<&Self>,
    ) -> Result<Option<Self>> {
        if !matches!(previous, Some(Self::Token(_))) {
            let description = collection.describe().await?;
            // Radicale's token costs it a reading of every item.
            if collection.is_radicale() && description.answered.is_some() {
                return Ok(reliable_date(&description).map(Self::Modified));
            }
        }
        Ok(collection.token().await?.map(Self::Token))
    }
}

/// The date of the last change, once that second has passed by the server's own clock. Until then,
/// another change could get the same date.
fn reliable_date(description: &Description) -> Option<Timestamp> {
    let modified = description.last_modified?;
    (description.answered? > modified).then_some(modified)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_counts_only_once_its_second_has_passed() {
        let at = |second| Timestamp::from_second(second).ok();
        for (answered, expected) in [(99, None), (100, None), (101, at(100))] {
            let description = Description {
                last_modified: at(100),
                answered: at(answered),
                ..Description::default()
            };
            assert_eq!(reliable_date(&description), expected);
        }
    }
}
