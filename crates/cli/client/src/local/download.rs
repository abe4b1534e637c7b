//! `attachment --output`: the bytes come in chunks, and the client writes them.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use orga_api::mail_read::{Attachment, CAPABILITY, check_attachment_size};
use orga_api::value::{Bytes, FilePath, invalid};
use orga_api::{Code, Error, Operation, Result, wire};
use orga_terminal::Progress;
use serde_json::{Value, json};

use super::{ask, take};
use crate::Arguments;

pub(super) fn attachment(mut arguments: Arguments) -> Result<Value> {
    let Some(path) = take::<FilePath>(&mut arguments, "output")? else {
        return crate::call(&CAPABILITY, Attachment::ABOUT.name, &arguments);
    };
    if arguments.contains_key("offset") {
        return Err(invalid(
            "--output saves the whole attachment, so it takes no --offset",
        ));
    }
    let failed = |error: std::io::Error| -> Error {
        let error = match error.kind() {
            std::io::ErrorKind::AlreadyExists => invalid("it exists, and no file is overwritten"),
            _ => invalid(format!("cannot write it: {error}")),
        };
        error.within(format!("--output {path}"))
    };
    let mut private = File::options();
    private.write(true).create_new(true).mode(0o600);
    let mut file = private.open(&*path).map_err(failed)?;
    let saved = fetch(arguments.into(), |bytes| {
        file.write_all(bytes).map_err(failed)
    });
    let (media_type, size) = saved.inspect_err(|_| {
        // Half a file would pass for a whole one. If it cannot be removed, the error stands.
        let _ = std::fs::remove_file(&*path);
    })?;
    Ok(json!({
        "ok": true,
        "trust": wire::UNTRUSTED,
        "output": path,
        "type": media_type,
        "size": size,
        "screened": false,
    }))
}

/// Hands each chunk of an attachment to `keep`, and gives its media type and size.
fn fetch(mut asked: Value, mut keep: impl FnMut(&[u8]) -> Result<()>) -> Result<(String, usize)> {
    asked["raw"] = true.into();
    let mut size = 0;
    loop {
        let content = ask::<Attachment>(&CAPABILITY, asked.clone())?;
        let Some(Bytes(chunk)) = content.data else {
            return Err(Code::Internal.because("the daemon sent no bytes"));
        };
        size += chunk.len();
        Progress::received(chunk.len());
        // The daemon checks only an estimate of the size, so the real one may be larger.
        check_attachment_size(size as u64)?;
        keep(&chunk)?;
        match content.next_offset {
            Some(offset) => asked["offset"] = offset.into(),
            None => return Ok((content.media_type, size)),
        }
    }
}
