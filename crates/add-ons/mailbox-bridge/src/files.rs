//! The two files by which clients find the bridge.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use nix::unistd::{Gid, Group, Uid, User};
use orga_api::value::invalid;
use orga_api::{Code, Result};
use serde_json::json;

const TOKEN: &str = ".mailbox.token";
const LOCK: &str = ".mailbox-bridge.lock";
/// Those who may read them.
const GROUP: &str = "orga-mailbox-http";

/// The files, which are removed when this is dropped.
pub(crate) struct Published {
    folder: PathBuf,
    /// The kernel's lock on the folder. Unlike a pid in a file, it ends with a crash.
    _lock: File,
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
            _lock: held,
        };

        let url = match host.contains(':') {
            true => format!("http://[{host}]:{port}"),
            false => format!("http://{host}:{port}"),
        };
        let pid = std::process::id();
        let lock = json!({"pid": pid, "host": host, "port": port, "url": url, "token": token});
        // The lock file comes last, since clients take it to mean that all is ready.
        published.write(TOKEN, token).map_err(unusable)?;
        (published.write(LOCK, &format!("{lock}\n"))).map_err(unusable)?;
        Ok(published)
    }

    pub(crate) fn token_file(&self) -> PathBuf {
        self.folder.join(TOKEN)
    }

    /// Nobody sees the file half written or under another mode, and no link is followed.
    fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let unfinished = self.folder.join(format!("{name}.new"));
        let _ = fs::remove_file(&unfinished);
        let mut options = File::options();
        let mut file = (options.write(true).create_new(true).mode(0o600)).open(&unfinished)?;
        file.write_all(text.as_bytes())?;
        give_to_group(&file, name)?;
        file.set_permissions(Permissions::from_mode(0o640))?;
        fs::rename(unfinished, self.folder.join(name))
    }
}

/// Under its unit the file has the group already. A bridge that was started by hand may not be in
/// it, and then the file keeps its user's own, which gets a warning if others share it.
fn give_to_group(file: &File, name: &str) -> io::Result<()> {
    let present = Gid::from(file.metadata()?.gid());
    let wanted = Group::from_name(GROUP)
        .ok()
        .flatten()
        .map(|group| group.gid);
    if wanted.is_some_and(|gid| gid == present || fchown(file, None, Some(gid.into())).is_ok()) {
        return Ok(());
    }
    let user = User::from_uid(Uid::effective()).ok().flatten();
    if let Ok(Some(group)) = Group::from_gid(present)
        && user.is_none_or(|user| user.name != group.name)
    {
        let other = group.name;
        crate::warn(format_args!(
            "{name} cannot be given to {GROUP}, so the group {other} reads it"
        ));
    }
    Ok(())
}

impl Drop for Published {
    fn drop(&mut self) {
        for name in [LOCK, TOKEN] {
            // One that stays behind holds a dead token, and the next start replaces it.
            let _ = fs::remove_file(self.folder.join(name));
        }
    }
}
