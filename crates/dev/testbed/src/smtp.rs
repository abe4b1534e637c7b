//! A private aiosmtpd, which keeps what it gets and passes nothing on.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

use crate::{Certificates, Folder, Login, Port, Process, programs};

/// A running SMTP server. It offers STARTTLS; for implicit TLS, put a [`Tap`](crate::Tap) in front.
#[derive(Debug)]
pub struct SmtpServer {
    // Declared first, so that it has ended when its folder is removed.
    _process: Process,
    folder: Folder,
    port: Port,
}

impl SmtpServer {
    /// Starts one that takes this login alone.
    pub fn start(login: &Login, certificates: &Certificates) -> io::Result<Self> {
        let mut command = Command::new(programs::find("python-aiosmtpd")?);
        let (folder, port) = (Folder::new_in(env::temp_dir())?, Port::reserve()?);
        let root = folder.path();
        fs::create_dir(root.join("sent"))?;
        for (name, content) in [
            ("server.py", include_str!("smtp.py").to_owned()),
            ("login", format!("{}\n{}", login.user, login.password)),
            ("certificate.pem", certificates.certificate_pem()),
            ("key.pem", certificates.key_pem()),
        ] {
            fs::write(root.join(name), content)?;
        }
        command
            .args(["server.py", &port.number().to_string()])
            .current_dir(root);
        let mut process = Process::spawn_logged("aiosmtpd", &mut command, &root.join("log"))?;
        process.wait_until(|| port.is_listening())?;
        Ok(Self {
            _process: process,
            folder,
            port,
        })
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// Where it keeps the messages, as `1.eml`, `2.eml` and so on.
    pub fn folder(&self) -> PathBuf {
        self.folder.path().join("sent")
    }

    /// The messages that it has accepted, each below its Return-Path and Delivered-To.
    pub fn messages(&self) -> Vec<String> {
        let read = |number: u32| fs::read_to_string(self.folder().join(format!("{number}.eml")));
        (1..).map_while(|number| read(number).ok()).collect()
    }

    /// Has it give this reply to `MAIL`, to `RCPT` or after `DATA`. `None` ends that.
    pub fn refuse(&self, command: &str, reply: Option<&str>) -> io::Result<()> {
        let path = self.folder.path().join(format!("refuse-{command}"));
        match reply {
            Some(reply) => fs::write(path, reply),
            None => fs::remove_file(path),
        }
    }
}
