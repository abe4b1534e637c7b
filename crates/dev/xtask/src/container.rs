//! A small system of this machine's own distribution and release, for the tests to boot.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use crate::{debian, output_of, programs, run};

/// What the package depends on, and the resolvers that it has to work with.
const PACKAGES: &str = "ca-certificates,dbus,libnss-resolve,nscd,systemd-resolved,systemd-sysv";

/// Its root folder, which exists only once it is complete.
pub fn root() -> PathBuf {
    programs::cache().join("container-1")
}

pub(crate) fn provide() -> io::Result<()> {
    let _lock = crate::setup::lock()?;
    if root().exists() {
        return Ok(());
    }
    eprintln!("Fetching a system to boot into {}", root().display());
    let release =
        output_of(Command::new("sh").args(["-c", ". /etc/os-release && echo $VERSION_CODENAME"]))?;
    let partial = root().with_extension("partial");
    debian::remove(&partial)?;
    // In namespaces of its own, so that no mount and no process is left if it is cut short.
    output_of(
        Command::new("unshare")
            .args(["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"])
            .arg(programs::find("debootstrap")?)
            .args([
                "--variant=minbase",
                &format!("--include={PACKAGES}"),
                &release,
            ])
            .arg(&partial),
    )?;
    run(Command::new("chroot")
        .arg(&partial)
        .args(["apt-get", "clean"]))?;
    fs::rename(partial, root())
}
