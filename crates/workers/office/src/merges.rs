//! A merged cell whose first row is hidden is seen in the first of its rows that is not.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::xml::Element;
use crate::{Refusal, Result};

/// In bytes of markup, which take many times as much in memory.
const MAX_HELD_BYTES: usize = 1 << 19;

/// A cell's row and column, from 0.
pub type Position = (usize, usize);

/// A cell that is to be written in a line.
pub struct Cell<'a> {
    pub element: Cow<'a, Element>,
    /// Where the file has it.
    pub at: Position,
    pub is_hidden: bool,
}

/// The merged cells that wait for a visible row.
#[derive(Default)]
pub struct Merges {
    /// By their column, each with its last row.
    held: BTreeMap<usize, (Cell<'static>, usize)>,
    bytes: usize,
}

impl Merges {
    /// Gives the one that was held in the same column, which has ended unseen.
    pub fn hold(
        &mut self,
        cell: &Element,
        at: Position,
        last_row: usize,
    ) -> Result<Option<Cell<'static>>> {
        let ended = self.held.remove(&at.1).map(|(ended, _)| ended);
        self.bytes += cell.size();
        self.bytes -= ended.as_ref().map_or(0, |ended| ended.element.size());
        if self.bytes > MAX_HELD_BYTES {
            return Err(Refusal::TooLarge);
        }
        let cell = Cell {
            element: Cow::Owned(cell.clone()),
            at,
            is_hidden: true,
        };
        self.held.insert(at.1, (cell, last_row));
        Ok(ended)
    }

    /// Puts them among the cells of a visible row. Those that have ended above it stay hidden.
    pub fn release(&mut self, row: usize, cells: &mut Vec<Cell>) {
        let held = std::mem::take(self).held.into_values();
        cells.extend(held.map(|(cell, last_row)| Cell {
            is_hidden: last_row < row,
            ..cell
        }));
        cells.sort_by_key(|cell| cell.at.1);
    }
}
