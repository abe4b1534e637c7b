//! Lays marked text out in lines.

use super::decoration::{is_mark, is_opening_mark};
use super::gaps::GAP;
use crate::{LINK_END, LINK_START};

/// The next text starts on a new line.
pub(crate) const LINE: char = '\u{3}';
/// The next text starts after a blank line.
pub(crate) const PARAGRAPH: char = '\u{4}';
/// Stands between the cells of a row, where a sender's `|` would be escaped.
pub(crate) const CELL_BORDER: char = '\u{5}';
/// A space that is never folded into its neighbours.
pub(crate) const FIXED_SPACE: char = '\u{6}';
/// A list item's label ends. Its text follows on the same line, even if it is in a block.
pub(crate) const LABEL_END: char = '\u{7}';
pub(crate) const ITEM_END: char = '\u{8}';
pub(crate) const QUOTE_START: char = '\u{e}';
pub(crate) const QUOTE_END: char = '\u{f}';

/// Deeper quotes get no more marks, so that the output stays in proportion to the input.
const MAX_QUOTE_MARKS: usize = 8;
/// Past so many bytes of output, quotes and lists show only one level of their depth.
const LONG_PAGE: usize = 1 << 20;

pub(super) fn is_break(c: char) -> bool {
    matches!(c, LINE | PARAGRAPH | '\n')
}

/// How many levels of nesting may be marked after `written`, if `most` is the usual limit.
pub(crate) fn levels_to_show(written: &str, most: usize) -> usize {
    if written.len() < LONG_PAGE { most } else { 1 }
}

#[derive(Default)]
struct Lines {
    text: String,
    /// Line ends owed before the next text.
    breaks: usize,
    owes_space: bool,
    owes_gap: bool,
    follows_label: bool,
    quote_depth: usize,
    /// The quote depth of the last text written.
    written_depth: usize,
}

impl Lines {
    fn write(&mut self, c: char) {
        if self.text.is_empty() {
            self.write_quote_marks(self.quote_depth);
        } else if self.breaks > 0 && !self.follows_label {
            if self.breaks > 1 {
                self.text.push('\n');
                self.write_quote_marks(self.quote_depth.min(self.written_depth));
            }
            self.text.push('\n');
            self.write_quote_marks(self.quote_depth);
        } else if self.owes_space {
            self.text.push(' ');
        } else if self.owes_gap {
            self.text.push(GAP);
        }
        self.text.push(c);
        (self.breaks, self.follows_label) = (0, false);
        (self.owes_space, self.owes_gap) = (false, false);
        self.written_depth = self.quote_depth;
    }

    fn write_quote_marks(&mut self, depth: usize) {
        let marks = depth.min(levels_to_show(&self.text, MAX_QUOTE_MARKS));
        self.text.extend(std::iter::repeat_n("> ", marks));
    }
}

/// Turns the marks into line ends and prefixes. The marks of links, gaps and decorations stay.
pub(crate) fn finish(marked: &str) -> String {
    let mut lines = Lines::default();
    // A link around a block starts where the block's text starts.
    let mut owes_link = false;
    for c in marked.chars() {
        match c {
            ' ' => lines.owes_space = true,
            GAP => lines.owes_gap = true,
            '\n' => lines.breaks += 1,
            ITEM_END => lines.follows_label = false,
            LINE => lines.breaks = lines.breaks.max(1),
            PARAGRAPH => lines.breaks = lines.breaks.max(2),
            LABEL_END => (lines.owes_space, lines.follows_label) = (true, true),
            QUOTE_START => lines.quote_depth += 1,
            QUOTE_END => lines.quote_depth = lines.quote_depth.saturating_sub(1),
            LINK_START => owes_link = true,
            LINK_END if !owes_link => lines.text.push(c),
            _ if is_mark(c) && !is_opening_mark(c) => lines.text.push(c),
            _ => {
                if std::mem::take(&mut owes_link) {
                    lines.write(LINK_START);
                }
                lines.write(match c {
                    FIXED_SPACE => ' ',
                    CELL_BORDER => '|',
                    _ => c,
                });
            }
        }
    }
    lines.text
}
