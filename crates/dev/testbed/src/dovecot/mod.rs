//! A private Dovecot.

mod app;
mod configuration;
mod mailbox;

use std::fs;
use std::io;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use nix::unistd::{Group, User, geteuid};

pub use app::{MailApp, StoredMail};
pub use mailbox::{Delivery, Flag, Mailbox};

use crate::{Certificates, Folder, Login, Port, Process, programs};

/// What can differ from one Dovecot to the next.
#[derive(Clone, Debug)]
pub struct DovecotOptions {
    /// The accounts. Each starts with empty INBOX, Sent and Drafts folders.
    pub logins: Vec<Login>,
    /// Replaces what the server advertises, such as `IMAP4rev1 IDLE`.
    pub capabilities: Option<String>,
    /// The name of the Drafts folder.
    pub drafts: String,
    /// Whether that folder has the special-use flag `\Drafts`.
    pub drafts_flag: bool,
}

impl DovecotOptions {
    /// One account, with a flagged folder "Drafts".
    pub fn new(login: Login) -> Self {
        Self {
            logins: vec![login],
            capabilities: None,
            drafts: "Drafts".to_owned(),
            drafts_flag: true,
        }
    }
}

/// A running Dovecot, version 2.3 or 2.4, that has no privileges.
#[derive(Debug)]
pub struct Dovecot {
    // Declared first, so that it has ended when its folder is removed.
    _process: Process,
    site: Site,
    logins: Vec<Login>,
}

/// Where and as whom a Dovecot runs.
#[derive(Debug)]
struct Site {
    folder: Folder,
    user: User,
    group: Group,
    plain: Port,
    tls: Port,
}

impl Dovecot {
    /// Starts one, and waits until it takes a login.
    pub fn start(options: &DovecotOptions, certificates: &Certificates) -> io::Result<Self> {
        let program = programs::find("dovecot")?;
        let site = Site::new()?;
        let version = site.command(&program).arg("--version").output()?;
        let text = configuration::render(&String::from_utf8_lossy(&version.stdout), &site, options);
        site.write("dovecot.conf", &text)?;
        site.write(
            "passwords",
            &options.logins.iter().map(password_line).collect::<String>(),
        )?;
        site.write("certificate.pem", &certificates.certificate_pem())?;
        site.write("key.pem", &certificates.key_pem())?;
        site.write("log", "")?;

        let root = site.folder.path();
        let mut command = site.command(&program);
        command.arg("-F").arg("-c").arg(root.join("dovecot.conf"));
        let mut process = Process::spawn_logged("Dovecot", &mut command, &root.join("log"))?;
        process.wait_until(|| site.plain.is_listening() && site.tls.is_listening())?;
        if let Some(login) = options.logins.first() {
            MailApp::connect(site.plain.number(), login)
                .map_err(|error| process.failure(&format!("takes no login ({error})")))?;
        }
        Ok(Self {
            _process: process,
            site,
            logins: options.logins.clone(),
        })
    }

    /// The port that starts in the clear. It takes a login as it is, and offers STARTTLS.
    pub fn plain_port(&self) -> u16 {
        self.site.plain.number()
    }

    /// The port with implicit TLS.
    pub fn tls_port(&self) -> u16 {
        self.site.tls.number()
    }

    /// The mail of one of the accounts.
    pub fn mailbox(&self, user: &str) -> io::Result<Mailbox<'_>> {
        let login = self.logins.iter().find(|login| login.user == user);
        let login =
            login.ok_or_else(|| io::Error::other(format!("Dovecot has no account {user}")))?;
        Ok(Mailbox {
            site: &self.site,
            login,
        })
    }

    /// Its log so far. Each login there says whether it came over TLS.
    pub fn log(&self) -> io::Result<String> {
        fs::read_to_string(self.site.folder.path().join("log"))
    }
}

impl Site {
    fn new() -> io::Result<Self> {
        // Dovecot refuses to keep mail as root.
        let user = if geteuid().is_root() {
            User::from_name("nobody")?
        } else {
            User::from_uid(geteuid())?
        };
        let user = user.ok_or_else(|| io::Error::other("Dovecot needs a user with a name"))?;
        let group = Group::from_gid(user.gid)?;
        let group = group.ok_or_else(|| io::Error::other("Dovecot needs a group with a name"))?;
        // Not $TMPDIR: that may be closed to `nobody`, or too long for the sockets below it.
        let folder = Folder::new_in("/tmp")?;
        let site = Self {
            folder,
            user,
            group,
            plain: Port::reserve()?,
            tls: Port::reserve()?,
        };
        site.hand_over(site.folder.path())?;
        fs::create_dir(site.base_dir())?;
        site.hand_over(&site.base_dir())?;
        Ok(site)
    }

    fn base_dir(&self) -> PathBuf {
        self.folder.path().join("run")
    }

    /// It starts in `base_dir`, because the copy that `xtask` unpacks finds its parts from there.
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("TZ", "UTC");
        command.current_dir(self.base_dir());
        if geteuid().is_root() {
            command
                .uid(self.user.uid.as_raw())
                .gid(self.user.gid.as_raw());
        }
        command
    }

    fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.folder.path().join(name);
        fs::write(&path, text)?;
        self.hand_over(&path)
    }

    fn hand_over(&self, path: &Path) -> io::Result<()> {
        chown(path, Some(self.user.uid.as_raw()), None)
    }
}

/// In base64, because the file's format has no way to quote a colon.
fn password_line(login: &Login) -> String {
    format!(
        "{}:{{PLAIN.b64}}{}\n",
        login.user,
        BASE64_STANDARD.encode(&login.password)
    )
}
