//! The paragraphs and tables of a Word document.

use std::collections::HashMap;

use super::fields::Field;
use super::numbering::Numbering;
use super::styles::{Style, Styles, shading};
use crate::equation::{Piece, Structure};
use crate::look::{Color, Look, Shift, symbol_font};
use crate::package::Relations;
use crate::writer::{Row, Writer, numeral};
use crate::xml::Element;
use crate::{Refusal, Result};

const MAX_NOTES: usize = 100_000;

/// Those of a paragraph, which are written after it so that they split no sentence.
type Drawings<'e> = Vec<(&'e Element, Look)>;

pub struct Content<'a> {
    pub out: &'a mut Writer,
    /// Those of the part that is being written.
    pub relations: Relations,
    styles: Styles,
    numbering: Numbering,
    /// What lies behind the body's text, and behind that of a text box without a fill.
    pub page: Option<Color>,
    pub shapes: Option<Color>,
    pub fields: Vec<Field>,
    /// The paths of the SmartArt that is still to be written.
    pub diagrams: Vec<(String, Look)>,
    /// The number of each footnote and of each endnote, by its id.
    notes: [HashMap<String, usize>; 2],
}

impl<'a> Content<'a> {
    pub fn new(
        out: &'a mut Writer,
        styles: Styles,
        numbering: Numbering,
        page: Option<Color>,
    ) -> Self {
        Self {
            out,
            relations: Relations::default(),
            styles,
            numbering,
            page,
            shapes: None,
            fields: Vec::new(),
            diagrams: Vec::new(),
            notes: Default::default(),
        }
    }

    pub fn note_mark(&self, kind: &str, id: &str) -> Option<String> {
        let is_endnote = kind.starts_with("endnote");
        let number = *self.notes[usize::from(is_endnote)].get(id)?;
        Some(numeral(if is_endnote { "i" } else { "1" }, number as i32))
    }

    pub fn block(&mut self, element: &Element, look: Look) -> Result {
        match element.name() {
            "p" => return self.paragraph(element, look),
            "tbl" => return self.table(element, look),
            // A file in another format, which Word converts when it opens the document.
            "altChunk" => self.out.is_truncated = true,
            _ => {}
        }
        let look = look.removed_if(matches!(element.name(), "del" | "moveFrom"));
        element
            .children()
            .try_for_each(|child| self.block(child, look))
    }

    fn paragraph(&mut self, paragraph: &Element, outer: Look) -> Result {
        let none = Element::default();
        let properties = paragraph.child("pPr").unwrap_or(&none);
        let named = self.styles.named(properties, "pStyle");
        let style = Style::of_paragraph(properties).over(named.unwrap_or(self.styles.normal));
        let look = style.look.over(outer).over(self.styles.defaults);
        let mark = self.styles.run(properties.child("rPr"), look);
        if !mark.is_removed && mark.is_hidden != Some(true) {
            let level = style.level.unwrap_or(0);
            if let Some(label) = style.list.and_then(|list| self.numbering.next(list, level)) {
                self.out.label(level, &label);
            }
        }
        let mut drawings = Drawings::new();
        self.note_backdrops(paragraph);
        let page = Look::default().on(self.page);
        self.inline(paragraph, look.over(page), &mut drawings)?;
        self.out.end_paragraph();
        if look.is_seen() && paragraph.find("r").is_none() && !mark.is_removed {
            self.out.blank_line();
        }
        for (drawing, run) in drawings {
            let look = Look::default().removed_if(run.is_removed || run.is_hidden == Some(true));
            self.drawing(drawing, look.on(outer.background).on(self.shapes))?;
        }
        Ok(())
    }

    fn inline<'e>(
        &mut self,
        parent: &'e Element,
        look: Look,
        drawings: &mut Drawings<'e>,
    ) -> Result {
        (parent.children()).try_for_each(|child| self.inline_element(child, look, drawings))
    }

    fn inline_element<'e>(
        &mut self,
        element: &'e Element,
        look: Look,
        drawings: &mut Drawings<'e>,
    ) -> Result {
        let start = self.out.position();
        match element.name() {
            "pPr" | "rPr" | "sdtPr" => {}
            // In an equation, a run has two sets of properties.
            "r" => {
                let look =
                    (element.all("rPr")).fold(look, |look, own| self.styles.run(Some(own), look));
                self.inline(element, look, drawings)?
            }
            "del" | "moveFrom" => self.inline(element, look.removed_if(true), drawings)?,
            "drawing" | "pict" | "object" => drawings.push((element, look)),
            "hyperlink" => {
                self.inline(element, look, drawings)?;
                self.out.hide(&element.string("tooltip"));
                if let Some(target) = self.relations.link(element) {
                    let anchor = element.get("anchor").map(|anchor| format!("#{anchor}"));
                    self.out
                        .link(start, &[target, &anchor.unwrap_or_default()].concat())?;
                }
            }
            "fldSimple" => {
                self.inline(element, look, drawings)?;
                self.end_field(&element.string("instr"), start)?;
            }
            "fldChar" => self.field_mark(element, look)?,
            "instrText" | "delInstrText" => match self.fields.last_mut() {
                Some(field) => field.instruction.push_str(&element.text()),
                None => self.out.hide(&element.text()),
            },
            "t" | "delText" => {
                self.text(&element.text(), look.removed_if(element.name() != "t"))?
            }
            "tab" | "ptab" => self.text("\t", look)?,
            "br" | "cr" => self.text("\n", look)?,
            "noBreakHyphen" => self.text("-", look)?,
            "sym" => self.text(&symbol(element), look)?,
            "footnoteReference" | "endnoteReference" => self.note_reference(element, look)?,
            // The reading above a word.
            "rt" => {
                self.text("(", look)?;
                self.inline(element, look, drawings)?;
                self.text(")", look)?;
            }
            _ => match Structure::new(element, look) {
                Some(structure) => self.structure(structure, look, drawings)?,
                None => self.inline(element, look, drawings)?,
            },
        }
        Ok(())
    }

    fn structure<'e>(
        &mut self,
        structure: Structure<'e>,
        look: Look,
        drawings: &mut Drawings<'e>,
    ) -> Result {
        let signs = structure.control.map_or(look, |control| {
            let is_deleted = control.find("del").is_some();
            self.styles
                .run(control.find("rPr"), look)
                .removed_if(is_deleted)
        });
        structure
            .pieces
            .into_iter()
            .try_for_each(|piece| match piece {
                Piece::Sign(sign) => self.text(&sign, signs),
                Piece::Argument(argument, look) => self.inline_element(argument, look, drawings),
            })
    }

    pub fn text(&mut self, text: &str, look: Look) -> Result {
        let is_instruction = self.fields.iter().any(Field::is_in_instruction);
        self.out.text(text, look.removed_if(is_instruction))
    }

    fn note_reference(&mut self, reference: &Element, look: Look) -> Result {
        let (kind, id) = (reference.name(), reference.string("id"));
        let notes = &mut self.notes[usize::from(kind.starts_with("endnote"))];
        let number = notes.len() + 1;
        if number > MAX_NOTES {
            return Err(Refusal::TooLarge);
        }
        if look.is_seen() {
            notes.entry(id.clone()).or_insert(number);
        }
        let mark = self.note_mark(kind, &id).unwrap_or_default();
        self.text(&mark, look.shifted(Shift::Raised))
    }

    fn table(&mut self, table: &Element, look: Look) -> Result {
        let look = table.child("tblPr").map_or(look, |properties| {
            let style = self
                .styles
                .named(properties, "tblStyle")
                .unwrap_or_default();
            style.look.over(look).on(shading(properties))
        });
        self.out.blank_line();
        for row in table.outermost("tr") {
            self.row(row, look)?;
        }
        self.out.blank_line();
        Ok(())
    }

    fn row(&mut self, row: &Element, look: Look) -> Result {
        let count =
            |element: &Element, path| element.at(path)?.number::<u16>("val").map(usize::from);
        let look = look.removed_if(row.at("trPr/del").is_some());
        let cells = row.outermost("tc");
        let mut column = count(row, "trPr/gridBefore").unwrap_or(0);
        // Such a row arranges the page.
        let is_layout = (cells.len() == 1 && column == 0) || row.find("tbl").is_some();
        let mut line = Row::default();
        for cell in cells {
            let is_covered = ["tcPr/vMerge", "tcPr/hMerge"].map(|path| cell.at(path));
            let is_covered = (is_covered.iter().flatten()).any(|merge| !merge.is("val", "restart"));
            let look = look
                .removed_if(is_covered)
                .on(cell.child("tcPr").and_then(shading));
            if is_layout {
                self.block(cell, look)?;
            } else {
                let start = self.out.start_cell();
                self.block(cell, look)?;
                self.out.end_cell(start, &mut line, column)?;
            }
            column += count(cell, "tcPr/gridSpan").unwrap_or(1);
        }
        self.out.end_line();
        Ok(())
    }
}

fn symbol(symbol: &Element) -> String {
    let code = u32::from_str_radix(&symbol.string("char"), 16).ok();
    let character = code.and_then(char::from_u32).unwrap_or('\u{fffd}');
    let font = symbol_font(&symbol.string("font"));
    font.map_or(character, |font| font.glyph(character)).into()
}
