//! `orga init`

mod activate;
mod answers;
mod files;
mod provider;
mod questions;
mod secrets;
mod template;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use orga_api::value::AccountName;
use orga_api::{Code, Result};
use orga_config::{CapabilityName, Config};
use orga_terminal::Page;
use serde::Serialize;

use super::check_config::Warnings;
use crate::layout::Layout;
use crate::output::shell_word;
use crate::{Context, credentials};
use answers::Answers;
use files::NewFile;
use provider::Provider;
use questions::Questions;

#[derive(clap::Args)]
#[command(
    after_help = "On a terminal, init asks for what is missing. A secret's FILE holds one line. \
    `-` is stdin, and serves every flag that names it."
)]
pub struct Arguments {
    /// Fills in the servers.
    #[arg(long)]
    provider: Option<Provider>,
    /// The end of the address at which you use Zoho: `eu` for mail.zoho.eu.
    #[arg(long, value_name = "REGION")]
    zoho_region: Option<String>,
    /// The Unix user that the agent runs as.
    #[arg(long, value_name = "USER")]
    agent: Option<String>,
    /// A capability of the agent's. By default it gets all that have an account, but mail-triage.
    #[arg(long, value_name = "CAPABILITY")]
    allow: Vec<CapabilityName>,
    /// A Unix user who may run an owner's commands without sudo.
    #[arg(long, value_name = "USER")]
    owner: Vec<String>,
    /// The name of the account.
    #[arg(long, value_name = "NAME", default_value = "main")]
    account: AccountName,
    /// As in Europe/Berlin. By default, this system's.
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// A private CA's certificate. It is copied to where the daemons can read it.
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Replace the configuration and passwords that are there.
    #[arg(long)]
    force: bool,
    #[command(flatten, next_help_heading = "Mail")]
    mail: Option<MailFlags>,
    #[command(flatten, next_help_heading = "Calendar")]
    calendar: Option<CalendarFlags>,
}

#[derive(clap::Args, Clone, Default)]
struct MailFlags {
    /// The sender of drafts, as in 'Robin Keller <robin@home.example>'.
    #[arg(long, value_name = "ADDRESS")]
    from: Option<String>,
    /// The IMAP server.
    #[arg(long, value_name = "HOST")]
    mail_host: Option<String>,
    /// By default 993, or 143 with STARTTLS.
    #[arg(long, value_name = "PORT")]
    mail_port: Option<std::num::NonZeroU16>,
    /// Start TLS after the greeting. Port 143 implies this.
    #[arg(long)]
    mail_starttls: bool,
    /// The login. By default, the address.
    #[arg(long, value_name = "USER")]
    mail_user: Option<String>,
    /// Where the password is.
    #[arg(long, value_name = "FILE")]
    mail_secret_file: Option<PathBuf>,
    /// The provider's name in Authentication-Results.
    #[arg(long, value_name = "HOST")]
    authserv_id: Vec<String>,
    /// Also let the agent mark and move mail, which can be undone.
    #[arg(long)]
    mail_triage: bool,
}

#[derive(clap::Args, Clone, Default)]
struct CalendarFlags {
    /// The CalDAV server. Collections are paths below it.
    #[arg(long, value_name = "URL")]
    calendar_url: Option<String>,
    /// The login. By default, the mail account's.
    #[arg(long, value_name = "USER")]
    calendar_user: Option<String>,
    /// Where the password is.
    #[arg(long, value_name = "FILE")]
    calendar_secret_file: Option<PathBuf>,
    /// Another login for calendar-write.
    #[arg(long, value_name = "USER")]
    calendar_write_user: Option<String>,
    /// Where calendar-write's password is, if it has one of its own.
    #[arg(long, value_name = "FILE")]
    calendar_write_secret_file: Option<PathBuf>,
    /// A calendar that the agent may read, by path or URL. `orga doctor` lists them.
    #[arg(long, value_name = "COLLECTION")]
    read: Vec<String>,
    /// A calendar that only counts as busy.
    #[arg(long, value_name = "COLLECTION")]
    busy: Vec<String>,
    /// A calendar that the agent may change. By default, those that it may read.
    #[arg(long, value_name = "COLLECTION")]
    write: Vec<String>,
}

#[derive(Serialize)]
struct Report {
    written: Vec<String>,
    ran: Vec<String>,
    warnings: Vec<String>,
    next: Vec<Next>,
}

/// Something that is left to do.
#[derive(Serialize)]
struct Next {
    what: &'static str,
    command: String,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let layout = Layout::around(&context.config)?;
    if layout.is_installed() {
        activate::check_system()?;
    }
    let is_guided = arguments.mail.is_none() && arguments.calendar.is_none();
    let questions = Questions::new(is_guided);
    let mut replacing = Vec::new();
    let mut consent = |paths: &[&Path]| -> Result<()> {
        let mut taken = files::taken(paths)?;
        taken.retain(|path| !replacing.contains(path));
        if !arguments.force {
            ask_to_replace(&taken, &questions)?;
        }
        replacing.extend(taken);
        Ok(())
    };
    consent(&[&layout.config])?;

    let answers = Answers::gather(arguments, &questions, &layout)?;
    let text = template::render(&answers, &layout);
    let config = Config::parse(&text).map_err(|error| error.within("nothing was written"))?;
    let secrets = secrets::gather(arguments, &credentials::needs(&config), &questions)?;

    // The configuration comes last, so that it never names what is not there yet.
    let mut new = Vec::from_iter(secrets.into_iter().map(|one| NewFile::secret(one, &layout)));
    new.extend((answers.certificates.clone()).map(|pem| NewFile::public(layout.ca_file(), pem)));
    new.push(NewFile::public(layout.config.clone(), text));
    consent(&Vec::from_iter(new.iter().map(|file| &*file.path)))?;
    let written = files::write(&layout, new, &replacing)?;

    let mut ran = Vec::new();
    if layout.is_installed() {
        ran = activate::run(&activate::steps(&answers.agent, &answers.owners))?;
    }
    let report = Report {
        written: (written.iter().map(|path| path.display().to_string())).collect(),
        ran,
        warnings: warnings(arguments, &config, &layout),
        next: next(&answers, &layout),
    };
    context.output.report(&report, |page| report.write(page))
}

fn ask_to_replace(taken: &[PathBuf], questions: &Questions) -> Result<()> {
    let names = Vec::from_iter(taken.iter().map(|path| path.display().to_string())).join(", ");
    if taken.is_empty() || questions.confirm(&format!("Replace {names}?"), false)? {
        return Ok(());
    }
    Err(Code::Conflict
        .because(format!("nothing was written, since this exists: {names}"))
        .hint("Edit what is there, or give --force to replace it."))
}

/// Warnings about password files that were left behind, and about an agent that lacks access.
fn warnings(arguments: &Arguments, config: &Config, layout: &Layout) -> Vec<String> {
    let mail = arguments.mail.iter().map(|flags| &flags.mail_secret_file);
    let calendar = (arguments.calendar.iter()).flat_map(|flags| {
        [
            &flags.calendar_secret_file,
            &flags.calendar_write_secret_file,
        ]
    });
    let sources: BTreeSet<_> = mail
        .chain(calendar)
        .flatten()
        .filter(|path| path.is_file())
        .collect();
    let sources = sources
        .iter()
        .map(|path| format!("{} still holds a password: delete it", path.display()));
    let unused = files::unused_secrets(layout, &credentials::needs(config)).into_iter();
    let unused = unused.map(|path| {
        format!(
            "{} is the password of no account now: delete it",
            path.display()
        )
    });
    let idle = Warnings::about(config)
        .into_iter()
        .filter(|one| one.key.ends_with(".allow"));
    sources
        .chain(unused)
        .chain(idle.map(|one| format!("{}: {}", one.key, one.message)))
        .collect()
}

fn next(answers: &Answers, layout: &Layout) -> Vec<Next> {
    let step = |what, command| Next { what, command };
    let check = match &answers.calendar {
        Some(calendar) if calendar.read.is_empty() => {
            "Check it all, and see which calendars you can put under `read`"
        }
        _ => "Check it all",
    };
    if layout.is_installed() {
        let first_call = match answers.mail {
            Some(_) => "orga-mail-read search",
            None => "orga-calendar events",
        };
        let agent = shell_word(&answers.agent);
        return vec![
            step(check, "sudo orga doctor".to_owned()),
            step(
                "Try it as the agent. One that is running must log in again, to get its new group",
                format!("sudo -u {agent} {first_call} --pretty"),
            ),
        ];
    }
    let word = |path: &Path| shell_word(&path.to_string_lossy());
    let orga = format!("orga --config {}", word(&layout.config));
    vec![
        step(
            "No user or unit was touched. Run the daemons as yourself, which isolates nothing",
            format!("{orga} serve --credentials {}", word(&layout.credentials())),
        ),
        step(
            check,
            format!("ORGA_SOCKET_DIR=WHAT_SERVE_PRINTED {orga} doctor"),
        ),
        step(
            "Before you let an agent in, set up the system services",
            "sudo orga init".to_owned(),
        ),
    ]
}

impl Report {
    fn write(&self, page: &mut Page) {
        page.unbroken("");
        for path in &self.written {
            page.unbroken(format!("Wrote {path}"));
        }
        for command in &self.ran {
            page.unbroken(format!("Ran   {command}"));
        }
        for warning in &self.warnings {
            page.unbroken(format!("warning: {warning}"));
        }
        for Next { what, command } in &self.next {
            page.verbatim(&format!("\n{what}:\n    {command}"));
        }
    }
}
