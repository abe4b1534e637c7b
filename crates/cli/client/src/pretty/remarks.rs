//! What any reply may say besides its content: who wrote it, what it lacks, and how to go on.

use orga_api::{calendar, wire};
use orga_terminal::Style::{Faint, Literal, Warning};
use orga_terminal::{Page, shell_word};
use serde::Deserialize;

/// The fields that [`Remarks`] shows, so that a view need not.
pub(super) const FIELDS: [&str; 4] = ["trust", "warning", "warnings", "next_cursor"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Remarks {
    trust: Option<String>,
    warning: Option<String>,
    warnings: Vec<AnyWarning>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum AnyWarning {
    Text(String),
    Calendar(calendar::Warning),
}

impl Remarks {
    pub(super) fn write_label(&self, page: &mut Page) {
        if self.trust.as_deref() == Some(wire::UNTRUSTED) {
            untrusted(page);
        }
    }

    pub(super) fn write_rest(self, page: &mut Page) {
        let warnings = self.warnings.into_iter().map(AnyWarning::into_text);
        for text in warnings.chain(self.warning) {
            warning(page, &text);
        }
        if let Some(cursor) = &self.next_cursor {
            next_page(page, cursor);
        }
    }
}

impl AnyWarning {
    fn into_text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Calendar(one) => {
                let parts = [one.account, one.collection, one.uid, Some(one.message)];
                Vec::from_iter(parts.into_iter().flatten()).join(": ")
            }
        }
    }
}

/// Says that others wrote what follows.
pub fn untrusted(page: &mut Page) {
    page.line(Faint.of(format!("{}: others wrote this", wire::UNTRUSTED)));
}

/// Says what a successful reply lacks.
pub fn warning(page: &mut Page, text: &str) {
    page.hanging(Warning.of("warning: "), text);
}

/// Says how to get the page at `cursor`.
pub fn next_page(page: &mut Page, cursor: &str) {
    more_with(page, &format!("--cursor {}", shell_word(cursor)));
}

pub(super) fn more_with(page: &mut Page, flag: &str) {
    page.line(Faint.of("For more, add ").and(Literal, flag));
}

/// For a list that has no cursor, since the next call goes on by itself.
pub(super) fn more(page: &mut Page, has_more: Option<bool>) {
    if has_more == Some(true) {
        page.line(Faint.of("There are more."));
    }
}
