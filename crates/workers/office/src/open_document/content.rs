//! The paragraphs, lists and frames of an OpenDocument file.

use std::collections::HashMap;

use super::lists::List;
use super::styles::Styles;
use super::table::Table;
use crate::Result;
use crate::look::{Color, Look, Shift};
use crate::writer::Writer;
use crate::xml::{Element, Node};

const MAX_LISTS: usize = 50_000;

/// The frames and notes of a paragraph, which are written after it so that they split no sentence.
type Asides<'e> = Vec<(&'e Element, Look)>;

pub struct Content<'a> {
    pub out: &'a mut Writer,
    pub styles: Styles,
    headings: List,
    /// Lists that have ended, for others to continue: by id, and the last of each style.
    ended: HashMap<String, List>,
}

impl<'a> Content<'a> {
    pub fn new(out: &'a mut Writer, styles: Styles) -> Self {
        Self {
            out,
            styles,
            headings: List::default(),
            ended: HashMap::new(),
        }
    }

    pub fn block(&mut self, element: &Element, look: Look) -> Result {
        match element.name() {
            "p" | "h" => self.paragraph(element, look),
            "list" => self.outer_list(element, look),
            "table" => {
                let (mut table, look) =
                    (Table::default(), self.styles.look("table", element, look));
                self.out.blank_line();
                element
                    .children()
                    .try_for_each(|child| table.add(child, look, self))?;
                self.out.blank_line();
                Ok(())
            }
            "section" => {
                let is_hidden = element.is("display", "none")
                    || (element.is("display", "condition")
                        && element.flag("is-hidden") != Some(false));
                self.blocks(
                    element,
                    self.styles
                        .look("section", element, look)
                        .removed_if(is_hidden),
                )
            }
            "annotation" | "tracked-changes" => self.blocks(element, look.removed_if(true)),
            // A presentation's page of notes.
            "notes" if element.text().trim().is_empty() => Ok(()),
            "notes" => {
                self.out.heading("Notes", look)?;
                self.blocks(element, look)
            }
            _ => self.drawing(element, look),
        }
    }

    pub fn blocks(&mut self, parent: &Element, look: Look) -> Result {
        parent
            .children()
            .try_for_each(|child| self.block(child, look))
    }

    /// A frame or a shape, or any other element around paragraphs.
    pub fn drawing(&mut self, element: &Element, look: Look) -> Result {
        let look = match element.name() {
            "title" | "desc" => {
                return self
                    .out
                    .text(&(element.text() + "\n"), look.removed_if(true));
            }
            "g" => look.on(Some(Color::Unknown)),
            "frame" | "custom-shape" | "rect" | "ellipse" => {
                // A shape without a colour of its own has the program's.
                let look = look.on((element.name() != "frame").then_some(Color::Unknown));
                self.styles.look("graphic", element, look)
            }
            _ => look,
        };
        self.blocks(element, look.removed_if(element.is("display", "none")))
    }

    fn outer_list(&mut self, element: &Element, look: Look) -> Result {
        let name = element.string("style-name");
        let continues = element.flag("continue-numbering") == Some(true);
        let earlier = element
            .get("continue-list")
            .or(continues.then(|| (&name).into()));
        let mut list = earlier
            .and_then(|key| self.ended.get(&*key).cloned())
            .unwrap_or_default();
        if let Some(style) = self.styles.lists.get(&name).filter(|_| !name.is_empty()) {
            list.style = style.clone();
        }
        self.list(element, &mut list, 0, look)?;
        if self.ended.len() < MAX_LISTS {
            self.ended
                .extend([name, element.string("id")].map(|key| (key, list.clone())));
        }
        Ok(())
    }

    fn list(&mut self, element: &Element, list: &mut List, depth: usize, look: Look) -> Result {
        for item in element.children() {
            for (index, child) in item
                .children()
                .filter(|child| child.name() != "number")
                .enumerate()
            {
                if child.name() == "list" {
                    self.list(child, list, depth + 1, look)?;
                    continue;
                }
                if index == 0
                    && item.name() == "list-item"
                    && let Some(label) = list.next(depth, item)
                {
                    self.out.label(depth, &label);
                }
                self.block(child, look)?;
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, paragraph: &Element, outer: Look) -> Result {
        let is_hidden = (paragraph.find("hidden-paragraph"))
            .is_some_and(|field| field.flag("is-hidden") != Some(false));
        let look = self
            .styles
            .look("paragraph", paragraph, outer)
            .removed_if(is_hidden);
        if paragraph.name() == "h"
            && look.is_seen()
            && paragraph.flag("is-list-header") != Some(true)
            && let Some(style) = self.styles.lists.get("")
        {
            self.headings.style = style.clone();
            let depth = paragraph
                .number("outline-level")
                .unwrap_or(1usize)
                .saturating_sub(1);
            if let Some(label) = self
                .headings
                .next(depth, paragraph)
                .filter(|label| label != "-")
            {
                self.out.label(0, &label);
            }
        }
        let mut asides = Asides::new();
        self.inline(paragraph, look, &mut asides)?;
        self.out.end_paragraph();
        if paragraph.nodes.is_empty() && look.is_seen() {
            self.out.blank_line();
        }
        for (aside, text) in asides {
            let look = outer.removed_if(text.is_removed || text.is_hidden == Some(true));
            if let Some(mark) = aside.child("note-citation") {
                self.out
                    .text(&(mark.text() + " "), look.shifted(Shift::Raised))?;
            }
            self.block(aside, look)?;
        }
        Ok(())
    }

    fn inline<'e>(&mut self, parent: &'e Element, look: Look, asides: &mut Asides<'e>) -> Result {
        for node in &parent.nodes {
            let element = match node {
                Node::Text(text) => {
                    self.out.text(&collapse_blanks(text), look)?;
                    continue;
                }
                Node::Element(element) => element,
            };
            match element.name() {
                "s" => self.out.text(" ", look)?,
                "tab" => self.out.text("\t", look)?,
                "line-break" => self.out.text("\n", look)?,
                "span" => self.inline(element, self.styles.look("text", element, look), asides)?,
                "a" => {
                    let start = self.out.position();
                    self.inline(element, self.styles.look("text", element, look), asides)?;
                    self.out.link(start, &element.string("href"))?;
                }
                "hidden-text" => {
                    let look = look.removed_if(element.flag("is-hidden") != Some(false));
                    self.out.text(&element.string("string-value"), look)?;
                }
                "note" => {
                    let mark = element.child("note-citation").map(Element::text);
                    self.out
                        .text(&mark.unwrap_or_default(), look.shifted(Shift::Raised))?;
                    asides.push((element, look));
                }
                "number" | "binary-data" => {}
                "frame" | "g" | "annotation" | "custom-shape" | "rect" | "ellipse" | "line" => {
                    asides.push((element, look))
                }
                _ if element.find("p").is_some() => asides.push((element, look)),
                "script" | "desc" => self.out.hide(&element.text()),
                _ => self.inline(
                    element,
                    look.removed_if(element.is("display", "none")),
                    asides,
                )?,
            }
        }
        Ok(())
    }
}

/// Each run of blanks and line ends in the markup is one space.
fn collapse_blanks(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_ascii_whitespace() {
            true if collapsed.ends_with(' ') => {}
            true => collapsed.push(' '),
            false => collapsed.push(c),
        }
    }
    collapsed
}
