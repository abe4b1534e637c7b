//! What is painted on a slide, to tell which colour lies behind a shape's text.

use super::Theme;
use super::shapes::{is_hidden, placeholder};
use crate::look::Color;
use crate::xml::Element;

/// With more painted shapes, the background counts as unknown.
const MAX_AREAS: usize = 200;

/// A rectangle, as its least and its greatest coordinate on each axis.
#[derive(Clone, Copy)]
pub struct Area(pub [(f64, f64); 2]);

impl Area {
    /// `None` if the shape takes its place from the layout, or is turned.
    pub fn of(shape: &Element) -> Option<Self> {
        let frame = ["spPr/xfrm", "grpSpPr/xfrm", "xfrm"]
            .into_iter()
            .find_map(|path| shape.at(path))?;
        let axis = |start, length| {
            let start: f64 = frame.child("off")?.number(start)?;
            Some((start, start + frame.child("ext")?.number::<f64>(length)?))
        };
        let is_turned = frame.get("rot").is_some_and(|angle| angle != "0");
        Some(Self([axis("x", "cx")?, axis("y", "cy")?])).filter(|_| !is_turned)
    }

    pub fn overlaps(self, other: Self) -> bool {
        (self.0.iter().zip(other.0)).all(|(own, other)| own.0 <= other.1 && other.0 <= own.1)
    }

    fn contains(self, other: Self) -> bool {
        (self.0.iter().zip(other.0)).all(|(own, other)| own.0 <= other.0 && other.1 <= own.1)
    }
}

#[derive(Clone, Copy)]
struct Patch {
    area: Option<Area>,
    color: Color,
    is_placeholder: bool,
}

#[derive(Clone)]
pub struct Canvas {
    pub theme: Theme,
    background: Color,
    /// From the back to the front.
    patches: Vec<Patch>,
}

impl Canvas {
    pub fn new(theme: Theme) -> Self {
        Self {
            theme,
            background: Color::WHITE,
            patches: Vec::new(),
        }
    }

    /// Takes the colours and the background of a master, a layout or a slide.
    pub fn start(&mut self, page: &Element) {
        if page.flag("showMasterSp") == Some(false) {
            self.patches.retain(|patch| patch.is_placeholder);
        }
        // A placeholder of the page beneath is only painted if the slide uses it.
        for patch in self.patches.iter_mut().filter(|patch| patch.is_placeholder) {
            patch.color = Color::Unknown;
        }
        if let Some(map) = page
            .child("clrMap")
            .or(page.at("clrMapOvr/overrideClrMapping"))
        {
            self.theme = std::mem::take(&mut self.theme).mapped(map);
        }
        if let Some(background) = page.at("cSld/bg").and_then(|own| own.children().next()) {
            self.background = match background.is("idx", "1001") {
                true => self.theme.solid(background),
                false => self.theme.fill(background).unwrap_or(Color::Unknown),
            };
        }
    }

    pub fn paint(&mut self, shape: &Element) {
        let color = match shape.name() {
            _ if is_hidden(shape) => None,
            "sp" if placeholder(shape).is_some_and(|own| own.is("type", "pic")) => {
                Some(Color::Unknown)
            }
            "sp" => self.theme.paint(shape),
            "pic" | "grpSp" | "graphicFrame" | "AlternateContent" => Some(Color::Unknown),
            _ => None,
        };
        if self.patches.len() == MAX_AREAS {
            self.patches = vec![Patch {
                area: None,
                color: Color::Unknown,
                is_placeholder: false,
            }];
        }
        self.patches.extend(color.map(|color| Patch {
            area: Area::of(shape),
            color,
            is_placeholder: placeholder(shape).is_some(),
        }));
    }

    pub fn behind(&self, shape: Option<Area>) -> Color {
        for &Patch { area, color, .. } in self.patches.iter().rev() {
            match area.zip(shape) {
                Some((area, shape)) if area.contains(shape) => return color,
                Some((area, shape)) if !area.overlaps(shape) => {}
                _ => return Color::Unknown,
            }
        }
        self.background
    }
}
