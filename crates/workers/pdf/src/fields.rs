//! What was filled into a form, which is no part of a page's own content.

use hayro_interpret::RectExt;
use hayro_interpret::hayro_syntax::object::{Array, Dict, Object, Rect};
use hayro_interpret::hayro_syntax::page::Page;

use crate::canvas::Letter;
use crate::layout;
use crate::pages::Text;
use crate::visibility::SMALLEST_LEGIBLE_POINTS;

/// The annotation flags Hidden and NoView.
const NOT_DISPLAYED: u32 = 1 << 1 | 1 << 5;
/// What PDFDocEncoding has from 0x80 to 0xa0, where it differs from Latin-1.
const PDF_DOC_SIGNS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

/// A line for each filled field. `letters` are those that the page's annotations draw, each with
/// whether it is seen. The visible ones that belong to these fields are taken out.
pub(crate) fn take(page: &Page, letters: &mut Vec<(&Letter, bool)>) -> Text {
    let mut text = Text::default();
    let annotations = page.raw().get::<Array>("Annots");
    for widget in annotations.iter().flat_map(Array::filter_iter::<Dict>) {
        let Some((name, value)) = entry(&widget, "T").zip(entry(&widget, "V")) else {
            continue;
        };
        let area =
            (widget.get::<Rect>("Rect").map(|area| area.to_kurbo().abs())).unwrap_or_default();
        let on_page = area.intersect(page.intersected_crop_box().to_kurbo());
        let is_displayed = widget.get::<u32>("F").unwrap_or(0) & NOT_DISPLAYED == 0
            && on_page.size().min_side() >= SMALLEST_LEGIBLE_POINTS;
        let is_inside = |letter: &Letter| is_displayed && area.contains(letter.centre());
        let has_letters = letters.iter().any(|(letter, _)| is_inside(letter));
        let seen = letters.extract_if(.., |(letter, is_seen)| *is_seen && is_inside(letter));
        let drawn = layout::text(seen.map(|(letter, _)| letter));

        let (name, stored) = (decode(&name), decode(&value));
        // A field's appearance need not say what is stored, and a reader sees only the appearance.
        // But a button draws a symbol, and a list draws all its choices.
        let is_choice =
            entry(&widget, "FT").is_some_and(|kind| matches!(&*decode(&kind), "Btn" | "Ch"));
        let is_drawn_otherwise =
            has_letters && !is_choice && !drawn.matches(is_ink).eq(stored.matches(is_ink));
        let value = if is_drawn_otherwise { drawn } else { stored };
        if !value.is_empty() {
            let lines = if is_displayed {
                &mut text.shown
            } else {
                &mut text.hidden
            };
            *lines += &format!("\n[field {name}] {value}");
        }
    }
    text
}

fn is_ink(character: char) -> bool {
    !character.is_whitespace()
}

/// A widget is either its field or a child of it.
fn entry<'a>(widget: &Dict<'a>, key: &str) -> Option<Object<'a>> {
    (widget.get(key)).or_else(|| widget.get::<Dict>("Parent")?.get(key))
}

fn decode(object: &Object) -> String {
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
