//! What a client resolves on the caller's side, and the bytes that it sends instead.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::invalid;
use crate::{Error, checked_string, parsed_from_string};

/// An argument that a client takes and replaces, such as a file to attach. It has a flag like any
/// other, but never parses: so no daemon can be handed a path to open.
#[derive(Debug, JsonSchema)]
pub struct ClientOnly<T>(pub T);

impl<'de, T> Deserialize<'de> for ClientOnly<T> {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(serde::de::Error::custom(
            "the client resolves this, and the daemon does not take it",
        ))
    }
}

checked_string! {
    /// A file on the caller's side.
    FilePath, "FILE", |text| super::check_line(text, 4096)
}

/// Bytes, which are base64 on the wire.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

impl std::str::FromStr for Bytes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bytes = STANDARD.decode(text);
        bytes.map(Self).map_err(|_| invalid("it is not base64"))
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&base64::display::Base64Display::new(&self.0, &STANDARD))
    }
}

parsed_from_string!(Bytes, "BASE64");
