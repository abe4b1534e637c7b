//! Codes that a layout has cut into pieces: by the borders of cells, by uneven gaps, or by the
//! signs for struck and raised text.
//!
//! The numbers in a table's row look the same, so the lines around them count too.

use std::iter;
use std::ops::Range;

use super::tokens::{self, CELL_BORDERS, Form, Token, is_group, is_number};

/// The most letters and digits in such a code.
const LONGEST: usize = 12;
/// The most bytes between two pieces, which is enough for a few empty cells.
const MAX_GAP: usize = 8;
/// So many bytes before and after them are looked at for other rows.
const NEAR: usize = 300;
const SIGNS: [char; 2] = ['~', '^'];
/// A semicolon parts the lines of one cell.
const BLANKS_AND_BORDERS: [char; 4] = [' ', '\t', '|', ';'];

/// The tokens of a text. Each run of pieces is followed by the token that they make together.
pub(super) fn split_and_join(text: &str) -> impl Iterator<Item = Token> {
    let mut tokens = tokens::split(text).peekable();
    // The run so far, while more pieces follow.
    let mut run: Option<Token> = None;
    let with_joined = iter::from_fn(move || {
        let token = tokens.next()?;
        let goes_on = (tokens.peek()).is_some_and(|next| are_pieces(text, &token, next));
        if goes_on || run.is_some() {
            add(&mut run, &token);
        }
        let joined = run.take_if(|_| !goes_on);
        Some(iter::once(token).chain(joined.filter(|joined| joined.ascii.len() <= LONGEST)))
    });
    with_joined.flatten()
}

fn add(run: &mut Option<Token>, piece: &Token) {
    let run = run.get_or_insert_with(|| Token {
        range: piece.range.clone(),
        ascii: String::new(),
        form: Form::InPieces,
    });
    run.range.end = piece.range.end;
    run.ascii.extend(piece.ascii.split('-'));
}

fn are_pieces(text: &str, first: &Token, second: &Token) -> bool {
    let Some(gap) = text.get(first.range.end..second.range.start) else {
        return false;
    };
    // The dash between two groups may have a cell of its own.
    let is_gap = gap.len() <= MAX_GAP && matches!(gap.trim_matches(is_separator), "" | "-");
    if !is_gap || first.form != Form::Plain || second.form != Form::Plain {
        return false;
    }
    let before = first.ascii.rsplit('-').next().unwrap_or_default();
    let after = second.ascii.split('-').next().unwrap_or_default();
    match (before.len(), after.len()) {
        (1, 1) => true,
        _ if !gap.contains(BLANKS_AND_BORDERS) => true,
        // A CSV file has no blank after its semicolons.
        _ if gap == ";" || !is_group(before) || !is_group(after) => false,
        _ if is_number(before) && is_number(after) => true,
        // In `PIN | 482`, the first is a label.
        _ if is_number(after) && !before.contains(char::is_numeric) => false,
        (one, other) => one == other,
    }
}

fn is_separator(c: char) -> bool {
    SIGNS.contains(&c) || BLANKS_AND_BORDERS.contains(&c)
}

/// The lines of text above and below a joined token.
pub(super) struct Neighbours<'a>([Option<&'a str>; 2]);

impl<'a> Neighbours<'a> {
    pub fn of(text: &'a str, token: &Range<usize>) -> Self {
        let start = text.floor_char_boundary(token.start.saturating_sub(NEAR));
        let end = text.floor_char_boundary(token.end + NEAR);
        let has_text = |line: &&str| line.contains(char::is_alphanumeric);
        Self([
            text[start..token.start].rsplit('\n').skip(1).find(has_text),
            text[token.end..end].split('\n').skip(1).find(has_text),
        ])
    }

    /// Whether one of them has numbers in two cells side by side, as a table of data does.
    pub fn have_numbers_in_cells(&self) -> bool {
        self.0.iter().flatten().any(|line| {
            let cells = Vec::from_iter(line.split(CELL_BORDERS).map(str::trim));
            let is_figure = |cell: &&str| !cell.is_empty() && is_number(cell);
            cells.windows(2).any(|pair| pair.iter().all(is_figure))
        })
    }

    /// Whether the one above may have headings, or one has only numbers.
    pub fn may_be_rows(&self) -> bool {
        self.0[0].is_some_and(|above| above.contains(CELL_BORDERS))
            || (self.0.iter().flatten()).any(|line| !line.contains(char::is_alphabetic))
    }
}
