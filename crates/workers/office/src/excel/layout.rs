//! What a sheet says around its rows: hidden columns, merged cells and links.

use std::collections::HashMap;
use std::ops::Range;

use crate::look::Color;
use crate::merges::Position;
use crate::writer::Writer;
use crate::xml::{Element, Part};
use crate::{Refusal, Result};

pub const COLUMNS: usize = 16_384;
const MAX_RANGES: usize = 200_000;
/// In characters for a column, and in points for a row.
pub const LEAST_WIDTH: f32 = 0.2;
pub const LEAST_HEIGHT: f32 = 2.0;

/// Reads a reference such as `B7`.
pub fn position(reference: &str) -> Option<Position> {
    let (letters, digits) = reference.split_at(reference.find(|c: char| c.is_ascii_digit())?);
    let mut letters = letters.chars().filter(|&c| c != '$');
    let column = letters.try_fold(0, |column, letter| {
        let column = column * 26 + letter.to_digit(36)? as usize - 9;
        (column <= COLUMNS).then_some(column)
    });
    let row = digits.parse::<u32>().ok()? as usize;
    Some((row.checked_sub(1)?, column?.checked_sub(1)?))
}

fn corners(element: &Element) -> Option<(Position, Position)> {
    let range = element.get("ref")?;
    let (first, last) = range.split_once(':').unwrap_or((&range, &range));
    Some((position(first)?, position(last)?))
}

#[derive(Default)]
pub struct Layout {
    /// For each column up to the last hidden one.
    hidden: Vec<bool>,
    /// For each of those columns, how many before it are hidden, and then all.
    hidden_before: Vec<usize>,
    pub hides_unlisted_rows: bool,
    /// The corners of merged cells that are still to come, the last first.
    merges: Vec<(Position, Position)>,
    /// For each column, the corners of the latest merged cell.
    covers: Vec<Option<(Position, Position)>>,
    pub links: HashMap<Position, Element>,
    /// A table's style or a condition can paint a cell that has no fill.
    pub background: Option<Color>,
}

/// Sets `columns` to `value`, and lengthens the list as needed.
fn fill<T: Clone + Default>(
    list: &mut Vec<T>,
    columns: Range<usize>,
    value: T,
    out: &mut Writer,
) -> Result {
    let end = columns.end.min(COLUMNS);
    out.spend(columns.len().min(COLUMNS) + end.saturating_sub(list.len()))?;
    list.resize(list.len().max(end), T::default());
    list[columns.start.min(end)..end].fill(value);
    Ok(())
}

impl Layout {
    /// Most of it comes after the rows, so a sheet is read twice.
    pub fn scan(part: &mut Part, out: &mut Writer) -> Result<Self> {
        let mut layout = Self::default();
        match layout.read(part, out) {
            Err(Refusal::TooLarge) => out.is_truncated = true,
            outcome => outcome?,
        }
        layout.merges.sort_by(|one, other| other.cmp(one));
        let counts = layout.hidden.iter().scan(0, |count, &is_hidden| {
            *count += usize::from(is_hidden);
            Some(*count)
        });
        layout.hidden_before = [0].into_iter().chain(counts).collect();
        Ok(layout)
    }

    fn read(&mut self, part: &mut Part, out: &mut Writer) -> Result {
        let names = [
            "sheetFormatPr",
            "col",
            "mergeCell",
            "hyperlink",
            "tablePart",
            "cfRule",
            "picture",
            "dataValidation",
        ];
        while let Some(element) = part.find(&names)? {
            if self.merges.len() + self.links.len() > MAX_RANGES {
                return Err(Refusal::TooLarge);
            }
            match element.name() {
                "sheetFormatPr" => {
                    self.hides_unlisted_rows = element.flag("zeroHeight") == Some(true)
                }
                "col" => {
                    let is_narrow = element
                        .number("width")
                        .is_some_and(|width: f32| width < LEAST_WIDTH);
                    let [first, last] =
                        ["min", "max"].map(|name| element.number(name).unwrap_or(1usize));
                    if is_narrow || element.flag("hidden") == Some(true) {
                        fill(&mut self.hidden, first.saturating_sub(1)..last, true, out)?;
                    }
                }
                "mergeCell" => self.merges.extend(corners(&element)),
                "hyperlink" => self
                    .links
                    .extend(corners(&element).map(|(first, _)| (first, element))),
                "dataValidation" => out.hide(&element.string("prompt")),
                _ => self.background = Some(Color::Unknown),
            }
        }
        Ok(())
    }

    /// How many columns before this one are visible.
    pub fn visible_before(&self, column: usize) -> usize {
        column - self.hidden_before[column.min(self.hidden.len())]
    }

    pub fn start_row(&mut self, row: usize, out: &mut Writer) -> Result {
        while let Some((first, last)) = self.merges.pop_if(|(first, _)| first.0 <= row) {
            fill(
                &mut self.covers,
                first.1..last.1 + 1,
                Some((first, last)),
                out,
            )?;
        }
        Ok(())
    }

    /// The last row that a cell of the current row spans. `None` if it lies under a merged cell,
    /// or if all its columns are hidden.
    pub fn last_row(&self, cell: Position) -> Option<usize> {
        let cover = self.covers.get(cell.1).copied().flatten();
        let (first, last) = (cover.filter(|(_, last)| cell.0 <= last.0)).unwrap_or((cell, cell));
        let has_width = self.visible_before(first.1) < self.visible_before(last.1 + 1);
        (first == cell && has_width).then_some(last.0)
    }
}
