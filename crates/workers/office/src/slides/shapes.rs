//! The text and the tables in the shapes of a slide or a sheet.

use super::Theme;
use crate::Result;
use crate::equation::{Piece, Structure};
use crate::look::{Color, Look, Shift, symbol_font};
use crate::package::{Package, Relations};
use crate::writer::{Row, Writer, numeral};
use crate::xml::Element;

const LEVELS: usize = 9;
/// An `alpha` is in thousandths of a percent.
const LEAST_ALPHA: u32 = 10_000;

pub struct Shapes<'a> {
    pub theme: &'a Theme,
    pub relations: &'a Relations,
}

/// What a shape takes from the slide's layout, if anything.
pub fn placeholder(shape: &Element) -> Option<&Element> {
    shape.children().next()?.at("nvPr/ph")
}

fn names(shape: &Element) -> Option<&Element> {
    shape.children().next()?.child("cNvPr")
}

pub fn is_hidden(shape: &Element) -> bool {
    names(shape).and_then(|names| names.flag("hidden")) == Some(true)
}

/// SmartArt has its text in a part of its own.
pub fn write_diagram(package: &mut Package, path: &str, look: Look, out: &mut Writer) -> Result {
    let shapes = Shapes {
        theme: &Theme::default(),
        relations: &package.relations(path)?,
    };
    let look = look.on(Some(Color::Unknown));
    let data = package.tree(Some(path))?;
    (data.outermost("t").iter()).try_for_each(|body| shapes.body(body, false, look, out))
}

impl Shapes<'_> {
    pub fn write(
        &self,
        package: &mut Package,
        shape: &Element,
        look: Look,
        out: &mut Writer,
    ) -> Result {
        let names = names(shape);
        for description in names
            .iter()
            .flat_map(|names| ["title", "descr"].map(|name| names.get(name)))
            .flatten()
        {
            out.hide(&description);
        }
        let look = look
            .removed_if(is_hidden(shape))
            .on(self.theme.paint(shape));
        match shape.name() {
            "tbl" => return self.table(package, shape, look, out),
            "chart" => return out.heading("Chart, not read", look),
            "relIds" => {
                let path = self.relations.part_by_id(&shape.string("dm"));
                return path.map_or(Ok(()), |path| write_diagram(package, path, look, out));
            }
            _ => {}
        }
        if let Some(body) = shape.child("txBody") {
            // A layout's main placeholder has no type, and has bullets.
            let has_bullets = placeholder(shape).is_some_and(|own| own.get("type").is_none());
            let start = out.position();
            self.body(body, has_bullets, look, out)?;
            return self.link(names, start, out);
        }
        // One shape of a group can lie behind another.
        let is_painted =
            |child: &Element| child.name() != "sp" || self.theme.paint(child).is_some();
        let mut members = shape
            .children()
            .filter(|child| ["sp", "pic", "grpSp"].contains(&child.name()));
        let look = look.on(members.any(is_painted).then_some(Color::Unknown));
        shape
            .children()
            .try_for_each(|child| self.write(package, child, look, out))
    }

    fn link(&self, properties: Option<&Element>, start: usize, out: &mut Writer) -> Result {
        self.target(properties)
            .map_or(Ok(()), |target| out.link(start, target))
    }

    fn target(&self, properties: Option<&Element>) -> Option<&str> {
        self.relations.link(properties?.child("hlinkClick")?)
    }

    fn body(&self, body: &Element, has_bullets: bool, look: Look, out: &mut Writer) -> Result {
        let levels: [_; LEVELS] = std::array::from_fn(|level| {
            let defaults = body.at(&format!("lstStyle/lvl{}pPr/defRPr", level + 1));
            self.look(defaults, look)
        });
        let mut counters = [0i32; LEVELS];
        for paragraph in body.all("p") {
            let none = Element::default();
            let properties = paragraph.child("pPr").unwrap_or(&none);
            let level = properties.number("lvl").unwrap_or(0).min(LEVELS - 1);
            if paragraph.find("t").is_none() {
                continue;
            }
            let numbering = properties.child("buAutoNum");
            counters[level] = numbering.map_or(0, |_| counters[level] + 1);
            counters[level + 1..].fill(0);
            let has_bullet = has_bullets || properties.child("buChar").is_some();
            match numbering {
                Some(numbering) => out.label(level, &label(numbering, counters[level])),
                None if has_bullet && properties.child("buNone").is_none() => out.label(level, "-"),
                None => {}
            }
            self.runs(paragraph, levels[level], out)?;
            out.end_paragraph();
        }
        Ok(())
    }

    fn runs(&self, paragraph: &Element, look: Look, out: &mut Writer) -> Result {
        let runs = Vec::from_iter(paragraph.children());
        let target = |run: &Element| self.target(run.child("rPr"));
        for linked in runs.chunk_by(|one, next| target(one) == target(next)) {
            let start = out.position();
            for run in linked {
                self.inline(run, look, out)?;
            }
            self.link(linked[0].child("rPr"), start, out)?;
        }
        Ok(())
    }

    fn inline(&self, element: &Element, look: Look, out: &mut Writer) -> Result {
        // In an equation, a run has two sets of properties.
        let look = (element.all("rPr")).fold(look, |look, own| self.look(Some(own), look));
        let Some(structure) = Structure::new(element, look) else {
            return match element.name() {
                "br" => out.text("\n", look),
                _ => element.children().try_for_each(|child| match child.name() {
                    "t" => out.text(&with_symbols(&child.text(), element, look), look),
                    _ => self.inline(child, look, out),
                }),
            };
        };
        let signs = self.look(structure.control.and_then(|own| own.child("rPr")), look);
        structure
            .pieces
            .into_iter()
            .try_for_each(|piece| match piece {
                Piece::Sign(sign) => out.text(&sign, signs),
                Piece::Argument(argument, look) => self.inline(argument, look, out),
            })
    }

    fn look(&self, properties: Option<&Element>, outer: Look) -> Look {
        let Some(properties) = properties else {
            return outer;
        };
        let alpha = (properties.child("solidFill"))
            .and_then(|fill| fill.find("alpha")?.number::<u32>("val"));
        let is_clear =
            properties.child("noFill").is_some() || alpha.is_some_and(|alpha| alpha < LEAST_ALPHA);
        let has_outline = properties.at("ln/solidFill").is_some();
        let font = properties
            .child("latin")
            .and_then(|font| font.get("typeface"));
        let baseline = properties.get("baseline");
        let own = Look {
            is_hidden: (is_clear && !has_outline).then_some(true),
            is_struck: properties.get("strike").map(|strike| strike != "noStrike"),
            shift: baseline.map(|offset| match offset.chars().next() {
                Some('-') => Shift::Lowered,
                Some('1'..='9') => Shift::Raised,
                _ => Shift::None,
            }),
            points: properties
                .number("sz")
                .map(|hundredths: f32| hundredths / 100.0),
            color: has_outline
                .then_some(Color::Unknown)
                .or(self.theme.fill(properties)),
            background: properties
                .child("highlight")
                .map(|color| self.theme.solid(color)),
            symbols: font.map(|name| symbol_font(&name)),
            ..Look::default()
        };
        own.over(outer)
    }

    fn table(
        &self,
        package: &mut Package,
        table: &Element,
        look: Look,
        out: &mut Writer,
    ) -> Result {
        let look = look.on(table.at("tblPr/tableStyleId").map(|_| Color::Unknown));
        out.blank_line();
        for row in table.all("tr") {
            let mut line = Row::default();
            for (column, cell) in row.all("tc").enumerate() {
                let is_covered = cell.flag("hMerge").max(cell.flag("vMerge")) == Some(true);
                let fill = cell
                    .child("tcPr")
                    .and_then(|properties| self.theme.fill(properties));
                let start = out.start_cell();
                self.write(package, cell, look.removed_if(is_covered).on(fill), out)?;
                out.end_cell(start, &mut line, column)?;
            }
            out.end_line();
        }
        out.blank_line();
        Ok(())
    }
}

/// A run has a second font for the codes in the private use area, where inserted symbols are.
fn with_symbols(text: &str, run: &Element, look: Look) -> String {
    let font = run
        .all("rPr")
        .find_map(|properties| properties.child("sym"));
    let font = font.and_then(|font| symbol_font(&font.string("typeface")));
    String::from_iter(text.chars().map(|c| match c {
        // If its first font has symbols, the writer draws them all.
        '\u{f020}'..='\u{f0ff}' if look.symbols.flatten().is_none() => {
            font.map_or(char::REPLACEMENT_CHARACTER, |font| font.glyph(c))
        }
        _ => c,
    }))
}

/// The label of the `count`th item, in a scheme such as `romanLcParenR`.
fn label(numbering: &Element, count: i32) -> String {
    let scheme = numbering.string("type");
    let style = match scheme.get(..7) {
        Some("alphaLc") => "a",
        Some("alphaUc") => "A",
        Some("romanLc") => "i",
        Some("romanUc") => "I",
        _ => "1",
    };
    let first: u16 = numbering.number("startAt").unwrap_or(1);
    let number = numeral(style, i32::from(first) + count - 1);
    match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({number})"),
        _ if scheme.ends_with("ParenR") => format!("{number})"),
        _ => format!("{number}."),
    }
}
