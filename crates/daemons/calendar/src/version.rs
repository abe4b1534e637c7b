//! Asking a server, as cheaply as it allows, whether a calendar has changed.

use jiff::{SignedDuration, Timestamp};
use orga_api::Result;
use orga_caldav::{Collection, Description, Token};

/// How far the clock of a server that does not tell it may be behind this machine's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);
const DAY_SECONDS: i64 = 24 * 60 * 60;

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
        let token = collection.token().await?.filter(is_reliable);
        Ok(token.map(|token| Self::Token(token.text)))
    }

    pub(crate) fn token(&self) -> Option<&str> {
        match self {
            Self::Modified(_) => None,
            Self::Token(token) => Some(token),
        }
    }
}

/// The date of the last change, once that second has passed by the server's own clock. Until then,
/// another change could get the same date.
fn reliable_date(description: &Description) -> Option<Timestamp> {
    let modified = description.last_modified?;
    (description.answered? > modified).then_some(modified)
}

/// SOGo's token is the second of the last change, so it too counts only once that has passed. One
/// more second lets a change that has its time already reach the server's database.
fn is_reliable(token: &Token) -> bool {
    let now = token.answered.unwrap_or(Timestamp::now() - CLOCK_SKEW);
    let not_passed = now.as_second() - 1..now.as_second() + DAY_SECONDS;
    let mut numbers = token.text.split(|c: char| !c.is_ascii_digit());
    !numbers.any(|number| {
        number
            .parse()
            .is_ok_and(|second| not_passed.contains(&second))
    })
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

    #[test]
    fn so_does_a_token_with_a_second_in_it() {
        for (text, expected) in [
            ("1798620398 1798620398", true),
            ("1798620399 1798620399", false),
            ("http://example.org/sync/1798620400", false),
            ("1798620460", false),
            ("http://sabre.io/ns/sync/12", true),
            ("1798620400123", true),
        ] {
            let token = Token {
                text: text.to_owned(),
                answered: Timestamp::from_second(1_798_620_400).ok(),
            };
            assert_eq!(is_reliable(&token), expected, "{text}");
        }
    }

    #[test]
    fn without_the_servers_clock_a_recent_second_does_not_count() {
        for (age, expected) in [(60, false), (3600, true)] {
            let token = Token {
                text: (Timestamp::now().as_second() - age).to_string(),
                answered: None,
            };
            assert_eq!(is_reliable(&token), expected);
        }
    }
}
