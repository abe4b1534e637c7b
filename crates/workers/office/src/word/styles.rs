//! The styles and the direct formatting of a Word document.

use std::collections::HashMap;

use crate::look::{Color, Look, Shift, symbol_font};
use crate::xml::Element;

/// Styles can be based on each other in a circle.
const MAX_ANCESTORS: usize = 32;

/// What a style or a paragraph's own properties say.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub look: Look,
    pub list: Option<u32>,
    pub level: Option<usize>,
}

impl Style {
    pub fn of_paragraph(properties: &Element) -> Self {
        let numbering = |name| properties.child("numPr")?.child(name);
        Self {
            look: Look::default().on(shading(properties)),
            list: numbering("numId").and_then(|id| id.number("val")),
            level: numbering("ilvl").and_then(|level| level.number("val")),
        }
    }

    fn new(style: &Element) -> Self {
        let mut own = (style.child("pPr").map(Self::of_paragraph)).unwrap_or_default();
        if style.is("type", "table") {
            // It can shade some rows and columns and not others.
            let mut fills = style.outermost("shd").into_iter().filter_map(fill);
            let is_shaded = fills.any(|fill| fill != Color::WHITE);
            own.look = own.look.on(is_shaded.then_some(Color::Unknown));
        }
        own.look = (style.child("rPr").map(run_look).unwrap_or_default()).over(own.look);
        own
    }

    pub fn over(self, base: Self) -> Self {
        Self {
            look: self.look.over(base.look),
            list: self.list.or(base.list),
            level: self.level.or(base.level),
        }
    }
}

pub struct Styles {
    /// Each with what it inherits.
    by_id: HashMap<String, Style>,
    /// That of a paragraph which names none.
    pub normal: Style,
    pub defaults: Look,
}

impl Styles {
    pub fn new(part: &Element) -> Self {
        let own = HashMap::<_, _>::from_iter(part.all("style").map(|style| {
            let parent = style.value("basedOn");
            (style.string("styleId"), (Style::new(style), parent))
        }));
        let by_id = HashMap::from_iter(own.iter().map(|(id, style)| {
            let line = std::iter::successors(Some(style), |style| own.get(style.1.as_deref()?));
            let line = line.take(MAX_ANCESTORS).map(|style| style.0);
            (id.clone(), line.fold(Style::default(), Style::over))
        }));
        let normal = (part.all("style"))
            .find(|style| style.is("type", "paragraph") && style.flag("default") == Some(true))
            .and_then(|style| by_id.get(&style.string("styleId")).copied());
        let defaults = part.at("docDefaults/rPrDefault/rPr").map(run_look);
        Self {
            by_id,
            normal: normal.unwrap_or_default(),
            defaults: defaults.unwrap_or_default(),
        }
    }

    /// The style that a child of `properties`, such as `pStyle`, names.
    pub fn named(&self, properties: &Element, child: &str) -> Option<Style> {
        self.by_id.get(&*properties.value(child)?).copied()
    }

    pub fn run(&self, properties: Option<&Element>, outer: Look) -> Look {
        properties.map_or(outer, |properties| {
            let style = self.named(properties, "rStyle").unwrap_or_default();
            run_look(properties).over(style.look).over(outer)
        })
    }
}

fn run_look(properties: &Element) -> Look {
    let highlight = (properties.value("highlight")).and_then(|name| match &*name {
        "none" => None,
        "white" => Some(Color::WHITE),
        "black" => Some(Color::Rgb([0; 3])),
        _ => Some(Color::Unknown),
    });
    let strikes = ["strike", "dstrike"].map(|name| properties.switch(name));
    let font = (properties.child("rFonts")).and_then(|fonts| fonts.get("ascii"));
    Look {
        is_removed: ["del", "moveFrom"]
            .iter()
            .any(|name| properties.child(name).is_some()),
        is_hidden: properties.switch("vanish"),
        is_struck: strikes[0].max(strikes[1]),
        shift: (properties.value("vertAlign")).map(|keyword| Shift::from_keyword(&keyword)),
        script: None,
        points: properties.value("sz").and_then(|size| points(&size)),
        color: (properties.value("color"))
            .map(|hex| Color::from_hex(&hex).unwrap_or(Color::Unknown)),
        background: highlight.or_else(|| shading(properties)),
        symbols: font.map(|name| symbol_font(&name)),
    }
}

/// A size is in half points, unless it has a unit.
fn points(size: &str) -> Option<f32> {
    match size.strip_suffix("pt") {
        Some(points) => points.parse().ok(),
        None => size.parse().ok().map(|halves: f32| halves / 2.0),
    }
}

pub fn shading(properties: &Element) -> Option<Color> {
    fill(properties.child("shd")?)
}

fn fill(shading: &Element) -> Option<Color> {
    match shading.get("val").as_deref() {
        Some("nil") => None,
        Some("clear") | None => Color::from_hex(&shading.get("fill")?),
        Some(_) => Some(Color::Unknown),
    }
}
