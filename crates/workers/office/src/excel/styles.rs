//! The formats of an Excel workbook's cells, and the strings that they share.

use std::collections::HashMap;
use std::rc::Rc;

use crate::look::{Color, Look, Shift, symbol_font};
use crate::number::Format;
use crate::slides::Theme;
use crate::xml::{Element, Part};
use crate::{Refusal, Result};

/// Excel's own limit is a little lower.
const MAX_FORMATS: usize = 1 << 16;
const MAX_FORMAT_CODES: usize = 4096;
const MAX_STRINGS_BYTES: usize = 64 << 20;
/// About what a run takes in memory, besides its text.
const RUN_BYTES: usize = 112;

/// A text in runs, each of which has one look.
pub type Runs = Vec<(String, Look)>;

#[derive(Clone)]
pub struct Style {
    pub look: Look,
    pub format: Rc<Format>,
}

pub struct Styles {
    cells: Vec<Style>,
    plain: Style,
    pub theme: Theme,
    has_own_palette: bool,
}

impl Styles {
    pub fn new(part: &Element, theme: Theme) -> Self {
        let mut styles = Self {
            cells: Vec::new(),
            plain: Style {
                look: Look::default(),
                format: Rc::new(Format::new("")),
            },
            theme,
            has_own_palette: part.at("colors/indexedColors").is_some(),
        };
        let list = |name| part.all(name).flat_map(Element::children).take(MAX_FORMATS);
        let fonts = Vec::from_iter(list("fonts").map(|font| styles.font(font)));
        // The first two are reserved, and Excel ignores what a file says of them.
        let fills = list("fills").skip(2).map(|fill| styles.fill(fill));
        let fills = Vec::from_iter([None, None].into_iter().chain(fills));
        let own = list("numFmts").take(MAX_FORMAT_CODES).filter_map(|format| {
            Some((
                format.number("numFmtId")?,
                Format::new(&format.get("formatCode")?),
            ))
        });
        let formats = (0..60).map(|id| (id, Format::new(built_in(id)))).chain(own);
        let formats = HashMap::<_, _>::from_iter(formats.map(|(id, format)| (id, Rc::new(format))));
        let cells = list("cellXfs").map(|cell| {
            let index = |name| cell.number::<usize>(name).unwrap_or(0);
            let font = fonts.get(index("fontId")).copied().unwrap_or_default();
            Style {
                look: font.on(fills.get(index("fillId")).copied().flatten()),
                format: (formats
                    .get(&index("numFmtId"))
                    .unwrap_or(&styles.plain.format))
                .clone(),
            }
        });
        styles.cells = cells.collect();
        styles
    }

    pub fn of(&self, cell: &Element) -> &Style {
        self.cells
            .get(cell.number("s").unwrap_or(0))
            .unwrap_or(&self.plain)
    }

    /// A run's font replaces its cell's, so nothing but the size is inherited.
    fn font(&self, font: &Element) -> Look {
        let name = font.value("name").or(font.value("rFont"));
        Look {
            is_struck: Some(font.switch("strike") == Some(true)),
            shift: Some(Shift::from_keyword(
                &font.value("vertAlign").unwrap_or_default(),
            )),
            points: font.child("sz").and_then(|size| size.number("val")),
            color: Some(self.color(font.child("color"))),
            symbols: Some(name.and_then(|name| symbol_font(&name))),
            ..Look::default()
        }
    }

    fn fill(&self, fill: &Element) -> Option<Color> {
        let Some(pattern) = fill.child("patternFill") else {
            return fill.child("gradientFill").map(|_| Color::Unknown);
        };
        match &*pattern.get("patternType")? {
            "none" => None,
            "solid" => Some(self.color(pattern.child("fgColor"))),
            _ => Some(Color::Unknown),
        }
    }

    fn color(&self, color: Option<&Element>) -> Color {
        let Some(color) = color else {
            return Color::Unknown;
        };
        let themed = |index: usize| ["lt1", "dk1", "lt2", "dk2"].get(index);
        let base = match (color.number("theme"), color.number::<u8>("indexed")) {
            (Some(index @ 4..10), _) => self.theme.color(&format!("accent{}", index - 3)),
            (Some(index), _) => themed(index).and_then(|name| self.theme.color(name)),
            (_, Some(0 | 8)) if !self.has_own_palette => Some(Color::Rgb([0; 3])),
            (_, Some(1 | 9)) if !self.has_own_palette => Some(Color::WHITE),
            _ => Color::from_hex(&color.string("rgb")),
        };
        let Some(Color::Rgb(channels)) = base else {
            return Color::Unknown;
        };
        // A tint moves the colour towards white, or towards black if it is negative.
        let tint: f32 = color.number("tint").unwrap_or(0.0);
        let goal = if tint > 0.0 { 255.0 } else { 0.0 };
        Color::Rgb(
            channels
                .map(f32::from)
                .map(|own| (own + (goal - own) * tint.abs()) as u8),
        )
    }

    pub fn runs(&self, string: &Element) -> Runs {
        let runs = string.children().filter_map(|child| match child.name() {
            "t" => Some((unescape(&child.text()), Look::default())),
            "r" => {
                let look = child.child("rPr").map(|font| self.font(font));
                Some((
                    unescape(&child.child("t")?.text()),
                    look.unwrap_or_default(),
                ))
            }
            _ => None,
        });
        let mut runs = Vec::from_iter(runs);
        runs.shrink_to_fit();
        runs
    }

    /// Those that fit into memory, and whether that is all of them.
    pub fn shared_strings(&self, mut part: Part) -> Result<(Vec<Runs>, bool)> {
        let (mut strings, mut bytes) = (Vec::new(), 0);
        while bytes < MAX_STRINGS_BYTES {
            let string = part.find(&["si"]);
            let runs =
                match string.and_then(|found| found.map(|start| part.fill(start)).transpose()) {
                    Ok(Some(string)) => self.runs(&string),
                    Ok(None) => return Ok((strings, true)),
                    Err(Refusal::TooLarge) => break,
                    Err(refusal) => return Err(refusal),
                };
            bytes +=
                RUN_BYTES * runs.len().max(1) + runs.iter().map(|run| run.0.len()).sum::<usize>();
            strings.push(runs);
        }
        Ok((strings, false))
    }
}

/// Excel writes a character that XML cannot hold as `_x000D_`.
pub fn unescape(text: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once("_x") {
        let code = after.get(..5).and_then(|code| code.strip_suffix('_'));
        let character = code.and_then(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?));
        plain.push_str(before);
        match character {
            Some('\r') => {}
            Some(character) => plain.push(character),
            None => plain.push_str("_x"),
        }
        rest = &after[if character.is_some() { 5 } else { 0 }..];
    }
    plain + rest
}

/// The formats that need no definition. Their currency is the reader's, so it is left out.
fn built_in(id: usize) -> &'static str {
    match id {
        1 | 3 | 5 | 6 | 37 | 38 | 41 | 42 => "0",
        2 | 4 | 7 | 8 | 39 | 40 | 43 | 44 => "0.00",
        9 => "0%",
        10 => "0.00%",
        14..=16 | 27..=31 | 36 | 50..=58 => "y-m-d",
        17 => "y-m",
        18 | 20 | 32 | 34 => "h:m",
        19 | 21 | 33 | 35 | 45 => "h:m:s",
        22 => "y-m-d h:m",
        46 => "[h]:m:s",
        47 => "h:m:s.0",
        _ => "General",
    }
}
