//! An account's index: what the screen made of its mail, in SQLite.
//!
//! It is a cache. A request first checks it against the server (`indexing`). Whatever it lacks, or
//! loses to damage or a full disk, is then asked of the server.

pub(crate) mod conversations;
mod database;
pub(crate) mod entries;
pub(crate) mod folders;
pub(crate) mod grams;
pub(crate) mod messages;
mod packed;
pub(crate) mod people;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use orga_api::mail_read::IndexStatus;
use orga_api::value::AccountName;
use orga_api::{Code, Error, Result};
use orga_config::MailAccount;
use orga_daemon::Setup;
use orga_screen::Policy;
use sha2::{Digest, Sha256};
use tokio::sync::Notify;

pub(crate) use database::Database;
pub(crate) use packed::Packed;

pub(crate) type FolderId = i64;
pub(crate) type EntryId = i64;

const PREFIX: &str = "index-";

pub(crate) struct Index {
    pub(crate) path: PathBuf,
    /// A hash of all that its verdicts depend on.
    rules: [u8; 32],
    database: RefCell<Database>,
    pub(crate) bytes_per_day: i64,
    /// The messages that are being read for it just now.
    pub(crate) claimed: RefCell<HashSet<(FolderId, u32)>>,
    /// The store's count of releases when the entries last agreed with them.
    pub(crate) release_count: Cell<Option<u64>>,
    /// The limit on downloads or on the disk that it has reached.
    pub(crate) obstacle: RefCell<Option<String>>,
    /// Why the filler last failed, until it tries again.
    pub(crate) failure: RefCell<Option<String>>,
    /// Tells the filler that there is work.
    pub(crate) has_work: Notify,
    /// Tells callers that the filler has stored something, or paused.
    pub(crate) progressed: Notify,
}

/// What a request has learnt of the index's copy of a folder.
#[derive(Clone)]
pub(crate) enum Standing {
    /// Nothing, so the server is asked.
    Unknown,
    /// The server lists the folder and does not open it.
    Refused,
    Current(Rc<Current>),
}

/// Proof that the index lists the messages that a folder had after this request came.
pub(crate) struct Current {
    pub(crate) database: Database,
    pub(crate) id: FolderId,
    pub(crate) validity: u32,
    pub(crate) uid_next: u32,
    /// Whether it has their flags too, which takes CONDSTORE.
    pub(crate) has_flags: bool,
    /// How many of them it has yet to read.
    pub(crate) pending: u32,
    /// How many it has given up on for now.
    pub(crate) unreadable: u32,
}

impl Current {
    pub(crate) fn is_whole(&self) -> bool {
        self.pending == 0 && self.unreadable == 0
    }
}

impl Index {
    /// Opens nothing yet, since checking a large file takes a while.
    pub(crate) fn new(
        setup: &Setup,
        name: &AccountName,
        table: &MailAccount,
        policy: &Policy,
    ) -> Result<Self> {
        let owners = setup.config.owner_addresses(table);
        let server = (&table.host, &table.user);
        let rules = (env!("ORGA_RULES"), policy, owners, &table.folders, server);
        let rules = Sha256::digest(format!("{rules:?}")).into();
        let path = setup.state_path(&file_name(name))?;
        Ok(Self {
            database: RefCell::new(Database::new(&path, rules)),
            path,
            rules,
            bytes_per_day: i64::from(table.index_megabytes_per_day) * 1_000_000,
            claimed: RefCell::default(),
            release_count: Cell::default(),
            obstacle: RefCell::default(),
            failure: RefCell::default(),
            has_work: Notify::new(),
            progressed: Notify::new(),
        })
    }

    /// A new one, if the last was thrown away.
    pub(crate) fn database(&self) -> Database {
        if self.database.borrow().is_discarded() {
            self.has_work.notify_one();
        }
        self.database_to_fill()
    }

    /// The same for the filler, which must not cut its own next pause short.
    pub(crate) fn database_to_fill(&self) -> Database {
        if self.database.borrow().is_discarded() {
            self.database.replace(Database::new(&self.path, self.rules));
        }
        self.database.borrow().clone()
    }

    pub(crate) fn status(&self) -> IndexStatus {
        let database = self.database();
        let mut status = IndexStatus::default();
        let (mut pending, mut unreadable) = (0, 0);
        for folder in database.folders().values().filter(|one| !one.is_refused) {
            if !folder.kind.is_only_to_compare {
                status.messages += folder.status.messages - folder.pending - folder.unreadable;
            }
            pending += folder.pending;
            unreadable += folder.unreadable;
        }
        status.complete = database.has_all_folders() && pending == 0;
        status.pending = Some(pending).filter(|count| *count > 0);
        status.unreadable = Some(unreadable).filter(|count| *count > 0);
        status.paused = self.paused().filter(|_| !status.complete);
        status
    }

    /// Why it is not being filled.
    pub(crate) fn paused(&self) -> Option<String> {
        (self.failure.borrow().clone()).or_else(|| self.obstacle.borrow().clone())
    }

    /// The refusal of what only a complete index can answer.
    pub(crate) fn incomplete(&self) -> Error {
        Code::Unavailable
            .because(format!(
                "this takes the whole index, which {}",
                self.status()
            ))
            .hint("Try again later. `search` works meanwhile with its other options.")
    }
}

/// The refusal when the index fails in the middle of an answer that only it can give.
pub(crate) fn lost() -> Error {
    Code::Unavailable
        .because("the index changed or failed during the request")
        .hint("Try again.")
}

fn file_name(account: &AccountName) -> String {
    format!("{PREFIX}{account}.sqlite")
}

/// Deletes the index of each account that is gone, or has switched it off.
pub(crate) fn remove_unwanted(setup: &Setup) -> Result<()> {
    let accounts = setup.config.mail.iter().filter(|(_, table)| table.index);
    let wanted = Vec::from_iter(accounts.map(|(name, _)| file_name(name)));
    let folder = setup.state_path("")?;
    let remove = || {
        for file in std::fs::read_dir(&folder)? {
            let file = file?;
            let name = file.file_name().to_string_lossy().into_owned();
            if name.starts_with(PREFIX) && !wanted.iter().any(|one| name.starts_with(one)) {
                std::fs::remove_file(file.path())?;
            }
        }
        Ok(())
    };
    remove().map_err(|error: std::io::Error| {
        let cause = format!("an old index cannot be deleted: {error}");
        Code::Unavailable.because(cause).within(folder.display())
    })
}
