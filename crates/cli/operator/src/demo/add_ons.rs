//! The add-ons in the demo: those that are installed take part.

use std::io;

use orga_testbed::{Certificates, Login, SmtpServer};

use super::samples::OWNER;
use crate::daemons;

pub struct AddOns {
    pub smtp: Option<SmtpServer>,
    has_mailbox: bool,
}

impl AddOns {
    pub fn start(password: &str, certificates: &Certificates) -> io::Result<Self> {
        let is_installed = |name: &str| daemons::program(&format!("orga-{name}-daemon")).is_ok();
        let start = || SmtpServer::start(&Login::new(OWNER, password), certificates);
        let smtp = match is_installed("outbox").then(start).transpose() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                eprintln!("warning: the demo has no outbox, since {error}");
                None
            }
            other => other?,
        };
        Ok(Self {
            smtp,
            has_mailbox: is_installed("mailbox"),
        })
    }

    /// Their part of the configuration.
    pub fn tables(&self) -> String {
        let outbox = self.smtp.as_ref().map(|smtp| {
            include_str!("../../samples/outbox.toml.in").replace("{port}", &smtp.port().to_string())
        });
        let mailbox = if self.has_mailbox {
            "\n[mailbox]\n"
        } else {
            ""
        };
        outbox.unwrap_or_default() + mailbox
    }
}
