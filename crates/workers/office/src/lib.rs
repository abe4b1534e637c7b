//! The text of documents, spreadsheets and presentations, as a reader sees it.
//!
//! A reader stops with [`Refusal::TooLarge`] at any limit. What it has written by then is the
//! truncated text.

mod compound;
mod equation;
mod excel;
mod look;
mod merges;
mod number;
mod open_document;
mod package;
mod slides;
mod word;
mod writer;
mod xml;

use package::Package;
use writer::Writer;

/// What an office file says.
#[derive(Debug)]
pub struct Text {
    /// What a reader sees. It is not cleaned, and has each link as `text <URL>`.
    pub shown: String,
    /// What a reader does not see, such as hidden sheets, deleted revisions and comments.
    pub hidden: String,
    /// A reader would see more than `shown` has.
    pub is_truncated: bool,
}

/// Why an office file is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the file is encrypted with a password")]
    Encrypted,
    #[error("the file is too large or too deeply nested when it is unpacked")]
    TooLarge,
    #[error("the file is damaged")]
    Damaged,
    #[error(
        "the file is in a binary format (doc, xls, xlsb or ppt); ask for docx, xlsx, pptx or PDF"
    )]
    Legacy,
}

type Result<T = (), E = Refusal> = std::result::Result<T, E>;

/// Up to `max_bytes` of shown text, and as much of hidden text.
///
/// `None` if the bytes are no office file, as an ordinary zip file is not.
pub fn read(bytes: &[u8], max_bytes: usize) -> Option<Result<Text>> {
    if let Some(refusal) = compound::refusal(bytes) {
        return Some(Err(refusal));
    }
    let Some(mut package) = Package::open(bytes) else {
        return package::starts_as_one(bytes).then_some(Err(Refusal::Damaged));
    };
    let mut out = Writer::new(max_bytes);
    let outcome = write(&mut package, &mut out).transpose()?;
    if package.has_bomb && out.has_only_headings() {
        return Some(Err(Refusal::TooLarge));
    }
    Some(out.finish(outcome))
}

/// `None` if the package holds something else, as that of an e-book or a drawing does.
fn write(package: &mut Package, out: &mut Writer) -> Result<Option<()>> {
    if open_document::is_in(package) {
        return open_document::write(package, out).map(Some);
    }
    if !package.has("[Content_Types].xml") {
        return Ok(None);
    }
    let relations = package.relations("")?;
    let Some(main) = relations.first("officeDocument") else {
        return Ok(None);
    };
    if main.ends_with(".bin") {
        return Err(Refusal::Legacy);
    }
    let mut part = package.part(main)?;
    let root = part.next()?.ok_or(Refusal::Damaged)?;
    match root.name() {
        "document" => word::write(package, main, part, out).map(Some),
        "workbook" => excel::write(package, main, part, out).map(Some),
        "presentation" => slides::write(package, main, part.fill(root)?, out).map(Some),
        _ => Ok(None),
    }
}
