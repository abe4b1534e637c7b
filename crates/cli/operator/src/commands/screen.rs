//! `orga screen`: the verdict on saved mail, as if it had just arrived, with no daemon.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use orga_api::mail_read::{self, AttachmentEntry, Held, Item};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_config::Config;
use orga_mime::Message;
use orga_screen::{Policy, Verdict};
use orga_terminal::Style;
use serde_json::json;

use crate::Context;
use crate::output::Output;

/// How Outlook's .msg files begin.
const OUTLOOK_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

#[derive(clap::Args)]
pub struct Arguments {
    /// Judge as if it had arrived in this account, if there are several.
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// A message saved as .eml.
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

/// A file that cannot be read has a failure as its line, and the others are still judged.
pub fn run(arguments: &Arguments, context: &Context) -> Result<ExitCode> {
    let policy = policy(&context.config, arguments.account.as_deref())?;
    let mut status = ExitCode::SUCCESS;
    for file in &arguments.files {
        let name = file.display().to_string();
        match read(file) {
            Ok(message) => judge(&name, &message, &policy, context.output)?,
            Err(error) => {
                status = context.output.fail(&error.within(&name).lead("file", name));
            }
        }
    }
    Ok(status)
}

fn policy(path: &Path, account: Option<&str>) -> Result<Policy> {
    let is_unconfigured = path == Path::new(orga_config::DEFAULT_PATH) && !path.exists();
    let config = if is_unconfigured {
        Config::parse("")?
    } else {
        Config::load(path)?
    };
    let mut tables = Vec::from_iter(&config.mail);
    tables.retain(|(name, _)| account.is_none_or(|asked| ***name == *asked));
    let table = match (&tables[..], account) {
        ([(_, only)], _) => Some(*only),
        ([], None) => None,
        ([], Some(name)) => {
            return Err(Code::NotFound.because(format!("there is no mail account {name}")));
        }
        _ => {
            let error = invalid("there are several mail accounts, each with its own provider");
            return Err(error.hint("Name one with --account."));
        }
    };
    Ok(orga_screening::policy(&config.screening, table))
}

fn read(file: &Path) -> Result<Message> {
    let bytes = std::fs::read(file).map_err(|error| invalid(format!("cannot read it: {error}")))?;
    if bytes.starts_with(OUTLOOK_FILE) {
        return Err(invalid("it is in Outlook's .msg format").hint("Save the message as .eml."));
    }
    // A header begins with ASCII letters, and a byte order mark has no zero byte.
    if bytes.iter().take(2).any(|&byte| byte == 0) {
        return Err(invalid("it looks like UTF-16 without a byte order mark")
            .hint("Convert it, as in `iconv -f UTF-16LE -t UTF-8`."));
    }
    if bytes.trim_ascii().is_empty() {
        return Err(invalid("it is empty"));
    }
    let mut message = Message::parse(&bytes);
    while let Some((_, envelope)) = message.signed_part() {
        let content = orga_extract::signed_content(&envelope.decoded().unwrap_or_default());
        message.unwrap_signed(content.as_deref());
    }
    Ok(message)
}

/// People get the message as `show` would give it, less what only a mailbox knows.
fn judge(file: &str, message: &Message, policy: &Policy, output: Output) -> Result<()> {
    let just_arrived = orga_screen::Context {
        is_recent: true,
        ..Default::default()
    };
    let verdict = orga_screen::screen_mail(message, policy, just_arrived);
    let disposition = verdict.disposition().as_str();
    let reasons = Vec::from_iter(verdict.reasons().iter().map(|one| one.as_str().to_owned()));
    let mut line = json!({
        "file": file,
        "disposition": disposition,
        "reasons": reasons,
        "owner_verified": false,
    });
    let (style, item) = if let Verdict::Shown { content: mail, .. } = verdict {
        let attachments = mail.attachments.into_iter().map(|one| AttachmentEntry {
            part: one.part,
            name: one.name,
            media_type: one.media_type,
            size: one.size,
        });
        let shown = mail_read::Message {
            subject: mail.subject,
            text: mail.text,
            attachments: attachments.collect(),
            owner_verified: mail.owner_verified,
            truncated: mail.truncated,
            reasons,
            ..mail_read::Message::default()
        };
        line["owner_verified"] = json!(shown.owner_verified);
        line["subject"] = json!(shown.subject);
        line["text"] = json!(shown.text);
        line["attachments"] = json!(shown.attachments);
        for (key, is_set) in [
            ("masked", !mail.codes.is_empty()),
            ("truncated", shown.truncated),
        ] {
            if is_set {
                line[key] = json!(true);
            }
        }
        (Style::Good, Item::Shown(shown))
    } else {
        let held = Held {
            reference: String::new(),
            date: String::new(),
            disposition: disposition.to_owned(),
            reasons,
            sender_domain: None,
        };
        (Style::Bad, Item::Held(held))
    };
    output.line(&line, |page| {
        page.line(Style::Literal.of(file).join(": ", style.of(disposition)));
        orga_client::pretty::mail::item(page, &item);
        page.gap();
    })
}
