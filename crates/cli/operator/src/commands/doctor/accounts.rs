//! What the servers' answers mean for each account.

use orga_api::check::{
    CalendarsChecked, CollectionChecked, DraftsChecked, FoundCalendar, OutboxChecked, TriageChecked,
};
use orga_api::mail_read::FolderList;
use orga_api::token::Grant;
use orga_api::{Code, Error, Protocol};
use orga_config::Allowlist;

use super::Installation;
use super::daemon::USE_SUDO;
use super::finding::{Finding, Topic};
use super::probe::{Probe, Tried};
use crate::credentials::{Login, Need};

/// One daemon's use of one account.
struct Account<'a> {
    capability: &'static str,
    protocol: Protocol,
    name: &'a str,
    installation: &'a Installation,
}

pub fn judge(daemons: &[Probe], installation: &Installation) -> Vec<Finding> {
    let tried = || daemons.iter().flat_map(|daemon| &daemon.accounts);
    // An account's daemons have tokens of one sign-in, so the same refusal has the same cause.
    let first_refused = |need: &Need, error: &Error| {
        let is_same = |(other, outcome): &&(Need, Result<Tried, Error>)| {
            (other.protocol, &other.account) == (need.protocol, &need.account)
                && outcome
                    .as_ref()
                    .is_err_and(|own| own.message == error.message)
        };
        let is_shared = matches!(need.login, Login::Grant(_)) && error.code != Code::Denied;
        let first = tried().find(is_same).map(|(first, _)| first.capability);
        first.filter(|first| is_shared && *first != need.capability)
    };
    let judge = |(need, outcome): &(Need, Result<Tried, Error>)| {
        let account = Account {
            capability: need.capability,
            protocol: need.protocol,
            name: &need.account,
            installation,
        };
        if let Some(first) = outcome
            .as_ref()
            .err()
            .and_then(|error| first_refused(need, error))
        {
            let message = format!("it fails as {first}/{} does", need.account);
            return vec![account.topic("login").skipped(message)];
        }
        match outcome {
            Ok(Tried::Login) => vec![account.topic("login").ok("logged in")],
            Ok(Tried::Folders(listed)) => account.folders(listed),
            Ok(Tried::Drafts(checked)) => account.drafts(checked),
            Ok(Tried::Triage(checked)) => account.triage(checked),
            Ok(Tried::Calendars(checked)) => account.calendars(checked),
            Ok(Tried::Outbox(checked)) => account.outbox(checked),
            Ok(Tried::Grant(grant)) => account.grant(grant),
            Ok(Tried::Secret(checked)) => vec![account.topic("secret").ok(match checked.present {
                true => "the daemon has this secret, which was not tried on any server",
                false => "there is no such secret, and this configuration can do without it",
            })],
            Err(error) if error.code == Code::AuthFailed && need.protocol == Protocol::Http => {
                vec![account.missing_secret(error)]
            }
            Ok(Tried::Untried(grant)) => {
                let message = format!("not tried, since the sign-in {grant} gives no token");
                vec![account.topic("login").skipped(message)]
            }
            // Its hint has the provider's own fix, and no password is to blame.
            Err(error)
                if error.code == Code::AuthFailed
                    && (need.protocol == Protocol::OAuth || need.login != Login::Secret) =>
            {
                let fix = installation.fitted(error.hint.as_deref().unwrap_or_default());
                vec![account.topic("login").failure(&error.message, fix)]
            }
            Err(error) => vec![account.refusal(error)],
        }
    };
    tried().flat_map(judge).collect()
}

impl Account<'_> {
    fn topic(&self, check: &'static str) -> Topic {
        Topic::new(check, format!("{}/{}", self.capability, self.name))
    }

    /// The last sentence of a fix that may involve editing the configuration.
    fn after_an_edit(&self) -> String {
        let (table, restart) = (self.protocol.table(), self.installation.restart());
        match self.protocol {
            Protocol::Smtp | Protocol::Http => format!("After a change to [{table}], {restart}."),
            _ => format!("After a change to [{table}.{}], {restart}.", self.name),
        }
    }

    fn missing_secret(&self, error: &Error) -> Finding {
        let (daemon, name) = (self.capability, self.name);
        let store = match self.installation.is_system {
            true if crate::layout::is_nixos() => {
                format!("Name its file in `services.orga.credentials.{daemon}.{name}`")
            }
            true => {
                let file = self.installation.layout.secret(daemon, name);
                format!(
                    "Store it with `sudo install -m 600 FILE {}`",
                    file.display()
                )
            }
            false => {
                format!("Put it in the file {daemon}/{name} below the folder of --credentials")
            }
        };
        let fix = format!("{store}, then {}.", self.installation.restart());
        self.topic("secret").failure(&error.message, fix)
    }

    fn refusal(&self, error: &Error) -> Finding {
        match error.code {
            Code::Denied => (self
                .topic("login")
                .skipped("only an owner can try this login"))
            .fix(USE_SUDO),
            Code::AuthFailed => {
                let place = match self.installation.is_system {
                    true if crate::layout::is_nixos() => format!(
                        "the file that `services.orga.credentials.{}.{}` names",
                        self.capability, self.name
                    ),
                    true => {
                        let file = self.installation.layout.secret(self.capability, self.name);
                        format!("the password in {}", file.display())
                    }
                    false => "the password".to_owned(),
                };
                let fix = format!(
                    "Check the user, and {place} (many providers want an app password). Then {}.",
                    self.installation.restart()
                );
                self.topic("login").failure(&error.message, fix)
            }
            _ => {
                let hint = error
                    .hint
                    .as_deref()
                    .unwrap_or("The server's log may say why.");
                let fix = match error.code {
                    Code::RateLimited => hint.to_owned(),
                    _ => format!(
                        "{} {}",
                        self.installation.fitted(hint),
                        self.after_an_edit()
                    ),
                };
                self.topic("server").failure(&error.message, fix)
            }
        }
    }

    fn folders(&self, listed: &FolderList) -> Vec<Finding> {
        let count = listed.folders.len();
        let mut findings = vec![
            self.topic("login")
                .ok(format!("logged in; readable folders: {count}")),
        ];
        let tables = self.installation.config.mail.iter();
        let table = tables.filter(|(name, _)| ***name == *self.name);
        for entry in table.flat_map(|(_, table)| table.folders.iter()) {
            let alone = Allowlist::from_iter([entry.to_owned()]);
            if !listed
                .folders
                .iter()
                .any(|folder| alone.allows(&folder.name))
            {
                let warning = self
                    .topic("folder")
                    .warning(format!("no folder matches {entry:?}"));
                findings.push(warning.fix(format!("Correct `folders`. {}", self.after_an_edit())));
            }
        }
        findings
    }

    fn grant(&self, grant: &Grant) -> Vec<Finding> {
        let user = (grant.user.as_ref()).map_or(String::new(), |user| format!(" as {user}"));
        let mut findings = vec![
            match self.installation.config.purposes_of(&grant.name).is_empty() {
                true => self.topic("login").skipped("no account uses this sign-in"),
                false => self.topic("login").ok(format!("signed in{user}")),
            },
        ];
        findings.extend(grant.scopes.iter().map(|scope| {
            self.topic("scope").ok(match &scope.allows {
                Some(allows) => format!("{} lets a token {allows}", scope.name),
                None => format!(
                    "{} is granted; the provider's documents say what it allows",
                    scope.name
                ),
            })
        }));
        let again = format!("Then run `sudo orga login {}`.", grant.name);
        let again = self.installation.fitted(&again);
        findings.extend(
            (grant.warnings.iter()).map(|one| self.topic("login").warning(one).fix(&again)),
        );
        findings
    }

    fn outbox(&self, checked: &OutboxChecked) -> Vec<Finding> {
        let topic = self.topic("neighbours");
        let daemons = match &checked.neighbour_error {
            None => topic.ok("mail-read and mail-draft serve the outbox"),
            Some(error) => topic.failure(
                format!("the outbox cannot get drafts or new mail: {error}"),
                format!(
                    "Fix any failure of mail-read and mail-draft, then {}.",
                    self.installation.restart()
                ),
            ),
        };
        let copies = checked.filing_error.as_ref().map(|error| {
            let problem = format!("mail that was sent is not in Sent yet: {error}");
            let fix = error.hint.as_deref().unwrap_or("Fix that cause.");
            (self.topic("sent").warning(problem)).fix(format!(
                "{fix} The outbox keeps the mail, and tries each hour."
            ))
        });
        let findings = [self.topic("login").ok("logged in"), daemons];
        findings.into_iter().chain(copies).collect()
    }

    fn drafts(&self, checked: &DraftsChecked) -> Vec<Finding> {
        let folder = format!("logged in; drafts go to {:?}", checked.folder);
        let topic = self.topic("uidplus");
        let uidplus = if checked.uidplus {
            topic.ok("the server has UIDPLUS, so drafts can be updated and deleted")
        } else {
            (topic.warning(
                "the server lacks UIDPLUS, so drafts can be made, but not updated or deleted",
            ))
            .fix("Have it switched on at the server, or delete old drafts in your mail app.")
        };
        vec![self.topic("login").ok(folder), uidplus]
    }

    fn triage(&self, checked: &TriageChecked) -> Vec<Finding> {
        let topic = self.topic("move");
        let moving = match (&checked.archive, &checked.archive_error) {
            _ if !checked.has_move => topic
                .warning("the server lacks MOVE, so mail can be marked, but not moved")
                .fix("Have it switched on at the server."),
            (Some(folder), _) => {
                topic.ok(format!("mail can be moved, and is archived in {folder:?}"))
            }
            (None, error) => {
                let cause = error.as_ref().map(ToString::to_string).unwrap_or_default();
                (topic.warning(format!("mail can be moved, but not archived: {cause}"))).fix(
                    "Make a folder called Archive in your mail app, and allow it in `folders`.",
                )
            }
        };
        vec![self.topic("login").ok("logged in"), moving]
    }

    fn calendars(&self, checked: &CalendarsChecked) -> Vec<Finding> {
        let login = self.topic("login");
        let mut findings = vec![match checked.logged_in {
            true => login.ok("logged in"),
            false => login.skipped("the login was not refused, but no request succeeded either"),
        }];
        findings.extend(checked.collections.iter().map(|one| self.collection(one)));
        if self.capability == "calendar" {
            if checked.collections.is_empty() {
                let warning = self
                    .topic("collection")
                    .warning("`read` is empty, so agents see no events");
                let fix = format!("Put a calendar's path in `read`. {}", self.after_an_edit());
                findings.push(warning.fix(fix));
            }
            findings.push(self.discovery(checked));
        }
        findings
    }

    fn collection(&self, checked: &CollectionChecked) -> Finding {
        let (topic, path) = (self.topic("collection"), &*checked.collection);
        let Some(error) = &checked.error else {
            return topic.ok(format!("{path:?} is a calendar"));
        };
        let hint = error
            .hint
            .as_deref()
            .unwrap_or("Name a calendar of events.");
        let fix = match error.code {
            Code::Denied => hint.to_owned(),
            _ => format!(
                "Correct the path, or make that calendar on the server. {hint} {}",
                self.after_an_edit()
            ),
        };
        topic.failure(format!("{path:?}: {error}"), fix)
    }

    fn discovery(&self, checked: &CalendarsChecked) -> Finding {
        const BY_HAND: &str = "A calendar's settings at the provider show its CalDAV address. Its \
                               path is the part after `url`.";
        let topic = self.topic("discovery");
        // Escaped, since whoever shares a calendar may have named it.
        let line = |found: &FoundCalendar| match &found.name {
            Some(name) => format!("\n{:?}, called {name:?}", &*found.collection),
            None => format!("\n{:?}", &*found.collection),
        };
        match &checked.discovery_error {
            Some(error) if error.code == Code::InvalidRequest => topic
                .warning(&error.message)
                .fix(error.hint.as_deref().unwrap_or(BY_HAND)),
            Some(error) => {
                (topic.skipped(format!("the calendars cannot be listed: {error}"))).fix(BY_HAND)
            }
            None if checked.found.is_empty() => topic
                .skipped("the server lists no calendar below `url`")
                .fix(BY_HAND),
            None => {
                let lines = String::from_iter(checked.found.iter().map(line));
                topic.ok(format!(
                    "these calendars can go in `read`, `busy` or `write`:{lines}"
                ))
            }
        }
    }
}
