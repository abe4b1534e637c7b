//! An attachment's bytes, which are on the disk if they came in a large request or draft.
//!
//! Parsers and builders want a whole text in memory. They get one in which a few random bytes
//! stand in for each such attachment.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use orga_api::{Code, Error, KIB, Result};

/// How many bytes are handled at a time. They make whole lines of base64.
const PIECE: usize = 57 * KIB;

/// Bytes that never change.
#[derive(Clone, Debug)]
pub(crate) enum Blob {
    Held(Arc<[u8]>),
    Spooled {
        file: Arc<File>,
        start: u64,
        size: usize,
    },
}

impl Blob {
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Held(bytes) => bytes.len(),
            Self::Spooled { size, .. } => *size,
        }
    }

    /// All but the last have a multiple of 57 bytes.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = io::Result<Vec<u8>>> + use<> {
        let blob = self.clone();
        (0..self.size()).step_by(PIECE).map(move |offset| {
            let mut piece = vec![0; PIECE.min(blob.size() - offset)];
            match &blob {
                Self::Held(bytes) => io::Read::read_exact(&mut &bytes[offset..], &mut piece)?,
                Self::Spooled { file, start, .. } => {
                    file.read_exact_at(&mut piece, start + offset as u64)?;
                }
            }
            Ok(piece)
        })
    }

    pub(crate) fn is_utf8(&self) -> Result<bool> {
        let mut unchecked = Vec::new();
        for piece in self.pieces() {
            unchecked.extend(piece.map_err(disk_error)?);
            match str::from_utf8(&unchecked) {
                Ok(_) => unchecked.clear(),
                // A character that the next piece completes.
                Err(cut) if cut.error_len().is_none() => drop(unchecked.drain(..cut.valid_up_to())),
                Err(_) => return Ok(false),
            }
        }
        Ok(unchecked.is_empty())
    }
}

impl From<&[u8]> for Blob {
    fn from(bytes: &[u8]) -> Self {
        Self::Held(bytes.into())
    }
}

#[cfg(test)]
impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        (self.pieces().map(io::Result::unwrap)).eq(other.pieces().map(io::Result::unwrap))
    }
}

/// Random, so that no real attachment is taken for one.
pub(crate) type StandIn = [u8; 16];

/// What each stand-in stands for.
#[derive(Clone, Debug, Default)]
pub(crate) struct StandIns(HashMap<StandIn, Blob>);

impl StandIns {
    pub(crate) fn add(&mut self, blob: Blob) -> StandIn {
        let stand_in = uuid::Uuid::new_v4().into_bytes();
        self.0.insert(stand_in, blob);
        stand_in
    }

    pub(crate) fn remove(&mut self, stand_in: &StandIn) {
        self.0.remove(stand_in);
    }

    pub(crate) fn get(&self, bytes: &[u8]) -> Option<&Blob> {
        self.0.get(bytes)
    }

    /// What these bytes stand for, or else they themselves.
    pub(crate) fn resolve(&self, bytes: &[u8]) -> Blob {
        self.get(bytes).cloned().unwrap_or_else(|| bytes.into())
    }
}

/// Decodes base64 texts, one after the other, into a file. That has no name, so it is gone with
/// the last [`Blob`] in it, and after a crash.
pub(crate) struct Spool {
    folder: Arc<Path>,
    file: Option<Arc<File>>,
    /// Where the current text's bytes begin, and how many are written.
    start: u64,
    size: usize,
    digits: Vec<u8>,
    is_damaged: bool,
}

impl Spool {
    pub(crate) fn new(folder: Arc<Path>) -> Self {
        Self {
            folder,
            file: None,
            start: 0,
            size: 0,
            digits: Vec::new(),
            is_damaged: false,
        }
    }

    /// Takes more of the current text.
    pub(crate) fn push(&mut self, digits: &[u8]) -> Result<()> {
        self.digits.extend_from_slice(digits);
        if self.digits.len() > PIECE {
            // Something is left over, so these are not the end and can have no padding.
            let count = (self.digits.len() - 1) / 4 * 4;
            self.is_damaged |= self.digits[count - 1] == b'=';
            self.write(count).map_err(disk_error)?;
        }
        Ok(())
    }

    /// Ends the current text. `None` if it was not base64.
    pub(crate) fn finish(&mut self) -> Result<Option<Blob>> {
        self.write(self.digits.len()).map_err(disk_error)?;
        let (start, size) = (self.start, std::mem::take(&mut self.size));
        self.start += size as u64;
        let blob = match self.file.clone() {
            Some(file) => Blob::Spooled { file, start, size },
            None => Blob::Held(Arc::default()),
        };
        Ok((!std::mem::take(&mut self.is_damaged)).then_some(blob))
    }

    fn write(&mut self, count: usize) -> io::Result<()> {
        let decoded = STANDARD.decode(self.digits.drain(..count).as_slice());
        self.is_damaged |= decoded.is_err();
        let bytes = decoded.unwrap_or_default();
        if bytes.is_empty() {
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?.into()),
        };
        file.write_all_at(&bytes, self.start + self.size as u64)?;
        self.size += bytes.len();
        Ok(())
    }
}

pub(crate) fn disk_error(error: io::Error) -> Error {
    Code::Unavailable
        .because(format!(
            "large attachments cannot be kept in the state folder: {}",
            error.kind()
        ))
        .hint("An operator must check that folder and the space on its disk.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spooled(spool: &mut Spool, text: &str) -> Option<Blob> {
        for piece in text.as_bytes().chunks(1001) {
            spool.push(piece).unwrap();
        }
        spool.finish().unwrap()
    }

    #[test]
    fn each_text_is_decoded_as_if_it_had_come_whole() {
        let mut spool = Spool::new(std::env::temp_dir().into());
        let padded = STANDARD.encode([7; 43_542 - 1]);
        for text in ["QUJ", "QU JD", &padded.repeat(3)] {
            assert_eq!(spooled(&mut spool, text), None);
        }
        for size in [0, 1, PIECE, 3 * PIECE + 2] {
            let bytes: Vec<u8> = (0..251).cycle().take(size).collect();
            let blob = spooled(&mut spool, &STANDARD.encode(&bytes));
            assert_eq!(blob, Some(bytes[..].into()));
        }
    }

    #[test]
    fn a_character_may_span_two_pieces() {
        let text = format!("x{}", "ü".repeat(PIECE));
        let is_utf8 = |end: usize| Blob::from(&text.as_bytes()[..end]).is_utf8().unwrap();
        assert!(is_utf8(text.len()) && !is_utf8(text.len() - 1));
    }
}
