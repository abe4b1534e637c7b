//! Word documents: the headers, the body, the notes and the footers, in that order.

mod content;
mod drawings;
mod fields;
mod numbering;
mod styles;

use std::collections::HashSet;

use content::Content;
use numbering::Numbering;
use styles::Styles;

use crate::look::{Color, Look, Shift};
use crate::package::{Package, Relations};
use crate::slides::write_diagram;
use crate::writer::Writer;
use crate::xml::Part;
use crate::{Refusal, Result};

pub fn write(package: &mut Package, path: &str, mut part: Part, out: &mut Writer) -> Result {
    let relations = package.relations(path)?;
    out.hide(&package.tree(relations.first("comments"))?.text());
    let styles = Styles::new(&package.tree(relations.first("styles"))?);
    let numbering = Numbering::new(&package.tree(relations.first("numbering"))?);
    let settings = package.tree(relations.first("settings"))?;
    let mut margins = Margins {
        has_even_pages: settings.switch("evenAndOddHeaders") == Some(true),
        ..Margins::default()
    };
    drop(settings);
    match margins.scan(&mut part, &relations) {
        Err(Refusal::TooLarge) => {}
        outcome => outcome?,
    }

    let mut content = Content::new(out, styles, numbering, margins.page);
    write_margins(package, &margins.headers, &mut content)?;
    let notes = ["footnote", "endnote"].map(|kind| {
        let path = relations.first(&format!("{kind}s"));
        (kind, path.map(str::to_owned))
    });
    content.relations = relations;
    let mut part = part.rewind();
    part.find(&["body"])?.ok_or(Refusal::Damaged)?;
    while let Some(block) = part.next()? {
        content.block(&part.fill(block)?, Look::default())?;
        for (path, look) in std::mem::take(&mut content.diagrams) {
            write_diagram(package, &path, look, content.out)?;
        }
    }
    drop(part);
    for (kind, path) in notes {
        if let Some(path) = path.filter(|path| package.has(path)) {
            write_notes(package, &path, kind, &mut content)?;
        }
    }
    write_margins(package, &margins.footers, &mut content)
}

/// What is around the body. Headers and footers are paths, with whether a page shows them.
#[derive(Default)]
struct Margins {
    has_even_pages: bool,
    headers: Vec<(String, bool)>,
    footers: Vec<(String, bool)>,
    page: Option<Color>,
}

impl Margins {
    fn scan(&mut self, part: &mut Part, relations: &Relations) -> Result {
        let mut seen = HashSet::new();
        while let Some(section) = part.find(&["sectPr", "background"])? {
            let section = part.fill(section)?;
            if section.name() == "background" {
                self.page = match section.children().next() {
                    Some(_) => Some(Color::Unknown),
                    None => Color::from_hex(&section.string("color")),
                };
            }
            let has_title_page = section.switch("titlePg") == Some(true);
            for reference in section.children() {
                let list = match reference.name() {
                    "headerReference" => &mut self.headers,
                    "footerReference" => &mut self.footers,
                    _ => continue,
                };
                let is_used = match reference.get("type").as_deref() {
                    Some("first") => has_title_page,
                    Some("even") => self.has_even_pages,
                    _ => true,
                };
                let path = relations.part(reference);
                let path = path.filter(|&path| seen.insert((path, is_used)));
                list.extend(path.map(|path| (path.to_owned(), is_used)));
            }
        }
        Ok(())
    }
}

fn write_margins(package: &mut Package, parts: &[(String, bool)], content: &mut Content) -> Result {
    for (path, is_used) in parts {
        content.relations = package.relations(path)?;
        content.out.blank_line();
        let look = Look::default().removed_if(!is_used);
        content.block(&package.tree(Some(path))?, look)?;
        content.out.blank_line();
    }
    Ok(())
}

/// A note that no visible mark refers to is hidden.
fn write_notes(package: &mut Package, path: &str, kind: &str, content: &mut Content) -> Result {
    content.relations = package.relations(path)?;
    content.out.blank_line();
    let mut part = package.part(path)?;
    while let Some(note) = part.find(&[kind])? {
        let mark = content.note_mark(kind, &note.string("id"));
        let look = Look::default().removed_if(mark.is_none());
        (content.out).text(&mark.unwrap_or_default(), look.shifted(Shift::Raised))?;
        content.block(&part.fill(note)?, look)?;
    }
    Ok(())
}
