//! Writes text as lines and rows, with the signs that rendered mail has.

use orga_html::ListStyle;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::look::{Look, Shift};
use crate::{Refusal, Result, Text};

/// In bytes of text, seen or not. A small file can repeat a long text many times.
const MAX_WORK: usize = 128 << 20;
/// What a piece of text costs besides its bytes.
const WORK_PER_PIECE: usize = 16;
const MAX_LIST_INDENT: usize = 6;
/// What would end a link before its end.
const ESCAPED_IN_LINKS: &AsciiSet = &CONTROLS.add(b' ').add(b'<').add(b'>').add(b'"').add(b'|');

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Signs {
    is_struck: bool,
    shift: Shift,
}

#[derive(Default)]
pub struct Writer {
    shown: String,
    hidden: String,
    max_bytes: usize,
    work: usize,
    /// Those that are open.
    signs: Signs,
    /// A sign stands between two letters in this line.
    has_split_word: bool,
    /// A list item's label, which waits for text that is seen.
    label: String,
    /// Where the current cell starts in `shown`. Nothing before that is changed.
    floor: usize,
    pub is_truncated: bool,
}

/// A cell that is being written.
pub struct Cell {
    start: usize,
    outer_floor: usize,
}

/// The column of the last cell that was written in a row.
#[derive(Default)]
pub struct Row(Option<usize>);

impl Writer {
    pub fn new(max_bytes: usize) -> Self {
        Self {
            max_bytes,
            ..Self::default()
        }
    }

    pub fn finish(mut self, outcome: Result) -> Result<Text> {
        self.end_line();
        // A cell that was not finished has no border before it.
        if self.floor > 0 && !self.shown[..self.floor].ends_with('\n') {
            self.shown.insert(self.floor, '\n');
        }
        self.shown.truncate(self.shown.trim_end().len());
        match outcome {
            Err(Refusal::TooLarge) if !self.shown.is_empty() => self.is_truncated = true,
            _ => outcome?,
        }
        if self.shown.len() > self.max_bytes {
            // Half a row could end in half an amount.
            let fitting = &self.shown[..self.shown.floor_char_boundary(self.max_bytes)];
            let line_end = fitting.rfind('\n').filter(|&end| end > fitting.len() / 2);
            self.shown.truncate(line_end.unwrap_or(fitting.len()));
            self.is_truncated = true;
        }
        Ok(Text {
            shown: self.shown,
            hidden: self.hidden.trim().to_owned(),
            is_truncated: self.is_truncated,
        })
    }

    pub fn spend(&mut self, work: usize) -> Result {
        self.work = self.work.saturating_add(work);
        match self.work > MAX_WORK || self.shown.len() > self.max_bytes.saturating_add(2) {
            true => Err(Refusal::TooLarge),
            false => Ok(()),
        }
    }

    /// Where the next text will start.
    pub fn position(&self) -> usize {
        self.shown.len()
    }

    pub fn text(&mut self, text: &str, look: Look) -> Result {
        self.spend(text.len() + WORK_PER_PIECE)?;
        if !look.is_seen() {
            self.push_hidden(text);
            return Ok(());
        }
        self.end_hidden();
        if let Some(font) = look.symbols.flatten() {
            self.hide(text);
            self.words(
                &String::from_iter(text.chars().map(|c| font.glyph(c))),
                look,
            );
        } else {
            self.words(text, look);
        }
        Ok(())
    }

    fn words(&mut self, text: &str, look: Look) {
        // A little more than fits, so that the cut is noticed.
        let text = &text[..text.ceil_char_boundary(self.max_bytes.saturating_add(3))];
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.end_line();
            }
            let (blanks, words) = line.split_at(line.len() - line.trim_start().len());
            if !self.is_at_line_start() {
                self.shown.push_str(blanks);
            }
            if !words.is_empty() {
                self.shown.push_str(&std::mem::take(&mut self.label));
                self.change_signs(self.signs_for(words, look), words);
                self.shown.push_str(words);
            }
        }
    }

    fn signs_for(&self, words: &str, look: Look) -> Signs {
        let is_slight = look.script.is_none() && !self.shown.ends_with(char::is_numeric);
        let shift = match look.script.or(look.shift).unwrap_or_default() {
            // These look raised in any case.
            _ if words.trim_end().chars().all(|c| "®™℠©*†‡".contains(c)) => Shift::None,
            // `H2O` reads well as it is, but `101` with a lowered `2` is not `1012`.
            Shift::Lowered if is_slight && self.signs.shift != Shift::Lowered => Shift::None,
            shift => shift,
        };
        let is_struck = look.is_struck == Some(true);
        Signs { is_struck, shift }
    }

    fn change_signs(&mut self, wanted: Signs, next: &str) {
        let open = std::mem::replace(&mut self.signs, wanted);
        if open == wanted {
            return;
        }
        self.has_split_word |=
            self.shown.ends_with(char::is_alphabetic) && next.starts_with(char::is_alphabetic);
        let shift = |signs: Signs| ["", "^", "_"][signs.shift as usize];
        let strike = |own: Signs, other: Signs| match own.is_struck && !other.is_struck {
            true => "~~",
            false => "",
        };
        let closing = [shift(open), strike(open, wanted)].concat();
        self.shown.insert_str(self.end_of_words(), &closing);
        self.shown.extend([strike(wanted, open), shift(wanted)]);
    }

    fn end_of_words(&self) -> usize {
        self.floor + self.shown[self.floor..].trim_end().len()
    }

    fn is_at_line_start(&self) -> bool {
        self.shown.len() == self.floor || self.shown.ends_with('\n')
    }

    /// Adds text that nobody sees, on a line of its own.
    pub fn hide(&mut self, text: &str) {
        self.end_hidden();
        self.push_hidden(text);
        self.end_hidden();
    }

    fn push_hidden(&mut self, text: &str) {
        let room = self.max_bytes.saturating_sub(self.hidden.len());
        (self.hidden).push_str(&text[..text.floor_char_boundary(room)]);
    }

    fn end_hidden(&mut self) {
        if !self.hidden.ends_with('\n') {
            self.push_hidden("\n");
        }
    }

    /// Follows the text that was written since `start` with its target.
    pub fn link(&mut self, start: usize, target: &str) -> Result {
        self.spend(target.len())?;
        let text = self.shown.get(start..).unwrap_or_default().trim();
        if text.is_empty() {
            self.hide(target);
        } else if text != target.trim_start_matches("mailto:") && !target.starts_with('#') {
            let target = utf8_percent_encode(target.trim(), ESCAPED_IN_LINKS);
            self.change_signs(Signs::default(), "");
            (self.shown).insert_str(self.end_of_words(), &format!(" <{target}>"));
        }
        Ok(())
    }

    /// Starts a list item. The outermost list has level 0.
    pub fn label(&mut self, level: usize, label: &str) {
        self.label = format!("{}{label} ", "  ".repeat(level.min(MAX_LIST_INDENT)));
    }

    pub fn end_line(&mut self) {
        self.change_signs(Signs::default(), "");
        self.end_hidden();
        if self.is_at_line_start() {
            return;
        }
        // Rules would miss a word with a sign in it.
        if std::mem::take(&mut self.has_split_word) {
            let line = self.shown[self.floor..].rsplit('\n').next();
            self.hide(&line.unwrap_or_default().replace(['~', '^', '_'], ""));
        }
        self.shown.truncate(self.end_of_words());
        self.shown.push('\n');
    }

    pub fn end_paragraph(&mut self) {
        self.end_line();
        self.label.clear();
    }

    pub fn blank_line(&mut self) {
        self.end_line();
        if self.shown.len() > self.floor && !self.shown.ends_with("\n\n") {
            self.shown.push('\n');
        }
    }

    /// A line such as `[Sheet: Costs]`, after a blank one.
    pub fn heading(&mut self, heading: &str, look: Look) -> Result {
        self.blank_line();
        self.text(&format!("[{heading}]"), look)?;
        self.end_line();
        Ok(())
    }

    pub fn has_only_headings(&self) -> bool {
        let is_heading = |line: &str| line.starts_with('[') && line.ends_with(']');
        (self.shown.lines()).all(|line| line.is_empty() || is_heading(line))
    }

    pub fn start_cell(&mut self) -> Cell {
        let start = self.shown.len();
        let outer_floor = std::mem::replace(&mut self.floor, start);
        Cell { start, outer_floor }
    }

    /// Puts what was written since the cell's start on one line, and into its column.
    pub fn end_cell(&mut self, cell: Cell, row: &mut Row, column: usize) -> Result {
        self.end_paragraph();
        let text = self.shown.split_off(cell.start);
        self.floor = cell.outer_floor;
        if text.is_empty() {
            return Ok(());
        }
        let borders = match row.0.replace(column) {
            Some(previous) => column.saturating_sub(previous).max(1),
            None => column,
        };
        self.spend(borders.saturating_mul(2))?;
        if borders > 0 {
            let gap = if self.is_at_line_start() { "" } else { " " };
            let borders = std::iter::repeat_n("| ", borders.min(self.max_bytes));
            self.shown.extend([gap].into_iter().chain(borders));
        }
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        for (index, line) in lines.enumerate() {
            let goes_on = line.starts_with(char::is_lowercase);
            self.shown.push_str(match index {
                0 => "",
                _ if self.shown.ends_with(char::is_alphanumeric) && !goes_on => "; ",
                _ => " ",
            });
            self.shown.push_str(&line.replace('|', "\\|"));
        }
        Ok(())
    }
}

/// A list item's number in the style `1`, `a`, `A`, `i` or `I`.
pub fn numeral(style: &str, number: i32) -> String {
    let style = ListStyle::from_attribute(style).unwrap_or(ListStyle::DECIMAL);
    let label = style.label(number).unwrap_or_default();
    label.trim_end_matches('.').to_owned()
}
