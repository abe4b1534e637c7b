//! A line of letters, its cells, and the distances between them.

use hayro_interpret::kurbo::Vec2;

use crate::canvas::Letter;

// Distances between two letters, as shares of the font size.
const WORD: f64 = 0.12;
/// Some producers draw a space within a word, and narrow it to this, to adjust the kerning.
const KERNING: f64 = 0.06;
/// Further back than an accent goes.
pub(crate) const BACKWARDS: f64 = -2.5;
/// Edges that are at most so many points apart are aligned.
const ALIGNED: f64 = 0.5;

pub(crate) struct Line<'a> {
    /// At least one.
    pub cells: Vec<Cell<'a>>,
    pub is_in_table: bool,
    first: &'a Letter,
    last: &'a Letter,
}

pub(crate) struct Cell<'a> {
    /// At least one.
    pub letters: Vec<&'a Letter>,
    pub span: Span,
    pub column: usize,
}

/// A stretch of a line in points, from left to right in any script.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: f64,
    pub end: f64,
}

impl<'a> Line<'a> {
    pub fn new(letters: Vec<&'a Letter>) -> Self {
        Self {
            first: letters[0],
            last: letters[letters.len() - 1],
            cells: vec![Cell::new(letters)],
            is_in_table: false,
        }
    }

    pub fn is_row(&self) -> bool {
        self.cells.len() > 1
    }

    pub fn is_parallel(&self, other: &Self) -> bool {
        axis(self.first) == axis(other.first)
    }

    /// How many font sizes it starts below the end of another line.
    pub fn below(&self, previous: &Self) -> f64 {
        step(previous.last, self.first)
    }
}

impl<'a> Cell<'a> {
    pub fn new(letters: Vec<&'a Letter>) -> Self {
        let forward = axis(letters[0]);
        let ends = (letters.iter()).flat_map(|one| [one.origin, one.origin + one.advance]);
        let places = ends.map(|point| point.to_vec2().dot(forward));
        let span = Span {
            start: places.clone().fold(f64::INFINITY, f64::min),
            end: places.fold(f64::NEG_INFINITY, f64::max),
        };
        Self {
            letters,
            span,
            column: 0,
        }
    }

    pub fn has_digit(&self) -> bool {
        (self.letters.iter()).any(|letter| letter.text.contains(char::is_numeric))
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = String> {
        let words = self.letters.chunk_by(|one, next| !is_spaced(one, next));
        words.map(|word| word.iter().map(|letter| &*letter.text).collect())
    }

    /// The distance to a later cell, in font sizes.
    pub fn gap_to(&self, next: &Self) -> f64 {
        let last = self.letters[self.letters.len() - 1];
        (next.span.start - self.span.end) / last.em_width.max(next.letters[0].em_width)
    }
}

impl Span {
    pub fn union(self, other: Self) -> Self {
        Self {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    /// Negative if they are apart.
    pub fn overlap(self, other: Self) -> f64 {
        self.end.min(other.end) - self.start.max(other.start)
    }

    /// Whether they have the same start, end or middle.
    pub fn is_aligned(self, other: Self) -> bool {
        let (start, end) = (self.start - other.start, self.end - other.end);
        [start, end, start.midpoint(end)]
            .iter()
            .any(|offset| offset.abs() <= ALIGNED)
    }

    pub fn is_same(self, other: Self) -> bool {
        (self.start - other.start).abs() <= ALIGNED && (self.end - other.end).abs() <= ALIGNED
    }
}

/// A letter's direction to the nearest quarter turn, since the lines of a scan are a little askew.
pub(crate) fn axis(letter: &Letter) -> Vec2 {
    let Vec2 { x, y } = letter.direction;
    match x.abs() >= y.abs() {
        true => Vec2::new(x.signum(), 0.0),
        false => Vec2::new(0.0, y.signum()),
    }
}

/// How many font sizes a letter starts after the end of another.
pub(crate) fn gap(previous: &Letter, next: &Letter) -> f64 {
    let gap = next.origin - (previous.origin + previous.advance);
    gap.dot(previous.direction) / previous.em_width.max(next.em_width)
}

/// How many font sizes a letter stands below another.
pub(crate) fn step(previous: &Letter, next: &Letter) -> f64 {
    (next.origin - previous.origin).cross(previous.direction) / previous.size().max(next.size())
}

pub(crate) fn is_spaced(previous: &Letter, next: &Letter) -> bool {
    let gap = gap(previous, next);
    !(BACKWARDS..WORD).contains(&gap) || (next.follows_space && gap.abs() > KERNING)
}
