//! The text boxes of a Word document, and the shapes that lie behind text.

use super::content::Content;
use crate::Result;
use crate::look::{Color, Look};
use crate::xml::Element;

impl Content<'_> {
    /// Where a picture or a filled shape floats is not worked out. After one, any colour may be seen.
    pub fn note_backdrops(&mut self, paragraph: &Element) {
        for anchor in paragraph.outermost("anchor") {
            let mut fills = anchor.outermost("wsp").into_iter().filter_map(shape_fill);
            if anchor.find("blip").is_some() || fills.any(|fill| fill != Color::WHITE) {
                self.shapes = Some(Color::Unknown);
                if anchor.flag("behindDoc") == Some(true) {
                    self.page = Some(Color::Unknown);
                }
            }
        }
    }

    pub fn drawing(&mut self, element: &Element, mut look: Look) -> Result {
        for description in ["descr", "title", "alt"] {
            self.out.hide(&element.string(description));
        }
        let is_hidden = element
            .child("docPr")
            .and_then(|names| names.flag("hidden"))
            == Some(true)
            || element.string("style").contains("visibility:hidden");
        look = look.removed_if(is_hidden).on(shape_fill(element));
        match element.name() {
            "txbxContent" => self.block(element, look),
            "relIds" => {
                let path = self.relations.part_by_id(&element.string("dm"));
                self.diagrams
                    .extend(path.map(|path| (path.to_owned(), look)));
                Ok(())
            }
            // WordArt, as in a watermark.
            "textpath" => self.out.text(&(element.string("string") + "\n"), look),
            _ => element
                .children()
                .try_for_each(|child| self.drawing(child, look)),
        }
    }
}

/// What a shape or a group of shapes puts behind its text. Only white is told from other fills.
fn shape_fill(shape: &Element) -> Option<Color> {
    let color = match shape.name() {
        "wgp" | "wpc" | "group" => None,
        "wsp" if shape.at("spPr/noFill").is_some() => return None,
        "wsp" => {
            let color = shape
                .at("spPr/solidFill")
                .and_then(|fill| fill.children().next());
            color
                .filter(|color| color.nodes.is_empty())
                .and_then(|color| color.get("val"))
        }
        _ => Some(shape.get("fillcolor")?),
    };
    Some(match color.as_deref() {
        Some("FFFFFF" | "bg1" | "lt1" | "white") => Color::WHITE,
        _ => Color::Unknown,
    })
}
