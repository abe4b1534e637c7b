//! Private CalDAV servers: Radicale and Xandikos.

mod app;

use std::env;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::process::Command;

pub use app::{CalendarApp, Response};

use crate::{Folder, Login, Port, Process, programs};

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
    // Declared first, so that it has ended when its folder is removed.
    _process: Process,
    folder: Folder,
    port: Port,
    collections: PathBuf,
    human: Login,
}

impl DavServer {
    /// Starts a Radicale. A user's calendars go below `USER/`.
    pub fn radicale(options: &RadicaleOptions) -> io::Result<Self> {
        let human = options
            .logins
            .first()
            .ok_or_else(|| io::Error::other("Radicale needs a user"))?;
        let (folder, port) = (Folder::new_in(env::temp_dir())?, Port::reserve()?);
        let root = folder.path();
        let users = options
            .logins
            .iter()
            .map(|login| format!("{}:{}\n", login.user, login.password));
        fs::write(root.join("users"), users.collect::<String>())?;
        let everything = "[everything]\nuser: .+\ncollection: .*\npermissions: RWrw\n";
        fs::write(
            root.join("rights"),
            format!("{}\n{everything}", options.rights),
        )?;
        fs::write(
            root.join("usual.ini"),
            radicale_configuration(&folder, &port),
        )?;
        fs::write(root.join("extra.ini"), &options.configuration)?;

        let mut command = Command::new(programs::find("radicale")?);
        command.args(["--config", "usual.ini", "extra.ini"]);
        Self::start(
            "Radicale",
            command,
            folder,
            port,
            "data/collection-root",
            human,
        )
    }

    /// Starts a Xandikos, which takes any password. Calendars go below `USER/`, as on Radicale.
    pub fn xandikos(human: &Login) -> io::Result<Self> {
        let (folder, port) = (Folder::new_in(env::temp_dir())?, Port::reserve()?);
        let mut command = Command::new(programs::find("xandikos")?);
        command.args([
            "serve",
            "--autocreate",
            "--no-detect-systemd",
            "--directory",
            "data",
        ]);
        command.args([
            "--listen-address",
            "127.0.0.1",
            "--port",
            &port.number().to_string(),
        ]);
        command.args(["--current-user-principal", &format!("/{}/", human.user)]);
        command.args(["--state-dir", "state"]);
        Self::start("Xandikos", command, folder, port, "data", human)
    }

    fn start(
        name: &str,
        mut command: Command,
        folder: Folder,
        port: Port,
        collections: &str,
        human: &Login,
    ) -> io::Result<Self> {
        let root = folder.path();
        let mut process =
            Process::spawn_logged(name, command.current_dir(root), &root.join("log"))?;
        process.wait_until(|| port.is_listening())?;
        Ok(Self {
            _process: process,
            collections: root.join(collections),
            folder,
            port,
            human: human.clone(),
        })
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// The human's calendar app.
    pub fn app(&self) -> CalendarApp<'_> {
        CalendarApp { server: self }
    }

    /// Its log so far.
    pub fn log(&self) -> io::Result<String> {
        fs::read_to_string(self.folder.path().join("log"))
    }
}

fn radicale_configuration(folder: &Folder, port: &Port) -> String {
    let (root, port) = (folder.path().display(), port.number());
    format!(
        "\
[server]
hosts = 127.0.0.1:{port}
[auth]
type = htpasswd
htpasswd_filename = {root}/users
htpasswd_encryption = plain
delay = 0
[rights]
type = from_file
file = {root}/rights
[storage]
filesystem_folder = {root}/data
[logging]
level = warning
"
    )
}
