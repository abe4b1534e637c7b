//! Decides which letters a reader sees, from what is painted under and over them.
//!
//! Pictures and patterns are not decoded. Any colour is taken to stand out against one.

use std::ops::Range;

use hayro_interpret::BlendMode;
use hayro_interpret::kurbo::{Point, Rect};

use crate::canvas::{Canvas, Ink, Letter, Shape};
use crate::strikes::Rule;

pub(crate) const SMALLEST_LEGIBLE_POINTS: f64 = 2.5;
/// The same for the width of an em, since text can be squeezed.
const NARROWEST_LEGIBLE_POINTS: f64 = 0.75;
/// The least difference from the background, in any channel, at which text can be made out.
const LEAST_CONTRAST: f32 = 24.0 / 255.0;
const PAPER: [f32; 3] = [1.0; 3];
/// Where a letter is looked at, as shares of its width and of its font size. Two must show it, so
/// that a line through it decides nothing.
const SAMPLES: [(f64, f64); 3] = [(0.25, 0.1), (0.5, 0.3), (0.75, 0.5)];
/// Shapes are looked up by the horizontal bands of the page that they touch.
const BANDS: usize = 64;
/// Pictures are looked for at so many points across the page, in as many rows.
const GRID: usize = 16;

/// In the order of how much of a letter is seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sight {
    Hidden,
    /// It is not seen itself, but a picture in its place may show the same words.
    Pictured,
    Visible,
}

/// A page that is drawn, ready to be looked at.
pub(crate) struct View<'a> {
    pub canvas: &'a Canvas,
    /// The indices of the shapes in each band.
    bands: Vec<Vec<usize>>,
}

impl<'a> View<'a> {
    pub fn new(canvas: &'a Canvas) -> Self {
        let mut bands = vec![Vec::new(); BANDS];
        for (index, shape) in canvas.shapes.iter().enumerate() {
            let [first, last] = [shape.bounds.y0, shape.bounds.y1].map(|y| band(canvas.page, y));
            (first..=last).for_each(|band| bands[band].push(index));
        }
        Self { canvas, bands }
    }

    /// For each letter, whether it is part of what the page shows. And whether the page is a scan
    /// whose text was recognised.
    pub fn letters(&self) -> (Vec<bool>, bool) {
        let sights = Vec::from_iter(self.canvas.letters.iter().map(|one| self.sight(one)));
        // Text recognition lays unseen text over or under a scan, and that is most of the page's text.
        let count = |wanted| sights.iter().filter(|&&sight| sight == wanted).count();
        let is_recognised = count(Sight::Pictured) > count(Sight::Visible);
        let least = if is_recognised {
            Sight::Pictured
        } else {
            Sight::Visible
        };
        let are_seen = sights.into_iter().map(|sight| sight >= least);
        (are_seen.collect(), is_recognised)
    }

    pub fn shows(&self, rule: &Rule, point: Point) -> bool {
        let own = rule.shapes_under..rule.first_over;
        self.sight_at(point, &[rule.ink], rule.clip, own) == Sight::Visible
    }

    pub fn is_mostly_pictures(&self) -> bool {
        let Self { canvas, bands } = self;
        let share = |step: usize| (step as f64 + 0.5) / GRID as f64;
        let is_pictured = |at: &usize| {
            let x = canvas.page.x0 + canvas.page.width() * share(at % GRID);
            let y = canvas.page.y0 + canvas.page.height() * share(at / GRID);
            let mut near = bands[band(canvas.page, y)]
                .iter()
                .map(|&at| &canvas.shapes[at]);
            near.any(|shape| shape.is_picture && canvas.covers(shape, Point::new(x, y)))
        };
        (0..GRID * GRID).filter(is_pictured).count() > GRID * GRID / 2
    }

    fn sight(&self, letter: &Letter) -> Sight {
        let is_legible =
            letter.size() >= SMALLEST_LEGIBLE_POINTS && letter.em_width >= NARROWEST_LEGIBLE_POINTS;
        if !is_legible {
            return Sight::Hidden;
        }
        let mut sights = SAMPLES.map(|(x, y)| {
            let own = letter.shapes_under..letter.shapes_under;
            self.sight_at(letter.point(x, y), &letter.inks, letter.clip, own)
        });
        sights.sort_unstable();
        sights[1]
    }

    /// The shapes before `own` are under the inks, and those after it are over them.
    fn sight_at(
        &self,
        point: Point,
        inks: &[Ink],
        clip: Option<usize>,
        own: Range<usize>,
    ) -> Sight {
        let canvas = self.canvas;
        if !canvas.page.contains(point) || !canvas.is_within(clip, point) {
            return Sight::Hidden;
        }
        let near = &self.bands[band(canvas.page, point.y)];
        let [start, end] = [own.start, own.end].map(|own| near.partition_point(|&at| at < own));
        sight_among(
            inks,
            &shapes_at(canvas, &near[..start], point),
            &shapes_at(canvas, &near[end..], point),
        )
    }
}

fn band(page: Rect, y: f64) -> usize {
    (((y - page.y0) / page.height() * BANDS as f64) as usize).min(BANDS - 1)
}

fn shapes_at<'a>(canvas: &'a Canvas, indices: &[usize], point: Point) -> Vec<&'a Shape> {
    let shapes = indices.iter().map(|&index| &canvas.shapes[index]);
    shapes.filter(|shape| canvas.covers(shape, point)).collect()
}

fn sight_among(inks: &[Ink], under: &[&Shape], over: &[&Shape]) -> Sight {
    let mut behind = Some(PAPER);
    for shape in under {
        behind = painted(behind, &shape.ink);
    }
    let strongest = inks
        .iter()
        .map(|ink| contrast(ink, behind))
        .fold(0.0, f32::max);
    let let_through: f32 = over.iter().map(|shape| transparency(shape)).product();
    if strongest * let_through >= LEAST_CONTRAST {
        return Sight::Visible;
    }
    let mut from_the_top = under.iter().chain(over).rev();
    match from_the_top.find(|shape| shape.is_picture || transparency(shape) < LEAST_CONTRAST) {
        Some(shape) if shape.is_picture => Sight::Pictured,
        _ => Sight::Hidden,
    }
}

/// The colour after painting, if it is known.
fn painted(behind: Option<[f32; 3]>, ink: &Ink) -> Option<[f32; 3]> {
    let colour = ink.colour?;
    if ink.blend == BlendMode::Normal && ink.alpha >= 1.0 {
        return Some(colour);
    }
    let mut mixed = behind?;
    for (channel, own) in mixed.iter_mut().zip(colour) {
        let blended = match ink.blend {
            BlendMode::Normal => own,
            BlendMode::Multiply => own * *channel,
            BlendMode::Darken => own.min(*channel),
            BlendMode::Lighten => own.max(*channel),
            BlendMode::Screen => own + *channel - own * *channel,
            _ => return None,
        };
        *channel += (blended - *channel) * ink.alpha;
    }
    Some(mixed)
}

fn contrast(ink: &Ink, behind: Option<[f32; 3]>) -> f32 {
    let Some((before, after)) = behind.zip(painted(behind, ink)) else {
        return ink.alpha;
    };
    (0..3)
        .map(|channel| (after[channel] - before[channel]).abs())
        .fold(0.0, f32::max)
}

/// How much of a contrast under a shape is left.
fn transparency(shape: &Shape) -> f32 {
    let ink = &shape.ink;
    let opacity = match (ink.blend, ink.colour) {
        _ if shape.may_have_gaps => 0.0,
        (BlendMode::Normal, _) => 1.0,
        (BlendMode::Multiply | BlendMode::Darken, Some(colour)) => {
            1.0 - colour.into_iter().fold(0.0, f32::max)
        }
        _ => 0.0,
    };
    1.0 - opacity * ink.alpha
}
