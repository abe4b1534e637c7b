//! Asking the daemons. They have the passwords, so they make the logins.

use std::io::ErrorKind;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use orga_api::check::{CalendarsChecked, DraftsChecked, OutboxChecked};
use orga_api::mail_read::FolderList;
use orga_api::status::StatusReply;
use orga_api::{CAPABILITIES, Capability, Result};
use orga_config::Config;
use serde_json::json;

use crate::credentials::{self, Need};
use crate::relay::ask_within;

/// For a daemon to start. systemd keeps a caller waiting while one fails again and again.
const PATIENCE: Duration = Duration::from_secs(15);

/// What one daemon said.
pub struct Daemon {
    pub name: &'static str,
    pub socket: PathBuf,
    /// Without, why the socket could not be opened. Within, the daemon's answer.
    pub status: Result<Result<StatusReply>, ErrorKind>,
    /// The accounts that both it and the file have, by name.
    pub accounts: Vec<(String, Result<Tried>)>,
}

/// An account whose server answered.
pub enum Tried {
    Folders(FolderList),
    Drafts(DraftsChecked),
    Calendars(CalendarsChecked),
    Outbox(OutboxChecked),
}

/// Those that the configuration has a use for, all at once.
pub fn all(config: &Config) -> Vec<Daemon> {
    let needs = &credentials::needs(config);
    let wanted = credentials::daemons_for(config);
    let patience = config.limits.timeout() + PATIENCE;
    thread::scope(|scope| {
        let capabilities = CAPABILITIES.iter().filter(|one| wanted.contains(&one.name));
        let probes = capabilities.map(|one| scope.spawn(move || probe(one, needs, patience)));
        let probes = Vec::from_iter(probes).into_iter();
        let done = probes.map(|probe| {
            probe
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        done.collect()
    })
}

fn probe(capability: &'static Capability, needs: &[Need], patience: Duration) -> Daemon {
    let socket = orga_client::socket_path(capability);
    let status = match UnixStream::connect(&socket) {
        Ok(_) => Ok(ask_within::<StatusReply>(
            PATIENCE,
            capability,
            "status",
            json!({}),
        )),
        Err(error) => Err(error.kind()),
    };
    let known = match &status {
        Ok(Ok(status)) => &status.accounts[..],
        _ => &[],
    };
    let own = needs
        .iter()
        .filter(|need| need.capability == capability.name);
    let names = own.map(|need| need.account.clone());
    let accounts = names
        .filter(|name| known.iter().any(|account| account["name"] == **name))
        .map(|name| (name.clone(), try_account(capability, &name, patience)));
    Daemon {
        name: capability.name,
        accounts: accounts.collect(),
        socket,
        status,
    }
}

fn try_account(capability: &'static Capability, name: &str, patience: Duration) -> Result<Tried> {
    let asked = json!({"account": name});
    match capability.name {
        "mail-read" => ask_within(patience, capability, "folders", asked).map(Tried::Folders),
        "mail-draft" => ask_within(patience, capability, "check", asked).map(Tried::Drafts),
        "outbox" => ask_within(patience, capability, "check", json!({})).map(Tried::Outbox),
        _ => ask_within(patience, capability, "check", asked).map(Tried::Calendars),
    }
}
