//! PowerPoint presentations: each slide's number, its shapes, and its speaker's notes.

mod canvas;
mod shapes;
mod theme;

use std::collections::HashMap;

use canvas::{Area, Canvas};
use shapes::placeholder;
pub use shapes::{Shapes, write_diagram};
pub use theme::Theme;

use crate::look::{Color, Look};
use crate::package::{Package, Relations};
use crate::writer::Writer;
use crate::xml::Element;
use crate::{Refusal, Result};

const MAX_LAYOUTS: usize = 1000;

pub fn write(package: &mut Package, path: &str, root: Element, out: &mut Writer) -> Result {
    let relations = package.relations(path)?;
    let size = root
        .child("sldSz")
        .and_then(|size| Some(Area([(0.0, size.number("cx")?), (0.0, size.number("cy")?)])));
    let slides = root.all("sldIdLst").flat_map(Element::children);
    let slides = Vec::from_iter(slides.map(|slide| relations.part(slide)));
    drop(root);
    let mut layouts = HashMap::new();
    for (index, path) in slides.into_iter().enumerate() {
        let path = path
            .filter(|path| package.has(path))
            .ok_or(Refusal::Damaged)?;
        let relations = package.relations(path)?;
        let layout = relations.first("slideLayout").unwrap_or_default();
        if layouts.len() > MAX_LAYOUTS {
            layouts.clear();
        }
        if !layouts.contains_key(layout) {
            layouts.insert(layout.to_owned(), layout_canvas(package, layout)?);
        }
        let mut canvas = layouts[layout].clone();
        let slide = package.tree(Some(path))?;
        let look = Look::default().removed_if(slide.flag("show") == Some(false));
        out.heading(&format!("Slide {}", index + 1), look)?;
        canvas.start(&slide);
        for shape in shapes_of(&slide) {
            let area = Area::of(shape);
            let is_outside = size
                .zip(area)
                .is_some_and(|(slide, area)| !slide.overlaps(area));
            let look = look.removed_if(is_outside).on(Some(canvas.behind(area)));
            Shapes {
                theme: &canvas.theme,
                relations: &relations,
            }
            .write(package, shape, look, out)?;
            canvas.paint(shape);
        }
        drop(slide);
        notes(package, &relations, look, out)?;
    }
    Ok(())
}

fn shapes_of(page: &Element) -> impl Iterator<Item = &Element> {
    page.at("cSld/spTree")
        .into_iter()
        .flat_map(Element::children)
}

/// What a layout and its master paint.
fn layout_canvas(package: &mut Package, layout: &str) -> Result<Canvas> {
    let of_layout = package.relations(layout)?;
    let master = of_layout.first("slideMaster");
    let of_master = package.relations(master.unwrap_or_default())?;
    let mut canvas = Canvas::new(Theme::new(&package.tree(of_master.first("theme"))?));
    for path in [master, Some(layout)] {
        let page = package.tree(path)?;
        canvas.start(&page);
        shapes_of(&page).for_each(|shape| canvas.paint(shape));
    }
    Ok(canvas)
}

/// The notes are shown, as they are under a slide in PowerPoint's usual view. Comments are not.
fn notes(package: &mut Package, slide: &Relations, look: Look, out: &mut Writer) -> Result {
    for comment in package.tree(slide.first("comments"))?.children() {
        out.hide(&comment.text());
    }
    let Some(path) = slide.first("notesSlide") else {
        return Ok(());
    };
    let shapes = Shapes {
        theme: &Theme::default(),
        relations: &package.relations(path)?,
    };
    for shape in shapes_of(&package.tree(Some(path))?) {
        let kind = placeholder(shape).map(|own| own.string("type"));
        match kind.as_deref() {
            Some("body") if !shape.text().trim().is_empty() => {
                out.heading("Notes", look)?;
                shapes.write(package, shape, look.on(Some(Color::WHITE)), out)?;
            }
            Some("sldNum") => {}
            _ => shapes.write(package, shape, look.removed_if(true), out)?,
        }
    }
    Ok(())
}
