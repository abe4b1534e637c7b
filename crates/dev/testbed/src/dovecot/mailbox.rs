//! Delivery straight into the Maildir, which is far quicker than APPEND.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;

use crate::mail_app::{modified_utf7, response_code};
use crate::site::Site;
use crate::{Login, MailApp};

/// An IMAP system flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    /// `\Answered`
    Answered,
    /// `\Deleted`
    Deleted,
    /// `\Draft`
    Draft,
    /// `\Flagged`
    Flagged,
    /// `\Seen`
    Seen,
}

impl Flag {
    fn maildir_letter(self) -> char {
        match self {
            Self::Answered => 'R',
            Self::Deleted => 'T',
            Self::Draft => 'D',
            Self::Flagged => 'F',
            Self::Seen => 'S',
        }
    }
}

/// A message to deliver. One made from bytes or text is unread, and arrives now.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    /// The whole message, with either kind of line end.
    pub bytes: Vec<u8>,
    /// The flags it starts with.
    pub flags: Vec<Flag>,
    /// Its INTERNALDATE, if not now.
    pub arrived: Option<Timestamp>,
}

impl<T: Into<Vec<u8>>> From<T> for Delivery {
    fn from(message: T) -> Self {
        Self {
            bytes: message.into(),
            ..Self::default()
        }
    }
}

/// One account's mail.
#[derive(Clone, Copy, Debug)]
pub struct Mailbox<'a> {
    pub(super) site: &'a Site,
    pub(super) port: u16,
    pub(super) login: &'a Login,
}

impl Mailbox<'_> {
    /// Logs in as the human would.
    pub fn app(&self) -> io::Result<MailApp> {
        MailApp::connect(self.port, self.login)
    }

    /// Where the server keeps it, with a Maildir for each folder.
    pub fn maildir(&self) -> PathBuf {
        let home = self.site.path().join("home").join(&self.login.user);
        home.join("mail")
    }

    /// Puts messages in a folder, which is created if need be. Gives their UIDs, which ascend.
    pub fn deliver(
        &self,
        folder: &str,
        messages: impl IntoIterator<Item = impl Into<Delivery>>,
    ) -> io::Result<Vec<u32>> {
        let mut app = self.app()?;
        app.create(folder)?;
        let first = response_code(&app.select(folder)?, "UIDNEXT")?;
        let maildir = self.maildir().join(modified_utf7(folder));
        let mut next = first;
        for message in messages {
            self.write(&maildir, &message.into())?;
            next += 1;
        }
        // Opening the folder makes Dovecot number the new files.
        app.select(folder)?;
        Ok((first..next).collect())
    }

    fn write(&self, maildir: &Path, message: &Delivery) -> io::Result<()> {
        // Dovecot takes this number for a time, and gives out UIDs in its order.
        static SERIAL: AtomicU64 = AtomicU64::new(1_000_000_000);
        let name = format!("{}.M0P0.testbed", SERIAL.fetch_add(1, Ordering::Relaxed));
        let path = maildir.join("tmp").join(&name);
        let mut file = File::create(&path)?;
        file.write_all(&message.bytes)?;
        if let Some(arrived) = message.arrived {
            file.set_modified(arrived.try_into().map_err(io::Error::other)?)?;
        }
        self.site.hand_over(&path)?;
        let letters: String = message
            .flags
            .iter()
            .map(|flag| flag.maildir_letter())
            .collect();
        fs::rename(
            path,
            maildir.join("new").join(format!("{name}:2,{letters}")),
        )
    }
}
