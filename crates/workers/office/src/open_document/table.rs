//! The tables of an OpenDocument text, and the sheets of a spreadsheet.

use super::content::Content;
use super::styles::Style;
use crate::Result;
use crate::look::Look;
use crate::number::{Epoch, Format, days};
use crate::writer::Row;
use crate::xml::Element;

const MAX_COLUMNS: usize = 16_384;
/// What it costs to write a row or a cell once more, besides its size.
const WORK_PER_REPEAT: usize = 256;

struct Column {
    is_hidden: bool,
    hidden_before: usize,
    /// That of its cells which name none.
    style: Option<Style>,
}

#[derive(Default)]
pub struct Table {
    columns: Vec<Column>,
    hidden_columns: usize,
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
                    let (is_hidden, hidden_before) = (look.is_removed, self.hidden_columns);
                    self.columns.push(Column {
                        is_hidden,
                        hidden_before,
                        style: style.cloned(),
                    });
                    self.hidden_columns += usize::from(is_hidden);
                }
            }
            "table-row" => {
                let start = content.out.position();
                for _ in 0..repeats(element, "number-rows-repeated") {
                    content.out.spend(element.size() + WORK_PER_REPEAT)?;
                    self.row(element, look, content)?;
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

    fn row(&self, row: &Element, look: Look, content: &mut Content) -> Result {
        let look = content.styles.look("table-row", row, look);
        // Such a row arranges the page.
        let is_layout = !self.is_sheet && (self.columns.len() == 1 || row.find("table").is_some());
        let (mut line, mut next) = (Row::default(), 0);
        for cell in row.children() {
            let first = next;
            next = (first + repeats(cell, "number-columns-repeated")).min(MAX_COLUMNS);
            if cell.nodes.is_empty() && cell.get("value-type").is_none() {
                continue;
            }
            let own = content
                .styles
                .named("table-cell", cell, "style-name")
                .cloned();
            for index in first..next {
                if index > first {
                    content.out.spend(cell.size() + WORK_PER_REPEAT)?;
                }
                let column = self.columns.get(index);
                let style = own
                    .as_ref()
                    .or(column.and_then(|column| column.style.as_ref()));
                let is_hidden =
                    cell.name() != "table-cell" || column.is_some_and(|column| column.is_hidden);
                let look = style
                    .map_or(look, |style| style.look.over(look))
                    .removed_if(is_hidden);
                if is_layout {
                    content.block(cell, look)?;
                    continue;
                }
                let start = content.out.start_cell();
                self.cell(
                    cell,
                    style.and_then(|style| style.format.as_deref()),
                    look,
                    content,
                )?;
                let hidden = column.map_or(self.hidden_columns, |column| column.hidden_before);
                content.out.end_cell(start, &mut line, index - hidden)?;
            }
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
