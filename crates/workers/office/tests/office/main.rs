//! Reads files that the tests write. Each text that a reader would not see has the word `secret`.
#![cfg(test)]

mod equations;
mod excel;
mod limits;
mod open_document;
mod slides;
mod word;

use std::io::{Cursor, Write};

use orga_office::{Refusal, Text};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const MAX_BYTES: usize = 1 << 20;

fn zip<P: AsRef<str>, B: AsRef<[u8]>>(parts: impl IntoIterator<Item = (P, B)>) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_level(Some(1));
    for (path, bytes) in parts {
        archive.start_file(path.as_ref(), options).unwrap();
        archive.write_all(bytes.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each target has its name for its id, and that without digits for its type.
fn relations<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let all = String::from_iter(names.into_iter().map(|name| {
        let kind = name.trim_end_matches(char::is_numeric);
        format!("<Relationship Id='{name}' Type='http://x.example/{kind}' Target='{name}.xml'/>")
    }));
    format!(
        "<Relationships>{all}<Relationship Id='link' Type='http://x.example/hyperlink' \
         Target='https://pay.example/a b' TargetMode='External'/></Relationships>"
    )
}

/// An Office Open XML file in which every part is related to all the others.
fn package(main: impl AsRef<[u8]>, others: &[(&str, &str)]) -> Vec<u8> {
    let related = relations(others.iter().map(|part| part.0));
    let mut parts = vec![
        ("[Content_Types].xml".to_owned(), b"<Types/>".to_vec()),
        (
            "_rels/.rels".to_owned(),
            relations(["officeDocument"]).into(),
        ),
    ];
    let others = others.iter().map(|(name, xml)| (*name, xml.as_bytes()));
    for (name, xml) in others.chain([("officeDocument", main.as_ref())]) {
        parts.push((format!("{name}.xml"), xml.to_vec()));
        parts.push((format!("_rels/{name}.xml.rels"), related.clone().into()));
    }
    zip(parts)
}

fn read(file: &[u8]) -> Result<Text, Refusal> {
    orga_office::read(file, MAX_BYTES).expect("an office file")
}

#[track_caller]
fn assert_reads(file: &[u8], lines: &[&str], secrets: usize) {
    let text = read(file).unwrap();
    assert_eq!(Vec::from_iter(text.shown.lines()), lines);
    assert_eq!(
        text.hidden.matches("secret").count(),
        secrets,
        "{}",
        text.hidden
    );
    assert!(!text.is_truncated);
}
