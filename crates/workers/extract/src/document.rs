//! The text of a file that is no archive.

use encoding_rs::Encoding;
use orga_extract_protocol::{Content, MAX_TEXT, Refusal};

/// A PDF's header may stand anywhere in so many bytes at its start. They also tell text from data.
const START: usize = 1024;

/// `None` if it is no office file.
pub(crate) fn office(file: &[u8]) -> Option<Result<Content, Refusal>> {
    Some(match orga_office::read(file, MAX_TEXT)? {
        Ok(read) => Ok(text(read.shown, read.hidden, read.is_truncated)),
        Err(orga_office::Refusal::Encrypted) => Err(Refusal::Encrypted),
        Err(orga_office::Refusal::TooLarge) => Err(Refusal::TooLarge),
        Err(orga_office::Refusal::Damaged) => Err(Refusal::Damaged),
        Err(orga_office::Refusal::Legacy) => Err(Refusal::Legacy),
    })
}

pub(crate) fn pdf(file: Vec<u8>) -> Result<Content, Refusal> {
    let refusal = match contains(&file, b"/Encrypt") {
        true => Refusal::Encrypted,
        false => Refusal::Damaged,
    };
    let (mut shown, mut hidden) = (String::new(), String::new());
    for page in orga_pdf::read(file).ok_or(refusal)? {
        for (all, more) in [(&mut shown, page.shown), (&mut hidden, page.hidden)] {
            if !more.is_empty() {
                all.extend([&more, "\n\n"]);
            }
        }
    }
    if shown.is_empty() && hidden.is_empty() {
        return Err(Refusal::Scan);
    }
    Ok(text(shown, hidden, false))
}

/// A file that begins like none of the worker's formats.
pub(crate) fn other(mut file: Vec<u8>) -> Result<Content, Refusal> {
    let start = &file[..file.len().min(START)];
    if contains(start, b"%PDF-") && file.trim_ascii_end().ends_with(b"%%EOF") {
        return pdf(file);
    }
    let is_data = |byte: &u8| matches!(byte, 0..=7 | 16..=25);
    if start.iter().any(is_data) && Encoding::for_bom(start).is_none() {
        return Err(Refusal::Unknown);
    }
    let size = file.len() as u64;
    file.truncate(MAX_TEXT);
    Ok(Content::Source { start: file, size })
}

fn text(mut shown: String, mut hidden: String, mut is_truncated: bool) -> Content {
    for text in [&mut shown, &mut hidden] {
        is_truncated |= text.len() > MAX_TEXT;
        text.truncate(text.floor_char_boundary(MAX_TEXT));
    }
    Content::Text {
        shown,
        hidden,
        is_truncated,
    }
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
