//! Records the letters and shapes that a page paints, in the page's own coordinates.

use hayro_interpret::font::{Glyph, GlyphRun, PositionedGlyph};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::xref::XRef;
use hayro_interpret::kurbo::{self, Affine, BezPath, PathEl, Point, Rect, Shape as _, Vec2};
use hayro_interpret::pattern::Pattern;
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, Paint, RectExt, RenderContent, SoftMask, interpret_page,
};

use crate::bidi;
use crate::strikes::{Rule, thin_parts};
use crate::visibility::SMALLEST_LEGIBLE_POINTS;

/// The font size in a glyph's own units.
const EM: f64 = 1000.0;
/// How exactly curves are followed, in points.
const TOLERANCE: f64 = 0.1;
const UNKNOWN: &str = "\u{fffd}";

#[derive(Clone, Copy)]
pub(crate) struct Ink {
    /// Red, green and blue. Unknown for a picture, for a pattern, and through a soft mask.
    pub colour: Option<[f32; 3]>,
    pub alpha: f32,
    pub blend: BlendMode,
}

/// A glyph other than a space.
pub(crate) struct Letter {
    pub text: String,
    pub follows_space: bool,
    pub origin: Point,
    /// A unit vector along its line.
    pub direction: Vec2,
    pub advance: Vec2,
    /// At right angles to its line, and as long as the font size.
    up: Vec2,
    pub em_width: f64,
    /// Its fill and its stroke. Invisible text has neither.
    pub inks: Vec<Ink>,
    pub clip: Option<usize>,
    /// How many shapes were painted before it.
    pub shapes_under: usize,
    /// Known only once the whole page is drawn.
    pub is_struck: bool,
}

pub(crate) struct Shape {
    area: ClipPath,
    pub bounds: Rect,
    clip: Option<usize>,
    pub ink: Ink,
    pub is_picture: bool,
    /// It is a pattern, is dashed or has a mask, so what is under it may show.
    pub may_have_gaps: bool,
}

struct Clip {
    area: ClipPath,
    outer: Option<usize>,
    /// It is made of the outlines of the last letters, so what is painted through it inks them.
    is_text: bool,
}

/// What a transparency group, with those around it, does to all that is painted in it.
#[derive(Clone, Copy)]
struct Group {
    alpha: f32,
    blend: BlendMode,
    is_masked: bool,
}

pub(crate) struct Canvas {
    /// The part of the page that is displayed.
    pub page: Rect,
    pub letters: Vec<Letter>,
    pub shapes: Vec<Shape>,
    pub rules: Vec<Rule>,
    /// Every clip so far. Letters and shapes name their innermost one by its index.
    clips: Vec<Clip>,
    clip: Option<usize>,
    groups: Vec<Group>,
    is_after_space: bool,
    /// Where the outline of the last invisible letter starts. The interpreter reports text that
    /// clips as invisible, and then a clip, which is recognised by this point.
    last_outline: Option<Point>,
}

impl Letter {
    pub fn size(&self) -> f64 {
        self.up.length()
    }

    /// A point in it, by shares of its advance and of its font size.
    pub fn point(&self, along: f64, up: f64) -> Point {
        self.origin + self.advance * along + self.up * up
    }

    pub fn centre(&self) -> Point {
        self.point(0.5, 0.3)
    }

    /// Whether its font does not say which character it is.
    pub fn is_unknown(&self) -> bool {
        self.text == UNKNOWN
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.origin == other.origin && self.text == other.text
    }
}

impl Canvas {
    pub fn new(page: &Page) -> Self {
        Self {
            page: page.intersected_crop_box().to_kurbo(),
            letters: Vec::new(),
            shapes: Vec::new(),
            rules: Vec::new(),
            clips: Vec::new(),
            clip: None,
            groups: Vec::new(),
            is_after_space: false,
            last_outline: None,
        }
    }

    /// The catalog in `layers` says which optional content is on.
    pub fn draw<'a>(
        &mut self,
        page: &Page<'a>,
        render_content: RenderContent,
        layers: &'a XRef,
        cache: &InterpreterCache<'a>,
    ) {
        let settings = InterpreterSettings {
            render_content,
            ..InterpreterSettings::default()
        };
        let mut context = Context::new(Affine::IDENTITY, self.page, cache, layers, settings);
        interpret_page(page, &mut context, self);
    }

    pub fn add_rule(&mut self, bounds: Rect, ink: Ink, shapes_under: usize) {
        self.rules.push(Rule {
            bounds,
            ink,
            clip: self.clip,
            letters_under: self.letters.len(),
            shapes_under,
            first_over: self.shapes.len(),
        });
    }

    pub fn covers(&self, shape: &Shape, point: Point) -> bool {
        shape.bounds.contains(point)
            && contains(&shape.area, point)
            && self.is_within(shape.clip, point)
    }

    pub fn is_within(&self, clip: Option<usize>, point: Point) -> bool {
        self.clips_from(clip)
            .all(|clip| contains(&clip.area, point))
    }

    fn clips_from(&self, innermost: Option<usize>) -> impl Iterator<Item = &Clip> {
        let clip = |index: Option<usize>| self.clips.get(index?);
        std::iter::successors(clip(innermost), move |inner| clip(inner.outer))
    }

    /// The innermost group, and within it one object's own settings.
    fn nested(&self, alpha: f32, blend: BlendMode, is_masked: bool) -> Group {
        let Some(outer) = self.groups.last() else {
            return Group {
                alpha,
                blend,
                is_masked,
            };
        };
        Group {
            alpha: alpha * outer.alpha,
            blend: if blend == BlendMode::Normal {
                outer.blend
            } else {
                blend
            },
            is_masked: is_masked || outer.is_masked,
        }
    }

    fn ink(&self, props: &DrawProps) -> Ink {
        let (colour, alpha) = match &props.paint {
            Paint::Color(colour) => {
                let [red, green, blue, alpha] = colour.to_rgba().components();
                (Some([red, green, blue]), alpha)
            }
            Paint::Pattern(pattern) => match &**pattern {
                Pattern::Shading(shading) => (None, shading.opacity),
                Pattern::Tiling(tiling) => (None, tiling.opacity),
            },
        };
        let Group {
            alpha,
            blend,
            is_masked,
        } = self.nested(alpha, props.blend_mode, props.soft_mask.is_some());
        Ink {
            colour: colour.filter(|_| !is_masked),
            alpha,
            blend,
        }
    }

    fn paint(&mut self, area: ClipPath, ink: Ink, is_picture: bool, may_have_gaps: bool) {
        let bounds = area.path.control_box();
        if self.clips_from(self.clip).any(|clip| clip.is_text) {
            let uninked = self
                .letters
                .iter_mut()
                .rev()
                .take_while(|letter| letter.inks.is_empty());
            for letter in uninked.filter(|letter| bounds.contains(letter.centre())) {
                letter.inks.push(ink);
            }
        } else if ink.alpha > 0.0 {
            let clip = self.clip;
            self.shapes.push(Shape {
                area,
                bounds,
                clip,
                ink,
                is_picture,
                may_have_gaps,
            });
        }
    }

    fn paint_path(&mut self, path: &BezPath, props: &DrawProps, mode: &DrawMode) {
        let scale = scale(props);
        let (path, fill) = match mode {
            DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) => (closed(path), *rule),
            // A line has to be as thick as letters are high to hide them or to be their background.
            DrawMode::Stroke(line)
                if f64::from(line.line_width) * scale >= SMALLEST_LEGIBLE_POINTS =>
            {
                let style = kurbo::Stroke::new(line.line_width.into()).with_caps(line.line_cap);
                let options = kurbo::StrokeOpts::default();
                (
                    kurbo::stroke(path, &style, &options, TOLERANCE / scale),
                    FillRule::NonZero,
                )
            }
            DrawMode::Stroke(_) | DrawMode::Invisible => return,
        };
        let (path, ink) = (props.transform * path, self.ink(props));
        let is_dashed = matches!(mode, DrawMode::Stroke(line) if !line.dash_array.is_empty());
        self.paint(
            ClipPath { path, fill },
            ink,
            false,
            is_dashed || ink.colour.is_none(),
        );
    }

    fn letter(
        &mut self,
        glyph: &PositionedGlyph,
        to_page: Affine,
        mode: WritingMode,
        em: f64,
    ) -> Option<Letter> {
        let text = bidi::without_forms(characters(glyph));
        let follows_space = std::mem::replace(&mut self.is_after_space, text.trim().is_empty());
        if self.is_after_space {
            return None;
        }
        let [a, b, c, d, e, f] = (to_page * glyph.transform()).as_coeffs();
        let (x, y, corner) = (Vec2::new(a, b), Vec2::new(c, d), Point::new(e, f));
        let (origin, forward, width, side) = match mode {
            WritingMode::Horizontal => (corner, x, advance(glyph), y),
            WritingMode::Vertical => (corner + y * em, -y, em, x),
        };
        let direction = Vec2::from_angle(forward.atan2());
        let height = direction.cross(side) * em;
        // A Type 3 font may flip its glyphs by a matrix of its own.
        let height = if is_type_3(glyph) {
            height.abs()
        } else {
            height
        };
        Some(Letter {
            text,
            follows_space,
            origin,
            direction,
            advance: forward * width,
            up: direction.turn_90() * height,
            em_width: forward.length() * em,
            inks: Vec::new(),
            clip: self.clip,
            shapes_under: self.shapes.len(),
            is_struck: false,
        })
    }
}

impl<'a> Device<'a> for Canvas {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let (glyphs, em) = (run.glyphs(), em_of(run.glyphs()));
        let letter = |glyph| self.letter(glyph, props.transform, run.writing_mode(), em);
        let letters = Vec::from_iter(glyphs.iter().filter_map(letter));
        // Text that is filled and stroked comes twice.
        let start = self.letters.len().saturating_sub(letters.len());
        let is_repeat = matches!(mode, DrawMode::Stroke(_))
            && self.letters.len() >= letters.len()
            && (self.letters[start..].iter().zip(&letters)).all(|(old, new)| old.is_same(new));
        let start = if is_repeat { start } else { self.letters.len() };
        if !is_repeat {
            self.letters.extend(letters);
        }
        if matches!(mode, DrawMode::Invisible) {
            let start = glyphs.iter().rev().find_map(outline_start);
            self.last_outline = start
                .map(|point| props.transform * point)
                .or(self.last_outline);
        } else {
            // A group is blended as a whole, so its letters stand out from its own shapes regardless.
            let ink = Ink {
                blend: props.blend_mode,
                ..self.ink(&props)
            };
            self.letters[start..]
                .iter_mut()
                .for_each(|letter| letter.inks.push(ink));
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let pen = match mode {
            DrawMode::Fill(_) => 0.0,
            DrawMode::Stroke(line) | DrawMode::FillAndStroke(_, line) => line.line_width.into(),
            DrawMode::Invisible => return,
        };
        let (ink, shapes_under) = (self.ink(&props), self.shapes.len());
        self.paint_path(path, &props, mode);
        for bounds in thin_parts(&(props.transform * path), pen * scale(&props)) {
            self.add_rule(bounds, ink, shapes_under);
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let Group {
            alpha,
            blend,
            is_masked,
        } = self.nested(1.0, props.blend_mode, props.soft_mask.is_some());
        let has_own_mask = match &image {
            Image::Stencil(_) => true,
            Image::Raster(raster) => ["Mask", "SMask", "SMaskInData"]
                .iter()
                .any(|key| raster.stream().dict().contains_key(key)),
        };
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let area = ClipPath {
            path: props.transform * pixels.to_path(TOLERANCE),
            fill: FillRule::NonZero,
        };
        let ink = Ink {
            colour: None,
            alpha,
            blend,
        };
        self.paint(area, ink, true, is_masked || has_own_mask);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let is_text = self.last_outline.take().is_some_and(|start| {
            let is_start = |element| matches!(element, PathEl::MoveTo(point) if point.distance(start) < TOLERANCE);
            clip.path.iter().any(is_start)
        });
        let area = ClipPath {
            path: closed(&clip.path),
            fill: clip.fill,
        };
        let outer = self.clip.replace(self.clips.len());
        self.clips.push(Clip {
            area,
            outer,
            is_text,
        });
    }

    fn pop_clip(&mut self) {
        self.clip = self.clip.and_then(|index| self.clips[index].outer);
    }

    fn push_transparency_group(
        &mut self,
        alpha: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.groups.push(self.nested(alpha, blend, mask.is_some()));
    }

    fn pop_transparency_group(&mut self) {
        self.groups.pop();
    }
}

fn scale(props: &DrawProps) -> f64 {
    props.transform.determinant().abs().sqrt()
}

fn characters(glyph: &Glyph) -> String {
    match glyph.as_unicode() {
        Some(BfString::Char(character)) => character.into(),
        Some(BfString::String(text)) => text,
        // TeX's bitmap fonts name no character, but keep ASCII's order.
        None => char::from_u32(glyph.char_code())
            .filter(|character| is_type_3(glyph) && (' '..='~').contains(character))
            .map_or_else(|| UNKNOWN.to_owned(), String::from),
    }
}

fn is_type_3(glyph: &Glyph) -> bool {
    matches!(glyph, Glyph::Type3(_))
}

fn advance(glyph: &Glyph) -> f64 {
    let width = match glyph {
        Glyph::Outline(glyph) => glyph.advance_width(),
        Glyph::Type3(glyph) => glyph.advance_width(),
    };
    width.map_or(EM / 2.0, f64::from)
}

/// The font size in the units of these glyphs. A Type 3 font may be drawn to any scale, which only
/// its widths tell.
fn em_of(glyphs: &[PositionedGlyph]) -> f64 {
    let widths = glyphs
        .iter()
        .filter(|glyph| is_type_3(glyph))
        .map(|glyph| advance(glyph));
    match widths.fold(0.0, f64::max) {
        widest if widest == 0.0 || (0.15 * EM..1.5 * EM).contains(&widest) => EM,
        widest => 1.6 * widest,
    }
}

fn outline_start(glyph: &PositionedGlyph) -> Option<Point> {
    let Glyph::Outline(outlined) = &**glyph else {
        return None;
    };
    let start = outlined.outline().elements().first()?.end_point()?;
    Some(glyph.transform() * start)
}

/// Filling and clipping close each open subpath.
fn closed(path: &BezPath) -> BezPath {
    let mut elements = Vec::new();
    for element in path.iter() {
        if matches!(element, PathEl::MoveTo(_)) && !elements.is_empty() {
            elements.push(PathEl::ClosePath);
        }
        elements.push(element);
    }
    if !elements.is_empty() {
        elements.push(PathEl::ClosePath);
    }
    BezPath::from_vec(elements)
}

fn contains(area: &ClipPath, point: Point) -> bool {
    match area.fill {
        FillRule::NonZero => area.path.winding(point) != 0,
        FillRule::EvenOdd => area.path.winding(point) % 2 != 0,
    }
}
