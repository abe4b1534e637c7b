//! The values that the mailbox takes.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::value::{check_line, for_serde, invalid, size_in_words};
use crate::{Code, KIB, checked_string};

/// The recipient that stands for everyone.
pub const EVERYONE: &str = "*";

/// The longest subject, body or outcome.
pub const MAX_TEXT_BYTES: usize = 256 * KIB;

checked_string! {
    /// Who sends or receives. It is ASCII, so that no name hides a character or borrows a
    /// lookalike from another script. `all` becomes [`EVERYONE`].
    Name, "NAME", |text| {
        let name = check_line(text, 200)?;
        if !name.chars().all(|c| matches!(c, ' '..='~')) {
            return Err(invalid("a name has only printable ASCII characters"));
        }
        Ok(match name.trim() {
            name if name.eq_ignore_ascii_case("all") => EVERYONE.to_owned(),
            name => name.to_owned(),
        })
    }
}

checked_string! {
    /// A message's `id`.
    MessageId, "MESSAGE", |text| check_line(text, 200)
}

checked_string! {
    /// A subject, a body or an outcome, exactly as it was written.
    Text, "TEXT", |text| {
        if text.len() > MAX_TEXT_BYTES {
            return Err(Code::TooLarge.because(format!("at most {}", size_in_words(MAX_TEXT_BYTES))));
        }
        Ok(text.to_owned())
    }
}

checked_string! {
    /// What an agent says of itself. It is cut and not refused: a long task must not take its
    /// agent offline.
    Label, "TEXT", |text| Ok(text[..text.floor_char_boundary(500)].to_owned())
}

/// What kind of message it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("x-value" = "TYPE"))]
pub enum MessageType {
    #[default]
    Note,
    Ask,
    Assign,
    Steer,
    Btw,
    Broadcast,
    Status,
    Result,
    Review,
}

/// How urgent a message is. The numbers are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("x-value" = "PRIORITY"))]
pub enum Priority {
    Low = 0,
    #[default]
    Normal = 1,
    High = 2,
}

/// A message's `audience`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("x-value" = "AUDIENCE"))]
pub enum Readership {
    #[default]
    All,
    Leaders,
}

/// How long to wait, in seconds.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[schemars(extend("x-value" = "SECONDS"))]
pub struct Wait(u64);

impl Wait {
    const MAX_SECONDS: u64 = 3600;

    /// The time.
    pub fn get(self) -> std::time::Duration {
        std::time::Duration::from_secs(self.0)
    }
}

impl<'de> Deserialize<'de> for Wait {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            seconds @ ..=Self::MAX_SECONDS => Ok(Self(seconds)),
            _ => Err(Code::TooLarge.because(format!("at most {}", Self::MAX_SECONDS))),
        }
        .map_err(for_serde)
    }
}
