//! OpenDocument texts, spreadsheets and presentations.

mod content;
mod formats;
mod lists;
mod styles;
mod table;

use content::Content;
use styles::Styles;
use table::Table;

use crate::look::{Color, Look};
use crate::package::Package;
use crate::writer::Writer;
use crate::xml::{Element, Part};
use crate::{Refusal, Result};

const MAX_TYPE_BYTES: usize = 100;

/// Whether the package says that it is one of these, or a template for one.
pub fn is_in(package: &mut Package) -> bool {
    let media_type = package
        .bytes("mimetype", MAX_TYPE_BYTES)
        .unwrap_or_default();
    let kind = media_type.strip_prefix(b"application/vnd.oasis.opendocument.");
    let kinds = ["text", "spreadsheet", "presentation"];
    kind.is_some_and(|kind| kinds.iter().any(|own| kind.starts_with(own.as_bytes())))
}

pub fn write(package: &mut Package, out: &mut Writer) -> Result {
    if package
        .tree(Some("META-INF/manifest.xml"))?
        .find("encryption-data")
        .is_some()
    {
        return Err(Refusal::Encrypted);
    }
    let common = package.tree(Some("styles.xml"))?;
    let mut content = Content::new(out, Styles::default());
    content.styles.add_from(&common, "styles");
    content.styles.add_from(&common, "automatic-styles");
    let mut part = package.part("content.xml")?;
    let mut automatic = Element::default();
    loop {
        let names = ["automatic-styles", "body"];
        match part.find(&names)?.ok_or(Refusal::Damaged)? {
            body if body.name() == "body" => break,
            styles => automatic = part.fill(styles)?,
        }
    }
    content.styles.add(&automatic);
    let kind = part.next()?.ok_or(Refusal::Damaged)?;
    match kind.name() {
        "spreadsheet" => sheets(&mut part, &mut content),
        "presentation" => slides(&mut part, &mut content),
        _ => {
            let look = Look::default().on(content.styles.has_backdrop.then_some(Color::Unknown));
            margins(&common, "header", look, &mut content)?;
            content.styles.add(&automatic);
            drop(automatic);
            while let Some(block) = part.next()? {
                content.block(&part.fill(block)?, look)?;
            }
            margins(&common, "footer", look, &mut content)
        }
    }
}

/// The headers or the footers. Their automatic styles can have the same names as the body's.
fn margins(common: &Element, kind: &str, look: Look, content: &mut Content) -> Result {
    content.styles.add_from(common, "automatic-styles");
    let pages = common.outermost("master-page");
    let next = pages.iter().filter_map(|page| page.get("next-style-name"));
    content.styles.masters.extend(next.map(String::from));
    for (index, page) in pages.into_iter().enumerate() {
        let is_used = index == 0 || content.styles.masters.contains(&page.string("name"));
        for margin in page
            .children()
            .filter(|margin| margin.name().starts_with(kind))
        {
            content.out.blank_line();
            content.blocks(
                margin,
                look.removed_if(!is_used || margin.flag("display") == Some(false)),
            )?;
            content.out.blank_line();
        }
    }
    Ok(())
}

fn sheets(part: &mut Part, content: &mut Content) -> Result {
    while let Some(sheet) = part.next()? {
        if sheet.name() != "table" {
            content.blocks(&part.fill(sheet)?, Look::default().removed_if(true))?;
            continue;
        }
        let look = content.styles.look("table", &sheet, Look::default());
        content
            .out
            .heading(&format!("Sheet: {}", sheet.string("name")), look)?;
        let mut table = Table::sheet();
        while let Some(child) = part.next()? {
            table.add(&part.fill(child)?, look, content)?;
        }
        table.finish(look, content)?;
    }
    Ok(())
}

/// What a master page paints is not worked out, so a slide hides no text by its colour.
fn slides(part: &mut Part, content: &mut Content) -> Result {
    let mut number = 0;
    while let Some(page) = part.next()? {
        let page = part.fill(page)?;
        if page.name() == "page" {
            number += 1;
            let look = content.styles.look("drawing-page", &page, Look::default());
            content.out.heading(&format!("Slide {number}"), look)?;
            content.blocks(&page, look.on(Some(Color::Unknown)))?;
        }
    }
    Ok(())
}
