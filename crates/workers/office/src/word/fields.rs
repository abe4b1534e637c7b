//! The fields of a Word document, of which a reader sees the result and not the instruction.

use super::content::Content;
use crate::look::Look;
use crate::xml::{Element, MAX_DEPTH};
use crate::{Refusal, Result};

/// A field, such as a page number, that has begun and not ended.
#[derive(Default)]
pub struct Field {
    pub instruction: String,
    /// Where its result starts in the text, once its instruction has ended.
    result: Option<usize>,
}

impl Field {
    pub fn is_in_instruction(&self) -> bool {
        self.result.is_none()
    }
}

impl Content<'_> {
    pub fn field_mark(&mut self, mark: &Element, look: Look) -> Result {
        match (&*mark.string("fldCharType"), self.fields.len()) {
            ("begin", MAX_DEPTH) => return Err(Refusal::TooLarge),
            ("begin", _) => {
                self.text(&form_value(mark).unwrap_or_default(), look)?;
                self.fields.push(Field::default());
            }
            ("separate", open @ 1..) => self.fields[open - 1].result = Some(self.out.position()),
            ("end", _) => {
                let field = self.fields.pop().unwrap_or_default();
                self.end_field(
                    &field.instruction,
                    field.result.unwrap_or(self.out.position()),
                )?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn end_field(&mut self, instruction: &str, start: usize) -> Result {
        // Most documents number their pages, which hides nothing.
        let is_routine =
            |word| ["PAGE", "NUMPAGES", "\\*", "MERGEFORMAT", "Arabic"].contains(&word);
        if !instruction.split_whitespace().all(is_routine) {
            self.out.hide(instruction);
        }
        let arguments = instruction.trim_start().strip_prefix("HYPERLINK");
        let arguments = arguments.unwrap_or_default().trim_start();
        let target = match arguments.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => arguments
                .split_whitespace()
                .next()
                .filter(|word| !word.starts_with('\\')),
        };
        target.map_or(Ok(()), |target| self.out.link(start, target))
    }
}

/// What a check box or a drop-down list shows. Other fields have a result.
fn form_value(mark: &Element) -> Option<String> {
    if let Some(check_box) = mark.at("ffData/checkBox") {
        let is_checked = check_box.switch("checked").or(check_box.switch("default"));
        return Some(
            if is_checked == Some(true) {
                "[x]"
            } else {
                "[ ]"
            }
            .into(),
        );
    }
    let list = mark.at("ffData/ddList")?;
    let chosen = list.child("result").and_then(|result| result.number("val"));
    Some(
        list.all("listEntry")
            .nth(chosen.unwrap_or(0))?
            .string("val"),
    )
}
