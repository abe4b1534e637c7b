//! `attachment --output`: the bytes come in chunks, and the client writes them.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use orga_api::mail_read::{Attachment, AttachmentContent, CAPABILITY, check_attachment_size};
use orga_api::value::{FilePath, invalid};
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
    let options = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(&*path);
    let mut file = options.map_err(failed)?;

    let mut size = 0;
    let saved = fetch(arguments.into(), |bytes| {
        size += bytes.len();
        Progress::received(bytes.len());
        // The daemon checks only an estimate of the size, so the real one may be larger.
        check_attachment_size(size as u64)?;
        file.write_all(bytes).map_err(failed)
    });
    let content = saved.inspect_err(|_| {
        // Half a file would pass for a whole one. If it cannot be removed, the error stands.
        let _ = std::fs::remove_file(&*path);
    })?;
    Ok(json!({
        "ok": true,
        "trust": wire::UNTRUSTED,
        "output": path,
        "type": content.media_type,
        "size": size,
        "screened": false,
    }))
}

/// Hands each chunk of an attachment's bytes to `keep`.
pub(super) fn fetch(
    mut arguments: Value,
    mut keep: impl FnMut(&[u8]) -> Result<()>,
) -> Result<AttachmentContent> {
    arguments["raw"] = true.into();
    loop {
        let mut content = ask::<Attachment>(&CAPABILITY, arguments.clone())?;
        let data = content.data.take();
        keep(
            &data
                .ok_or_else(|| Code::Internal.because("the daemon sent no bytes"))?
                .0,
        )?;
        match content.next_offset {
            Some(offset) => arguments["offset"] = offset.into(),
            None => return Ok(content),
        }
    }
}
