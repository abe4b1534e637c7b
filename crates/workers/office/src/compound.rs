//! Compound files, which hold the binary formats and every encrypted docx, xlsx and pptx.

use crate::Refusal;

const SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
/// A directory entry starts at a multiple of its length, with its name in UTF-16.
const ENTRY_BYTES: usize = 128;

/// `None` for other files, also for compound ones such as installers and Outlook's messages.
pub fn refusal(bytes: &[u8]) -> Option<Refusal> {
    let has = |name: &str| {
        let units = name.encode_utf16().chain([0]);
        let name = Vec::from_iter(units.flat_map(u16::to_le_bytes));
        (bytes.chunks(ENTRY_BYTES)).any(|entry| entry.starts_with(&name))
    };
    if !bytes.starts_with(SIGNATURE) || has("__properties_version1.0") {
        return None;
    }
    if has("EncryptedPackage") {
        return Some(Refusal::Encrypted);
    }
    let streams = ["WordDocument", "Workbook", "Book", "PowerPoint Document"];
    streams.into_iter().any(has).then_some(Refusal::Legacy)
}
