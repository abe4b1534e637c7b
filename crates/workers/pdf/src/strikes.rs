//! Finds the letters that a line strikes out.

use hayro_interpret::kurbo::{BezPath, PathEl, Point, Rect, Shape as _};

use crate::canvas::{Ink, Letter};
use crate::line::axis;
use crate::visibility::View;

// Shares of the font size.
/// Where a line crosses a letter: above an underline, and below the top of a small letter.
const MIDDLE: [f64; 2] = [0.15, 0.5];
const THICKEST: f64 = 0.2;
const THINNEST: f64 = 0.02;
/// By how much a line may be longer than from the middle of its first letter to that of its last.
const OVERHANG: f64 = 3.0;
/// So many lines at a letter's height are looked at, and so many of those that cross it.
const MAX_AT_HEIGHT: usize = 256;
const MAX_CROSSING: usize = 4;
/// Larger letters may be a stamp behind the page.
const WATERMARK_POINTS: f64 = 36.0;

/// A line along or across the page.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub bounds: Rect,
    pub ink: Ink,
    pub clip: Option<usize>,
    /// How many letters and shapes were painted before it.
    pub letters_under: usize,
    pub shapes_under: usize,
    /// The first shape that is painted after it. It may be a shape itself.
    pub first_over: usize,
}

/// The bounds of the parts of a path that are long and thin, when drawn with a pen of this width.
pub(crate) fn thin_parts(path: &BezPath, pen: f64) -> impl Iterator<Item = Rect> {
    let parts = (path.elements()).chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
    let parts = parts.filter(|part| matches!(part, [PathEl::MoveTo(_), _, ..]));
    parts
        .map(move |part| part.bounding_box().inflate(pen / 2.0, pen / 2.0))
        .filter(|bounds| bounds.size().max_side() > 2.0 * bounds.size().min_side())
}

/// For each letter, whether it is struck.
pub(crate) fn of_letters(view: &View) -> Vec<bool> {
    let letters = &view.canvas.letters;
    let (mut level, mut upright): (Vec<&Rule>, Vec<&Rule>) =
        (view.canvas.rules.iter()).partition(|rule| rule.bounds.width() > rule.bounds.height());
    level.sort_by(|a, b| a.bounds.center().y.total_cmp(&b.bounds.center().y));
    upright.sort_by(|a, b| a.bounds.center().x.total_cmp(&b.bounds.center().x));
    let crossings = Vec::from_iter(letters.iter().map(|letter| match axis(letter).y == 0.0 {
        true => crossing(letter, &level, |point| point.y, view),
        false => crossing(letter, &upright, |point| point.x, view),
    }));

    let (mut are_struck, is_same) = (Vec::new(), std::ptr::eq::<Rule>);
    for run in crossings.chunk_by(|a, b| a.zip(*b).is_some_and(|(a, b)| is_same(a, b))) {
        let start = are_struck.len();
        let (first, last) = (&letters[start], &letters[start + run.len() - 1]);
        let longest = first.centre().distance(last.centre()) + OVERHANG * first.size();
        // A longer line that was there first is a form's, which was filled in carelessly.
        let is_struck = run[0].is_some_and(|rule| {
            rule.letters_under > start || rule.bounds.size().max_side() <= longest
        });
        are_struck.resize(start + run.len(), is_struck);
    }
    are_struck
}

/// A line that is seen through the middle of a letter. `rules` are sorted by their `height`.
fn crossing<'a>(
    letter: &Letter,
    rules: &[&'a Rule],
    height: fn(Point) -> f64,
    view: &View,
) -> Option<&'a Rule> {
    let [low, high] = MIDDLE.map(|up| letter.point(0.5, up));
    let middle = Rect::from_points(low, high);
    let (least, most) = (height(low).min(height(high)), height(low).max(height(high)));
    let first = rules.partition_point(|rule| height(rule.bounds.center()) < least);
    (rules[first..].iter().copied().take(MAX_AT_HEIGHT))
        .take_while(|rule| height(rule.bounds.center()) <= most)
        .filter(|rule| rule.bounds.overlaps(middle))
        .filter(|rule| rule.bounds.size().min_side() <= THICKEST * letter.size())
        .filter(|rule| !is_over_watermark(rule, letter))
        .take(MAX_CROSSING)
        .find(|rule| view.shows(rule, rule.bounds.intersect(middle).center()))
}

/// A table's rules cross a watermark, and are too thin to strike it.
fn is_over_watermark(rule: &Rule, letter: &Letter) -> bool {
    letter.size() > WATERMARK_POINTS && rule.bounds.size().min_side() < THINNEST * letter.size()
}
