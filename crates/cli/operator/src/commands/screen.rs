//! `orga screen`: the verdict on saved mail, with no daemon.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use orga_api::mail_read::{self, AttachmentEntry, Held, Item};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use orga_config::Config;
use orga_mime::Message;
use orga_screen::{Policy, Verdict};
use orga_terminal::{Page, Style};
use serde::Serialize;

use crate::Context;
use crate::output::ForPeople;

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

#[derive(Serialize)]
struct Report {
    file: String,
    disposition: &'static str,
    reasons: Vec<&'static str>,
    owner_verified: bool,
    #[serde(flatten)]
    shown: Option<Shown>,
}

#[derive(Serialize)]
struct Shown {
    subject: String,
    text: String,
    attachments: Vec<AttachmentEntry>,
}

/// A file that cannot be read has a failure as its line, and the others are still judged.
pub fn run(arguments: &Arguments, context: &Context) -> Result<ExitCode> {
    let policy = policy(&context.config, arguments.account.as_deref())?;
    let mut status = ExitCode::SUCCESS;
    for file in &arguments.files {
        match read(file) {
            Ok(message) => context.output.line(&judge(file, &message, &policy))?,
            Err(error) => {
                let name = file.display().to_string();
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
    let mut chosen = config
        .mail
        .iter()
        .filter(|(name, _)| account.is_none_or(|asked| ***name == *asked));
    match (chosen.next(), chosen.next(), account) {
        (Some((_, only)), None, _) => Ok(orga_screening::policy(
            &config.screening,
            &only.authserv_ids,
        )),
        (None, _, None) => Ok(orga_screening::policy(&config.screening, &[])),
        (None, _, Some(name)) => {
            Err(Code::NotFound.because(format!("there is no mail account {name}")))
        }
        (Some(_), Some(_), _) => Err(invalid(
            "there are several mail accounts, each with its own provider",
        )
        .hint("Name one with --account.")),
    }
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
    Ok(Message::parse(&bytes))
}

fn judge(file: &Path, message: &Message, policy: &Policy) -> Report {
    let verdict = orga_screen::screen_mail(message, policy, orga_screen::Context::default());
    let mut report = Report {
        file: file.display().to_string(),
        disposition: verdict.disposition().as_str(),
        reasons: verdict
            .reasons()
            .iter()
            .map(|reason| reason.as_str())
            .collect(),
        owner_verified: false,
        shown: None,
    };
    if let Verdict::Shown { content: mail, .. } = verdict {
        let attachments = mail.attachments.into_iter().map(|one| AttachmentEntry {
            part: one.part,
            name: one.name,
            media_type: one.media_type,
            size: one.size,
        });
        report.owner_verified = mail.owner_verified;
        report.shown = Some(Shown {
            subject: mail.subject,
            text: mail.text,
            attachments: attachments.collect(),
        });
    }
    report
}

impl Report {
    /// The message as `show` would give it, less what only a mailbox knows.
    fn item(&self) -> Item<mail_read::Message> {
        let reasons = self.reasons.iter().map(ToString::to_string).collect();
        match &self.shown {
            Some(shown) => Item::Shown(mail_read::Message {
                subject: shown.subject.clone(),
                text: shown.text.clone(),
                attachments: shown.attachments.clone(),
                owner_verified: self.owner_verified,
                reasons,
                ..mail_read::Message::default()
            }),
            None => Item::Held(Held {
                reference: String::new(),
                date: String::new(),
                disposition: self.disposition.to_owned(),
                reasons,
                sender_domain: None,
            }),
        }
    }
}

impl ForPeople for Report {
    fn write(&self, page: &mut Page) {
        let style = if self.shown.is_some() {
            Style::Good
        } else {
            Style::Bad
        };
        page.line(
            Style::Literal
                .of(&self.file)
                .join(": ", style.of(self.disposition)),
        );
        orga_client::pretty::mail::item(page, &self.item());
        page.gap();
    }
}
