//! Cleaning up after a process that had no chance to.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// A shell that waits for its input to close, which happens however this process ends, and then
/// runs a script. Dropping it cancels the script.
///
/// `PR_SET_PDEATHSIG` would need `unsafe`, and fires when the spawning *thread* ends.
#[derive(Debug)]
pub(crate) struct Watchdog(Child);

impl Watchdog {
    /// `argument` is the script's `$0`.
    pub(crate) fn post(script: &str, argument: impl AsRef<OsStr>) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", &format!("read -r _; {script}")])
            .arg(argument);
        shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        shell.process_group(0).spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A temporary folder that is removed on drop, or when this process dies.
#[derive(Debug)]
pub struct Folder {
    folder: TempDir,
    _watchdog: Watchdog,
}

impl Folder {
    /// Creates one in `parent`, for this user alone.
    pub fn new_in(parent: impl AsRef<Path>) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder
            .prefix("orga-")
            .permissions(Permissions::from_mode(0o700));
        let folder = builder.tempdir_in(parent)?;
        // The pause lets other watchdogs end the programs that write there.
        let watchdog = Watchdog::post(r#"sleep 1; rm -rf -- "$0""#, folder.path())?;
        Ok(Self {
            folder,
            _watchdog: watchdog,
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
