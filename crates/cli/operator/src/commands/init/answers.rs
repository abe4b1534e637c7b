//! All that goes into the configuration, each piece checked as it is given.

use std::env;
use std::num::NonZeroU16;
use std::path::Path;

use orga_api::calendar::CollectionPath;
use orga_api::value::{AccountName, Address, Zone, check_line, invalid};
use orga_api::{DAEMONS, Protocol, Result, mail_triage};
use orga_config::{Config, Host, ServerUrl, User};

use super::provider::{Preset, Provider, check_provider, check_region};
use super::questions::{Question, Questions};
use super::{Arguments, CalendarFlags, MailFlags, files};
use crate::layout::{Layout, is_daemon_user, login_of};

pub struct Answers {
    pub timezone: String,
    pub agent: String,
    pub allow: Vec<&'static str>,
    pub owners: Vec<String>,
    pub account: AccountName,
    pub mail: Option<Mail>,
    pub calendar: Option<Calendar>,
    /// A private CA, as PEM.
    pub certificates: Option<String>,
}

pub struct Mail {
    pub from: Address,
    pub host: String,
    pub port: NonZeroU16,
    pub starttls: bool,
    pub user: String,
    pub authserv_ids: Vec<String>,
}

pub struct Calendar {
    pub url: ServerUrl,
    pub user: String,
    pub write_user: Option<String>,
    pub read: Vec<String>,
    pub busy: Vec<String>,
    pub write: Vec<String>,
}

/// A question whose flag takes one value.
fn one<'a>(flag: &'a str, given: &'a Option<String>, text: &'a str) -> Question<'a> {
    Question {
        flag,
        given: given.as_deref(),
        text,
        default: None,
    }
}

/// A question that may go unanswered.
fn optional<'a>(flag: &'a str, text: &'a str) -> Question<'a> {
    one(flag, &None, text).or(Some(""))
}

impl<'a> Question<'a> {
    fn or(self, default: Option<&'a str>) -> Self {
        Self { default, ..self }
    }
}

impl Answers {
    pub fn gather(flags: &Arguments, ask: &Questions, layout: &Layout) -> Result<Self> {
        let preset = preset(flags, ask)?;
        let mail = wanted(&flags.mail, ask, "Set up mail?", true)?;
        let mail = (mail.map(|flags| Mail::gather(&flags, ask, &preset))).transpose()?;
        let allows_triage = mail.is_some() && allows_triage(flags, ask)?;
        let is_usual = preset.provider != Provider::Gmail;
        let calendar = wanted(&flags.calendar, ask, "Set up a calendar?", is_usual)?;
        let mail_user = mail.as_ref().map(|mail| &*mail.user);
        let calendar = calendar.map(|flags| Calendar::gather(&flags, ask, &preset, mail_user));
        let calendar = calendar.transpose()?;
        if mail.is_none() && calendar.is_none() {
            return Err(invalid("there is no account to set up").hint(
                "Give --from and --mail-secret-file for mail, --calendar-secret-file for a \
                 calendar, or run `orga init` on a terminal to be asked.",
            ));
        }

        let mut allow = Vec::from_iter(flags.allow.iter().map(|name| name.0));
        if allow.is_empty() {
            let usable = DAEMONS.iter().filter(|daemon| match daemon.protocol {
                _ if daemon.is_add_on || daemon.is_opt_in || !daemon.capability.is_for_agents() => {
                    false
                }
                Some(Protocol::Imap) => mail.is_some(),
                Some(Protocol::CalDav) => calendar.is_some(),
                _ => true,
            });
            allow.extend(usable.map(|daemon| daemon.name()));
        }
        if allows_triage && !allow.contains(&mail_triage::CAPABILITY.name) {
            allow.push(mail_triage::CAPABILITY.name);
        }
        let certificates = certificates(flags, ask, &preset)?;
        let (agent, owners) = users(flags, ask, layout.is_installed())?;
        Ok(Self {
            timezone: timezone(flags, ask)?,
            agent,
            allow,
            owners,
            account: flags.account.clone(),
            mail,
            calendar,
            certificates,
        })
    }
}

fn preset(flags: &Arguments, ask: &Questions) -> Result<Preset> {
    let text = "Provider (zoho, fastmail, gmail, icloud, other)";
    let provider = match flags.provider {
        Some(provider) => provider,
        None => ask.value(
            &one("--provider", &None, text).or(Some("other")),
            check_provider,
        )?,
    };
    let mut region = String::new();
    if provider == Provider::Zoho {
        let text = "Zoho's region (eu if you use mail.zoho.eu; com, in, com.au, jp)";
        region = ask.value(
            &one("--zoho-region", &flags.zoho_region, text),
            check_region,
        )?;
    }
    let preset = Preset { provider, region };
    if let Some(advice) = preset.advice().filter(|_| ask.is_guided()) {
        ask.say(advice);
    }
    Ok(preset)
}

fn allows_triage(flags: &Arguments, ask: &Questions) -> Result<bool> {
    if ask.is_guided() && flags.allow.is_empty() {
        let text =
            "May the agent mark, move and archive mail? It can delete none, and you can undo.";
        return ask.confirm(text, false);
    }
    Ok(flags.mail.as_ref().is_some_and(|mail| mail.mail_triage))
}

/// The flags of a kind of account, if there is to be one.
fn wanted<F: Clone + Default>(
    flags: &Option<F>,
    ask: &Questions,
    text: &str,
    is_usual: bool,
) -> Result<Option<F>> {
    if ask.is_guided() && ask.confirm(&format!("\n{text}"), is_usual)? {
        return Ok(Some(F::default()));
    }
    Ok(flags.clone())
}

impl Mail {
    fn gather(flags: &MailFlags, ask: &Questions, preset: &Preset) -> Result<Self> {
        let text = "Your address, as in Name <name@example.org>";
        let from: Address = ask.value(&one("--from", &flags.from, text), str::parse)?;
        let usual = preset.mail_host(from.email());
        let question = one("--mail-host", &flags.mail_host, "IMAP server");
        let host = ask.value(&question.or(usual.as_deref()), check_server)?;

        let given = flags.mail_port.map(|port| port.to_string());
        let usual = if flags.mail_starttls { "143" } else { "993" };
        let question = one("--mail-port", &given, "Port (143 is STARTTLS)");
        let port: NonZeroU16 = ask.value(&question.or(Some(usual)), |text| {
            (text.parse()).map_err(|_| invalid("expected a number from 1 to 65535"))
        })?;

        let question = one("--mail-user", &flags.mail_user, "Login");
        let user = ask.value(&question.or(Some(from.email())), check_login)?;
        let authserv_ids = match preset.authserv_id() {
            Some(known) if flags.authserv_id.is_empty() => vec![known],
            _ => {
                let text = "The first word of Authentication-Results in mail to you (optional)";
                ask.list(
                    &optional("--authserv-id", text),
                    &flags.authserv_id,
                    check_host,
                )?
            }
        };
        Ok(Self {
            from,
            host,
            port,
            starttls: flags.mail_starttls || port.get() == 143,
            user,
            authserv_ids,
        })
    }
}

impl Calendar {
    fn gather(
        flags: &CalendarFlags,
        ask: &Questions,
        preset: &Preset,
        mail_user: Option<&str>,
    ) -> Result<Self> {
        if preset.provider == Provider::Gmail && flags.calendar_url.is_none() && !ask.is_guided() {
            return Err(invalid("Google's calendars need OAuth, which Orga lacks")
                .hint("Leave out the calendar, or give another server's --calendar-url."));
        }
        let question = one("--calendar-user", &flags.calendar_user, "Login");
        let user = ask.value(&question.or(mail_user), check_login)?;
        let usual = preset.calendar_url(&user);
        let question = one("--calendar-url", &flags.calendar_url, "CalDAV URL");
        let url = ask.value(&question.or(usual.as_deref()), |text| {
            ServerUrl::try_from(text.to_owned())
        })?;

        let collection = |text: &str| check_collection(text, &url);
        let text = "Calendars that the agent may read (optional: `orga doctor` will list them)";
        let read = ask.list(&optional("--read", text), &flags.read, collection)?;
        let text = "Calendars that it may change (* is all, or none)";
        let readable = read.join(", ");
        let question = optional("--write", text).or(Some(&readable));
        let given = if flags.write.is_empty() && !ask.is_guided() {
            &read
        } else {
            &flags.write
        };
        let write = ask.list(&question, given, |text| match text.contains('*') {
            true => check_line(text, 1000),
            false => collection(text),
        })?;
        let busy = flags.busy.iter().map(|text| collection(text));
        let busy = busy.collect::<Result<_>>();
        let write_user = flags.calendar_write_user.as_deref().map(check_login);
        Ok(Self {
            write_user: (write_user.transpose())
                .map_err(|error| error.within("--calendar-write-user"))?,
            busy: busy.map_err(|error| error.within("--busy"))?,
            url,
            user,
            read,
            write,
        })
    }
}

fn certificates(flags: &Arguments, ask: &Questions, preset: &Preset) -> Result<Option<String>> {
    if flags.ca_file.is_some() || preset.provider != Provider::Other {
        return flags
            .ca_file
            .as_deref()
            .map(files::certificates)
            .transpose();
    }
    let text = "\nThe certificate file of a private CA (optional)";
    ask.value(&optional("--ca-file", text), |path| match path {
        "" => Ok(None),
        path => files::certificates(Path::new(path)).map(Some),
    })
}

/// The agent and the owners.
fn users(flags: &Arguments, ask: &Questions, must_exist: bool) -> Result<(String, Vec<String>)> {
    let is_same = |one: &str, other: &str| {
        let uid = |name: &str| User::Name(name.to_owned()).uid();
        one == other || uid(one).is_some_and(|id| uid(other) == Some(id))
    };
    let both = || {
        invalid("an agent is never also an owner, and root is always one").hint(
            "Give the agent a user of its own. If it runs under your login, name no owner, and \
             use sudo for an owner's commands.",
        )
    };
    let text = "\nThe Unix user that the agent runs as";
    let agent = ask.value(&one("--agent", &flags.agent, text), |text| {
        let name = check_user(text, must_exist)?;
        if is_same(&name, "0") || flags.owner.iter().any(|owner| is_same(owner, &name)) {
            return Err(both());
        }
        if is_daemon_user(&name) {
            return Err(invalid("a daemon runs as this user, and holds a password"));
        }
        Ok(name)
    })?;

    let me = env::var("SUDO_USER").unwrap_or_default();
    let is_offered = ask.is_guided() && !is_same(&me, &agent) && !is_same(&me, "0");
    let text = "Users who may run an owner's commands without sudo (or none)";
    let question = optional("--owner", text).or(Some(if is_offered { &me } else { "" }));
    let owners = ask.list(&question, &flags.owner, |text| {
        match check_user(text, must_exist)? {
            name if is_same(&name, &agent) => Err(both()),
            name => Ok(name),
        }
    })?;
    Ok((agent, owners))
}

fn timezone(flags: &Arguments, ask: &Questions) -> Result<String> {
    let system = Config::parse("").and_then(|config| config.zone()).ok();
    let usual = system.as_ref().and_then(|zone| zone.iana_name());
    let question = one("--timezone", &flags.timezone, "Time zone");
    ask.value(&question.or(usual), |text| {
        let Zone(zone) = text.parse()?;
        Ok(zone.iana_name().unwrap_or(text).to_owned())
    })
}

/// A uid becomes its name, which is what the tools for groups take.
fn check_user(text: &str, must_exist: bool) -> Result<String> {
    let name = check_line(text, 256)?;
    match login_of(&User::Name(name.clone())) {
        Some(login) => Ok(login.name),
        None if must_exist => Err(invalid(format!("this system has no user `{name}`"))
            .hint("Make one with `sudo useradd --create-home NAME`.")),
        None => Ok(name),
    }
}

fn check_login(text: &str) -> Result<String> {
    check_line(text, 500)
}

fn check_host(text: &str) -> Result<String> {
    Ok(Host::try_from(text.to_owned())?.to_string())
}

fn check_server(text: &str) -> Result<String> {
    let host = check_host(text)?;
    rustls::pki_types::ServerName::try_from(&*host)
        .map_err(|_| invalid("this is not a valid host name"))?;
    Ok(host)
}

/// Providers show a calendar's whole URL, so that will do too.
fn check_collection(text: &str, url: &ServerUrl) -> Result<String> {
    let path = text.strip_prefix(url.as_str()).unwrap_or(text);
    if path.contains("://") {
        return Err(invalid(format!("this is not below {}", **url)));
    }
    Ok(path.parse::<CollectionPath>()?.to_string())
}
