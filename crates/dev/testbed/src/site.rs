//! A folder and a user for a server that must have no privileges.

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use nix::unistd::{Group, User, geteuid};

use crate::Folder;

/// Where and as whom a server runs: as this process does, or as `nobody` in place of root.
#[derive(Debug)]
pub(crate) struct Site {
    folder: Folder,
    pub(crate) user: User,
    pub(crate) group: Group,
}

impl Site {
    pub(crate) fn new() -> io::Result<Self> {
        let user = if geteuid().is_root() {
            User::from_name("nobody")?
        } else {
            User::from_uid(geteuid())?
        };
        let user = user.ok_or_else(|| io::Error::other("a server needs a user with a name"))?;
        let group = Group::from_gid(user.gid)?;
        let group = group.ok_or_else(|| io::Error::other("a server needs a group with a name"))?;
        // Not $TMPDIR: that may be closed to `nobody`, or too long for the sockets below it.
        let folder = Folder::new_in("/tmp")?;
        let site = Self {
            folder,
            user,
            group,
        };
        site.hand_over(site.path())?;
        Ok(site)
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Runs as the site's user, in its folder, with none of this process's environment.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("TZ", "UTC");
        command.current_dir(self.path());
        if geteuid().is_root() {
            command
                .uid(self.user.uid.as_raw())
                .gid(self.user.gid.as_raw());
        }
        command
    }

    /// Creates them in this order, so a parent has to come before its children.
    pub(crate) fn create_folders(&self, names: &[&str]) -> io::Result<()> {
        names.iter().try_for_each(|name| {
            let path = self.path().join(name);
            fs::create_dir(&path)?;
            self.hand_over(&path)
        })
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.path().join(name);
        fs::write(&path, text)?;
        self.hand_over(&path)
    }

    pub(crate) fn hand_over(&self, path: &Path) -> io::Result<()> {
        // Courier checks the group too.
        let group = geteuid().is_root().then_some(self.user.gid.as_raw());
        chown(path, Some(self.user.uid.as_raw()), group)
    }
}
