//! What readers have added to a page, where the page does not draw it: notes and strikes.

use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Object};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Point, Rect};
use hayro_interpret::{BlendMode, RectExt};

use crate::canvas::{Canvas, Ink};
use crate::pages::Text;
use crate::visibility::SMALLEST_LEGIBLE_POINTS;

/// The annotation flags Hidden and NoView.
const NOT_DISPLAYED: u32 = 1 << 1 | 1 << 5;
/// What is more transparent than this goes unnoticed.
const FAINTEST: f32 = 0.1;
/// What PDFDocEncoding has from 0x80 to 0xa0, where it differs from Latin-1.
const PDF_DOC_SIGNS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";
/// A viewer shows the comment of these when they are clicked.
#[rustfmt::skip]
const WITH_COMMENT: [&str; 14] = [
    "Text", "Highlight", "Underline", "Squiggly", "StrikeOut", "Caret", "Stamp", "Ink", "Line",
    "Square", "Circle", "Polygon", "PolyLine", "FileAttachment",
];

pub(crate) fn all<'a>(page: &Page<'a>) -> impl Iterator<Item = Dict<'a>> {
    let annotations = page.raw().get::<Array>("Annots");
    (annotations.into_iter()).flat_map(|all| Vec::from_iter(all.filter_iter::<Dict>()))
}

pub(crate) fn area(annotation: &Dict) -> Rect {
    let area = annotation.get::<object::Rect>("Rect");
    area.map(|area| area.to_kurbo().abs()).unwrap_or_default()
}

pub(crate) fn is_displayed(annotation: &Dict, page: &Page) -> bool {
    let on_page = area(annotation).intersect(page.intersected_crop_box().to_kurbo());
    annotation.get::<u32>("F").unwrap_or(0) & NOT_DISPLAYED == 0
        && on_page.size().min_side() >= SMALLEST_LEGIBLE_POINTS
}

/// Only the interpreter knows which layers are on, and it does not draw these annotations.
fn is_surely_displayed(annotation: &Dict, page: &Page) -> bool {
    is_displayed(annotation, page) && !annotation.contains_key("OC")
}

/// A line for each note.
pub(crate) fn notes(page: &Page) -> Text {
    let mut text = Text::default();
    for annotation in all(page) {
        let kind = string(&annotation, "Subtype");
        // Text that is typed onto the page is among its letters, if it has an appearance.
        if WITH_COMMENT.contains(&&*kind) || (kind == "FreeText" && !annotation.contains_key("AP"))
        {
            let note = Vec::from_iter(string(&annotation, "Contents").split_whitespace()).join(" ");
            let is_seen =
                is_surely_displayed(&annotation, page) && opacity(&annotation) >= FAINTEST;
            text.add_line("note", &note, is_seen);
        }
    }
    text
}

/// Draws the strikes that have no appearance of their own, as a viewer does.
pub(crate) fn draw_strikes(page: &Page, canvas: &mut Canvas) {
    let is_strike = |one: &Dict| string(one, "Subtype") == "StrikeOut" && !one.contains_key("AP");
    for strike in all(page).filter(|one| is_strike(one) && is_surely_displayed(one, page)) {
        let ink = Ink {
            colour: Some(strike.get("C").unwrap_or_default()),
            alpha: opacity(&strike),
            blend: BlendMode::Normal,
        };
        let Rect { x0, y0, x1, y1 } = area(&strike);
        let corners: Vec<f64> =
            (strike.get("QuadPoints")).unwrap_or_else(|| vec![x0, y1, x1, y1, x0, y0, x1, y0]);
        // The first two corners lie along the text. Producers disagree on the order of the others.
        for &[x1, y1, x2, y2, x3, y3, x4, y4] in corners.as_chunks().0 {
            let centre = Point::new((x1 + x2 + x3 + x4) / 4.0, (y1 + y2 + y3 + y4) / 4.0);
            let line = Rect::from_center_size(centre, ((x2 - x1).abs(), (y2 - y1).abs()));
            canvas.add_rule(line, ink, canvas.shapes.len());
        }
    }
}

fn opacity(annotation: &Dict) -> f32 {
    annotation.get("CA").unwrap_or(1.0)
}

pub(crate) fn string(dictionary: &Dict, key: &str) -> String {
    (dictionary.get(key).as_ref()).map_or_else(String::new, decode)
}

pub(crate) fn decode(object: &Object) -> String {
    let bytes = match object {
        Object::String(text) => text.as_bytes(),
        Object::Name(name) => return name.as_str().to_owned(),
        _ => return String::new(),
    };
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(bytes) {
        return encoding.decode(bytes).0.into_owned();
    }
    let sign = |byte: u8| PDF_DOC_SIGNS.chars().nth(byte.checked_sub(0x80)?.into());
    bytes
        .iter()
        .map(|&byte| sign(byte).unwrap_or(byte.into()))
        .collect()
}
