//! Turns a draft's files into wire arguments.

use std::path::Path;

use orga_api::mail_draft::{
    CAPABILITY, Create, File, MAX_ATTACHED_BYTES, MAX_BODY_BYTES, Update, attached_bytes,
    check_attached_bytes,
};
use orga_api::value::{Bytes, FilePath, invalid};
use orga_api::{Operation, Result};
use serde_json::{Value, json};

use super::{read_body, take};
use crate::{Arguments, files};

pub(super) fn create(mut arguments: Arguments) -> Result<Value> {
    read_body(&mut arguments, MAX_BODY_BYTES)?;
    read_attachments(&mut arguments)?;
    crate::call(&CAPABILITY, Create::ABOUT.name, &arguments)
}

pub(super) fn update(mut arguments: Arguments) -> Result<Value> {
    if read_body(&mut arguments, MAX_BODY_BYTES)? == Some(0) {
        // This is more often a failed pipe than an intention.
        return Err(invalid("--body-file is empty").hint("To remove the body, give --clear body."));
    }
    read_attachments(&mut arguments)?;
    crate::call(&CAPABILITY, Update::ABOUT.name, &arguments)
}

/// Turns `attach` into more `attachments`.
fn read_attachments(arguments: &mut Arguments) -> Result<()> {
    let Some(paths) = take::<Vec<FilePath>>(arguments, "attach")? else {
        return Ok(());
    };
    let mut attached: Vec<File> = take(arguments, "attachments")?.unwrap_or_default();
    for path in paths {
        let file = read_attachment(&path).map_err(|e| e.within(format!("--attach {path}")))?;
        attached.push(file);
        check_attached_bytes(attached_bytes(&attached))?;
    }
    arguments.insert("attachments".into(), json!(attached));
    Ok(())
}

fn read_attachment(path: &str) -> Result<File> {
    let name = Path::new(path).file_name().filter(|_| path != "-");
    let name = name.ok_or_else(|| invalid("an attachment needs a file's name"))?;
    Ok(File {
        name: name.to_string_lossy().parse()?,
        media_type: None,
        charset: None,
        data: Bytes(files::read(path, MAX_ATTACHED_BYTES)?),
    })
}
