//! The file that an owner approves: every message of a sequence, in its final words.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::mail_draft::{Body, Subject};
use crate::value::{Address, List, invalid, size_in_words};
use crate::{Code, KIB, Result, checked_string};

/// Bytes of a batch.
pub const MAX_BATCH_BYTES: usize = 256 * KIB;
/// Recipients of a batch.
pub const MAX_ROWS: usize = 50;
/// Messages to one recipient.
pub const MAX_STEPS: usize = 3;

checked_string! {
    /// The name of a sequence or of a row. It is typed in commands, so it is plain.
    Id, "ID", |text| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !(1..=100).contains(&text.len()) || text.starts_with('-') || !text.chars().all(is_plain) {
            return Err(invalid("an id has 1 to 100 letters, digits, `.`, `_` and `-`, and no `-` in front"));
        }
        Ok(text.to_owned())
    }
}

checked_string! {
    /// An address with no name and no brackets.
    BareAddress, "ADDRESS", |text| {
        let address: Address = text.parse()?;
        if text.contains(['<', '>', ' ', '\t']) {
            return Err(invalid("expected one bare address, such as name@example.org"));
        }
        Ok(address.email().to_owned())
    }
}

/// A batch.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Batch {
    version: u32,
    pub sequence_id: Id,
    pub rows: List<BatchRow, MAX_ROWS>,
}

/// One recipient's messages.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BatchRow {
    pub id: Id,
    pub to: BareAddress,
    pub steps: List<Step, MAX_STEPS>,
}

/// One message. Only the first has a subject, since the others stay in its thread.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<Subject>,
    pub body: Body,
}

impl Batch {
    /// Checks what no single field's type can.
    pub fn check(&self) -> Result<()> {
        if self.version != 1 {
            return Err(invalid("version: only 1 is known"));
        }
        if serde_json::to_vec(self).is_ok_and(|json| json.len() > MAX_BATCH_BYTES) {
            let limit = size_in_words(MAX_BATCH_BYTES);
            return Err(Code::TooLarge.because(format!("a batch has at most {limit}")));
        }
        if self.rows.is_empty() {
            return Err(invalid("rows: there is none"));
        }
        let (mut ids, mut addresses) = (HashSet::new(), HashSet::new());
        self.rows.iter().try_for_each(|row| {
            let checked = if !ids.insert(&row.id) {
                Err(invalid("another row has this id"))
            } else if !addresses.insert(row.to.to_ascii_lowercase()) {
                Err(invalid("another row has this address"))
            } else {
                row.check()
            };
            checked.map_err(|error| error.within(format!("row {}", row.id)))
        })
    }
}

impl BatchRow {
    fn check(&self) -> Result<()> {
        if self.steps.is_empty() {
            return Err(invalid("it has no step"));
        }
        (1..).zip(self.steps.iter()).try_for_each(|(number, step)| {
            (step.check(number == 1)).map_err(|error| error.within(format!("step {number}")))
        })
    }
}

impl Step {
    fn check(&self, is_first: bool) -> Result<()> {
        match (is_first, &self.subject) {
            (true, None) => return Err(invalid("the first step needs a subject")),
            (false, Some(_)) => {
                return Err(invalid(
                    "a follow-up stays in the thread, and has no subject of its own",
                ));
            }
            _ => {}
        }
        for (name, text) in self.texts() {
            if text.trim().is_empty() {
                return Err(invalid(format!("the {name} is empty")));
            }
            if text.contains("{{") {
                return Err(invalid(format!("the {name} has `{{{{`")).hint(
                    "Nothing is filled in later: a batch holds each message's final words.",
                ));
            }
        }
        Ok(())
    }

    /// Its subject, if it has one, and its body, each with its name.
    pub fn texts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let subject = self.subject.as_deref().map(|text| ("subject", text));
        subject.into_iter().chain([("body", &*self.body)])
    }
}
