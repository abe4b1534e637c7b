//! Finds tables among lines, and the column of each cell by its place against the other rows.

use std::cmp::Reverse;

use crate::line::{Cell, Line, Span};

/// A table with more keeps no empty cells, which would make a small file a long text.
pub(crate) const MAX_COLUMNS: usize = 40;
/// More lines than this between two rows are no cell's.
const MAX_LINES_IN_ROW: usize = 15;
// How far a line stands below the one before it, in font sizes.
/// The next cell may start above the end of one with several lines.
const WITHIN_TABLE: std::ops::Range<f64> = -20.0..8.0;
const WITHIN_ROW: f64 = 2.0;

#[derive(Clone, Copy)]
struct Column {
    span: Span,
    first_line: usize,
    last_line: usize,
    has_digit: bool,
}

impl Column {
    fn add(&mut self, other: Self) {
        self.span = self.span.union(other.span);
        self.first_line = self.first_line.min(other.first_line);
        self.last_line = self.last_line.max(other.last_line);
        self.has_digit |= other.has_digit;
    }

    fn may_be_heading_of(&self, values: &Self) -> bool {
        !self.has_digit && self.last_line < values.first_line
    }
}

pub(crate) fn place_cells(mut lines: &mut [Line]) {
    while let Some(start) = lines.iter().position(Line::is_row) {
        let length = table_length(&lines[start..]);
        let table;
        (table, lines) = lines[start..].split_at_mut(length);
        match columns(table) {
            Some(columns) => place(table, &columns),
            None => (table.iter_mut().flat_map(|line| (0..).zip(&mut line.cells)))
                .for_each(|(column, cell)| cell.column = column),
        }
    }
}

/// How many lines belong to the table that starts with the first. In doubt it goes on, as a row
/// that is cut off from its headings would lose its empty cells.
fn table_length(lines: &[Line]) -> usize {
    let mut last_row = 0;
    for (at, line) in lines.iter().enumerate().skip(1) {
        let below = line.below(&lines[at - 1]);
        if at - last_row > MAX_LINES_IN_ROW
            || !line.is_parallel(&lines[0])
            || !WITHIN_TABLE.contains(&below)
            || has_new_headings(line, &lines[0], &lines[last_row], below > WITHIN_ROW)
        {
            return at;
        }
        if line.is_row() {
            last_row = at;
        }
    }
    lines.len()
}

/// Whether a line heads another table than the one with these first and last rows.
fn has_new_headings(line: &Line, first: &Line, last: &Line, is_set_off: bool) -> bool {
    let has_digit = |line: &Line| line.cells.iter().any(Cell::has_digit);
    let is_aligned = |cell: &Cell| {
        let mut above = [first, last]
            .into_iter()
            .flat_map(|row| row.cells.iter().take(MAX_COLUMNS));
        above.any(|above| above.span.is_aligned(cell.span))
    };
    line.cells.len() > 2
        && !has_digit(line)
        && !line.cells.iter().all(is_aligned)
        && (has_digit(last) || (is_set_off && line.cells.len() > first.cells.len()))
}

/// `None` if it is only one line of two parts, or too wide.
fn columns(table: &[Line]) -> Option<Vec<Column>> {
    if table[0].cells.len() == 2 && !table[1..].iter().any(Line::is_row) {
        return None;
    }
    // A line that starts above the one before it is the next cell of a row.
    let has_cells = |&at: &usize| table[at].is_row() || table[at].below(&table[at - 1]) < 0.0;
    let mut rows = Vec::from_iter((0..table.len()).filter(has_cells));
    // The fullest rows come first, so that a merged cell is known to cover several columns.
    rows.sort_by_key(|&at| Reverse(table[at].cells.len()));
    let mut columns = Vec::<Column>::new();
    for at in rows {
        for cell in &table[at].cells {
            let own = Column {
                span: cell.span,
                first_line: at,
                last_line: at,
                has_digit: cell.has_digit(),
            };
            match covered(&columns, cell) {
                (_, 0) if columns.len() == MAX_COLUMNS => return None,
                (first, 0) => columns.insert(first, own),
                (first, 1) => columns[first].add(own),
                _ => {}
            }
        }
    }
    // What is settled from one side may settle more from the other.
    for _ in 0..2 {
        columns.reverse();
        join_headings(&mut columns);
    }
    Some(columns)
}

/// The first column that does not end before a cell, and how many the cell overlaps.
fn covered(columns: &[Column], cell: &Cell) -> (usize, usize) {
    let first = columns.partition_point(|column| column.span.end < cell.span.start);
    let count = columns[first..].partition_point(|column| column.span.start <= cell.span.end);
    (first, count)
}

/// Values may stand beside their heading, as amounts on the right do under a heading on the left.
/// Those between two headings that have no values stay there, as they could be either's.
fn join_headings(columns: &mut Vec<Column>) {
    let mut at = 0;
    while let Some(&values) = columns.get(at) {
        let is_heading = |&other: &usize| {
            (columns.get(other)).is_some_and(|other| other.may_be_heading_of(&values))
        };
        let [before, after] = [at.checked_sub(1), Some(at + 1)].map(|at| at.filter(is_heading));
        match before.xor(after) {
            Some(heading) => {
                columns[heading].add(values);
                columns.remove(at);
            }
            None => at += 1,
        }
    }
}

fn place(table: &mut [Line], columns: &[Column]) {
    let last_row = table.iter().rposition(Line::is_row).unwrap_or(0);
    for at in 0..table.len() {
        let line = &table[at];
        let is_cell = line.is_row() || is_in_column(&line.cells[0], columns);
        if at > last_row && (!is_cell || line.below(&table[at - 1]) > WITHIN_ROW) {
            return;
        }
        table[at].is_in_table = is_cell;
        for cell in table[at].cells.iter_mut().filter(|_| is_cell) {
            let overlap = |&column: &usize| columns[column].span.overlap(cell.span);
            let most = (0..columns.len()).max_by(|a, b| overlap(a).total_cmp(&overlap(b)));
            cell.column = most.unwrap_or(0);
        }
    }
}

/// Whether a line of one part is a cell, or goes on with one, and is no title or remark.
fn is_in_column(line: &Cell, columns: &[Column]) -> bool {
    let (first, 1) = covered(columns, line) else {
        return false;
    };
    let column = columns[first].span;
    column.is_aligned(line.span) || column.union(line.span).is_same(column)
}

/// A line's cells, with a `|` for each column that they move on by.
pub(crate) fn row(line: &Line, text_of: impl Fn(&Cell) -> String) -> String {
    if !line.is_row() && line.cells[0].column == 0 {
        return text_of(&line.cells[0]);
    }
    let (mut row, mut column) = (String::new(), 0);
    for (at, cell) in line.cells.iter().enumerate() {
        // Two values may share a column, and must not read as one.
        if cell.column <= column && row.ends_with(char::is_alphanumeric) {
            row.push(';');
        }
        row.extend((at > 0).then_some(' '));
        row += &"| ".repeat(cell.column.saturating_sub(column));
        row += &text_of(cell).replace('|', "\\|");
        column = column.max(cell.column);
    }
    row
}
