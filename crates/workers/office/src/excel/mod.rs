//! Excel workbooks: each sheet's name, its rows, and its text boxes.

mod layout;
mod styles;

use std::borrow::Cow;

use layout::{COLUMNS, LEAST_HEIGHT, Layout, position};
use styles::{Runs, Styles, unescape};

use crate::look::{Color, Look};
use crate::merges::{Cell, Merges};
use crate::number::{Epoch, days};
use crate::package::{Package, Relations};
use crate::slides::{Shapes, Theme};
use crate::writer::{Row, Writer};
use crate::xml::{Element, Part};
use crate::{Refusal, Result};

struct Workbook {
    styles: Styles,
    strings: Vec<Runs>,
    has_all_strings: bool,
    epoch: Epoch,
    /// Its writer left the formulas to whoever opens it, and may have put 0 for their results.
    is_uncalculated: bool,
}

pub fn write(package: &mut Package, path: &str, mut part: Part, out: &mut Writer) -> Result {
    let relations = package.relations(path)?;
    let (mut sheets, mut epoch) = (Vec::new(), Epoch::Excel1900);
    let mut is_uncalculated = false;
    while let Some(element) = part.find(&["workbookPr", "sheets", "calcPr"])? {
        is_uncalculated |= element.flag("fullCalcOnLoad") == Some(true);
        if element.flag("date1904") == Some(true) {
            epoch = Epoch::Excel1904;
        } else if element.name() == "sheets" && sheets.is_empty() {
            for sheet in part.fill(element)?.all("sheet") {
                let is_hidden = sheet.get("state").is_some_and(|state| state != "visible");
                sheets.push((is_hidden, sheet.string("name"), relations.part(sheet)));
            }
        }
    }
    drop(part);
    let theme = Theme::new(&package.tree(relations.first("theme"))?);
    let styles = Styles::new(&package.tree(relations.first("styles"))?, theme);
    let (strings, has_all_strings) = match relations.first("sharedStrings") {
        Some(path) if package.has(path) => styles.shared_strings(package.part(path)?)?,
        _ => (Vec::new(), true),
    };
    let workbook = Workbook {
        styles,
        strings,
        has_all_strings,
        epoch,
        is_uncalculated,
    };
    // Hidden sheets come last, so that they use up no limit before the others are read.
    sheets.sort_by_key(|sheet| sheet.0);
    for (is_hidden, name, path) in sheets {
        let look = Look::default().removed_if(is_hidden);
        out.heading(&format!("Sheet: {}", unescape(&name)), look)?;
        if let Some(path) = path {
            workbook.sheet(package, path, look, out)?;
        }
    }
    Ok(())
}

struct Sheet<'a> {
    workbook: &'a Workbook,
    relations: Relations,
    layout: Layout,
    merges: Merges,
    next_row: usize,
}

impl Workbook {
    fn sheet(&self, package: &mut Package, path: &str, look: Look, out: &mut Writer) -> Result {
        let relations = package.relations(path)?;
        let mut part = package.part(path)?;
        let layout = Layout::scan(&mut part, out)?;
        let look = look.on(layout.background);
        let mut sheet = Sheet {
            workbook: self,
            relations,
            layout,
            merges: Merges::default(),
            next_row: 0,
        };
        let mut part = part.rewind();
        if part.find(&["sheetData"])?.is_some() {
            while let Some(row) = part.next()? {
                sheet.row(&part.fill(row)?, look, out)?;
            }
        }
        drop(part);
        sheet.unlisted_row(look, out)?;
        for comment in package
            .tree(sheet.relations.first("comments"))?
            .outermost("text")
        {
            out.hide(&comment.text());
        }
        if let Some(path) = sheet.relations.first("drawing") {
            let shapes = Shapes {
                theme: &self.styles.theme,
                relations: &package.relations(path)?,
            };
            out.blank_line();
            let drawing = package.tree(Some(path))?;
            shapes.write(package, &drawing, look.on(Some(Color::Unknown)), out)?;
        }
        Ok(())
    }

    fn cell(&self, cell: &Element, outer: Look, out: &mut Writer) -> Result {
        let style = self.styles.of(cell);
        let look = style.look.over(outer);
        let value = cell.child("v").map(Element::text).unwrap_or_default();
        let mut string = |runs: &[(String, Look)]| {
            let (before, after) = style.format.around_text();
            out.text(&before, look)?;
            for (text, own) in runs {
                out.text(text, own.over(look).removed_if(after.is_none()))?;
            }
            out.text(&after.unwrap_or_default(), look)
        };
        if let Some(inline) = cell.child("is") {
            return string(&self.styles.runs(inline));
        }
        let has_formula = cell.child("f").is_some_and(|own| !own.nodes.is_empty());
        let is_stand_in = self.is_uncalculated && has_formula && value == "0";
        let (number, epoch) = match &*cell.string("t") {
            // A formula that no program has calculated yet.
            kind if is_stand_in || (value.is_empty() && kind != "str") => {
                let formula = cell
                    .child("f")
                    .map(|formula| format!("={}", formula.text()));
                return formula.map_or(Ok(()), |formula| string(&[(formula, Look::default())]));
            }
            "s" => {
                let index = value
                    .trim()
                    .parse::<usize>()
                    .map_err(|_| Refusal::Damaged)?;
                return match self.strings.get(index) {
                    Some(runs) => string(runs),
                    None if self.has_all_strings => Err(Refusal::Damaged),
                    None => Err(Refusal::TooLarge),
                };
            }
            "b" => {
                let word = if matches!(&*value, "1" | "true") {
                    "TRUE"
                } else {
                    "FALSE"
                };
                return string(&[(word.to_owned(), Look::default())]);
            }
            "d" => (days(&value), Epoch::OpenDocument),
            "str" | "e" | "inlineStr" => (None, self.epoch),
            _ => (value.trim().parse().ok(), self.epoch),
        };
        match number.map(|number| style.format.number(number, epoch)) {
            None => string(&[(unescape(&value), Look::default())]),
            Some(text) if text.is_empty() && number != Some(0.0) => {
                out.text(&value, look.removed_if(true))
            }
            Some(text) => out.text(&text, look),
        }
    }
}

impl Sheet<'_> {
    fn row(&mut self, row: &Element, look: Look, out: &mut Writer) -> Result {
        let number = row
            .number::<u32>("r")
            .map_or(self.next_row, |number| (number as usize).saturating_sub(1));
        if number > self.next_row && self.next_row > 0 && !self.layout.hides_unlisted_rows {
            let start = out.position();
            self.unlisted_row(look, out)?;
            if look.is_seen() && (out.position() == start || number > self.next_row + 1) {
                out.blank_line();
            }
        }
        self.next_row = number + 1;
        self.layout.start_row(number, out)?;
        let is_low = row
            .number("ht")
            .is_some_and(|height: f32| height < LEAST_HEIGHT);
        let is_hidden = is_low || row.flag("hidden") == Some(true);
        let (mut cells, mut next_column) = (Vec::new(), 0);
        for cell in row.all("c") {
            let own = cell.get("r").and_then(|reference| position(&reference));
            let at = (number, own.map_or(next_column, |own| own.1).min(COLUMNS));
            next_column = at.1 + 1;
            match self.layout.last_row(at) {
                _ if cell.nodes.is_empty() => {}
                Some(last) if is_hidden && last > number => {
                    cells.extend(self.merges.hold(cell, at, last)?)
                }
                last => cells.push(Cell {
                    element: Cow::Borrowed(cell),
                    at,
                    is_hidden: last.is_none(),
                }),
            }
        }
        if !is_hidden {
            self.merges.release(number, &mut cells);
        }
        self.line(&cells, look.removed_if(is_hidden), out)
    }

    /// The file need not list a row that has only the lower parts of merged cells.
    fn unlisted_row(&mut self, look: Look, out: &mut Writer) -> Result {
        let mut cells = Vec::new();
        self.merges.release(self.next_row, &mut cells);
        let look = look.removed_if(self.layout.hides_unlisted_rows);
        self.line(&cells, look, out)
    }

    fn line(&self, cells: &[Cell], look: Look, out: &mut Writer) -> Result {
        let mut line = Row::default();
        for cell in cells {
            let (start, text_start) = (out.start_cell(), out.position());
            (self.workbook).cell(&cell.element, look.removed_if(cell.is_hidden), out)?;
            let link = self.layout.links.get(&cell.at);
            if let Some(target) = link.and_then(|link| self.relations.link(link)) {
                out.link(text_start, target)?;
            }
            out.end_cell(start, &mut line, self.layout.visible_before(cell.at.1))?;
        }
        out.end_line();
        Ok(())
    }
}
