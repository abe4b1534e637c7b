//! The tables of an OpenDocument text, and the sheets of a spreadsheet.

use std::borrow::Cow;

use super::content::Content;
use super::styles::Style;
use crate::Result;
use crate::look::Look;
use crate::merges::{Cell, Merges};
use crate::number::{Epoch, Format, days};
use crate::writer::Row;
use crate::xml::Element;

const MAX_COLUMNS: usize = 16_384;
/// What it costs to write a row or a cell once more, besides its size.
const WORK_PER_REPEAT: usize = 256;

struct Column {
    hidden_before: usize,
    /// That of its cells which name none.
    style: Option<Style>,
}

#[derive(Default)]
pub struct Table {
    columns: Vec<Column>,
    hidden_columns: usize,
    next_row: usize,
    merges: Merges,
    is_sheet: bool,
}

fn is_collapsed(element: &Element) -> bool {
    element
        .get("visibility")
        .is_some_and(|own| own != "visible")
        || element.flag("display") == Some(false)
}

fn repeats(element: &Element, attribute: &str) -> usize {
    element.number::<u32>(attribute).unwrap_or(1) as usize
}

impl Table {
    pub fn sheet() -> Self {
        Self {
            is_sheet: true,
            ..Self::default()
        }
    }

    /// Takes a child of the table: a column, a row, a group of those, or shapes.
    pub fn add(&mut self, element: &Element, look: Look, content: &mut Content) -> Result {
        let look = look.removed_if(is_collapsed(element));
        match element.name() {
            "table-column" => {
                let style = content
                    .styles
                    .named("table-cell", element, "default-cell-style-name");
                let count = repeats(element, "number-columns-repeated")
                    .min(MAX_COLUMNS - self.columns.len());
                content.out.spend(count * size_of::<Column>() / 8)?;
                for _ in 0..count {
                    self.columns.push(Column {
                        hidden_before: self.hidden_columns,
                        style: style.cloned(),
                    });
                    self.hidden_columns += usize::from(look.is_removed);
                }
            }
            "table-row" => {
                let first = self.next_row;
                self.next_row += repeats(element, "number-rows-repeated");
                for number in first..self.next_row {
                    let start = content.out.position();
                    content.out.spend(element.size() + WORK_PER_REPEAT)?;
                    self.row(element, number, look, content)?;
                    // A sheet ends with a million empty rows.
                    if content.out.position() == start {
                        if self.is_sheet && !look.is_removed {
                            content.out.blank_line();
                        }
                        break;
                    }
                }
            }
            "shapes" | "title" | "desc" => content.drawing(element, look)?,
            _ => element
                .children()
                .try_for_each(|child| self.add(child, look, content))?,
        }
        Ok(())
    }

    /// Ends a sheet. A merged cell can reach below its last row.
    pub fn finish(mut self, look: Look, content: &mut Content) -> Result {
        let mut cells = Vec::new();
        self.merges.release(self.next_row, &mut cells);
        self.line(&cells, false, look, content)
    }

    /// How many columns before this one are visible.
    fn visible_before(&self, index: usize) -> usize {
        let column = self.columns.get(index);
        index - column.map_or(self.hidden_columns, |column| column.hidden_before)
    }

    fn row(&mut self, row: &Element, number: usize, look: Look, content: &mut Content) -> Result {
        let look = content.styles.look("table-row", row, look);
        let (mut cells, mut next) = (Vec::new(), 0);
        for cell in row.children() {
            let first = next;
            next = (first + repeats(cell, "number-columns-repeated")).min(MAX_COLUMNS);
            if cell.nodes.is_empty() && cell.get("value-type").is_none() {
                continue;
            }
            let [height, width] = ["number-rows-spanned", "number-columns-spanned"]
                .map(|name| repeats(cell, name).max(1));
            for index in first..next {
                if index > first {
                    content.out.spend(cell.size() + WORK_PER_REPEAT)?;
                }
                let at = (number, index);
                let is_hidden = cell.name() != "table-cell"
                    || self.visible_before(index) == self.visible_before(index + width);
                if self.is_sheet && look.is_removed && height > 1 && !is_hidden {
                    cells.extend(self.merges.hold(cell, at, number + height - 1)?);
                } else {
                    let element = Cow::Borrowed(cell);
                    cells.push(Cell {
                        element,
                        at,
                        is_hidden,
                    });
                }
            }
        }
        if !look.is_removed {
            self.merges.release(number, &mut cells);
        }
        // Such a row arranges the page.
        let is_layout = !self.is_sheet && (self.columns.len() == 1 || row.find("table").is_some());
        self.line(&cells, is_layout, look, content)
    }

    fn line(&self, cells: &[Cell], is_layout: bool, look: Look, content: &mut Content) -> Result {
        let mut line = Row::default();
        for cell in cells {
            let (element, index) = (&*cell.element, cell.at.1);
            let own = content.styles.named("table-cell", element, "style-name");
            let style = own.or_else(|| self.columns.get(index)?.style.as_ref());
            let style = style.cloned().unwrap_or_default();
            let look = style.look.over(look).removed_if(cell.is_hidden);
            if is_layout {
                content.block(element, look)?;
                continue;
            }
            let start = content.out.start_cell();
            self.cell(element, style.format.as_deref(), look, content)?;
            (content.out).end_cell(start, &mut line, self.visible_before(index))?;
        }
        content.out.end_line();
        Ok(())
    }

    /// A sheet shows a cell's value in its format, whatever text is stored with it.
    fn cell(
        &self,
        cell: &Element,
        format: Option<&Format>,
        look: Look,
        content: &mut Content,
    ) -> Result {
        if let Some((value, code)) = value(cell).filter(|_| self.is_sheet) {
            let text = match format {
                Some(format) => format.number(value, Epoch::OpenDocument),
                None => Format::new(&code).number(value, Epoch::OpenDocument),
            };
            if text.is_empty() && value != 0.0 {
                content.out.hide(&value.to_string());
            }
            content.out.text(&text, look)?;
            content.out.end_line();
            let mut others = cell.children().filter(|child| child.name() != "p");
            return others.try_for_each(|child| content.block(child, look));
        }
        let look = look.removed_if(format.is_some_and(|format| format.around_text().1.is_none()));
        if cell.child("p").is_none() {
            let stored = cell.get("string-value").or(cell.get("boolean-value"));
            content.out.text(&stored.unwrap_or_default(), look)?;
        }
        content.block(cell, look)
    }
}

/// A cell's number, and the code of the format that it has without a style.
fn value(cell: &Element) -> Option<(f64, String)> {
    // A formula that fails is stored as 0, with its error as the text.
    let is_error = |text: String| {
        text.starts_with("Err:") || text.starts_with('#') && text.contains(char::is_alphabetic)
    };
    if cell.get("formula").is_some() && cell.child("p").map(Element::text).is_some_and(is_error) {
        return None;
    }
    let moment = |name, code: &str| Some((days(&cell.get(name)?)?, code.to_owned()));
    match &*cell.get("value-type")? {
        "float" => Some((cell.number("value")?, String::new())),
        "percentage" => Some((cell.number("value")?, "0.00%".to_owned())),
        "currency" => Some((
            cell.number("value")?,
            format!("0.00 \"{}\"", cell.string("currency")),
        )),
        "date" if cell.get("date-value")?.contains('T') => moment("date-value", "y-m-d h:m:s"),
        "date" => moment("date-value", "y-m-d"),
        "time" => moment("time-value", "[h]:m:s"),
        _ => None,
    }
}
