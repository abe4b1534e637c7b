//! Why a file is not read, in words.

use orga_api::value::size_in_words;
use orga_api::{Code, Error};
use orga_extract_protocol::{MAX_DEPTH, MAX_FILE, MAX_MEMORY, MAX_SAVED, MAX_SECONDS, Refusal};
use orga_screen::Attachment;

use crate::screened::Screened;

const SAVE_IT: &str = "Save it with --output, if you have `raw_attachments`.";
const ASK_FOR_ANOTHER: &str = "Tell the owner, or ask its sender for it in another form.";

pub(super) fn refused(refusal: Refusal, file: &Attachment) -> Error {
    let unsupported = |cause: &str, hint| Code::Unsupported.because(cause).hint(hint);
    let too_large = |cause: String| Code::TooLarge.because(cause).hint(ASK_FOR_ANOTHER);
    match refusal {
        Refusal::Unknown => {
            let kind = &file.media_type;
            let cause = format!("an attachment of type {kind} cannot be read as text");
            unsupported(&cause, SAVE_IT)
        }
        Refusal::Scan => unsupported("this PDF has no text; it may be a scan", SAVE_IT),
        Refusal::Legacy => unsupported(
            "this file is in an old Office format (doc, xls or ppt), which cannot be read",
            SAVE_IT,
        ),
        Refusal::Compression => unsupported(
            "this file is packed by a rare method, which cannot be read",
            ASK_FOR_ANOTHER,
        ),
        Refusal::Encrypted => unsupported(
            "this file is encrypted: it needs a password or a key",
            ASK_FOR_ANOTHER,
        ),
        Refusal::Damaged => unsupported("this file cannot be read; it may be damaged", SAVE_IT),
        Refusal::Exhausted => {
            let memory = size_in_words(MAX_MEMORY);
            let cause = format!("this file cannot be read in {MAX_SECONDS} seconds and {memory}");
            unsupported(&cause, SAVE_IT)
        }
        Refusal::TooLarge => too_large(format!(
            "this file unpacks to too much; one in an archive may have {}",
            size_in_words(MAX_FILE)
        )),
        Refusal::TooDeep => too_large(format!(
            "this archive is nested too deeply; files are read up to {MAX_DEPTH} archives deep"
        )),
    }
}

pub(super) fn too_large_to_save() -> Error {
    let limit = size_in_words(MAX_SAVED);
    Code::TooLarge
        .because(format!(
            "a file of over {limit} is not saved out of its archive"
        ))
        .hint("Save the whole attachment instead.")
}

pub(super) fn no_such_file(archive: &Attachment, number: u16) -> Error {
    let part = &archive.part;
    Code::NotFound
        .because(format!("this message has no attachment {part}.{number}"))
        .hint(format!(
            "If {part} is an archive, reading it lists its `parts`."
        ))
}

pub(super) fn no_such_part(message: &Screened<'_>, number: &str) -> Error {
    if message.facts.has_unknown_parts {
        return Code::NotFound
            .because(format!(
                "attachment {number} is not in the start of this message"
            ))
            .hint("Only that could be read. The owner's mail program shows the rest.");
    }
    Code::NotFound
        .because(format!("this message has no attachment {number}"))
        .hint("`show` lists the `part` of each.")
}
