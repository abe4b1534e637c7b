//! Turns a draft's files, and the message that it answers or forwards, into wire arguments.

use std::path::Path;

use orga_api::mail_draft::{
    self, AccountStatus, Create, File, MAX_ATTACHED_BYTES, MAX_BODY_BYTES, Update,
    check_attached_bytes,
};
use orga_api::mail_read::{self, Item, Message, Reference, Show};
use orga_api::status::Status;
use orga_api::value::{Address, Bytes, FilePath, invalid};
use orga_api::{Code, Operation, Result};
use serde_json::{Value, json};

use super::{answer, ask, download, read_body, take, understand};
use crate::{Arguments, files};

pub(super) fn create(mut arguments: Arguments) -> Result<Value> {
    let reply: Option<Reference> = take(&mut arguments, "reply")?;
    let forward: Option<Reference> = take(&mut arguments, "forward")?;
    let to_all = take(&mut arguments, "all")?.unwrap_or(false);
    let quote = take(&mut arguments, "quote")?.unwrap_or(false);
    if reply.is_none() && (to_all || quote) {
        return Err(invalid("--all and --quote need --reply"));
    }
    read_body(&mut arguments, MAX_BODY_BYTES)?;
    let mut attached = read_attachments(&mut arguments)?;

    let mut warnings = Vec::new();
    let derived = match (reply, forward) {
        (Some(_), Some(_)) => return Err(invalid("give --reply or --forward, not both")),
        (Some(reference), None) => {
            let original = original(&reference, &mut arguments, quote)?;
            answer::reply(
                &original,
                &account(&arguments)?,
                to_all,
                quote,
                &mut warnings,
            )
        }
        (None, Some(reference)) => {
            let original = original(&reference, &mut arguments, true)?;
            forward_attachments(&original, &mut attached, &mut warnings)?;
            answer::forward(&original, &mut warnings)
        }
        (None, None) => Arguments::new(),
    };
    let is_reply = derived.contains_key("to");
    answer::fill_in(&mut arguments, derived, to_all);
    put_attachments(&mut arguments, attached)?;

    let mut saved = crate::call(&mail_draft::CAPABILITY, Create::ABOUT.name, &arguments).map_err(
        |mut error| {
            // What was left out may be the very cause.
            error.message.extend(
                warnings
                    .iter()
                    .map(|warning| format!(". {}", warning.trim_end_matches('.'))),
            );
            error
        },
    )?;
    if is_reply {
        // A stranger's Reply-To chose them, so the caller should see where the draft will go.
        saved["recipients"] = answer::recipients(&arguments)
            .iter()
            .map(Address::email)
            .collect();
    }
    if !warnings.is_empty() {
        warnings.extend(saved["warning"].as_str().map(str::to_owned));
        saved["warning"] = warnings.join(" ").into();
    }
    Ok(saved)
}

pub(super) fn update(mut arguments: Arguments) -> Result<Value> {
    if read_body(&mut arguments, MAX_BODY_BYTES)? == Some(0) {
        // More often a pipe that failed than a wish.
        return Err(invalid("--body-file is empty").hint("To remove the body, give --clear body."));
    }
    let attached = read_attachments(&mut arguments)?;
    put_attachments(&mut arguments, attached)?;
    crate::call(&mail_draft::CAPABILITY, Update::ABOUT.name, &arguments)
}

fn read_attachments(arguments: &mut Arguments) -> Result<Vec<File>> {
    let mut attached: Vec<File> = take(arguments, "attachments")?.unwrap_or_default();
    for path in take::<Vec<FilePath>>(arguments, "attach")?.unwrap_or_default() {
        let file = read_attachment(&path).map_err(|e| e.within(format!("--attach {path}")))?;
        attached.push(file);
        check_attached_bytes(total_bytes(&attached))?;
    }
    Ok(attached)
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

fn total_bytes(attached: &[File]) -> usize {
    attached.iter().map(|file| file.data.0.len()).sum()
}

fn put_attachments(arguments: &mut Arguments, attached: Vec<File>) -> Result<()> {
    check_attached_bytes(total_bytes(&attached))?;
    if !attached.is_empty() {
        arguments.insert("attachments".into(), json!(attached));
    }
    Ok(())
}

/// The message as mail-read shows it to this caller. It also decides the draft's account.
fn original(reference: &Reference, arguments: &mut Arguments, with_text: bool) -> Result<Message> {
    let account = arguments.get("account").cloned();
    let page = |offset: usize| {
        let max_chars = if with_text { 100_000 } else { 1 };
        let asked = json!({
            "refs": [reference], "offset": offset, "max_chars": max_chars, "account": account,
        });
        match ask::<Show>(&mail_read::CAPABILITY, asked)?.messages.pop() {
            Some(Item::Shown(message)) => Ok(message),
            _ => Err(Code::Denied
                .because("that message is held, so it cannot be answered or forwarded")
                .hint("The owner can look at it with `orga held`, and release it.")),
        }
    };
    let mut message = page(0).map_err(|error| match error.code {
        Code::NotFound if arguments.contains_key("key") => error.hint(
            "It was moved or deleted. If this repeats a call, `list` shows whether that saved a draft.",
        ),
        _ => error,
    })?;
    while with_text && message.text.len() < MAX_BODY_BYTES {
        let Some(offset) = message.next_offset else {
            break;
        };
        let more = page(offset)?;
        message.text += &more.text;
        message.next_offset = more.next_offset;
    }
    if let Some(account) = &message.account {
        arguments.insert("account".into(), account.as_str().into());
    }
    Ok(message)
}

fn account(arguments: &Arguments) -> Result<AccountStatus> {
    let asked = json!({"account": arguments.get("account")});
    let status = ask::<Status>(&mail_draft::CAPABILITY, asked)?;
    understand(status.accounts.into_iter().next().unwrap_or_default())
}

/// Adds the original's attachments, if this caller may have their bytes.
fn forward_attachments(
    original: &Message,
    attached: &mut Vec<File>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    for entry in &original.attachments {
        let (before, mut bytes) = (total_bytes(attached), Vec::new());
        let asked = json!({"ref": original.reference, "part": entry.part});
        let fetched = download::fetch(asked, |stretch| {
            bytes.extend_from_slice(stretch);
            check_attached_bytes(before + bytes.len())
        });
        match fetched {
            Ok(content) => attached.push(File {
                name: answer::file_name(entry)?,
                media_type: entry.media_type.parse().ok(),
                charset: content.charset.and_then(|name| name.parse().ok()),
                data: Bytes(bytes),
            }),
            Err(error) if error.code == Code::Denied => {
                warnings.push(format!("Attachment {} was left out: {error}.", entry.part));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
