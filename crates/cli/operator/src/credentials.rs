//! Which daemon needs which password, and getting them from files or a person.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::io::{self, IsTerminal};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use orga_api::value::invalid;
use orga_api::{Result, outbox};
use orga_config::Config;
use secrecy::SecretSlice;

/// One account's password, for one daemon.
pub struct Secret {
    pub capability: &'static str,
    pub account: String,
    pub content: SecretSlice<u8>,
}

/// A login that a daemon will make.
pub struct Need {
    pub capability: &'static str,
    pub account: String,
    user: String,
    host: String,
}

/// Every login that the daemons will make under this configuration.
pub fn needs(config: &Config) -> Vec<Need> {
    let mut needs = Vec::new();
    let mut add = |capability, account: &str, user: &str, host: &str| {
        let (account, user, host) = (account.to_owned(), user.to_owned(), host.to_owned());
        needs.push(Need {
            capability,
            account,
            user,
            host,
        });
    };
    for (name, account) in &config.mail {
        add("mail-read", name, &account.user, &account.host);
        add("mail-draft", name, &account.user, &account.host);
    }
    for (name, account) in &config.calendar {
        let host = account.url.host_str().unwrap_or_default();
        add("calendar", name, &account.user, host);
        add(
            "calendar-write",
            name,
            account.write_user.as_ref().unwrap_or(&account.user),
            host,
        );
    }
    if let Some(table) = &config.outbox {
        add("outbox", outbox::ACCOUNT, &table.user, &table.host);
    }
    needs
}

/// The daemons that have an account, and those that are switched on and need none.
pub fn daemons_for(config: &Config) -> Vec<&'static str> {
    let needs = needs(config);
    let is_wanted = |name: &&str| {
        matches!(*name, "write-preview" | "mailbox")
            || needs.iter().any(|need| need.capability == *name)
    };
    let names = config.capabilities().map(|capability| capability.name);
    names.filter(is_wanted).collect()
}

impl Need {
    /// The secret that meets this need.
    pub fn met_with(&self, content: impl Into<Vec<u8>>) -> Secret {
        Secret {
            capability: self.capability,
            account: self.account.clone(),
            content: content.into().into(),
        }
    }

    /// What to ask a person. Needs with the same question have the same answer.
    pub fn question(&self) -> String {
        let kind = match self.capability {
            "mail-read" | "mail-draft" => "Mail",
            "outbox" => "SMTP",
            _ => "Calendar",
        };
        format!("{kind} password for {} at {}: ", self.user, self.host)
    }

    /// This daemon's own file, or else the one that the daemons share.
    fn file_in(&self, folder: &Path) -> Result<PathBuf> {
        let own = folder.join(self.capability).join(&self.account);
        let shared = folder.join(&self.account);
        // A file that cannot be checked is not passed over: reading it will name the cause.
        let is_absent = |path: &Path| match fs::metadata(path) {
            Ok(found) => found.is_dir(),
            Err(error) => matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ),
        };
        [&own, &shared]
            .into_iter()
            .find(|path| !is_absent(path))
            .cloned()
            .ok_or_else(|| {
                invalid(format!(
                    "{} has no password for the account `{}`",
                    self.capability, self.account
                ))
                .hint(format!(
                    "Put it in {} or {}.",
                    own.display(),
                    shared.display()
                ))
            })
    }
}

/// Reads each password from `folder`. What is unwise about the files goes into `warnings`.
pub fn read(needs: &[Need], folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<Secret>> {
    let mut secrets = Vec::new();
    let mut hosts = BTreeMap::<PathBuf, Vec<&str>>::new();
    for need in needs {
        let path = need.file_in(folder)?;
        let content = fs::read(&path)
            .map_err(|error| invalid(format!("cannot read {}: {error}", path.display())))?;
        if content.trim_ascii().is_empty() {
            return Err(invalid(format!("{} is empty", path.display())));
        }
        secrets.push(need.met_with(content));
        hosts.entry(path).or_default().push(&need.host);
    }
    for (path, mut hosts) in hosts {
        hosts.dedup();
        if hosts.len() > 1 {
            warnings.push(format!(
                "The password in {} goes to both {}.",
                path.display(),
                hosts.join(" and ")
            ));
        }
        if fs::metadata(&path).is_ok_and(|file| file.permissions().mode() & 0o044 != 0) {
            warnings.push(format!(
                "Other users may be able to read {}: `chmod 600` it.",
                path.display()
            ));
        }
    }
    Ok(secrets)
}

/// Asks on the terminal, without echo, once for each user and server.
pub fn ask(needs: &[Need]) -> Result<Vec<Secret>> {
    if !io::stdin().is_terminal() {
        return Err(invalid("there is no terminal to ask for passwords on")
            .hint("Name a folder of them with --credentials."));
    }
    let mut answers = BTreeMap::new();
    let mut secrets = Vec::new();
    for need in needs {
        let password = match answers.entry(need.question()) {
            Entry::Occupied(answered) => answered.into_mut(),
            Entry::Vacant(open) => {
                let password = prompt(open.key())?;
                open.insert(password)
            }
        };
        secrets.push(need.met_with(password.as_str()));
    }
    Ok(secrets)
}

fn prompt(question: &str) -> Result<String> {
    match read_unseen(question)? {
        password if password.is_empty() => Err(invalid("no password was given")),
        password => Ok(password),
    }
}

/// A line from the terminal, without echo.
pub fn read_unseen(question: &str) -> Result<String> {
    rpassword::prompt_password(question)
        .map_err(|error| invalid(format!("cannot read the password: {error}")))
}
