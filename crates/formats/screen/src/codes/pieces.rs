//! Codes that a layout has cut into pieces: by the borders of cells, by uneven gaps, or by the
//! signs for struck and raised text.
//!
//! The numbers in a table's row look the same, so these need a keyword, unless they stand alone.

use std::iter;
use std::ops::Range;

use super::tokens::{self, Form, Token, is_group, is_number};

/// The most letters and digits in such a code.
const LONGEST: usize = 12;
/// The most bytes between two pieces, which is enough for a few empty cells.
const MAX_GAP: usize = 8;
const SIGNS: [char; 2] = ['~', '^'];
/// A semicolon parts the lines of one cell.
const BORDERS: [char; 4] = [' ', '\t', '|', ';'];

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
    let is_gap = gap.len() <= MAX_GAP && gap.trim_matches(is_separator).is_empty();
    if !is_gap || first.form != Form::Plain || second.form != Form::Plain {
        return false;
    }
    let before = first.ascii.rsplit('-').next().unwrap_or_default();
    let after = second.ascii.split('-').next().unwrap_or_default();
    match (before.len(), after.len()) {
        (1, 1) => true,
        _ if !gap.contains(BORDERS) => true,
        // A CSV file has no blank after its semicolons.
        _ if gap == ";" || !is_group(before) || !is_group(after) => false,
        _ if is_number(before) && is_number(after) => true,
        // In `PIN | 482`, the first is a label.
        _ if is_number(after) && !before.contains(char::is_numeric) => false,
        (one, other) => one == other,
    }
}

fn is_separator(c: char) -> bool {
    SIGNS.contains(&c) || BORDERS.contains(&c)
}

/// Whether the line of text before `range` or the one after it may be a row of the same table.
pub(super) fn is_among_rows(text: &str, range: &Range<usize>) -> bool {
    let above = text[..range.start].trim_end_matches(|c: char| !c.is_alphanumeric());
    let below = text[range.end..].trim_start_matches(|c: char| !c.is_alphanumeric());
    let is_row = |line: &str| line.contains(['|', '\t']) || !line.contains(char::is_alphabetic);
    let mut lines = above
        .lines()
        .next_back()
        .into_iter()
        .chain(below.lines().next());
    lines.any(is_row)
}
