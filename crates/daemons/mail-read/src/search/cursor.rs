//! Where a page ended: the ref of the last message that it gave from each folder, joined by dots.
//!
//! The caller already has those refs, so a cursor tells nothing. And since new mail gets higher
//! UIDs, it never shifts a later page.

use orga_api::value::invalid;
use orga_api::{Error, Result};

use crate::folder::AllowedFolder;
use crate::location::Location;
use crate::reference::Ref;

#[derive(Default)]
pub(super) struct Cursor(Vec<Ref>);

impl Cursor {
    /// The last message given from this folder.
    pub(super) fn position(&self, folder: &AllowedFolder<'_>) -> Option<Ref> {
        self.0.iter().find(|one| one.is_in(folder)).copied()
    }

    pub(super) fn move_to(&mut self, location: &Location<'_>) {
        self.0.retain(|one| !one.is_in(&location.folder));
        self.0.push(location.reference());
    }

    pub(super) fn check_belongs_to(&self, folders: &[AllowedFolder<'_>]) -> Result<()> {
        if self
            .0
            .iter()
            .all(|one| folders.iter().any(|folder| one.is_in(folder)))
        {
            return Ok(());
        }
        Err(not_a_cursor())
    }
}

impl std::str::FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refs = text.split('.').map(str::parse).collect::<Result<_>>();
        refs.map(Self).map_err(|_| not_a_cursor())
    }
}

impl std::fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let refs: Vec<_> = self.0.iter().map(Ref::to_string).collect();
        formatter.write_str(&refs.join("."))
    }
}

fn not_a_cursor() -> Error {
    invalid("cursor: it is not from this search")
        .hint("Repeat the search as it was, with the `next_cursor` that it gave.")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLES: [&str; 2] = [
        "mDW6D7LUharE7gBJnhw",
        "mDW6D7LUharE7gBJnhw.mDW6D7LUharE7gBJnhw",
    ];

    proptest::proptest! {
        #![proptest_config(orga_garble::seeded())]

        #[test]
        fn any_text_is_refused_or_is_the_one_spelling_of_its_refs(text in orga_garble::text(SAMPLES)) {
            match text.parse::<Cursor>() {
                Ok(cursor) => assert_eq!(cursor.to_string(), text),
                Err(error) => assert_eq!(error, not_a_cursor()),
            }
        }
    }
}
