//! Joins letters into lines, in the order in which they were drawn.

use crate::canvas::Letter;
use crate::line::{Cell, Line, step};
use crate::{bidi, gaps, signs, table};

// Distances between two lines, as shares of the font size.
const LINE: f64 = 0.6;
const PARAGRAPH: f64 = 1.7;
/// The rows of a table are often as far apart as paragraphs.
const PARAGRAPH_IN_TABLE: f64 = 3.0;

/// The text with its tables, and with signs for what is struck or raised.
pub(crate) fn text<'a>(letters: impl Iterator<Item = &'a Letter>) -> String {
    let (mut lines, is_right_to_left) = lines(letters);
    gaps::split_rows(&mut lines);
    table::place_cells(&mut lines);
    join(&lines, |cell| signs::text(&cell.letters, is_right_to_left))
}

/// The words alone.
pub(crate) fn plain<'a>(letters: impl Iterator<Item = &'a Letter>) -> String {
    let (lines, is_right_to_left) = lines(letters);
    join(&lines, |cell| signs::plain(&cell.letters, is_right_to_left))
}

/// Lines of one cell each, and whether most of their text is read from the right.
fn lines<'a>(letters: impl Iterator<Item = &'a Letter>) -> (Vec<Line<'a>>, bool) {
    let letters = Vec::from_iter(letters);
    let is_right_to_left = bidi::is_mostly_right_to_left(letters.iter().map(|one| &*one.text));
    let lines = letters.chunk_by(|previous, next| step(previous, next).abs() <= LINE);
    let lines = lines.map(|letters| {
        let mut letters = letters.to_vec();
        bidi::sort_as_displayed(&mut letters);
        Line::new(letters)
    });
    (lines.collect(), is_right_to_left)
}

fn join(lines: &[Line], text_of: impl Fn(&Cell) -> String) -> String {
    let (mut text, mut previous) = (String::new(), None);
    for line in lines {
        text.extend(previous.map(|previous| separator(previous, line)));
        text += &table::row(line, &text_of);
        previous = Some(line);
    }
    text
}

fn separator(previous: &Line, next: &Line) -> &'static str {
    let paragraph = match previous.is_in_table && next.is_in_table {
        true => PARAGRAPH_IN_TABLE,
        false => PARAGRAPH,
    };
    match next.below(previous).abs() > paragraph {
        true => "\n\n",
        false => "\n",
    }
}
