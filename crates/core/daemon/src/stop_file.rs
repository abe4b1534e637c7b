//! The file that stops every write to a server for as long as it exists.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use orga_api::{Code, Result};

/// The configuration's `stop_file`.
pub struct StopFile(PathBuf);

impl StopFile {
    /// The one at this path.
    pub fn at(path: &Path) -> Self {
        Self(path.to_owned())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Only "no such file" lets a write through.
    pub(crate) fn check(&self) -> Result<()> {
        match fs::symlink_metadata(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(Code::Denied
                .because(format!("the stop file cannot be checked: {error}"))
                .hint("An operator must let the daemon's user enter the folder of `stop_file`.")),
            Ok(_) => Err(Code::Denied
                .because("writes are stopped: the stop file exists")
                .hint("Ask the owner. Reading still works.")),
        }
    }

    /// Whether it refuses writes, as it does if it cannot be checked.
    pub fn is_set(&self) -> bool {
        self.check().is_err()
    }

    /// Makes or removes it, and says whether there was anything to do.
    pub fn set(&self, stopped: bool) -> io::Result<bool> {
        let (outcome, as_wanted) = match stopped {
            true => (self.create(), ErrorKind::AlreadyExists),
            false => (fs::remove_file(&self.0), ErrorKind::NotFound),
        };
        match outcome {
            Err(error) if error.kind() == as_wanted => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// It is not opened for reading, which the console's confinement forbids in that folder.
    fn create(&self) -> io::Result<()> {
        let file = File::options().write(true).create_new(true).open(&self.0)?;
        file.sync_all()
    }
}
