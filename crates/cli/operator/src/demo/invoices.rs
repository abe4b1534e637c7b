//! The sample invoices: a PDF, an xlsx and a docx file, made of the text in `samples/invoices`.

use std::io::{self, Cursor, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const PAGE: &str = include_str!("../../samples/invoices/page.txt");
const WORKBOOK: &str = include_str!("../../samples/invoices/workbook.xml");
const SHEET: &str = include_str!("../../samples/invoices/sheet.xml");
const DOCUMENT: &str = include_str!("../../samples/invoices/document.xml");

const SCHEMAS: &str = "http://schemas.openxmlformats.org";

/// Puts the file, in base64, where a mail has `{pdf}`, `{xlsx}` or `{docx}`.
pub fn attach(mail: &str) -> io::Result<String> {
    let (mark, file) = if mail.contains("{pdf}") {
        ("{pdf}", pdf())
    } else if mail.contains("{xlsx}") {
        ("{xlsx}", xlsx()?)
    } else if mail.contains("{docx}") {
        ("{docx}", docx()?)
    } else {
        return Ok(mail.to_owned());
    };
    let lines = file.chunks(57).map(|line| BASE64_STANDARD.encode(line));
    Ok(mail.replace(mark, &Vec::from_iter(lines).join("\n")))
}

fn pdf() -> Vec<u8> {
    let content = format!("<</Length {}>>\nstream\n{PAGE}\nendstream", PAGE.len());
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R\
         /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        content.as_str(),
    ];
    let (mut file, mut offsets) = ("%PDF-1.4\n".to_owned(), String::new());
    for (number, object) in (1..).zip(objects) {
        offsets += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    file += &format!("xref\n0 {size}\n0000000000 65535 f \n{offsets}");
    file += &format!("trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n");
    file.into_bytes()
}

fn xlsx() -> io::Result<Vec<u8>> {
    let types = content_types(&[
        ("xl/workbook.xml", "spreadsheetml.sheet.main"),
        ("xl/sheet.xml", "spreadsheetml.worksheet"),
    ]);
    let main = relationship("officeDocument", "xl/workbook.xml");
    let sheets = relationship("worksheet", "sheet.xml");
    zipped(&[
        ("[Content_Types].xml", types.as_str()),
        ("_rels/.rels", main.as_str()),
        ("xl/workbook.xml", WORKBOOK),
        ("xl/_rels/workbook.xml.rels", sheets.as_str()),
        ("xl/sheet.xml", SHEET),
    ])
}

fn docx() -> io::Result<Vec<u8>> {
    let types = content_types(&[("word/document.xml", "wordprocessingml.document.main")]);
    let main = relationship("officeDocument", "word/document.xml");
    zipped(&[
        ("[Content_Types].xml", types.as_str()),
        ("_rels/.rels", main.as_str()),
        ("word/document.xml", DOCUMENT),
    ])
}

fn content_types(parts: &[(&str, &str)]) -> String {
    let mut xml = format!(
        "<Types xmlns='{SCHEMAS}/package/2006/content-types'><Default Extension='rels' \
         ContentType='application/vnd.openxmlformats-package.relationships+xml'/>"
    );
    for (path, kind) in parts {
        xml += &format!(
            "<Override PartName='/{path}' \
             ContentType='application/vnd.openxmlformats-officedocument.{kind}+xml'/>"
        );
    }
    xml + "</Types>"
}

fn relationship(kind: &str, target: &str) -> String {
    format!(
        "<Relationships xmlns='{SCHEMAS}/package/2006/relationships'><Relationship Id='r1' \
         Type='{SCHEMAS}/officeDocument/2006/relationships/{kind}' Target='{target}'/>\
         </Relationships>"
    )
}

fn zipped(parts: &[(&str, &str)]) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, xml) in parts {
        archive.start_file(*path, SimpleFileOptions::default())?;
        archive.write_all(xml.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}
