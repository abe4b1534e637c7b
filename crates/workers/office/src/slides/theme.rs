//! The colours of a theme, and the fills that use them.

use std::collections::HashMap;

use crate::look::Color;
use crate::xml::Element;

/// A theme has twelve colours.
const MAX_COLORS: usize = 32;

#[derive(Clone, Default)]
pub struct Theme(HashMap<String, Color>);

impl Theme {
    pub fn new(part: &Element) -> Self {
        let scheme = part.at("themeElements/clrScheme");
        let colors = scheme
            .into_iter()
            .flat_map(Element::children)
            .take(MAX_COLORS);
        let colors = colors.map(|color| (color.name().to_owned(), Self::default().solid(color)));
        Self(colors.collect())
    }

    /// With the names by which slides use the colours, such as `bg1` for `lt1`.
    pub fn mapped(mut self, map: &Element) -> Self {
        for name in ["bg1", "tx1", "bg2", "tx2"] {
            self.0.extend(
                self.color(&map.string(name))
                    .map(|color| (name.to_owned(), color)),
            );
        }
        self
    }

    pub fn color(&self, name: &str) -> Option<Color> {
        self.0.get(name).copied()
    }

    /// The colour in an element such as `solidFill`. One that is lightened or the like is unknown.
    pub fn solid(&self, fill: &Element) -> Color {
        let color = fill
            .children()
            .next()
            .filter(|color| color.children().next().is_none());
        let color = color.and_then(|color| match color.name() {
            "srgbClr" => Color::from_hex(&color.get("val")?),
            "sysClr" => Color::from_hex(&color.get("lastClr")?),
            "schemeClr" => self.color(&color.get("val")?),
            "prstClr" if color.is("val", "white") => Some(Color::WHITE),
            _ => None,
        });
        color.unwrap_or(Color::Unknown)
    }

    /// The fill among the properties of a shape, a cell, a run or a background.
    pub fn fill(&self, properties: &Element) -> Option<Color> {
        properties.children().find_map(|fill| match fill.name() {
            "solidFill" => Some(self.solid(fill)),
            "gradFill" | "blipFill" | "pattFill" | "grpFill" => Some(Color::Unknown),
            _ => None,
        })
    }

    /// What a shape paints behind its text.
    pub fn paint(&self, shape: &Element) -> Option<Color> {
        let own = shape
            .child("spPr")
            .and_then(|properties| self.fill(properties));
        let styled = shape
            .at("style/fillRef")
            .filter(|fill| !fill.is("idx", "0"));
        let styled = styled.filter(|_| shape.at("spPr/noFill").is_none());
        own.or(styled.map(|_| Color::Unknown))
    }
}
