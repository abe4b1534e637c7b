//! Private CalDAV servers: Radicale and Xandikos.

mod app;

use std::io;
use std::path::PathBuf;

pub use app::{CalendarApp, Response};

use crate::Login;
use crate::server::Server;

const RADICALE_CONFIGURATION: &str = "\
[auth]
type = htpasswd
htpasswd_filename = users
htpasswd_encryption = plain
delay = 0
[rights]
type = from_file
file = rights
[storage]
filesystem_folder = data
[logging]
level = warning
";

/// What can differ from one Radicale to the next.
#[derive(Clone, Debug)]
pub struct RadicaleOptions {
    /// The users. The first is the human, whose calendar app [`DavServer::app`] gives.
    pub logins: Vec<Login>,
    /// Sections of a rights file. They come before one that lets each user do everything.
    pub rights: String,
    /// Sections of a configuration file, such as `[hook]`. They override the usual ones.
    pub configuration: String,
}

impl RadicaleOptions {
    /// One user, who may do everything.
    pub fn new(login: Login) -> Self {
        Self {
            logins: vec![login],
            rights: String::new(),
            configuration: String::new(),
        }
    }
}

/// A running CalDAV server, which speaks plain HTTP.
#[derive(Debug)]
pub struct DavServer {
    server: Server,
    collections: PathBuf,
    human: Login,
}

impl DavServer {
    /// Starts a Radicale. A user's calendars go below `USER/`.
    pub fn radicale(options: &RadicaleOptions) -> io::Result<Self> {
        let Some(human) = options.logins.first() else {
            return Err(io::Error::other("Radicale needs a user"));
        };
        let user = |login: &Login| format!("{}:{}\n", login.user, login.password);
        let everything = "[everything]\nuser: .+\ncollection: .*\npermissions: RWrw\n";
        let files = [
            ("usual.ini", RADICALE_CONFIGURATION),
            ("extra.ini", &options.configuration),
            ("users", &String::from_iter(options.logins.iter().map(user))),
            ("rights", &format!("{}\n{everything}", options.rights)),
        ];
        let arguments = "--hosts 127.0.0.1:{port} --config usual.ini extra.ini";
        let server = Server::start("radicale", arguments, &files)?;
        Ok(Self::new(server, "data/collection-root", human))
    }

    /// Starts a Xandikos, which takes any password. Calendars go below `USER/`, as on Radicale.
    pub fn xandikos(human: &Login) -> io::Result<Self> {
        let arguments = format!(
            "serve --autocreate --no-detect-systemd --directory data --state-dir state \
             --listen-address 127.0.0.1 --port {{port}} --current-user-principal /{}/",
            human.user
        );
        let server = Server::start("xandikos", &arguments, &[])?;
        Ok(Self::new(server, "data", human))
    }

    fn new(server: Server, collections: &str, human: &Login) -> Self {
        Self {
            collections: server.folder.path().join(collections),
            server,
            human: human.clone(),
        }
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.server.port.number()
    }

    /// The human's calendar app.
    pub fn app(&self) -> CalendarApp<'_> {
        CalendarApp { server: self }
    }
}
