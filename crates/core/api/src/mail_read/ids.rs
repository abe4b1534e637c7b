//! Names for a link or an attachment of a message, by which a draft can take it.

use derive_more::Display;

use super::{PartNumber, Reference};
use crate::value::invalid;
use crate::{Error, Result, parsed_from_string};

/// A link of a message, as `show --links` lists it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
#[display("{reference}#{ordinal}")]
pub struct LinkId {
    pub reference: Reference,
    /// The first link has 1.
    pub ordinal: usize,
}

impl std::str::FromStr for LinkId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (reference, ordinal) = text.split_once('#')?;
            Some(Self {
                reference: reference.parse().ok()?,
                ordinal: ordinal.parse().ok()?,
            })
        };
        (parse().filter(|id| id.to_string() == text))
            .ok_or_else(|| invalid("expected the `id` of a link"))
    }
}

/// An attachment of a message.
#[derive(Clone, Debug, PartialEq, Eq, Display)]
#[display("{reference}:{part}")]
pub struct PartId {
    pub reference: Reference,
    pub part: PartNumber,
}

impl std::str::FromStr for PartId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (reference, part) = text.split_once(':').ok_or_else(|| {
            invalid("expected a message's `ref`, a colon, and the `part` of an attachment")
        })?;
        Ok(Self {
            reference: reference.parse()?,
            part: part.parse()?,
        })
    }
}

impl serde::Serialize for PartId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

parsed_from_string!(PartId, "REF:PART");
