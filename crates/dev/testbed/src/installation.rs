//! A server's Debian packages, which `cargo xtask` has unpacked, and a site to run them in.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::site::Site;
use crate::{Process, programs};

#[derive(Debug)]
pub(crate) struct Installation {
    pub(crate) site: Site,
    pub(crate) tree: PathBuf,
}

impl Installation {
    /// Fails with [`io::ErrorKind::Unsupported`] if the packages have not been fetched.
    pub(crate) fn of(server: &str) -> io::Result<Self> {
        let tree = programs::tree_of(server);
        if !tree.exists() {
            let message = format!("{server} is missing: on Debian, run `cargo xtask setup --long`");
            return Err(io::Error::new(io::ErrorKind::Unsupported, message));
        }
        Ok(Self {
            site: Site::new()?,
            tree,
        })
    }

    /// The file that matches a glob such as `usr/lib/php/*/pdo.so`.
    ///
    /// A dependency that the system has is not unpacked, so this looks there too.
    pub(crate) fn find(&self, pattern: &str) -> io::Result<PathBuf> {
        let below = |root: &Path| {
            let root = glob::Pattern::escape(&root.to_string_lossy());
            glob::glob(&format!("{root}/{pattern}"))
                .ok()?
                .flatten()
                .last()
        };
        (below(&self.tree).or_else(|| below(Path::new(""))))
            .ok_or_else(|| io::Error::other(format!("no {pattern} in {}", self.tree.display())))
    }

    /// A command for the program that matches a glob.
    pub(crate) fn command(&self, pattern: &str) -> io::Result<Command> {
        let mut command = self.site.command(&self.find(pattern)?);
        command.env("LD_LIBRARY_PATH", programs::library_path(&self.tree));
        Ok(command)
    }

    /// Starts a program that keeps running, and waits until `is_ready`.
    pub(crate) fn start(
        &self,
        name: &str,
        command: &mut Command,
        is_ready: impl FnMut() -> bool,
    ) -> io::Result<Process> {
        let mut process = Process::spawn_logged(name, command, &self.site.path().join("log"))?;
        process.wait_until(is_ready)?;
        Ok(process)
    }
}

/// Runs a program that has to succeed. If it does not, the error has its output.
pub(crate) fn run(command: &mut Command) -> io::Result<()> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "{} failed ({})\n{}",
        command.get_program().display(),
        output.status,
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    )))
}
