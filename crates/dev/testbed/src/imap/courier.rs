//! A private Courier.
//!
//! Courier's `imaplogin` asks a system service for the password, and then becomes `imapd`. This
//! takes its place, so everything after the login is Courier's own.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufReader, Write};
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::process::Stdio;

use crate::installation::Installation;
use crate::{Listener, Process, wire};

#[derive(Debug)]
pub(super) struct Courier {
    listener: Listener,
    _gamin: Option<Process>,
}

impl Courier {
    pub(super) fn start(user: &str) -> io::Result<Self> {
        let installation = Installation::of("courier")?;
        let site = &installation.site;
        site.create_folders(&["Maildir", "Maildir/cur", "Maildir/new", "Maildir/tmp"])?;
        let gamin_id = site.path().display().to_string().replace('/', "");
        let gamin = start_gamin(&installation, &gamin_id)?;

        let mut settings = packaged_settings(&installation)?;
        let overrides = [
            ("AUTHENTICATED", user),
            ("GAM_CLIENT_ID", &gamin_id),
            // With Debian's value, IDLE looks for new mail once a minute.
            ("IMAP_IDLE_TIMEOUT", "1"),
            ("TCPREMOTEIP", "127.0.0.1"),
            ("TCPREMOTEPORT", "0"),
        ];
        settings.extend(overrides.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let listener = Listener::start(move |client| {
            let tag = await_login(client, &settings["IMAP_CAPABILITY"])?;
            let socket = || client.try_clone().map(OwnedFd::from);
            let mut imapd = installation.command("usr/bin/imapd")?;
            imapd
                .arg("Maildir")
                .envs(&settings)
                .env("IMAPLOGINTAG", tag);
            imapd
                .stdin(socket()?)
                .stdout(socket()?)
                .stderr(Stdio::null());
            imapd.status().map(drop)
        })?;
        Ok(Self {
            listener,
            _gamin: gamin,
        })
    }

    pub(super) fn port(&self) -> u16 {
        self.listener.port()
    }
}

/// Where Courier watches folders through Gamin, it would share the user's or leave one running.
fn start_gamin(installation: &Installation, id: &str) -> io::Result<Option<Process>> {
    let Ok(mut command) = installation.command("usr/libexec/gam_server") else {
        return Ok(None);
    };
    // Its socket is abstract, so it has no file.
    let is_ready = || fs::read_to_string("/proc/net/unix").is_ok_and(|list| list.contains(id));
    (installation.start("Gamin", command.args(["--notimeout", id]), is_ready)).map(Some)
}

/// Debian's settings for `imapd`, but for those that name a path of the system.
fn packaged_settings(installation: &Installation) -> io::Result<BTreeMap<String, String>> {
    let text = fs::read_to_string(installation.find("etc/courier/imapd")?)?;
    let settings = (text.lines())
        .filter(|line| line.starts_with("IMAP_") && !line.contains('/'))
        .filter_map(|line| line.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.trim_matches('"').to_owned()));
    Ok(settings.collect())
}

/// Greets a client, and gives the tag of its login, which `imapd` answers.
fn await_login(mut client: &TcpStream, capabilities: &str) -> io::Result<String> {
    // Whatever follows the login has to stay in the socket.
    let mut input = BufReader::with_capacity(1, client);
    client.write_all(format!("* OK [CAPABILITY {capabilities}] Ready\r\n").as_bytes())?;
    loop {
        let command = wire::read_imap(&mut input, || client.write_all(b"+ OK\r\n"))?;
        let command = String::from_utf8_lossy(&command);
        let mut words = command.split_whitespace();
        let tag = words.next().unwrap_or("*");
        let reply = match words.next() {
            Some("LOGIN" | "AUTHENTICATE") => return Ok(tag.to_owned()),
            Some("CAPABILITY") => format!("* CAPABILITY {capabilities}\r\n{tag} OK Done\r\n"),
            _ => format!("{tag} NO Log in first\r\n"),
        };
        client.write_all(reply.as_bytes())?;
    }
}
