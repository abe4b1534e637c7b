//! Files that flags name. The client opens them, with the caller's rights.

use std::fs::File;
use std::io::Read;

use orga_api::value::{invalid, size_in_words};
use orga_api::{Code, Result, text_file};
use orga_terminal::Progress;

/// The bytes of a file, or of stdin for `-`. No more than `limit` are read.
pub(crate) fn read(path: &str, limit: usize) -> Result<Vec<u8>> {
    read_if_within(path, limit)?.ok_or_else(|| too_large(limit))
}

/// The text of a file, if that is at most `limit` bytes as UTF-8.
pub(crate) fn read_text(path: &str, limit: usize) -> Result<String> {
    // UTF-16 doubles the size, and so can CRLF.
    let bytes = read_if_within(path, 4 * limit)?;
    let text = bytes.map(|bytes| text_file::decode(&bytes)).transpose()?;
    text.filter(|text| text.len() <= limit)
        .ok_or_else(|| too_large(limit))
}

fn read_if_within(path: &str, limit: usize) -> Result<Option<Vec<u8>>> {
    let read = || {
        let source: Box<dyn Read> = match path {
            "-" => {
                Progress::stop();
                Box::new(std::io::stdin())
            }
            _ => Box::new(File::open(path)?),
        };
        let mut bytes = Vec::new();
        source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        Ok((bytes.len() <= limit).then_some(bytes))
    };
    read().map_err(|error: std::io::Error| invalid(format!("cannot read it: {error}")))
}

fn too_large(limit: usize) -> orga_api::Error {
    Code::TooLarge.because(format!("at most {}", size_in_words(limit)))
}
