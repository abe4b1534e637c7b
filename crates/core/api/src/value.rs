//! The types of arguments. Each is checked as it is parsed, so nothing further in checks again.

mod address;
mod bounded;
mod local;
mod page;
mod text;
mod time;

pub use address::Address;
pub use bounded::{Count, List};
pub use local::{Bytes, ClientOnly, FilePath};
pub use page::{Page, cut, cut_list};
pub use text::{AccountName, ChangeId, Cursor, Key, Term, check_line, check_text};
pub use time::{Duration, PastTime, Time, When, Zone, format_time};

use crate::{Code, Error, KIB, MIB};

/// Makes a type that has `FromStr` (failing with [`Error`]) an argument: a string on the wire,
/// whose value help calls `$value_name`.
macro_rules! parsed_from_string {
    ($name:ident, $value_name:literal) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
            ) -> std::result::Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(deserializer)?;
                text.parse().map_err($crate::value::for_serde)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "x-value": $value_name})
            }
        }
    };
}

/// Defines a string that only `$check`, a `fn(&str) -> Result<String>`, can make.
macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident, $value_name:literal, $check:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[derive(derive_more::Deref, derive_more::Display)]
        #[deref(forward)]
        pub struct $name(String);

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                let check: fn(&str) -> $crate::Result<String> = $check;
                check(text).map(Self)
            }
        }

        $crate::parsed_from_string!($name, $value_name);
    };
}

pub(crate) use {checked_string, parsed_from_string};

/// Carries an error through serde, which keeps only a string.
pub fn for_serde<E: serde::de::Error>(error: Error) -> E {
    match error.code {
        Code::TooLarge => E::custom(format_args!("{}{error}", crate::wire::TOO_LARGE)),
        _ => E::custom(error),
    }
}

/// An `invalid_request`.
pub fn invalid(cause: impl Into<String>) -> Error {
    Code::InvalidRequest.because(cause)
}

/// Bytes, such as a hash's, in lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A limit as the manual writes it: `256 KiB`, `25 MiB`.
pub fn size_in_words(bytes: usize) -> String {
    if bytes >= MIB {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{} KiB", bytes / KIB)
    }
}
