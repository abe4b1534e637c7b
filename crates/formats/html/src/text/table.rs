//! Puts the cells of a row on one line and in their columns, unless they only arrange the page.

use std::collections::HashMap;

use super::decoration::{is_mark, is_opening_mark};
use super::lines::{
    CELL_BORDER, FIXED_SPACE, ITEM_END, LABEL_END, QUOTE_END, QUOTE_START, is_break,
};
use crate::budget::Budget;
use crate::tokens::Tag;
use crate::{LINK_END, LINK_START};

/// A cell with several lines and more bytes than this is a column of a page, not a value.
const MAX_VALUE_LENGTH: usize = 120;
/// The same beside a number, in a row that is as wide as an earlier row of values.
const MAX_DESCRIPTION_LENGTH: usize = 2000;
/// A longer row that has a table inside it arranges the page, whatever its own table looks like.
const MAX_NESTING_ROW: usize = 500;
/// A row with more cells than any spreadsheet has gets a line for each.
const MAX_COLUMNS: usize = 20_000;
/// Browsers have the same limit.
const MAX_COLSPAN: i32 = 1000;

struct Cell {
    column: usize,
    /// Where it starts in the marked text.
    start: usize,
}

/// A cell that has text.
struct Filled<'a> {
    column: usize,
    text: &'a str,
}

#[derive(Default)]
pub(super) struct Table {
    /// It has `role=presentation`.
    is_layout: bool,
    /// It has borders or header cells.
    is_data: bool,
    /// For each width that a row of values has had, the columns that such rows have filled.
    joined: HashMap<usize, Vec<usize>>,
    /// The number of the current row, and for each column that of the first row that it is free in.
    row: usize,
    free_from: Vec<usize>,
    cells: Vec<Cell>,
    next_column: usize,
    pub row_has_table: bool,
    /// The marked text and the link targets of its `tfoot`, which is shown last wherever it stands.
    pub footer: (String, String),
}

impl Table {
    pub fn new(tag: &Tag) -> Self {
        Self {
            is_layout: matches!(tag.get("role"), Some("presentation" | "none")),
            is_data: tag.integer("border").is_some_and(|width| width > 0),
            ..Self::default()
        }
    }

    /// No cell reaches from one group of rows into the next.
    pub fn start_row_group(&mut self) {
        self.free_from.clear();
    }

    pub fn start_row(&mut self) {
        self.cells.clear();
        (self.row, self.next_column, self.row_has_table) = (self.row + 1, 0, false);
    }

    pub fn start_cell(&mut self, tag: &Tag, start: usize, budget: &mut Budget) {
        if self.cells.len() > MAX_COLUMNS || budget.0 == 0 {
            return;
        }
        self.is_data |= tag.name == "th";
        let column = self.next_free_column(budget);
        let width = tag.integer("colspan").unwrap_or(1).clamp(1, MAX_COLSPAN) as usize;
        self.next_column = column + width;
        self.cells.push(Cell { column, start });
        let free_from = match tag.integer("rowspan") {
            Some(0) => usize::MAX,
            Some(height @ 2..) => self.row + height as usize,
            _ => return,
        };
        let added = self.next_column.saturating_sub(self.free_from.len());
        if budget.spend(width) && budget.spend_on_output(added * size_of::<usize>()) {
            self.free_from.resize(self.free_from.len() + added, 0);
            self.free_from[column..self.next_column].fill(free_from);
        }
    }

    /// Skips the columns that cells of earlier rows reach into.
    fn next_free_column(&self, budget: &mut Budget) -> usize {
        let ahead = self.free_from.iter().skip(self.next_column);
        let covered = ahead.take_while(|&&row| row > self.row).count();
        budget.spend(covered);
        self.next_column + covered
    }

    /// Rewrites the row at the end of `marked`, if it is one of values.
    pub fn end_row(&mut self, marked: &mut String, budget: &mut Budget) {
        let cells = std::mem::take(&mut self.cells);
        let Some((start, row)) =
            (cells.first()).and_then(|cell| Some((cell.start, marked.get(cell.start..)?)))
        else {
            return;
        };
        let width = self.next_free_column(budget);
        let follows_values = self.joined.contains_key(&width);
        if cells.len() > MAX_COLUMNS || (self.row_has_table && !self.may_nest(row, follows_values))
        {
            return;
        }
        let mut filled = filled_cells(&cells, marked);
        let mut used = self.joined.get(&width).cloned().unwrap_or_default();
        budget.spend(used.len());
        used.extend(filled.iter().map(|cell| cell.column));
        used.sort();
        used.dedup();
        // In a layout, a column that no row has filled is only a spacer.
        if self.is_layout && !self.is_data {
            for cell in &mut filled {
                cell.column = used.partition_point(|&other| other < cell.column);
            }
        }
        if self.needs_columns(&filled, follows_values)
            && (self.is_surely_data() || are_values(&filled, follows_values))
            && let Some(line) = on_one_line(&filled, budget)
        {
            marked.replace_range(start.., &line);
            self.joined.insert(width, used);
        }
    }

    fn is_surely_data(&self) -> bool {
        self.is_data && !self.is_layout
    }

    /// Whether a row with a table inside it can be one of values.
    fn may_nest(&self, row: &str, follows_values: bool) -> bool {
        // The rows of an inner table would lose their own columns on one line.
        row.len() <= MAX_NESTING_ROW
            && (self.is_surely_data() || (follows_values && !row.contains(CELL_BORDER)))
    }

    /// A cell that is alone in its row needs them only if it could be taken for the first.
    fn needs_columns(&self, cells: &[Filled], follows_values: bool) -> bool {
        match cells {
            [] => false,
            [_] if self.row_has_table || (self.is_layout && !follows_values) => false,
            [only] => {
                let is_value = !self.joined.is_empty() && only.text.len() <= MAX_VALUE_LENGTH;
                only.column > 0 && (self.is_surely_data() || is_value)
            }
            _ => true,
        }
    }
}

fn filled_cells<'a>(cells: &[Cell], marked: &'a str) -> Vec<Filled<'a>> {
    let ends = (cells.iter().skip(1).map(|cell| cell.start)).chain([marked.len()]);
    let all = cells.iter().zip(ends).filter_map(|(cell, end)| {
        Some(Filled {
            column: cell.column,
            text: marked.get(cell.start..end)?.trim_matches(is_blank),
        })
    });
    all.filter(|cell| !cell.text.is_empty()).collect()
}

/// Whether no cell is a column of a page.
fn are_values(cells: &[Filled], follows_values: bool) -> bool {
    let is_amount =
        |cell: &Filled| cell.text.len() <= MAX_VALUE_LENGTH && cell.text.contains(char::is_numeric);
    let longest = match follows_values && cells.iter().any(is_amount) {
        true => MAX_DESCRIPTION_LENGTH,
        false => MAX_VALUE_LENGTH,
    };
    (cells.iter()).all(|cell| cell.text.len() <= longest || !cell.text.contains(is_break))
}

/// `None` if the budget has no room for its empty cells.
fn on_one_line(cells: &[Filled], budget: &mut Budget) -> Option<String> {
    let (mut line, mut previous) = (String::new(), 0);
    for cell in cells {
        let borders = cell.column - previous;
        if !budget.spend_on_output(borders.saturating_sub(1)) {
            return None;
        }
        line.extend(std::iter::repeat_n([' ', CELL_BORDER, ' '], borders).flatten());
        push_on_one_line(&mut line, cell.text);
        previous = cell.column;
    }
    Some(line)
}

fn is_blank(c: char) -> bool {
    is_break(c) || matches!(c, ' ' | ITEM_END)
}

/// Appends a cell's text, with a semicolon between lines that would read as one value.
fn push_on_one_line(line: &mut String, cell: &str) {
    let (mut previous, mut follows_break) = (' ', false);
    for c in cell.chars() {
        match c {
            _ if is_break(c) || c == CELL_BORDER => follows_break = true,
            ITEM_END => {}
            ' ' | FIXED_SPACE | LABEL_END if follows_break => {}
            ' ' | FIXED_SPACE | LABEL_END => line.push(' '),
            LINK_START | LINK_END | QUOTE_START | QUOTE_END => line.push(c),
            _ if is_mark(c) => line.push(c),
            _ => {
                if std::mem::take(&mut follows_break) {
                    let goes_on = c.is_lowercase() || (previous.is_numeric() && c.is_alphabetic());
                    let separator = if previous.is_alphanumeric() && !goes_on {
                        "; "
                    } else {
                        " "
                    };
                    // The marks that open the next line stay with it.
                    let end = line
                        .trim_end_matches(|c| c == ' ' || c == LINK_START || is_opening_mark(c));
                    line.insert_str(end.len(), separator);
                }
                line.extend((c == '|').then_some('\\').into_iter().chain([c]));
                previous = c;
            }
        }
    }
}
