//! Values as the index stores them: postcard in zlib, whose checksum shows any damage.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) struct Packed {
    pub(super) bytes: Vec<u8>,
    /// Before it was compressed.
    pub(crate) size: usize,
}

impl Packed {
    pub(crate) fn new(value: &impl Serialize) -> Self {
        let plain = postcard::to_stdvec(value).expect("all its lists have a known length");
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
        let bytes = encoder.write_all(&plain).and_then(|()| encoder.finish());
        Self {
            bytes: bytes.expect("writing to memory does not fail"),
            size: plain.len(),
        }
    }
}

pub(super) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> rusqlite::Result<T> {
    let damaged =
        |error| rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Blob, error);
    let mut plain = Vec::new();
    (ZlibDecoder::new(bytes).read_to_end(&mut plain)).map_err(|error| damaged(error.into()))?;
    postcard::from_bytes(&plain).map_err(|error| damaged(error.into()))
}
