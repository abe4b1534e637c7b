//! Joins letters into words and lines, in the order in which they were drawn.

use crate::canvas::Letter;

// Distances between two letters, as shares of the font size.
const PARAGRAPH: f64 = 1.7;
const LINE: f64 = 0.6;
const WORD: f64 = 0.12;
/// Some producers draw a space within a word, and narrow it to this, to adjust the kerning.
const KERNING: f64 = 0.06;
/// Further back than the next letter of a word that runs from right to left.
const BACKWARDS: f64 = -2.5;

pub(crate) fn text<'a>(letters: impl Iterator<Item = &'a Letter>) -> String {
    let (mut text, mut previous) = (String::new(), None);
    for letter in letters {
        text.extend(previous.map(|previous| separator(previous, letter)));
        text += &letter.text;
        previous = Some(letter);
    }
    text
}

fn separator(previous: &Letter, next: &Letter) -> &'static str {
    let gap = next.origin - (previous.origin + previous.advance);
    let along = gap.dot(previous.direction) / previous.em_width.max(next.em_width);
    let across = gap.cross(previous.direction).abs() / previous.size().max(next.size());
    if across > PARAGRAPH {
        "\n\n"
    } else if across > LINE {
        "\n"
    } else if !(BACKWARDS..WORD).contains(&along) || (next.follows_space && along.abs() > KERNING) {
        " "
    } else {
        ""
    }
}
