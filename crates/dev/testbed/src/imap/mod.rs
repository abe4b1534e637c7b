//! One account on any of the IMAP servers, for the tests that run on each of them.

mod courier;

use std::fmt::Debug;
use std::io;

use crate::cyrus::Cyrus;
use crate::{Certificates, Dovecot, DovecotOptions, Login, MailApp, MailSink};
use courier::Courier;

/// A running server, which speaks IMAP in the clear. Its account has empty INBOX, Drafts and Sent
/// folders.
#[derive(Debug)]
pub struct ImapServer {
    _parts: Box<dyn Debug + Send + Sync>,
    port: u16,
    login: Login,
    /// What the name of every folder but INBOX begins with.
    prefix: &'static str,
}

impl ImapServer {
    /// Starts a Dovecot.
    pub fn dovecot(login: &Login) -> io::Result<Self> {
        let options = DovecotOptions::new(login.clone());
        let dovecot = Dovecot::start(&options, &Certificates::for_loopback()?)?;
        Ok(Self::new(dovecot.plain_port(), login, "", dovecot))
    }

    /// Starts a Cyrus whose folders are beside INBOX. The user has to be a mail address.
    pub fn cyrus(login: &Login) -> io::Result<Self> {
        Self::cyrus_with(login, "", "")
    }

    /// Starts a Cyrus with the older names, such as `INBOX.Drafts`.
    pub fn cyrus_with_dots(login: &Login) -> io::Result<Self> {
        Self::cyrus_with(login, "INBOX.", "altnamespace: no\nunixhierarchysep: no\n")
    }

    /// Starts a Courier, which takes any password and has no special-use flags.
    pub fn courier(login: &Login) -> io::Result<Self> {
        let courier = Courier::start(&login.user)?;
        let server = Self::new(courier.port(), login, "INBOX.", courier);
        for name in ["Drafts", "Sent"] {
            server.app()?.create(&server.folder(name))?;
        }
        Ok(server)
    }

    fn cyrus_with(login: &Login, prefix: &'static str, settings: &str) -> io::Result<Self> {
        let sink = MailSink::start()?;
        let cyrus = Cyrus::start(login, &sink, settings)?;
        let server = Self::new(cyrus.imap.number(), login, prefix, (cyrus, sink));
        for name in ["Drafts", "Sent"] {
            server
                .app()?
                .run(&format!("CREATE {prefix}{name} (USE (\\{name}))"))?;
        }
        Ok(server)
    }

    fn new(
        port: u16,
        login: &Login,
        prefix: &'static str,
        parts: impl Debug + Send + Sync + 'static,
    ) -> Self {
        Self {
            _parts: Box::new(parts),
            port,
            login: login.clone(),
            prefix,
        }
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// This server's whole name for a folder other than INBOX.
    pub fn folder(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Logs in as the human would.
    pub fn app(&self) -> io::Result<MailApp> {
        MailApp::connect(self.port, &self.login)
    }
}
