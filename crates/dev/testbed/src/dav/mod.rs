//! Private CalDAV servers.

mod app;
mod davical;
mod php;
mod postgres;
mod sabre;
mod sogo;

use std::fmt::Debug;
use std::io;
use std::path::PathBuf;

pub use app::{CalendarApp, Response};

use crate::cyrus::Cyrus;
use crate::server::Server;
use crate::{Login, MailSink};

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
    /// Its processes and folders, in the order in which they have to go.
    _parts: Box<dyn Debug + Send + Sync>,
    port: u16,
    home: String,
    /// Where it keeps each item as a file, if it does.
    collections: Option<PathBuf>,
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
        Ok(Self::with_files(server, "data/collection-root", human))
    }

    /// Starts a Xandikos, which takes any password. Calendars go below `USER/`, as on Radicale.
    pub fn xandikos(human: &Login) -> io::Result<Self> {
        let arguments = format!(
            "serve --autocreate --no-detect-systemd --directory data --state-dir state \
             --listen-address 127.0.0.1 --port {{port}} --current-user-principal /{}/",
            human.user
        );
        let server = Server::start("xandikos", &arguments, &[])?;
        Ok(Self::with_files(server, "data", human))
    }

    /// Starts a Cyrus, which mails guests through `sink`. The user has to be a mail address.
    pub fn cyrus(human: &Login, sink: &MailSink) -> io::Result<Self> {
        let cyrus = Cyrus::start(human, sink, "")?;
        let home = format!("dav/calendars/user/{}", human.user);
        Ok(Self::new(cyrus.http.number(), home, human, cyrus))
    }

    fn with_files(server: Server, collections: &str, human: &Login) -> Self {
        Self {
            collections: Some(server.folder.path().join(collections)),
            ..Self::new(server.port.number(), human.user.clone(), human, server)
        }
    }

    fn new(
        port: u16,
        home: String,
        human: &Login,
        parts: impl Debug + Send + Sync + 'static,
    ) -> Self {
        Self {
            _parts: Box::new(parts),
            port,
            home,
            collections: None,
            human: human.clone(),
        }
    }

    /// The user name of the human.
    pub fn user(&self) -> &str {
        &self.human.user
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The path of the human's calendars, with no slash at either end.
    pub fn home(&self) -> &str {
        &self.home
    }

    /// The human's calendar app.
    pub fn app(&self) -> CalendarApp<'_> {
        CalendarApp { server: self }
    }
}

/// `text` as a literal in SQL.
fn sql_string(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
