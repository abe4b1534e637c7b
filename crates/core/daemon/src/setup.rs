//! What a daemon asks for while it starts, which is all that it can use once it is confined.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};

use listenfd::ListenFd;
use orga_api::value::{AccountName, invalid};
use orga_api::{Capability, Code, Daemon, Result, token};
use orga_config::Config;
use orga_credential::{Credential, SecretString, parse_secret};
use orga_ipc::Client;
use orga_sandbox::Needs;

use crate::{State, StopFile};

/// What a daemon has while it starts.
pub struct Setup {
    /// The configuration.
    pub config: Config,
    pub(crate) daemon: &'static str,
    pub(crate) credentials: Option<PathBuf>,
    pub(crate) state: Option<PathBuf>,
    pub(crate) socket_folder: PathBuf,
    pub(crate) needs: RefCell<Needs>,
    pub(crate) passed: RefCell<ListenFd>,
}

impl Setup {
    /// How to log in to an account. If its secret is missing, that account's requests say so, and
    /// the other accounts work.
    pub fn credential(&self, account: &AccountName) -> Credential {
        let row = Daemon::named(self.daemon);
        match row.and_then(|row| self.config.grant_of(row, account)) {
            Some(grant) => {
                Credential::tokens(self.client(&token::CAPABILITY), self.daemon, account, grant)
            }
            None => Credential::password(self.credentials.as_deref(), account),
        }
    }

    /// The secret in the file `secret_NAME`, if there is such a file.
    pub fn secret(&self, name: &str) -> Result<Option<SecretString>> {
        let Some(folder) = &self.credentials else {
            return Ok(None);
        };
        let file = format!("secret_{name}");
        let secret = match std::fs::read(folder.join(&file)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => Err(invalid(error.to_string())),
            Ok(bytes) => parse_secret(&bytes).map_err(invalid),
        };
        secret.map(Some).map_err(|error| error.within(file))
    }

    /// Opens a database in the state folder. See [`State::open`].
    pub fn state(&self, file: &str, migrations: &[&str]) -> Result<State> {
        State::open(&self.state_path(file)?, migrations)
    }

    /// Opens a database in the state folder whose contents can be fetched again. If it is damaged,
    /// or of a newer format, it is thrown away and made anew.
    pub fn cache(&self, file: &str, migrations: &[&str]) -> Result<State> {
        State::open_cache(&self.state_path(file)?, migrations)
    }

    /// The path of a file in the state folder, which the daemon may then use.
    pub fn state_path(&self, file: &str) -> Result<PathBuf> {
        let folder = self.state.as_ref().ok_or_else(|| {
            invalid("this daemon needs a folder for its state")
                .hint("Give --state DIR, or StateDirectory= in its unit.")
        })?;
        self.needs.borrow_mut().state = Some(folder.clone());
        Ok(folder.join(file))
    }

    /// Lets the daemon connect to these TCP ports, and resolve names. With none it has no network.
    pub fn allow_ports(&self, ports: impl IntoIterator<Item = u16>) {
        self.needs.borrow_mut().ports.extend(ports);
    }

    /// The TCP port that systemd passed after the daemon's socket, or else `address`.
    pub fn listen(&self, address: SocketAddr) -> Result<TcpListener> {
        let passed = self.passed.borrow_mut().take_tcp_listener(1).transpose();
        passed
            .unwrap_or_else(|| TcpListener::bind(address))
            .map_err(|error| {
                (Code::Unavailable.because(format!("cannot listen on {address}: {error}")))
                    .hint("Set another `listen` in the configuration.")
            })
    }

    /// The stop file, which the daemon may then make and remove.
    pub fn stop_file(&self) -> StopFile {
        self.needs.borrow_mut().flags = self.config.stop_file.parent().map(Path::to_owned);
        StopFile::at(&self.config.stop_file)
    }

    /// A client of another daemon, whose socket is beside this one's.
    pub fn client(&self, capability: &'static Capability) -> Client {
        (self.needs.borrow_mut().daemons).push(self.socket_folder.clone());
        Client::new(&self.socket_folder, capability)
    }

    /// Lets the daemon start this program, which inherits its confinement.
    pub fn allow_program(&self, program: &Path) {
        self.needs.borrow_mut().programs.push(program.to_owned());
    }
}
