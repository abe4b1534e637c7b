//! Decides which gaps in a line are between the cells of a table.

use crate::bidi;
use crate::line::{BACKWARDS, Cell, Line, Span, gap};
use crate::table::MAX_COLUMNS;

// Gaps, as shares of the font size.
/// A little wider than a typewriter's space.
const NARROWEST: f64 = 0.65;
/// A typist puts two spaces after a sentence.
const AFTER_SENTENCE: f64 = 1.3;
/// So wide a gap needs no other row to confirm it.
const WIDE: f64 = 2.0;
const AFTER_LABEL: f64 = 3.5;
/// Stretched spaces differ by no more than this.
const EVEN: f64 = 0.03;

/// A line is compared with so many lines that have gaps, before it and after it.
const NEIGHBOURS: usize = 3;
/// The same for ordinary lines, of which a narrow, justified column has few.
const PARAGRAPH: usize = 12;
const LONGEST_LABEL: usize = 8;

/// Splits each line that is a row into its cells.
pub(crate) fn split_rows(lines: &mut [Line]) {
    let split = (lines.iter().enumerate())
        .map(|(at, line)| (at, pieces(&line.cells[0])))
        .filter(|(_, pieces)| pieces.len() > 1 && !is_list_item(pieces));
    let split = Vec::from_iter(split);
    let has_gaps = |at: usize| split.binary_search_by_key(&at, |line| line.0).is_ok();
    let are_rows = Vec::from_iter(split.iter().enumerate().map(|(index, (at, pieces))| {
        let before = split[..index].iter().rev().take(NEIGHBOURS);
        let near = before.chain(split[index + 1..].iter().take(NEIGHBOURS));
        let near = near.flat_map(|(_, pieces)| pieces.iter().take(MAX_COLUMNS));
        let near = Vec::from_iter(near.map(|piece| piece.span));
        let whole = lines[*at].cells[0].span;
        let is_in_paragraph = (at.saturating_sub(PARAGRAPH)..lines.len().min(at + PARAGRAPH))
            .any(|other| !has_gaps(other) && lines[other].cells[0].span.is_same(whole));
        is_row(pieces, &near, is_in_paragraph)
    }));
    for ((at, pieces), is_row) in split.into_iter().zip(are_rows) {
        if is_row {
            lines[at].cells = pieces;
        }
    }
}

/// What may be the cells of a line, in the order in which they stand.
fn pieces<'a>(line: &Cell<'a>) -> Vec<Cell<'a>> {
    let runs =
        (line.letters).chunk_by(|one, next| (BACKWARDS..NARROWEST).contains(&gap(one, next)));
    let mut runs = Vec::from_iter(runs.map(|run| Cell::new(run.to_vec())));
    runs.sort_by(|one, other| one.span.start.total_cmp(&other.span.start));
    let pieces = runs.chunk_by(|one, next| !may_part(one, next));
    let letters = |runs: &[Cell<'a>]| runs.iter().flat_map(|run| run.letters.clone()).collect();
    pieces.map(letters).map(Cell::new).collect()
}

fn may_part(one: &Cell, next: &Cell) -> bool {
    let last_word = one.words().next_back().unwrap_or_default();
    let ends_sentence = (last_word.strip_suffix(['.', '!', '?']))
        .is_some_and(|word| word.ends_with(char::is_lowercase));
    let narrowest = match ends_sentence {
        true => AFTER_SENTENCE,
        false => NARROWEST,
    };
    one.gap_to(next) >= narrowest
}

fn is_list_item(pieces: &[Cell]) -> bool {
    let [left, right] = pieces else {
        return false;
    };
    let is_right_to_left = bidi::is_mostly_right_to_left(left.letters.iter().map(|one| &*one.text));
    left.gap_to(right) <= AFTER_LABEL
        && (is_label(left, right) || (is_right_to_left && is_label(right, left)))
}

fn is_label(first: &Cell, rest: &Cell) -> bool {
    let label = String::from_iter(first.words());
    let is_bullet =
        first.letters.len() == 1 && (label == "o" || !label.contains(char::is_alphanumeric));
    let is_section = label.chars().all(|c| c.is_ascii_digit() || c == '.')
        && rest.letters[0].text.starts_with(char::is_alphabetic);
    // A label that is read from the right has its dot on the left.
    let is_numeral = label.ends_with(['.', ')', ']']) || label.starts_with(['.', '(']);
    (is_bullet || is_section || is_numeral) && first.letters.len() <= LONGEST_LABEL
}

/// `near` are the pieces of the lines around it. It is in a paragraph if it is exactly as long as
/// an ordinary line near it.
fn is_row(pieces: &[Cell], near: &[Span], is_in_paragraph: bool) -> bool {
    let gaps = Vec::from_iter(pieces.windows(2).map(|pair| pair[0].gap_to(&pair[1])));
    // In justified and in letter-spaced text, all spaces are stretched alike.
    let is_even = gaps.iter().all(|gap| (gap - gaps[0]).abs() <= EVEN)
        && pieces.iter().all(|piece| piece.words().nth(1).is_none());
    let is_stretched = is_even && gaps.len() > 1;
    let is_narrow = gaps.iter().all(|&gap| gap < AFTER_SENTENCE);
    let has_wide_gap = gaps.iter().any(|&gap| gap >= WIDE);
    let is_aligned = |piece: &Cell| near.iter().any(|other| other.is_aligned(piece.span));

    // The words of prose can line up with others by chance.
    let is_prose = is_in_paragraph && (is_even || is_narrow) && !pieces.iter().any(Cell::has_digit);
    !is_prose && (pieces[1..].iter().all(is_aligned) || (has_wide_gap && !is_stretched))
}
