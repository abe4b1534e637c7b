//! The two files by which clients find the bridge.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use nix::unistd::Group;
use orga_api::value::invalid;
use orga_api::{Code, Result};
use serde_json::json;

const TOKEN: &str = ".mailbox.token";
const LOCK: &str = ".mailbox-bridge.lock";
/// Those who may read them.
const GROUP: &str = "orga-mailbox-http";

/// The files, which go when this does.
pub(crate) struct Published {
    folder: PathBuf,
    /// The kernel's lock on the folder. Unlike a pid in a file, it ends with a crash.
    _held: File,
}

impl Published {
    pub(crate) fn new(folder: &Path, host: &str, port: u16, token: &str) -> Result<Self> {
        let unusable = |error: io::Error| {
            invalid(error.to_string())
                .within(folder.display())
                .hint("Give --state a folder that this user can write to.")
        };
        let mut builder = fs::DirBuilder::new();
        let made = builder.recursive(true).mode(0o755).create(folder);
        let held = made.and_then(|()| File::open(folder)).map_err(unusable)?;
        held.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Code::Conflict
                .because(format!("another bridge uses {}", folder.display()))
                .hint(format!("Its address is in {LOCK} there.")),
            TryLockError::Error(error) => unusable(error),
        })?;
        let published = Self {
            folder: std::path::absolute(folder).map_err(unusable)?,
            _held: held,
        };

        let url = match host.contains(':') {
            true => format!("http://[{host}]:{port}"),
            false => format!("http://{host}:{port}"),
        };
        let pid = std::process::id();
        let lock = json!({"pid": pid, "host": host, "port": port, "url": url, "token": token});
        let group = Group::from_name(GROUP).ok().flatten();
        let group = group.map(|group| group.gid.as_raw());
        // The lock file comes last, since clients take it to mean that all is ready.
        let written = (published.write(TOKEN, token, group))
            .and_then(|_| published.write(LOCK, &format!("{lock}\n"), group));
        if !written.map_err(unusable)? {
            crate::warn(format_args!(
                "the token's file could not be given to {GROUP}, so this user's own group reads it"
            ));
        }
        Ok(published)
    }

    pub(crate) fn token_file(&self) -> PathBuf {
        self.folder.join(TOKEN)
    }

    /// Nobody sees the file half written or under another mode, and no link is followed. Tells
    /// whether it has the group.
    fn write(&self, name: &str, text: &str, group: Option<u32>) -> io::Result<bool> {
        let unfinished = self.folder.join(format!("{name}.new"));
        let _ = fs::remove_file(&unfinished);
        let mut options = File::options();
        let mut file = (options.write(true).create_new(true).mode(0o600)).open(&unfinished)?;
        file.write_all(text.as_bytes())?;
        let has_group = group == Some(file.metadata()?.gid())
            || (group.is_some() && fchown(&file, None, group).is_ok());
        file.set_permissions(Permissions::from_mode(0o640))?;
        fs::rename(unfinished, self.folder.join(name))?;
        Ok(has_group)
    }
}

impl Drop for Published {
    fn drop(&mut self) {
        for name in [LOCK, TOKEN] {
            // One that stays behind holds a dead token, and the next start replaces it.
            let _ = fs::remove_file(self.folder.join(name));
        }
    }
}
