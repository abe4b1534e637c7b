//! Columns that share the width of a page.

use crate::{Line, Page, Style};

const GAP: usize = 2;
const MOST_INDENT: usize = 7;

/// How a column gives way when the page is narrow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// It is never cut.
    Whole,
    /// It is never cut, and aligned to the right.
    Number,
    /// It is cut, down to this width. If that is not enough, the last such column gets a line of
    /// its own.
    AtLeast(usize),
    /// It gets what the others leave, if that is at least this much.
    Spare(usize),
}

/// Rows under headings. A column with nothing in it is left out.
#[derive(Debug)]
pub struct Table<const N: usize> {
    columns: [(&'static str, Fit); N],
    rows: Vec<[Line; N]>,
}

impl<const N: usize> Table<N> {
    /// A table of these rows.
    pub fn new(
        columns: [(&'static str, Fit); N],
        rows: impl IntoIterator<Item = [Line; N]>,
    ) -> Self {
        let rows = rows.into_iter().collect();
        Self { columns, rows }
    }

    /// Adds it to a page.
    pub fn write(mut self, page: &mut Page) {
        let mut widths = self.natural_widths();
        let mut below = None;
        if !self.shrink(&mut widths.clone(), page.width()) {
            let can_move = |&at: &usize| widths[at] > 0 && self.least(at).is_some();
            below = (0..N).rev().find(can_move);
        }
        if let Some(moved) = below {
            widths[moved] = 0;
        } else {
            let headings = self.columns.map(|(heading, _)| Style::Faint.of(heading));
            self.rows.insert(0, headings);
        }
        self.shrink(&mut widths, page.width());

        // A moved cell starts below the second column, if the first is as narrow as a few marks.
        let indent = Line::default().padded((widths[0] + GAP).min(MOST_INDENT));
        for row in &self.rows {
            page.unbroken(self.line(row, &widths));
            if let Some(cell) = below.map(|at| &row[at]).filter(|cell| !cell.is_empty()) {
                let line = indent.clone().join("", cell.clone());
                page.unbroken(line.clipped(page.width()));
            }
        }
    }

    fn natural_widths(&self) -> [usize; N] {
        std::array::from_fn(
            |at| match self.rows.iter().map(|row| row[at].width()).max() {
                None | Some(0) => 0,
                Some(widest) => widest.max(self.columns[at].0.len()),
            },
        )
    }

    fn least(&self, at: usize) -> Option<usize> {
        match self.columns[at].1 {
            Fit::AtLeast(least) => Some(least),
            _ => None,
        }
    }

    /// Narrows the columns that most exceed their minimum, and says whether the table then fits.
    fn shrink(&self, widths: &mut [usize; N], room: usize) -> bool {
        for (at, (_, fit)) in self.columns.iter().enumerate() {
            widths[at] = widths[at].min(room);
            if let Fit::Spare(least) = *fit {
                let wanted = std::mem::take(&mut widths[at]);
                let left = room.saturating_sub(total(widths) + GAP);
                widths[at] = if left < least { 0 } else { left.min(wanted) };
            }
        }
        while total(widths) > room {
            let slack = |at: usize| {
                let least = self.least(at).filter(|&least| widths[at] > least)?;
                Some((widths[at] * 100 / least.max(1), at))
            };
            let Some((_, widest)) = (0..N).filter_map(slack).max() else {
                return false;
            };
            widths[widest] -= 1;
        }
        true
    }

    fn line(&self, row: &[Line; N], widths: &[usize; N]) -> Line {
        let shown = (0..N).filter(|&at| widths[at] > 0);
        shown.fold(Line::default(), |line, at| {
            let (cell, width) = (row[at].clone(), widths[at]);
            let cell = match self.columns[at].1 {
                Fit::Whole => cell,
                Fit::Number => Line::default()
                    .padded(width.saturating_sub(cell.width()))
                    .join("", cell),
                Fit::AtLeast(_) | Fit::Spare(_) => cell.clipped(width),
            };
            line.join(&" ".repeat(GAP), cell.padded(width))
        })
    }
}

fn total(widths: &[usize]) -> usize {
    let shown = widths.iter().filter(|&&width| width > 0);
    let with_gaps: usize = shown.map(|width| width + GAP).sum();
    with_gaps.saturating_sub(GAP)
}
